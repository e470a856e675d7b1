"""Same results? Faster? Safe?"""

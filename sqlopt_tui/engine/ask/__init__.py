"""The question workflow."""

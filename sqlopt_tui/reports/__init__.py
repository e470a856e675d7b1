"""The change ticket, in each format."""

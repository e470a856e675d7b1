"""The optimize/review loop. It has no user interface."""

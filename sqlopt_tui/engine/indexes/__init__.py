"""Trial indexes: what may be built, and how it is undone."""

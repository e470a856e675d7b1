"""Reading and editing SQL text. No I/O."""

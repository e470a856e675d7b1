"""The private MySQL server, and what is loaded into it."""

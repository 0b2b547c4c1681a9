"""The table, how it was read, and the roles of its columns."""

"""Apply a chain of steps to a table."""

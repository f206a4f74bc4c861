"""What would make a score untrue: rows that belong together, rows in time, leaks and wild values."""

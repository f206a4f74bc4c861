"""A fitted tree in words and pictures; and tracing, explaining and editing it."""

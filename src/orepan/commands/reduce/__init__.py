"""Shrink a table to the few rows that carry the same knowledge."""

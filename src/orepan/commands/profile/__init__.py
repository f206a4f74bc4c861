"""Describe a table, and fit a distribution to one of its columns."""

"""Compiled loops. They take and return arrays."""

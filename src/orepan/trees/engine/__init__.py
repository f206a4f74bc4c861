"""The tree as arrays, and the compiled search that grows it."""

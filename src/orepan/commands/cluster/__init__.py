"""Find groups of similar rows, and describe them."""

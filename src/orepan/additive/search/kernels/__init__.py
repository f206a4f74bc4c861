"""Compiled loops of the search."""

# When one of these has to be compiled, the others are compiled alongside.
USED_TOGETHER = ("design", "knots", "propose", "stepwise")

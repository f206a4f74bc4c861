"""The compiled tree engine. Everything here takes and returns arrays."""

# When one of these has to be compiled, the others are compiled alongside.
USED_TOGETHER = ("grow", "rank", "route", "shape", "weakest_link")

"""Networks that take raw tables and show what they have learned: as a formula, prototypes or a map."""

from lazy_loader import attach_stub

# The names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)

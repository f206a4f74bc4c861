"""What tells one installation's results from another's."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("imbalanced-learn", "numba", "numpy", "pandas", "scikit-learn", "scipy")


@cache
def code_digest() -> str:
    """A hash that changes with any line of orepan, and with the version of any library that computes for it."""
    paths = sorted(Path(__file__).parent.rglob("*.py"))
    sources = "".join(path.read_text("utf-8") for path in paths)
    versions = " ".join(map(version, _LIBRARIES))
    return hashlib.sha256((sources + versions).encode()).hexdigest()

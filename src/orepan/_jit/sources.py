"""The source text that a kernel's machine code depends on."""

import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (orepan[\w.]+) import", re.MULTILINE)


@cache
def source_of(module: str) -> str:
    """Its text, and that of every module of ours that it imports.

    Numba watches only a function's own file, and would keep running the old code of a callee in another.
    """
    return "".join(_text(name) for name in sorted(_reached_from(module)))


def kernel_modules() -> list[str]:
    paths = sorted(_ROOT.glob("orepan/**/kernels/[a-z]*.py"))
    return [".".join(path.relative_to(_ROOT).with_suffix("").parts) for path in paths]


@cache
def _reached_from(module: str) -> frozenset[str]:
    if module == "orepan._jit":  # Its options shape the code, but the rest of its package only stores it.
        return frozenset([module])
    return frozenset([module]).union(*map(_reached_from, _IMPORT.findall(_text(module))))


@cache
def _text(module: str) -> str:
    path = _ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")

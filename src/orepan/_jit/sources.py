"""The source text that a kernel's machine code depends on."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]
_OPTIONS = Path(__file__).with_name("__init__.py")  # They shape the code. The rest of this package only stores it.
_IMPORT = re.compile(r"^from (orepan[\w.]+) import", re.MULTILINE)


def source_of(function: Callable[..., Any]) -> str:
    """The text of its file, and of every module of ours that this imports.

    Numba watches only a function's own file, and would keep running the old code of a callee in another.
    """
    return "".join(sorted(map(_text, _reached_from(Path(function.__code__.co_filename)))))


def kernel_modules() -> list[str]:
    paths = sorted(_ROOT.glob("orepan/**/kernels/[a-z]*.py"))
    return [".".join(path.relative_to(_ROOT).with_suffix("").parts) for path in paths]


@cache
def _reached_from(file: Path) -> frozenset[Path]:
    imported = [] if file == _OPTIONS else _IMPORT.findall(_text(file))
    return frozenset([file]).union(*(_reached_from(_file_of(module)) for module in imported))


def _file_of(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _text(file: Path) -> str:
    return file.read_text("utf-8")

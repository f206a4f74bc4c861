"""Where a command writes and runs. Whoever runs it says so, so a recipe can overwrite or contact nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orepan.commands.shared.progress import Progress, silent
from orepan.rendering.findings import Face, command_line


def _unheard(result: Any) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Context:
    output: Path | None = None  # None is a new numbered folder
    held_out: Path | None = None
    model: Path | None = None
    scheduler: str | None = None
    n_jobs: int | None = None
    writes: bool = True  # False keeps the result in memory alone
    progress: Progress = silent
    answer: Callable[[Any], None] = _unheard  # given the result as soon as it lacks only its files
    face: Face = command_line

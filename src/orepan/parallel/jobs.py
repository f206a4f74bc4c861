"""What a worker is asked, and what it answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from orepan.errors import OrepanError


@dataclass(frozen=True, eq=False)
class Job:
    """A call of `function` with `shared` and then the `arguments`. What many jobs share goes to a worker once."""

    function: Callable[..., Any]
    shared: Any
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Failure:
    message: str


def attempt(function: Callable[..., Any], shared: Any, arguments: tuple[Any, ...]) -> Any:
    try:
        return function(shared, *arguments)
    except Exception as error:  # One job must not end the others.
        text = " ".join(str(error).split())[:300]
        return Failure(text if isinstance(error, OrepanError) else f"{type(error).__name__}: {text}")


def import_modules(names: Iterable[str]) -> None:
    """For a worker to call. `import_module` itself returns the module, which would be sent back."""
    for name in names:
        import_module(name)


class Workers(Protocol):
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """Each job's number, with its result or a `Failure`, as they finish."""

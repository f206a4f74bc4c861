"""The commands as Python functions. They take a frame or a file, and write nothing unless given an `output`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import pandas as pd

from orepan._files import PathLike, at_home
from orepan._json import Json
from orepan.commands.recipes import Recipe, perform
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.options import Reading
from orepan.io.frames import is_frame
from orepan.rendering.findings import python

if TYPE_CHECKING:
    from orepan.commands.cluster.result import ClusterResult
    from orepan.commands.compare.result import CompareResult
    from orepan.commands.mine.result import MineResult
    from orepan.commands.profile.result import ProfileResult
    from orepan.commands.reduce.result import ReduceResult

Data: TypeAlias = pd.DataFrame | PathLike | Sequence[PathLike]  # Several files of one shape are one table.


def mine(data: Data, /, target: str | None = None, **options: Any) -> "MineResult":
    """Learn a small tree, or another model, and score it on rows that it has not seen.

    The keywords are the keys of a recipe, such as `method`, `settings`, `steps`, `ignore`, `group`, `time`, `test` and
    `seed`; those of `read_table`; `n_jobs`; and `output`, a folder for the report and the model.

    >>> import orepan
    >>> result = orepan.mine(orepan.datasets.load_penguins(), "species")
    >>> result.score.value > 0.9
    True
    """
    return cast("MineResult", _call("mine", file=data, target=target, **options))


def reduce(data: Data, /, target: str | None = None, *, learner: str = "knn", **options: Any) -> "ReduceResult":
    """Shrink a table to the few rows from which `learner` learns nearly as much, and measure what that costs.

    The other keywords are as for `mine`, with `keep` or `max_loss`. `output` is a file for the reduced table.
    """
    options.setdefault("for", learner)  # The recipe's key is a word of Python's own.
    return cast("ReduceResult", _call("reduce", file=data, target=target, **options))


def profile(data: Data, /, target: str | None = None, **options: Any) -> "ProfileResult":
    """Describe each column, and find duplicates, identifiers and leaks. With `column`, fit distributions to it."""
    return cast("ProfileResult", _call("profile", file=data, target=target, **options))


def cluster(data: Data, /, target: str | None = None, **options: Any) -> "ClusterResult":
    """Find groups of similar rows, as many as `clusters` says or suit the table. A `target` is only compared with."""
    return cast("ClusterResult", _call("cluster", file=data, target=target, **options))


def compare(
    data: Data | Sequence[Data] | Mapping[str, pd.DataFrame], /, target: str | None = None, **options: Any
) -> "CompareResult":
    """Compare `methods` on the same folds of one table or several, and recommend one. A dict names its frames."""
    tables: object = data
    if isinstance(data, Mapping):
        tables = [Input.of(frame, name) for name, frame in data.items()]
    elif isinstance(data, list | tuple):
        tables = [
            Input.of(table, f"table {number}") if is_frame(table) else table for number, table in enumerate(data, 1)
        ]
    return cast("CompareResult", _call("compare", files=tables, target=target, **options))


def _call(
    command: str, output: PathLike | None = None, n_jobs: int | None = None, scheduler: str | None = None, **values: Any
) -> object:
    reading = {key: values.pop(key) for key in Reading.__struct_fields__ if key in values}
    recipe = Recipe.of(command, values | {"reading": values.get("reading", {}) | reading})
    context = Context(output=_path(output), writes=output is not None, n_jobs=n_jobs, scheduler=scheduler, face=python)
    return perform(recipe, context)


def run(command: str, recipe: Mapping[str, Any], output: PathLike | None = None, **places: Any) -> Json:
    """Run a command from Python, with the keys of its recipe. It returns what `--json` would print.

    `places` are `scheduler` and `n_jobs`.
    """
    places |= {name: _path(places.get(name)) for name in ("held_out", "model")}
    return perform(Recipe.of(command, recipe), Context(output=_path(output), **places)).to_dict()


def _path(name: PathLike | None) -> Path | None:
    return None if name is None else at_home(name)

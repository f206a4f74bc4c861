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
    """Learn a small tree, or another model, and score it on held-out rows.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        The table. Several files with the same columns are read as one.
    target : str, optional
        The column to predict. By default it is the last.
    task : {"classification", "regression"}, optional
        By default it is inferred from the target's values.
    ignore : str or list of str, optional
        Columns to leave out.
    use : str or list of str, optional
        Columns to keep as inputs, though they would be set aside as identifiers or leaks.
    group : str, optional
        Rows with the same value in this column stay in one fold. By default such a column is detected, and "none" turns
        that off.
    time : str, optional
        Later rows, by this column, are scored by a model of earlier ones. By default such a column is detected, and
        "none" turns that off.
    seed : int, default=0
        The seed for every random step.
    method : str, optional
        A learner that `orepan methods` lists. By default it is the compact tree, with a scorecard and boosting scored
        beside it.
    settings : dict, optional
        Parameters of the method, such as `{"confidence": 0.1}`.
    steps : str or list of str, optional
        Preparation steps, such as "fill mean columns=age". They are fitted on the training rows of each fold.
    test : DataFrame or path, optional
        Score on this table, in place of held-out rows.
    positive : class, optional
        The class whose risk matters. Of two classes, it is the rarer by default.
    miss_cost : float, optional
        The cost of a false negative, as a multiple of that of a false positive. It sets the cut-off.
    output : path, optional
        A folder for the results. Without it, nothing is written.
    n_jobs : int, optional
        Threads to use; every core by default.
    **options : keywords
        The keywords above, and those of `read_table`.

    Returns
    -------
    MineResult

    Examples
    --------
    >>> from orepan.datasets import load_penguins
    >>> result = mine(load_penguins(), "species", method="c45")
    >>> result.score.measure, result.score.value > 0.9
    ('accuracy', True)
    """
    return cast("MineResult", _call("mine", file=data, target=target, **options))


def reduce(data: Data, /, target: str | None = None, *, learner: str = "knn", **options: Any) -> "ReduceResult":
    """Shrink a table to the few rows from which `learner` learns nearly as much, and measure the loss.

    Its other parameters mean what they do in `mine`.

    Parameters
    ----------
    learner : str, default="knn"
        The method that the rows are kept for.
    keep : int, float or str, optional
        A count of rows, or a share such as 0.02 or "2%". By default it is 10%.
    max_loss : float, optional
        In place of `keep`: find the smallest set whose score is at most this many percentage points lower.
    method : str, optional
        A reducer, or a chain such as "enn+chen". By default it is chosen to suit the learner.
    settings : dict, optional
        Parameters of the reducer.
    output : path, optional
        A file for the reduced table. Without it, nothing is written.
    scheduler : str, optional
        The address of a Dask cluster to run on, or "local" to start one.

    Returns
    -------
    ReduceResult

    Examples
    --------
    >>> from orepan.datasets import make_gaussians
    >>> len(reduce(make_gaussians(100), keep=10, method="summarize").table)
    10
    """
    options.setdefault("for", learner)  # The recipe's key is a word of Python's own.
    return cast("ReduceResult", _call("reduce", file=data, target=target, **options))


def profile(data: Data, /, target: str | None = None, **options: Any) -> "ProfileResult":
    """Describe each column, and find duplicates, identifiers and leaks. It can also fit distributions to one column.

    Its other parameters mean what they do in `mine`.

    Parameters
    ----------
    no_target : bool, default=False
        Treat the last column like the others.
    column : str, optional
        Fit distributions to this column.
    at_least : float, optional
        Ask what share of that column is at least this value.
    at_most : float, optional
        Ask what share of that column is at most this value.
    family : str, optional
        Fit only this family, such as "normal".
    edges : list of float, optional
        The edges of the bins for the test of the fit.
    width : float, optional
        The width of those bins.
    bins : int, optional
        The number of those bins.
    output : path, optional
        A folder or an .html file for the report. Without it, nothing is written.

    Returns
    -------
    ProfileResult

    Examples
    --------
    >>> result = profile(pd.DataFrame({"age": [30, None, 50], "city": ["Brno", "Cheb", "Brno"]}), no_target=True)
    >>> [(column.name, column.missing) for column in result.columns]
    [('age', 1), ('city', 0)]
    """
    return cast("ProfileResult", _call("profile", file=data, target=target, **options))


def cluster(data: Data, /, target: str | None = None, **options: Any) -> "ClusterResult":
    """Find clusters of similar rows, and describe each in words and rules.

    Its other parameters mean what they do in `mine`.

    Parameters
    ----------
    target : str, optional
        A column to leave out, and to compare the clusters with.
    method : str, default="kmeans"
        "kmeans", "hierarchical", "fuzzy", "qt" or "som".
    clusters : int, optional
        The number of clusters. By default it is chosen by the silhouette.

    Returns
    -------
    ClusterResult

    Examples
    --------
    >>> cluster(pd.DataFrame({"km": [1.5, 2.5, 2.0, 1.0, 40.5, 41.5]}), clusters=2).labels.tolist()
    [0, 0, 0, 0, 1, 1]
    """
    return cast("ClusterResult", _call("cluster", file=data, target=target, **options))


def compare(
    data: Data | Sequence[Data] | Mapping[str, pd.DataFrame], /, target: str | None = None, **options: Any
) -> "CompareResult":
    """Compare methods on the same folds of one table or several, and recommend one.

    Its other parameters mean what they do in `mine`.

    Parameters
    ----------
    data : DataFrame, path, list or dict
        One table, a list of tables, or a dict from names to frames.
    methods : str or list of str, optional
        The learners, each with any settings of its own, such as "knn n_neighbors=3".
    settings : dict, optional
        Parameters for every method that has them.
    sweep : dict, optional
        From a parameter's name to the values to try.
    preparations : str or list of str, optional
        Chains of steps to try, such as "none" and "fill + scale".
    reducers : str or list of str, optional
        Reducers to try, such as "none" and "enn+chen keep=5%".
    folds : int, default=10
        The number of folds.
    repeats : int, optional
        How many times the cross-validation is repeated. By default it is 10, or 1 above 20,000 rows.
    hold_out : float, optional
        Test on this share of the rows, in place of folds.
    steps : str or list of str, optional
        Preparation steps that come before every candidate.
    table_steps : dict, optional
        From a table's name to steps for that table alone. They come before `steps`.
    measure : {"accuracy", "balanced-accuracy", "auc"}, optional
        The score that ranks classifiers.
    scheduler : str, optional
        The address of a Dask cluster to run on, or "local" to start one.

    Returns
    -------
    CompareResult

    Examples
    --------
    >>> from orepan.datasets import make_gaussians
    >>> result = compare(make_gaussians(60), methods=["c45", "knn"], folds=3, repeats=1, n_jobs=1)
    >>> sorted(candidate.name for candidate in result.candidates)
    ['c45', 'knn']
    """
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
    """Run any command from the keys of its recipe.

    Parameters
    ----------
    command : str
        The command's name, such as "mine" or "predict".
    recipe : dict
        The keys and values, as a recipe file has them.
    output : path, optional
        The command's `-o`. Without it, the results go where the command would put them.
    **places : keywords
        `n_jobs` and `scheduler`; and the paths `held_out` for `prepare` and `model` for `reduce`.

    Returns
    -------
    dict
        What `--json` would print.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from orepan.datasets import PENGUINS
    >>> with TemporaryDirectory() as folder:
    ...     run("prepare", {"file": PENGUINS, "steps": ["drop-incomplete"]}, output=f"{folder}/complete.csv")["rows"]
    333
    """
    places |= {name: _path(places.get(name)) for name in ("held_out", "model")}
    return perform(Recipe.of(command, recipe), Context(output=_path(output), **places)).to_dict()


def _path(name: PathLike | None) -> Path | None:
    return None if name is None else at_home(name)

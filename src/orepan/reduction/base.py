"""What every reducer shares. A method supplies one hook: `_select` or `_generate`."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import n_threads, thread_map
from orepan.data.estimator import TableEstimator
from orepan.data.schema import Schema
from orepan.data.target import Target, check_target, encode_classes, encode_numbers, is_quantity
from orepan.errors import OrepanError
from orepan.formatting import count, quote
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import METRIC
from orepan.reduction.restoring import generated_rows, like_input, selected_rows
from orepan.reduction.rows import ReductionContext, WeightedRows

KEEP = Setting("keep", "A share of the rows if a float, or a count if an int.", float, 0)
TASK = Setting("task", "Whether a target of numbers holds classes.", choices=("auto", "classification", "regression"))
COMMON = (METRIC, Setting("keep_classes", "Keep the most central row of a class that would vanish.", bool), N_JOBS)
RANDOMISED = (RANDOM_STATE, *COMMON)
MOST_QUADRATIC_ROWS = 200_000
SMALL_CLASS = 0.1  # of the rows; a reducer could starve such a class
_BISECTION_STEPS = 100


@dataclass(eq=False, repr=False, kw_only=True)
class Reducer(TableEstimator):
    """The base of all reducers.

    Parameters
    ----------
    metric : {"heom", "hvdm", "euclidean", "manhattan", "chebyshev"}, default="heom"
    keep_classes : bool, default=True
        If a class would vanish, keep its most central row. False gives the paper's exact output.
    n_jobs : int, optional
        Threads to use; every core by default.

    Attributes
    ----------
    sample_indices_ : ndarray
        The positions of the rows that were kept, in ascending order. It is absent if the rows were generated.
    sample_weight_ : ndarray
        How many rows of the input each row of the result stands for.
    """

    metric: str = "heom"
    keep_classes: bool = True
    n_jobs: int | None = None

    settings: ClassVar[tuple[Setting, ...]] = COMMON
    quadratic: ClassVar[bool] = False  # its time grows with the square of the rows
    edits: ClassVar[bool] = False  # it removes noise, not redundancy

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        raise NotImplementedError

    def check_size(self, n_rows: int) -> None:
        """Refuse a table on which the method could not finish."""
        if self.quadratic and n_rows > MOST_QUADRATIC_ROWS:
            raise OrepanError(
                f"{type(self).__name__} would take too long on {n_rows:,} rows; "
                f"its limit is {MOST_QUADRATIC_ROWS:,}. "
                "Use cnn, summarize or distill, or put one of them before it."
            )

    def _space(self, rows: WeightedRows, context: ReductionContext) -> Space:
        self.check_size(len(rows))  # In a chain, only now is it known what the steps before have left.
        return context.space(self.metric)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Reduce the rows and set the attributes, without returning the rows."""
        self.fit_resample(X, y, sample_weight)
        return self

    def fit_resample(self, X: Any, y: Any = None, sample_weight: Any = None) -> tuple[Any, Any]:
        """The reduced X and y, with the input's columns and units.

        Weights count in centroids and add up in `sample_weight_`, but each row has one vote.
        """
        frame, weight = self._inputs(X, sample_weight)
        series = None if y is None and self._task else check_target(y, len(frame))
        used = np.flatnonzero(weight > 0)
        self.check_size(len(used))
        target = None if series is None else self._encode_target(series.iloc[used])
        schema = Schema.learn(frame)
        points = schema.points(frame)
        if len(used) < len(frame):
            points = points[used]
        rows = _labelled_rows(points, weight[used], used, target)
        classes = None if target is None else target.classes
        reduced = self._reduce(rows, ReductionContext(schema, rows, classes, n_threads(self.n_jobs)))

        self._set_schema(schema, "y" if target is None else target.name, None)
        self.sample_weight_ = reduced.weight
        self.__dict__.pop("sample_indices_", None)
        if reduced.origin is not None:
            self.sample_indices_ = reduced.origin
            return selected_rows(X, frame, series, reduced.origin, y)
        return like_input(X, y, *generated_rows(frame, series, schema, rows, reduced))

    def kept_rows(self) -> np.ndarray | None:
        """`sample_indices_`, or None if the rows were generated."""
        return self.__dict__.get("sample_indices_")

    @property
    def _task(self) -> str | None:
        """None for a method that needs classes."""
        return self.get_params(deep=False).get("task")

    def _encode_target(self, y: pd.Series) -> Target:
        task = self._task
        if task == "auto" and y.dtype.kind in "iuf" and is_quantity(y):
            task = "regression"
        return encode_numbers(y) if task == "regression" else encode_classes(y)

    def _centres_of_lost_classes(self, rows: WeightedRows, kept_labels: np.ndarray, space: Space) -> np.ndarray:
        """The rows to bring back, so that no class vanishes."""
        lost = ~np.isin(np.unique(rows.label), kept_labels)
        return rows.class_centres(space)[lost] if self.keep_classes and lost.any() else np.empty(0, np.int64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._task is None
        return tags


class Selector(Reducer):
    """Keeps some of the rows. A kept row stands for the removed rows of its class to which it is nearest."""

    @property
    def _n_voters(self) -> int:
        """The k of the vote for which rows are chosen."""
        return 1

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        """True for each row to keep."""
        raise NotImplementedError

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        space = self._space(rows, context)
        kept = self._select(rows, space)
        kept[self._centres_of_lost_classes(rows, rows.label[kept], space)] = True
        # Nothing stands for the noise that an editor removes. And where rows were chosen for a vote of several
        # neighbours, weights would change that vote.
        if self.edits or self._n_voters > 1:
            return rows.take(kept)
        return rows.take(kept, represented_weights(rows, kept, space))


class Generator(Reducer):
    """Makes new rows: means in numeric columns, and modes in nominal ones."""

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        raise NotImplementedError

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        space = self._space(rows, context)
        generated = self._generate(rows, space, context)
        restored = self._centres_of_lost_classes(rows, generated.label, space)
        if not len(restored):
            return generated
        return _with_restored(generated, rows.take(restored), space)


def _labelled_rows(points: np.ndarray, weight: np.ndarray, origin: np.ndarray, target: Target | None) -> WeightedRows:
    if target is not None and target.classes is not None:
        return WeightedRows(points, target.values.astype(np.int64), weight, origin)
    one_class = np.zeros(len(points), np.int64)
    return WeightedRows(points, one_class, weight, origin, None if target is None else target.values)


def _with_restored(generated: WeightedRows, restored: WeightedRows, space: Space) -> WeightedRows:
    """Both sets of rows. A restored row takes its weight from the nearest generated row that has enough."""
    weight = generated.weight.copy()
    neighbours, _ = space.index(generated.points).nearest(len(generated), restored.points)
    for needed, nearest_first in zip(restored.weight, neighbours, strict=True):
        has_enough = weight[nearest_first] > needed
        weight[nearest_first[has_enough.argmax()]] -= needed
    weight = np.where(weight > 0, weight, generated.weight)  # If none had enough, the nearest keeps what it had.
    points = np.vstack([generated.points, restored.points])
    label = np.append(generated.label, restored.label)
    return WeightedRows(points, label, np.append(weight, restored.weight), None)


def represented_weights(rows: WeightedRows, kept: np.ndarray, space: Space) -> np.ndarray:
    """Each kept row's weight, with that of the removed rows of its class to which it is nearest."""
    weight = np.where(kept, rows.weight, 0.0)

    def hand_over(members: np.ndarray) -> None:
        staying = members[kept[members]]
        removed = members[~kept[members]]
        if len(staying) and len(removed):
            nearest, _ = space.on_one_thread().index(rows.points[staying]).nearest_one(rows.points[removed])
            weight[staying] += np.bincount(nearest, rows.weight[removed], len(staying))

    thread_map(hand_over, rows.by_class(), space.threads)
    return weight[kept]


def rows_wanted(keep: Any, rows: WeightedRows, context: ReductionContext) -> int:
    """A share is of the whole input, and is rounded up to one row for each class."""
    n_classes = len(np.unique(rows.label))
    if isinstance(keep, Integral):
        if int(keep) < n_classes:
            raise OrepanError(
                f"keep={keep} is too few for {count(n_classes, 'class', 'classes')}. Keep a row for each."
            )
        return min(int(keep), len(rows))
    if not (isinstance(keep, Real) and 0 < float(keep) <= 1):
        raise OrepanError(f"keep must be a share up to 1.0 or a whole count, not {quote(keep)}.")
    return min(max(round(float(keep) * len(context.rows)), n_classes), len(rows))


def own_shares(total: int, class_weights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The fewest rows that each class may get: one, and for a small class its own share of the `total`."""
    shares = class_weights / class_weights.sum()
    owed = np.where(shares < SMALL_CLASS, shares * total, 0.0).round(9)
    # Where nearly all classes are small, there are not the rows to round them all up.
    fitting = (rounded.clip(1, sizes).astype(np.int64) for rounded in (np.ceil(owed), np.floor(owed)))
    return next((least for least in fitting if least.sum() <= total), np.ones(len(sizes), np.int64))


def apportion(total: int, weights: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Whole numbers between `least` and `most` that add up to `total`, as nearly in proportion as can be."""
    # Bisect for the largest factor on the weights at which the clipped quotas are within the total.
    low = 0.0
    high = float((most / weights).max())
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        if np.clip(middle * weights, least, most).sum() <= total:
            low = middle
        else:
            high = middle
    quotas = np.clip(low * weights, least, most)

    # Round down, and give what is left to the largest remainders. The tolerances keep ties from rounding errors.
    shares = np.floor(quotas + 1e-9).astype(np.int64)
    remainders = np.where(shares < most, quotas - shares, -1.0).round(9)
    largest_first = np.argsort(-remainders, kind="stable")
    n_left = min(total, most.sum()) - shares.sum()
    shares[largest_first[:n_left]] += 1
    return shares

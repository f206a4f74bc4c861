"""What every preparation step shares. A step changes either columns or rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan.data.dataset import Dataset
from orepan.data.estimator import TableEstimator
from orepan.data.schema import Schema
from orepan.data.target import check_target, is_quantity
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.column import BLANK, WEIGHT_COLUMN, Column
from orepan.io.frames import as_frame
from orepan.io.kinds import Kind
from orepan.io.reading import find_column

COLUMNS = Setting("columns", "The columns to act on; none means all that suit.", str, choices=(None,), many=True)
NUMBERS = (Kind.NUMERIC,)
LABELS = (Kind.NOMINAL,)
ANY = tuple(Kind)


@dataclass(frozen=True, eq=False)
class StepTable:
    """A table on its way through a chain. Each row's label is its place in the input, or negative if it is new.

    A target of floats is a quantity, and any other holds classes.
    """

    X: pd.DataFrame
    y: pd.Series | None = None
    weight: np.ndarray | None = None
    identifiers: frozenset[str] = frozenset()  # as the chain's input showed them
    input_groups: pd.Series | None = None  # by the rows' labels

    def __len__(self) -> int:
        return len(self.X)

    def take(self, places: np.ndarray) -> "StepTable":
        y = None if self.y is None else self.y.iloc[places]
        weight = None if self.weight is None else self.weight[places]
        return replace(self, X=self.X.iloc[places], y=y, weight=weight)

    @classmethod
    def of(cls, data: Dataset) -> "StepTable":
        return cls(data.X, data.y, data.weight, input_groups=data.groups)

    @property
    def groups(self) -> pd.Series | None:
        """A new row belongs to none."""
        return None if self.input_groups is None else self.input_groups.reindex(self.X.index)

    def dataset(self) -> Dataset:
        """For rows that have a target."""
        assert self.y is not None
        y = self.y.astype("category" if self.has_classes else float)
        return Dataset(self.X, y, not self.has_classes, self.weight, self.groups)

    def merged(self) -> "StepTable":
        """With the repeats that steps made of a row as its weight, so that a learner's own folds cannot part them."""
        if self.X.index.is_unique:
            return self
        # The hash covers the label, so rows that were equal in the input stay apart.
        hashes = pd.util.hash_pandas_object(pd.concat([self.X, self.y], axis=1))
        group, _ = pd.factorize(hashes)
        _, first_of_group = np.unique(group, return_index=True)
        return replace(self.take(first_of_group), weight=np.bincount(group, self.weights))

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.weight is None else self.weight

    @property
    def has_classes(self) -> bool:
        return self.y is not None and self.y.dtype.kind != "f"


@dataclass(eq=False, repr=False, kw_only=True)
class Step(TableEstimator):
    """The base of all steps.

    Parameters
    ----------
    columns : name or list of names, optional
        The columns to act on. By default these are all columns of a type that the step can handle.
    """

    columns: Any = None

    settings: ClassVar[tuple[Setting, ...]] = (COLUMNS,)
    suits: ClassVar[tuple[Kind, ...]] = ANY

    @property
    def supervised(self) -> bool:
        return False

    def run(self, rows: StepTable) -> StepTable:
        """Learn from training rows, and change them."""
        raise NotImplementedError

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> StepTable:
        frame, weight = self._inputs(X, sample_weight)
        weighted = sample_weight is not None or WEIGHT_COLUMN in as_frame(X).columns
        series = None if y is None and not self.supervised else check_target(y, len(frame)).reset_index(drop=True)
        if series is not None and series.dtype.kind in "iuf":
            series = series.astype(float if is_quantity(series) else np.int64)
        return StepTable(
            frame.reset_index(drop=True), series, weight if weighted else None, Schema.learn(frame).identifiers
        )

    def _start(self, rows: StepTable) -> list[Column]:
        """Remember the table's columns, and return those to act on."""
        self._check_settings()
        if self.supervised and rows.y is None:
            raise OrepanError(f"{type(self).__name__} learns from a target, and there is none. Name one with --target.")
        schema = Schema.learn(rows.X).with_identifiers(rows.identifiers)
        self._set_schema(schema, "", None)
        if self.columns is None:
            return [column for column in schema.columns if column.kind in self.suits]
        if COLUMNS not in self.settings:
            raise OrepanError(f"{type(self).__name__} acts on whole rows. Leave out columns.")
        wanted = {find_column(name, schema.names) for name in np.atleast_1d(self.columns).tolist()}
        chosen = [column for column in schema.columns if column.name in wanted]
        for column in chosen:
            if column.kind not in self.suits:
                kinds = " or ".join(self.suits)
                raise OrepanError(f"{type(self).__name__} needs {kinds} columns, and {quote(column.name)} is not.")
        return chosen

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        return tags


Changes = dict[str, dict[str, Any]]  # from a column to those that take its place, by name


class ColumnStep(TransformerMixin, Step, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The base of the steps that change columns. They learn from training rows, and then treat every table alike.

    Attributes
    ----------
    learned_ : dict
        All that the step has learned, as plain numbers and names. Its keys depend on the step.
    """

    def _learn(self, rows: StepTable, chosen: list[Column]) -> dict[str, Any]:
        raise NotImplementedError

    def _changes(self, X: pd.DataFrame) -> Changes:
        raise NotImplementedError

    def _mixes(self) -> list[str]:
        """The columns that have a say in what becomes of others."""
        return []

    def _columns_read(self) -> list[str]:
        """`apply` looks for blanks, and `transform` numbers an array's categories."""
        return [column.name for column in self.schema_.columns if BLANK in column.categories or not self.schema_.named]

    def run(self, rows: StepTable) -> StepTable:
        chosen = self._start(rows)
        usable = rows.weights > 0
        if self.supervised and rows.y is not None:
            usable &= rows.y.notna().to_numpy()
        named = replace(rows, X=rows.X.set_axis(self.schema_.names, axis=1))
        self.learned_ = self._learn(named if usable.all() else named.take(np.flatnonzero(usable)), chosen)
        return StepTable(self.apply(rows.X), rows.y, rows.weight)

    def apply(self, X: pd.DataFrame) -> pd.DataFrame:
        """`transform`, always as a frame."""
        check_is_fitted(self)
        X = self.schema_.select(X, type(self).__name__).set_axis(self.schema_.names, axis=1)
        for column in self.schema_.columns:
            if BLANK in column.categories and X[column.name].hasnans:
                X[column.name] = X[column.name].astype(object).fillna(BLANK)
        return pd.DataFrame({name: values for name, (_, values) in self._results(X).items()}, X.index)

    def _results(self, X: pd.DataFrame) -> dict[str, tuple[str, Any]]:
        """For each column of the result, the one whose place it takes, and its values."""
        changes = self._changes(X)
        columns: dict[str, tuple[str, Any]] = {}
        for name, values in X.items():
            for new_name, new_values in changes.get(name, {name: values}).items():
                while new_name in columns or (new_name != name and new_name in X.columns):
                    new_name += "_"
                cells = new_values.array if isinstance(new_values, pd.Series) else new_values  # without row labels
                columns[new_name] = (name, cells)
        return columns

    def sources_of(self, names: Iterable[str]) -> set[str]:
        """The columns that these columns of the result are made from."""
        results = self._results(self.schema_.blank(1))
        return {results[name][0] for name in names} | {*self._mixes()}

    def _encoded(self, X: pd.DataFrame, name: str) -> np.ndarray:
        return self._column(name).encode(X[name])

    def _column(self, name: str) -> Column:
        return self.schema_.by_name[name]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from the training rows. Only a supervised step needs `y`."""
        self.run(self._rows(X, y if self.supervised else None, sample_weight))
        return self

    def transform(self, X: Any) -> Any:
        """The changed table. A frame gives a frame. An array gives an array, with a number for each category, unless
        `set_output` asks for a frame.
        """
        frame = as_frame(X)
        table = self.apply(frame)
        container = getattr(self, "_sklearn_output_config", {}).get("transform") or get_config()["transform_output"]
        if frame is X or self.schema_.named:
            table = _with_weights(table, frame.get(WEIGHT_COLUMN))
        else:
            points = Schema.learn(self._example(), keep_unused=True).points(table)
            if container == "default":
                return points
            table = pd.DataFrame(points, columns=table.columns, copy=False)
        return import_module("polars").from_pandas(table) if container == "polars" else table

    def _example(self) -> pd.DataFrame:
        """The result for missing numbers and every category that training saw."""
        sizes = np.array([len(column.categories) for column in self.schema_.columns])
        codes = np.arange(sizes.max() + 1.0)[:, None]
        return self.apply(self.schema_.decode(np.where(codes < sizes, codes, np.nan)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`input_features` name the columns of an array. For a frame, they must be its own names."""
        check_is_fitted(self)
        names = self.schema_.names
        given = names if input_features is None else list(input_features)
        # scikit-learn's checks look for these wordings.
        if self.schema_.named and given != names:
            raise OrepanError("input_features is not equal to feature_names_in_.")
        if len(given) != len(names):
            raise OrepanError(f"input_features should have length equal to the number of features, {len(names)}.")
        renamed = dict(zip(names, given, strict=True))
        results = self._results(self.schema_.blank(1))
        return np.array(
            [
                f"{renamed[source]}{name.removeprefix(source)}" if name.startswith(source) else name
                for name, (source, _) in results.items()
            ],
            object,
        )

    def set_output(self, *, transform: str | None = None) -> Self:
        """As in scikit-learn, whose own wrapper would not let a column of weights through."""
        if transform not in (None, "default", "pandas", "polars"):
            raise OrepanError(f"transform must be default, pandas or polars, not {quote(transform)}.")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # Under this name, `clone` keeps it.
        return self

    def to_state(self) -> dict[str, Any]:
        return self._schema_state() | {"learned": self.learned_}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, classifies=False)
        self.learned_ = stored["learned"]
        self.get_feature_names_out()  # Whatever is damaged shows now, not at prediction.
        return self


class RowStep(Step):
    """The base of the steps that act on training rows only. In imbalanced-learn's pipelines they are samplers.

    Attributes
    ----------
    sample_indices_ : ndarray
        Each resulting row's position in the input, or -1 for a new row.
    sample_weight_ : ndarray
        Each resulting row's weight.
    """

    def _resample(self, rows: StepTable, chosen: list[Column]) -> StepTable:
        raise NotImplementedError

    def run(self, rows: StepTable) -> StepTable:
        chosen = self._start(rows)
        named = StepTable(rows.X.set_axis(self.schema_.names, axis=1), rows.y, rows.weight)
        result = self._resample(named, chosen)
        if not len(result):
            raise OrepanError(f"{type(self).__name__} leaves no rows. Change its settings, or leave it out.")
        return result

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Resample the rows and set the attributes, without returning the rows."""
        self.fit_resample(X, y, sample_weight)
        return self

    def fit_resample(self, X: Any, y: Any = None, sample_weight: Any = None) -> tuple[Any, Any]:
        """The new `X` and `y`."""
        result = self.run(self._rows(X, y, sample_weight))
        self.sample_indices_ = result.X.index.to_numpy().clip(-1)
        self.sample_weight_ = result.weights
        if self.schema_.named:
            return _with_weights(result.X, result.weight if WEIGHT_COLUMN in as_frame(X).columns else None), result.y
        return result.X.to_numpy(), None if result.y is None else result.y.to_numpy()


def _with_weights(table: pd.DataFrame, weight: Any) -> pd.DataFrame:
    """A column of weights is passed on to the next estimator."""
    if weight is None:
        return table
    return pd.concat([pd.Series(np.asarray(weight), table.index, name=WEIGHT_COLUMN), table], axis=1)


def new_row_labels(n_rows: int) -> pd.RangeIndex:
    """-1, -2 and so on, for rows that were not in the input."""
    return pd.RangeIndex(-1, -1 - n_rows, -1)


def how_many(keep: float, n: int) -> int:
    """A float up to 1 is a share."""
    return int(keep) if is_count(keep) else max(1, round(keep * n))


def is_count(keep: float) -> bool:
    return isinstance(keep, Integral) or keep > 1


def only(chosen: list[Column]) -> Schema:
    """A schema of just these columns."""
    return Schema(tuple(chosen), named=True)

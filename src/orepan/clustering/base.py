"""What the clustering methods share. A method supplies `_cluster`."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.metrics import silhouette_score

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import one_blas_thread
from orepan.data.dense import DenseEncoder
from orepan.data.model import (
    Model,
)
from orepan.data.wild import tamed_frame
from orepan.errors import OrepanError
from orepan.formatting import count
from orepan.io.frames import as_frame
from orepan.neighbors.knn import distinct_rows
from orepan.networks.base import checked, in_parts
from orepan.networks.distances import two_nearest

N_CLUSTERS = Setting("n_clusters", "How many clusters; none suggests a number.", int, 1, 10_000, (None,))
COMMON = (Setting("scale", "Measure each number by its range.", bool), RANDOM_STATE, N_JOBS)

SAMPLE_ROWS = 1_500  # on which a size is suggested
PRICE = 0.06  # the silhouette that twice as many clusters must add
_ALWAYS_TRIED = 10
_MOST_TRIED = 40
_PAST_THE_BEST = 8


class FewerClusters(UserWarning):
    """Fewer distinct clusters were found than were asked for."""


@dataclass(frozen=True, eq=False)
class ClusterRows:
    frame: pd.DataFrame  # labelled by the rows' numbers
    points: np.ndarray  # as `Schema.points` gives them
    places: np.ndarray  # coordinates, between which Euclid's distance is HEOM's, with means in missing cells
    weight: np.ndarray

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, chosen: np.ndarray) -> "ClusterRows":
        return ClusterRows(self.frame.iloc[chosen], self.points[chosen], self.places[chosen], self.weight[chosen])

    def sample(self, size: int, seed: int | None) -> "ClusterRows":
        return self if len(self) <= size else self[np.sort(np.random.default_rng(seed).permutation(len(self))[:size])]

    @property
    def n_distinct(self) -> int:
        return len(distinct_rows(self.places, np.zeros(len(self), np.int64))[0])


def silhouette(places: np.ndarray, labels: np.ndarray) -> float:
    """From -1 to 1: how much nearer rows are to their own cluster than to the next (Rousseeuw 1987)."""
    return float(silhouette_score(places, labels)) if 1 < len(set(labels.tolist())) < len(labels) else 0.0


class Trial(NamedTuple):
    silhouette: float
    merit: float

    @classmethod
    def of(cls, rows: ClusterRows, labels: np.ndarray) -> "Trial":
        """Categories make the silhouette rise until every combination has its own cluster, so clusters have a price."""
        found = silhouette(rows.places, labels)
        return cls(found, round(found - PRICE * np.log2(max(2, len(set(labels.tolist())))), 9))


@dataclass(eq=False, repr=False, kw_only=True)
class Clusterer(ClusterMixin, Model):
    """The base of all clustering methods.

    Parameters
    ----------
    scale : bool, default=True
        Distances are HEOM's: a number counts by its column's range, and two categories are 1 apart.
        False leaves numbers in their own units.
    random_state : int, default=0
    n_jobs : int, optional

    Attributes
    ----------
    labels_ : each row's cluster, from 0 for the largest
    cluster_centers_ : array of clusters x columns, in the user's units; `centers_` is the same as a frame
    suggestion_ : where no size was given, the sizes that were tried and their silhouettes
    """

    scale: bool = True
    random_state: int | None = 0
    n_jobs: int | None = None

    settings: ClassVar[tuple[Setting, ...]] = COMMON

    def _cluster(self, rows: ClusterRows, size: Any) -> np.ndarray:
        """Each row's cluster. `size` is a number of clusters, unless the method has another measure."""
        raise NotImplementedError

    def _try(self, rows: ClusterRows, size: Any) -> np.ndarray:
        """`_cluster`, or something quicker that is as good a guide to the size."""
        return self._cluster(rows, size)

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        """Set `_centres`, as points, and what `_assign` needs. `order` lists the clusters' earlier numbers."""
        self._centres = centres_of(rows.points, labels, rows.weight, self.schema_.nominal)

    def _assign(self, columns: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _check_size(self, n_rows: int) -> None:
        """Refuse a table that is too large, before any work."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        everything, weight = self._inputs(X, sample_weight)
        frame = everything[weight > 0]
        used = weight > 0
        self._check_size(len(frame))
        if self.scale:
            frame = tamed_frame(frame)
        self._dense = by_ranges(frame, weight[used], self.scale)
        self._set_schema(self._dense.schema, "cluster", None)
        points = self.schema_.points(frame)
        self.suggestion_: dict[str, Any] | None = None
        rows = ClusterRows(frame.reset_index(drop=True), points, self._dense.expand(points.T), weight[used])
        with one_blas_thread():
            labels = self._cluster(rows, self._size(rows))
            sizes = np.bincount(labels, rows.weight)
            order = np.array(sorted(pd.unique(labels), key=lambda k: -sizes[k].round(9)))
            labels = pd.Index(order).get_indexer(labels)
            self._finish(rows, labels, order)
        self.labels_ = labels
        self._clustered = used
        if not used.all():
            self.labels_ = self.predict(everything)
            self.labels_[used] = labels
        return self

    def fit_adapting(self, X: Any, sample_weight: Any, fixed: Collection[str]) -> list[str]:
        """`fit`, which may change a setting that does not suit the table, unless it is `fixed`. It says what it did."""
        self.fit(X, sample_weight=sample_weight)
        return []

    def cluster_columns(self, X: Any) -> dict[str, np.ndarray]:
        """The columns that `orepan cluster` adds to the training rows `X`."""
        return {"cluster": self.labels_}

    def _size(self, rows: ClusterRows) -> Any:
        if (wanted := getattr(self, "n_clusters", None)) is None:
            return self._suggest_count(rows.sample(SAMPLE_ROWS, self.random_state))
        if wanted > len(rows):
            raise OrepanError(
                f"{count(wanted, 'cluster')} cannot be made from {count(len(rows), 'row')} (n_samples={len(rows)}). "
                "Ask for fewer."
            )
        if rows.sample(10 * wanted, 0).n_distinct < wanted and (n_distinct := rows.n_distinct) < wanted:
            message = f"There are only {count(n_distinct, 'distinct row')}, so there are not {wanted} clusters."
            warnings.warn(message, FewerClusters, stacklevel=3)
            return n_distinct
        return wanted

    def _suggest_count(self, sample: ClusterRows) -> int:
        """Larger counts are tried for as long as they gain."""
        trials: dict[int, Trial] = {}
        for k in range(2, min(_MOST_TRIED, sample.n_distinct, max(2, len(sample) // 3)) + 1):
            trials[k] = Trial.of(sample, self._try(sample, k))
            if k >= max(_ALWAYS_TRIED, max(trials, key=lambda size: trials[size].merit) + _PAST_THE_BEST):
                break
        return self._best("n_clusters", trials) if trials else 1

    def _best(self, setting: str, trials: dict[Any, Trial]) -> Any:
        best = max(trials, key=lambda size: trials[size].merit)
        silhouettes = [t.silhouette for t in trials.values()]
        self.suggestion_ = {"setting": setting, "tried": [*trials], "silhouettes": silhouettes, "chosen": best}
        return best

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each new row."""
        columns = self._encode(X)
        return np.concatenate([self._assign(columns[:, part]) for part in in_parts(columns.shape[1], len(self._dense))])

    def silhouette(self, X: Any) -> float:
        """Of the clusters of up to 1,500 of these rows."""
        sample = (frame := as_frame(X)).iloc[np.random.default_rng(0).permutation(len(frame))[:SAMPLE_ROWS]]
        return silhouette(self._dense.encode(sample), self.predict(sample))

    @property
    def n_clusters_(self) -> int:
        return len(self._centres)

    @property
    def centers_(self) -> pd.DataFrame:
        return self.schema_.decode(self._centres)

    @property
    def cluster_centers_(self) -> np.ndarray:
        return self.centers_.to_numpy()

    def to_state(self) -> dict[str, Any]:
        return self._schema_state() | {"dense": self._dense.to_state(), "centers": self._centres}

    def from_state(self, stored: dict[str, Any]) -> Self:
        self._load_schema_state(stored, classifies=False)
        self._dense, self._centres = (
            DenseEncoder.from_state(stored["dense"], self.schema_),
            self.schema_.check_points(stored["centers"]),
        )
        return self


class AroundCentres(Clusterer):
    """A method whose rows belong to the nearest of `_places`."""

    _places: np.ndarray

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        super()._finish(rows, labels, order)
        self._places = self._places[order]

    def _assign(self, columns: np.ndarray) -> np.ndarray:
        return two_nearest(self._dense.expand(columns), self._places)[0][:, 0]

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"places": self._places}

    def from_state(self, stored: dict[str, Any]) -> Self:
        super().from_state(stored)
        self._places = checked(stored["places"], self.n_clusters_, len(self._dense))
        return self


def by_ranges(frame: pd.DataFrame, weight: np.ndarray, scale: bool) -> DenseEncoder:
    dense = DenseEncoder.learn(frame, weight, scale)
    halves = dense.schema.encode(frame)[dense.source] / 2 if scale else np.zeros((len(dense), 1))
    with np.errstate(over="ignore"):
        ranges = np.nan_to_num(2 * (np.fmax.reduce(halves, axis=1) - np.fmin.reduce(halves, axis=1)))
    return replace(dense, spread=np.where(dense.category >= 0, 2**0.5, np.where(ranges > 0, ranges, dense.spread)))


def centres_of(points: np.ndarray, labels: np.ndarray, weights: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """For each cluster, the means of the known numbers, and the commonest categories."""
    centres = np.full((labels.max() + 1, len(nominal)), np.nan)
    for j, values in enumerate(points.T):
        known = ~np.isnan(values)
        own = labels[known]
        weight = weights[known]
        if nominal[j]:
            votes = (
                pd.Series(weight)
                .groupby([own, values[known]])
                .sum()
                .round(9)
                .sort_values(ascending=False, kind="stable")
            )
            winners = votes.index.to_frame().drop_duplicates(0)
            centres[winners[0], j] = winners[1]
        else:
            shares = weight / np.bincount(own, weight)[own]
            centres[np.unique(own), j] = np.bincount(own, shares * values[known])[np.unique(own)]
    return centres

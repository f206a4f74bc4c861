"""What the clustering methods share. A method supplies `_size`, `_cluster` and `_assign`."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypedDict

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.metrics import silhouette_score

from orepan._settings import N_JOBS, RANDOM_STATE, Setting
from orepan._threads import one_blas_thread
from orepan.data.dense import DenseEncoder
from orepan.data.model import Model
from orepan.data.wild import tamed_frame
from orepan.errors import OrepanError
from orepan.formatting import count
from orepan.io.frames import as_frame
from orepan.io.source import MANY_COLUMNS
from orepan.neighbors.knn import distinct_rows
from orepan.networks.base import checked, row_batches
from orepan.networks.distances import two_nearest

N_CLUSTERS = Setting("n_clusters", "How many clusters; none suggests a number.", int, 1, 10_000, (None,))
COMMON = (Setting("scale", "Measure each number by its range.", bool), RANDOM_STATE, N_JOBS)

SAMPLE_ROWS = 1_500  # on which a size is suggested
SILHOUETTE_PER_DOUBLING = 0.06  # the silhouette that twice as many clusters must add
_COMPONENTS = 10
# The numbers of clusters that are tried.
_ALWAYS_TRIED = 10
_MOST_TRIED = 40
_PAST_THE_BEST = 8
_FEWEST_ROWS_PER_CLUSTER = 3  # on average


class FewerClusters(UserWarning):
    """Fewer distinct clusters were found than were asked for."""


@dataclass(frozen=True, eq=False)
class ClusterRows:
    frame: pd.DataFrame  # labelled by the rows' numbers
    points: np.ndarray  # as `Schema.points` gives them
    coordinates: np.ndarray  # in which the Euclidean distance is HEOM's, with means in missing cells
    weight: np.ndarray

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, chosen: np.ndarray) -> "ClusterRows":
        return ClusterRows(self.frame.iloc[chosen], self.points[chosen], self.coordinates[chosen], self.weight[chosen])

    def sample(self, size: int, seed: int | None) -> "ClusterRows":
        if len(self) <= size:
            return self
        return self[np.sort(np.random.default_rng(seed).permutation(len(self))[:size])]

    @property
    def n_distinct(self) -> int:
        return len(distinct_rows(self.coordinates, np.zeros(len(self), np.int64))[0])

    @cached_property
    def for_silhouette(self) -> np.ndarray:
        return _for_silhouette(self.coordinates, self.points.shape[1])


def _for_silhouette(coordinates: np.ndarray, n_columns: int) -> np.ndarray:
    """In hundreds of columns all rows are about equally far apart, so the leading components stand in for them."""
    if n_columns <= MANY_COLUMNS or len(coordinates) <= _COMPONENTS or not np.ptp(coordinates, axis=0).any():
        return coordinates
    from sklearn.decomposition import PCA  # Only a wide table waits for it.

    return PCA(_COMPONENTS, svd_solver="randomized", random_state=0).fit_transform(coordinates)


def silhouette(coordinates: np.ndarray, labels: np.ndarray) -> float:
    """From -1 to 1: how much nearer rows are to their own cluster than to the next (Rousseeuw 1987)."""
    n_clusters = len(set(labels.tolist()))
    return float(silhouette_score(coordinates, labels)) if 1 < n_clusters < len(labels) else 0.0


class SizeScore(NamedTuple):
    silhouette: float
    penalised: float

    @classmethod
    def of(cls, rows: ClusterRows, labels: np.ndarray) -> "SizeScore":
        """Categories make the silhouette rise until every combination has its own cluster, hence the penalty."""
        score = silhouette(rows.for_silhouette, labels)
        n_clusters = max(2, len(set(labels.tolist())))
        return cls(score, round(score - SILHOUETTE_PER_DOUBLING * np.log2(n_clusters), 9))


class Suggestion(TypedDict):
    """How a size was chosen."""

    setting: str  # "n_clusters" or "max_diameter"
    tried: list[float]
    silhouettes: list[float]  # one for each size that was tried
    chosen: float


def most_clusters_to_try(n_rows: int) -> int:
    return max(2, n_rows // _FEWEST_ROWS_PER_CLUSTER)


def _best_size(scores: dict[Any, SizeScore]) -> Any:
    return max(scores, key=lambda size: scores[size].penalised)


@dataclass(eq=False, repr=False, kw_only=True)
class Clusterer(ClusterMixin, Model):
    """The base of all clustering methods.

    Parameters
    ----------
    scale : bool, default=True
        Divide each number by its column's range, as HEOM does. If False, numbers keep their own units. Two different
        categories are 1 apart.
    random_state : int or None, default=0
    n_jobs : int, optional

    Attributes
    ----------
    labels_ : ndarray
        Each training row's cluster. The largest cluster is 0.
    n_clusters_ : int
        The number of clusters.
    centers_ : DataFrame
        Clusters x columns: the centres, in the user's units.
    cluster_centers_ : ndarray
        `centers_` as an array.
    suggestion_ : dict or None
        If no size was given: the sizes that were `tried`, their `silhouettes`, and the one that was `chosen`.
    """

    scale: bool = True
    random_state: int | None = 0
    n_jobs: int | None = None

    settings: ClassVar[tuple[Setting, ...]] = COMMON

    def _cluster(self, rows: ClusterRows, size: Any) -> np.ndarray:
        """Each row's cluster. `size` is a number of clusters, unless the method has another measure."""
        raise NotImplementedError

    def _cluster_roughly(self, rows: ClusterRows, size: Any) -> np.ndarray:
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
        """Cluster the rows of `X`. `y` is ignored."""
        everything, weight = self._inputs(X, sample_weight)
        used = weight > 0
        frame = everything[used]
        self._check_size(len(frame))
        if self.scale:
            frame = tamed_frame(frame)
        self._dense = by_ranges(frame, weight[used], self.scale)
        self._set_schema(self._dense.schema, "cluster", None)
        points = self.schema_.points(frame)
        self.suggestion_: Suggestion | None = None
        rows = ClusterRows(frame.reset_index(drop=True), points, self._dense.expand(points.T), weight[used])
        with one_blas_thread():
            labels = self._cluster(rows, self._size(rows))
            # Clusters are renumbered from the largest. Of equal ones, that with the earliest row comes first.
            sizes = np.bincount(labels, rows.weight)
            order = np.array(sorted(pd.unique(labels), key=lambda k: -sizes[k].round(9)))
            labels = pd.Index(order).get_indexer(labels)
            self._finish(rows, labels, order)
        self.labels_ = labels
        self._clustered = used
        if not used.all():  # Rows without weight are assigned as new rows are.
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
        """What `_cluster` is given. It runs once, before any clustering, so a method may also prepare here."""
        raise NotImplementedError

    def _cluster_count(self, rows: ClusterRows, wanted: int | None) -> int:
        """The number that is `wanted`, as far as the rows allow; or a suggested one."""
        if wanted is None:
            return self._suggest_count(rows.sample(SAMPLE_ROWS, self.random_state))
        if wanted > len(rows):
            raise OrepanError(
                f"{count(wanted, 'cluster')} cannot be made from {count(len(rows), 'row')} (n_samples={len(rows)}). "
                "Ask for fewer."
            )
        if rows.sample(10 * wanted, 0).n_distinct >= wanted:  # A small sample usually settles it.
            return wanted
        n_distinct = rows.n_distinct
        if n_distinct < wanted:
            message = f"There are only {count(n_distinct, 'distinct row')}, so there are not {wanted} clusters."
            warnings.warn(message, FewerClusters, stacklevel=4)
        return min(wanted, n_distinct)

    def _suggest_count(self, sample: ClusterRows) -> int:
        """Larger counts are tried for as long as they gain."""
        scores: dict[int, SizeScore] = {}
        largest = min(_MOST_TRIED, sample.n_distinct, most_clusters_to_try(len(sample)))
        for k in range(2, largest + 1):
            scores[k] = SizeScore.of(sample, self._cluster_roughly(sample, k))
            if k >= max(_ALWAYS_TRIED, _best_size(scores) + _PAST_THE_BEST):
                break
        return self._suggest_best("n_clusters", scores) if scores else 1

    def _suggest_best(self, setting: str, scores: dict[Any, SizeScore]) -> Any:
        """Set `suggestion_`, and return the size."""
        best = _best_size(scores)
        silhouettes = [score.silhouette for score in scores.values()]
        self.suggestion_ = Suggestion(setting=setting, tried=list(scores), silhouettes=silhouettes, chosen=best)
        return best

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each new row."""
        columns = self._encode(X)
        batches = row_batches(columns.shape[1], len(self._dense))
        return np.concatenate([self._assign(columns[:, batch]) for batch in batches])

    def silhouette(self, X: Any) -> float:
        """The mean silhouette coefficient, on up to 1,500 of these rows."""
        frame = as_frame(X)
        sample = frame.iloc[np.random.default_rng(0).permutation(len(frame))[:SAMPLE_ROWS]]
        return silhouette(_for_silhouette(self._dense.encode(sample), len(self.schema_.columns)), self.predict(sample))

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
        self._dense = DenseEncoder.from_state(stored["dense"], self.schema_)
        self._centres = self.schema_.check_points(stored["centers"])
        return self


class AroundCentres(Clusterer):
    """A method whose rows belong to the nearest of `_centroids`."""

    _centroids: np.ndarray  # clusters x coordinates

    def _finish(self, rows: ClusterRows, labels: np.ndarray, order: np.ndarray) -> None:
        super()._finish(rows, labels, order)
        self._centroids = self._centroids[order]

    def _assign(self, columns: np.ndarray) -> np.ndarray:
        return two_nearest(self._dense.expand(columns), self._centroids)[0][:, 0]

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"places": self._centroids}

    def from_state(self, stored: dict[str, Any]) -> Self:
        super().from_state(stored)
        self._centroids = checked(stored["places"], self.n_clusters_, len(self._dense))
        return self


def by_ranges(frame: pd.DataFrame, weight: np.ndarray, scale: bool) -> DenseEncoder:
    """An encoder whose Euclidean distances are HEOM's."""
    dense = DenseEncoder.learn(frame, weight, scale)
    # The ranges are taken of halves, which cannot overflow.
    halves = dense.schema.encode(frame)[dense.source] / 2 if scale else np.zeros((len(dense), 1))
    with np.errstate(over="ignore"):
        ranges = np.nan_to_num(2 * (np.fmax.reduce(halves, axis=1) - np.fmin.reduce(halves, axis=1)))
    number_spread = np.where(ranges > 0, ranges, dense.spread)
    # Two categories differ in two one-hot columns, so the root of 2 puts them 1 apart.
    return replace(dense, spread=np.where(dense.category >= 0, 2**0.5, number_spread))


def centres_of(points: np.ndarray, labels: np.ndarray, weights: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """For each cluster, the means of the known numbers, and the commonest categories."""
    centres = np.full((labels.max() + 1, len(nominal)), np.nan)
    for j, values in enumerate(points.T):
        known = ~np.isnan(values)
        cluster = labels[known]
        weight = weights[known]
        if nominal[j]:
            votes = pd.Series(weight).groupby([cluster, values[known]]).sum()
            ranked = votes.round(9).sort_values(ascending=False, kind="stable")  # A tie goes to the first category.
            winners = ranked.index.to_frame().drop_duplicates(0)  # Column 0 is the cluster, and 1 the category.
            centres[winners[0], j] = winners[1]
        else:
            shares = weight / np.bincount(cluster, weight)[cluster]  # Dividing first keeps the sums from overflowing.
            present = np.unique(cluster)
            centres[present, j] = np.bincount(cluster, shares * values[known])[present]
    return centres

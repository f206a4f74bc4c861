"""The trees of scikit-learn's histogram boosting, as our own.

scikit-learn has no public view of them. A test checks that ours give its answers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from orepan.data.schema import Schema
from orepan.trees.engine.kernels.layout import BLEND, LEAF, SUBSET, THRESHOLD, Nodes
from orepan.trees.engine.tree import Tree

_MOST_CATEGORIES = 254  # scikit-learn's limit; the rarer ones count as missing
_MOST_BINS = 255


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns as scikit-learn takes them. It would put the nominal ones first, and renumber their categories."""

    columns: list[int]
    codes: list[np.ndarray]  # for each nominal one, from our codes to its own, or NaN

    @classmethod
    def of(cls, schema: Schema, columns: np.ndarray) -> "Inputs":
        """For these training rows. It refuses a column that has no value."""
        filled = np.flatnonzero(~np.isnan(columns).all(axis=1)).tolist()
        nominal = [j for j in filled if schema.nominal[j]]
        codes = []
        for j in nominal:
            sizes = np.bincount(
                columns[j, ~np.isnan(columns[j])].astype(np.int64), None, len(schema.columns[j].categories)
            )
            kept = np.argsort(-sizes, kind="stable")[: min(_MOST_CATEGORIES, np.count_nonzero(sizes))]
            own = np.full(len(sizes), np.nan)
            own[kept] = np.arange(len(kept))
            codes.append(own)
        return cls(nominal + [j for j in filled if not schema.nominal[j]], codes)

    @property
    def nominal(self) -> np.ndarray:
        return np.arange(len(self.columns)) < len(self.codes)

    @cached_property
    def _places(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each nominal column: which categories count as missing, and the bit of each of the others."""
        return [(np.isnan(own), np.nan_to_num(own).astype(np.int64)) for own in self.codes]

    def points(self, columns: np.ndarray) -> np.ndarray:
        points = columns[self.columns]
        for values, own in zip(points, self.codes, strict=False):
            values[:] = np.append(own, np.nan)[np.nan_to_num(values, nan=-1).astype(np.int64)]
        return points.T

    def tree_of(self, predictor: Any, factor: float) -> Tree:
        """A node's summary is its value times `factor`, and the loss that its test removes."""
        theirs = predictor.nodes
        tests = np.flatnonzero(theirs["is_leaf"] == 0)
        children = np.column_stack([theirs["left"][tests], theirs["right"][tests]])
        on_missing = np.where(theirs["is_leaf"], BLEND, 1 - theirs["missing_go_to_left"].astype(np.int64))
        is_subset = theirs["is_categorical"].astype(bool) & (theirs["is_leaf"] == 0)
        members: list[int] = []
        first_member = np.zeros(len(theirs), np.int64)
        n_members = np.zeros(len(theirs), np.int64)
        for place in np.flatnonzero(is_subset[tests]).tolist():
            node = tests[place]
            is_rare, code = self._places[theirs["feature_idx"][node]]
            bits = np.unpackbits(
                predictor.raw_left_cat_bitsets[theirs["bitset_idx"][node]].view(np.uint8), bitorder="little"
            )
            goes_left = np.where(is_rare, not on_missing[node], bits[code])
            if not goes_left.any():  # Our test "is missing" has the known values first.
                children[place] = children[place, ::-1].copy()
                on_missing[node] = 1 - on_missing[node]
                goes_left[:] = True
            first_member[node] = len(members)
            n_members[node] = np.count_nonzero(goes_left)
            members += np.flatnonzero(goes_left).tolist()

        first_child = np.zeros(len(theirs), np.int64)
        first_child[tests] = 1 + 2 * np.arange(len(tests))
        order = np.append(0, children)  # Siblings must be adjacent.
        test = np.where(theirs["is_leaf"], LEAF, np.where(is_subset, SUBSET, THRESHOLD))
        nodes = Nodes(
            test=test[order],
            column=np.array(self.columns)[theirs["feature_idx"][order]],
            first_child=first_child[order],
            n_children=np.where(test == LEAF, 0, 2)[order],
            first_member=first_member[order],
            n_members=n_members[order],
            on_missing=on_missing[order],
            threshold=theirs["num_threshold"][order],
            weight=theirs["count"][order].astype(float),
            members=np.array(members, np.int64),
        )
        summary = np.column_stack([factor * theirs["value"], np.where(test == LEAF, 0.0, theirs["gain"].clip(0))])
        return Tree.reachable(nodes, summary[order], regression=True)


def coarsened(points: np.ndarray) -> np.ndarray:
    """Each value as the nearest of its column's quantiles, between which scikit-learn then cuts.

    With weights, it would sort a column again for each of its cuts, which takes far longer than the boosting.
    """
    points = points.copy(order="F")
    for values in points.T:
        is_known = ~np.isnan(values)
        known = np.sort(values[is_known])
        if np.count_nonzero(np.diff(known)) >= _MOST_BINS:
            levels = np.unique(known[((np.arange(_MOST_BINS) + 0.5) / _MOST_BINS * len(known)).astype(np.int64)])
            values[is_known] = levels[np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, values[is_known])]
    return points

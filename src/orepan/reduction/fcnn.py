"""Fast condensed nearest neighbours."""

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.base import Selector
from orepan.reduction.rows import WeightedRows


class FCNN(Selector):
    """Start from each class's most central row, and let every kept row add the nearest row that it
    misclassifies, until none does (Angiulli 2007). No random order is involved.

    Rows that equal a kept row but for their class are added at once.
    """

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        kept = np.zeros(len(rows), bool)
        added = np.sort(rows.class_centres(space))
        owner = np.full(len(rows), len(rows))
        apart = np.full(len(rows), np.inf)
        while len(added):
            kept[added] = True
            found, measures = (result[:, 0] for result in space.index(rows.points[added]).nearest(1, rows.points))
            nearer = (measures < apart) | ((measures == apart) & (added[found] < owner))
            owner[nearer] = added[found[nearer]]
            apart[nearer] = measures[nearer]
            wrong = np.flatnonzero((rows.label[owner] != rows.label) & ~kept)
            wrong = wrong[np.argsort(apart[wrong], kind="stable")]
            added = np.union1d(wrong[np.unique(owner[wrong], return_index=True)[1]], wrong[apart[wrong] == 0])
        return kept

"""Fast condensed nearest neighbours."""

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.base import Selector
from orepan.reduction.rows import WeightedRows


class FCNN(Selector):
    """Fast condensed nearest neighbour (Angiulli 2007), which does not depend on a random order.

    It starts from each class's most central row. Every kept row then adds the nearest row that it misclassifies, until
    there is none. A row that equals a kept row but has another class is added at once.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> FCNN().fit(X, y).sample_indices_.tolist()
    [1, 5]
    """

    def _select(self, rows: WeightedRows, space: Space) -> np.ndarray:
        kept = np.zeros(len(rows), bool)
        added = np.sort(rows.class_centres(space))
        owner = np.full(len(rows), len(rows))  # each row's nearest kept row, in whose Voronoi cell it lies
        to_owner = np.full(len(rows), np.inf)
        while len(added):
            kept[added] = True
            # Only a row that was just added can take a row from its owner.
            nearest, measures = space.index(rows.points[added]).nearest_one(rows.points)
            rival = added[nearest]
            nearer = (measures < to_owner) | ((measures == to_owner) & (rival < owner))
            owner[nearer] = rival[nearer]
            to_owner[nearer] = measures[nearer]

            # Each cell adds the nearest of its Voronoi enemies: the rows in it that have another class.
            enemies = np.flatnonzero((rows.label[owner] != rows.label) & ~kept)
            enemies = enemies[np.argsort(to_owner[enemies], kind="stable")]
            _, first_in_cell = np.unique(owner[enemies], return_index=True)
            added = np.union1d(enemies[first_in_cell], enemies[to_owner[enemies] == 0])
        return kept

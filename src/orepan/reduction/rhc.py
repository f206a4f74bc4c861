"""Reduction through homogeneous clusters."""

import numpy as np

from orepan.neighbors.index import Space
from orepan.reduction.base import Generator
from orepan.reduction.kernels.groups import k_means
from orepan.reduction.rows import ReductionContext, WeightedRows, groups_from, members_of


class RHC(Generator):
    """Reduction through homogeneous clusters (Ougiaroglou and Evangelidis 2012).

    It runs k-means from the class means, and again inside each mixed cluster, until every cluster has one class. The
    centroids are the result. A cluster that cannot be split gets its majority class.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> sorted(RHC().fit_resample(X, y)[0].ravel().tolist())
    [1.5, 11.5]
    """

    def _generate(self, rows: WeightedRows, space: Space, context: ReductionContext) -> WeightedRows:
        done = []
        waiting = [np.arange(len(rows))]
        while waiting:
            members = waiting.pop()
            label = rows.label[members]
            if (label != label[0]).any():
                _, group = np.unique(label, return_inverse=True)
                k_means(space.arrays, rows.points[members], rows.weight[members], group)
                clusters = members_of(group)
                if len(clusters) > 1:
                    waiting += [members[cluster] for cluster in clusters]
                    continue
            done.append(members)
        return rows.merge(groups_from(done), space)

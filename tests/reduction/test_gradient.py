import numpy as np
import pandas as pd

from orepan.data.schema import Schema
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import Metric
from orepan.networks.kernels.refinement import Learner, add_gradient


def test_the_gradient_is_that_of_the_stated_objective():
    random = np.random.default_rng(0)
    points, prototypes, label, own = random.random((30, 2)), random.random((4, 2)), np.arange(30) % 2, np.arange(4) % 2
    metric = Metric.learn("euclidean", Schema.learn(pd.DataFrame(points)), points, label, np.ones(30))

    def objective(prototypes):
        chance = np.linalg.norm(points[:, None] - prototypes, axis=2) ** -20
        return np.sqrt((chance * (label[:, None] == own)).sum(axis=1) / chance.sum(axis=1))

    gradient, learner = (
        np.zeros((4, 2)),
        Learner(prototypes, own, np.zeros((4, 2)), np.zeros(4), np.zeros(2), np.ones(2)),
    )
    nearby = Space.of(metric, points, 1).index(prototypes).nearest(4, points)
    add_gradient(metric.ruler, learner, points, label, np.ones(30), *nearby, gradient)
    steps = 1e-6 * np.eye(8).reshape(8, 4, 2)
    apart = np.linalg.norm(points[:, None] - prototypes, axis=2).T.repeat(2, axis=0)
    numerical = (apart * [(objective(prototypes + s) - objective(prototypes - s)) / 2e-6 for s in steps]).sum(axis=1)
    np.testing.assert_allclose(10 * gradient.ravel(), numerical, rtol=1e-5, atol=1e-6)

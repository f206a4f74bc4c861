import numpy as np
import pandas as pd

from orepan.data.schema import Schema
from orepan.neighbors.index import Space
from orepan.neighbors.metrics import Metric
from orepan.networks.kernels.refinement import Learner, add_gradient


def test_the_gradient_is_that_of_the_stated_objective():
    random = np.random.default_rng(0)
    points = random.random((30, 2))
    prototypes = random.random((4, 2))
    label = np.arange(30) % 2
    prototype_label = np.arange(4) % 2
    metric = Metric.learn("euclidean", Schema.learn(pd.DataFrame(points)), points, label, np.ones(30))

    def objective(prototypes):
        affinity = np.linalg.norm(points[:, None] - prototypes, axis=2) ** -20
        return np.sqrt((affinity * (label[:, None] == prototype_label)).sum(axis=1) / affinity.sum(axis=1))

    gradient = np.zeros((4, 2))
    learner = Learner(prototypes, prototype_label, np.zeros((4, 2)), np.zeros(4), np.zeros(2), np.ones(2))
    nearby, _ = Space.of(metric, points, 1).index(prototypes).nearest(4, points)
    add_gradient(metric.arrays, learner, points, label, np.ones(30), nearby, np.arange(30), gradient)
    steps = 1e-6 * np.eye(8).reshape(8, 4, 2)
    distances = np.linalg.norm(points[:, None] - prototypes, axis=2).T.repeat(2, axis=0)
    numerical = (distances * [(objective(prototypes + s) - objective(prototypes - s)) / 2e-6 for s in steps]).sum(
        axis=1
    )
    np.testing.assert_allclose(10 * gradient.ravel(), numerical, atol=1e-3)

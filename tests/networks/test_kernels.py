"""Each kernel against a worked calculation, a naive version or a numerical gradient."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit, log_softmax
from sklearn.linear_model import LogisticRegression

from orepan.networks.grid import Grid, neighborhood_function
from orepan.networks.growing import new_workspace
from orepan.networks.kernels import circuit, evolution
from orepan.networks.kernels.lvq import GLVQ, LVQ1, LVQ3, LVQ21, Codebook, Rule, apply_rule
from orepan.networks.kernels.som import train_online
from orepan.networks.kernels.units import POLYNOMIAL, Objective, Sample
from orepan.networks.lvq import updated_relevance
from orepan.networks.perceptron import Perceptron
from orepan.networks.rows import DenseRows
from orepan.networks.units import Unit, UnitNetwork
from orepan.stats.sampling import priority_sample

seeds = st.integers(0, 10_000)


def one_update(kind, point, label, labels=(0, 1)):
    """From prototypes at (0, 0) and (4, 0), with a step of 0.1."""
    codebook = Codebook(np.array([[0.0, 0], [4, 0]]), np.array(labels), np.full(2, 0.5))
    shifts = np.zeros(2)
    rule = Rule(kind, (1 - 0.25) / (1 + 0.25), 0.2, 2.0)
    apply_rule(rule, codebook, np.array([point], float), np.array([label]), 0.1, codebook.prototypes, shifts)
    return codebook.prototypes, shifts


@pytest.mark.parametrize(
    ("kind", "point", "label", "labels", "expected"),
    [
        (LVQ1, (1, 2), 0, (0, 1), [[0.1, 0.2], [4, 0]]),
        (LVQ1, (1, 2), 1, (0, 1), [[-0.1, -0.2], [4, 0]]),
        (LVQ21, (1.8, 0), 1, (0, 1), [[-0.18, 0], [3.78, 0]]),  # 1.8 / 2.2 is within the window
        (LVQ21, (1.4, 0), 1, (0, 1), [[0, 0], [4, 0]]),  # 1.4 / 2.6 is not
        (LVQ21, (1.8, 0), 0, (0, 0), [[0, 0], [4, 0]]),
        (LVQ3, (1.8, 0), 0, (0, 1), [[0.18, 0], [4.22, 0]]),
        (LVQ3, (1.8, 0), 0, (0, 0), [[0.036, 0], [3.956, 0]]),
        # d+ = 0.5 and d- = 4.5; the sigmoid of 2 * -0.8 is 0.167982, so the force is 0.1 * 2 * 0.139764 * 2 / 25
        (GLVQ, (1, 0), 0, (0, 1), [[0.00223622 * 4.5, 0], [4 + 0.00223622 * 0.5 * 3, 0]]),
    ],
)
def test_one_update_of_each_rule(kind, point, label, labels, expected):
    np.testing.assert_allclose(one_update(kind, point, label, labels)[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "shifts"),
    [(LVQ1, [-0.1, -0.4]), (GLVQ, 0.00113105 * np.array([-6.5 + 2.5 * 9, -6.5 * 4 + 2.5 * 4]))],
    ids=["rlvq", "grlvq"],
)
def test_one_update_of_the_relevances(kind, shifts):
    found = one_update(kind, (1, 2), 0)[1]
    np.testing.assert_allclose(found / np.abs(found).sum(), shifts / np.abs(shifts).sum(), rtol=1e-6)
    np.testing.assert_allclose(updated_relevance(np.full(2, 0.5), found, np.arange(2), 0.1), expit([0.2, -0.2]))


@given(seeds)
def test_the_glvq_gradient(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(20, 3))
    label = np.arange(20) % 3
    prototype_labels = np.arange(6) % 3
    start = np.append(random.normal(size=18), random.uniform(0.1, 1, 3))

    def cost(vector):
        squares = (points[:, None] - vector[:18].reshape(6, 3)) ** 2 @ vector[18:]
        near, far = (
            np.where((label[:, None] == prototype_labels) == right, squares, np.inf).min(axis=1)
            for right in (True, False)
        )
        return expit(3 * (near - far) / (near + far)).sum()

    codebook = Codebook(start[:18].reshape(6, 3), prototype_labels, start[18:])
    moves = np.zeros((6, 3))
    shifts = np.zeros(3)
    apply_rule(Rule(GLVQ, 0.0, 0.0, 3.0), codebook, points, label, 1.0, moves, shifts)
    np.testing.assert_allclose(
        -np.append(2 * moves * codebook.relevance, shifts), approx_fprime(start, cost), atol=1e-4
    )


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "saturating"])
@pytest.mark.parametrize("output", ["softmax", "sigmoid", "linear"])
def test_the_backpropagated_gradient(activation, output):
    random = np.random.default_rng(0)
    network = Perceptron([3, 5, 4, 3], activation, output, learns_steepness=True)
    rows = DenseRows(random.normal(size=(9, 3)), np.arange(9) % 3, np.ones(9))
    start = random.normal(size=network.parameters.shape)

    def loss(parameters):
        network.parameters[:] = parameters
        hidden = sum(((steepness - 1) ** 2).sum() for _, _, steepness in network.layers[:-1])
        return network.loss(rows) + 0.1 / 2 * (hidden + sum((weights**2).sum() for weights, _, _ in network.layers))

    numerical = approx_fprime(start, loss)
    network.parameters[:] = start
    np.testing.assert_allclose(network.gradient(rows.points, rows.target, 0.1), numerical, atol=1e-4)


BENDS = {2: np.tanh, 3: np.exp, 4: np.sin, 5: lambda q: np.exp(-(q**2)), 6: lambda q: 1 / (1 + q**2)}


def random_units(random):
    units = []
    for kind in random.permutation(7).tolist():
        a, b = sorted(random.choice(np.arange(1, 4 + len(units)), 2, replace=False).tolist())
        c = (0.4 * random.normal(size=7)).tolist()
        outer = {(): c[0], (b,): c[1]} | ({(a, b): c[2], (b, b): c[3]} if kind == POLYNOMIAL else {})
        units.append(Unit(kind, outer, -1.5, 1.5, *((c[3], {(): c[4], (a,): c[5], (b,): c[6]}) if kind > 1 else ())))
    return units


def naive_outputs(units, points, n_outputs):
    values = [1.0, *points.T]

    def polynomial(terms):
        return sum(c * np.prod([values[f] for f in term], axis=0) for term, c in terms.items())

    for unit in units:
        bend = unit.amplitude * BENDS[unit.kind](polynomial(unit.inner)) if unit.inner else 0
        values.append(np.clip(polynomial(unit.outer) + bend, unit.low, unit.high))
    return np.array(values[-n_outputs:]).T


@given(seeds, st.sampled_from(["numbers", "two classes", "three classes"]))
def test_a_network_of_units_and_its_gradient(seed, task):
    random = np.random.default_rng(seed)
    width = 3 if task == "three classes" else 1
    units = random_units(random)
    points = random.normal(size=(140, 3))
    weight = random.random(140)
    units[-width:] = [unit.renumbered(dict.fromkeys(range(11 - width, 11), 1)) for unit in units[-width:]]
    network = UnitNetwork.of(3, units, width)
    target = np.arange(140) % max(width, 2)
    np.testing.assert_allclose(network.run(points), naive_outputs(units, points, width), atol=1e-12)

    def loss(coef):
        out = UnitNetwork(3, network.circuit._replace(coef=coef)).run(points)
        if task == "numbers":
            return weight @ (out[:, 0] - target) ** 2 / 2
        return -weight @ log_softmax(np.pad(out, ((0, 0), (int(width == 1), 0))), axis=1)[np.arange(140), target]

    start = network.circuit.coef
    gradient = np.zeros_like(network.circuit.coef)
    rows = points, 1.0 * target, weight
    found = circuit.loss_and_gradient(network.circuit, *rows, task != "numbers", network._new_tape(), gradient)
    assert found == pytest.approx(loss(start))
    np.testing.assert_allclose(gradient, approx_fprime(start, loss), atol=1e-3)


@given(seeds, st.booleans())
def test_a_quadratic_unit_is_the_best_fit(seed, logistic):
    random = np.random.default_rng(seed)
    values = np.vstack([np.ones(300), random.normal(size=(2, 300))])
    weight = random.uniform(50, 200, 300)
    terms = np.array([[0, 0], [1, 0], [2, 0], [1, 1], [1, 2], [2, 2]])
    design = values[terms].prod(axis=1).T
    target = values[1] * values[2] / 2 + 2 * random.normal(size=300)
    target = 1.0 * (target > 0) if logistic else target
    coef = np.zeros(6)
    objective = Objective(logistic, 3, -30.0, 30.0, 1e-9)
    sample = Sample(values, target, weight, np.zeros(300))
    evolution.refit(objective, sample, POLYNOMIAL, terms, coef, 6, new_workspace(300))
    if logistic:
        naive = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-9).fit(design, target, weight).coef_[0]
    else:
        naive = np.linalg.lstsq(design * np.sqrt(weight)[:, None], target * np.sqrt(weight))[0]
    np.testing.assert_allclose(coef, naive, atol=1e-3)


@given(seeds, st.sampled_from(["square", "hexagonal", "line"]), st.booleans())
def test_online_training_of_a_map(seed, kind, conscience):
    random = np.random.default_rng(seed)
    grid = Grid(kind, 2, 3)
    points = random.normal(size=(9, 2))
    naive = random.normal(size=(6, 2))
    order = random.integers(9, size=60)
    weights = naive.T.copy()
    (distance, ring) = grid.rings
    wins = np.zeros(6)
    train_online(
        weights, points, order, 0.3 * neighborhood_function("gaussian", distance, 0.8), ring, np.zeros(6 * conscience)
    )
    for turn, point in enumerate(points[order]):
        out = conscience & (wins - turn / 6 > 3 + 1e-9)
        winner = np.where(out, np.inf, ((naive - point) ** 2).sum(axis=1)).argmin()
        apart = np.linalg.norm(grid.places - grid.places[winner], axis=1)
        naive += 0.3 * np.exp(-(apart**2) / (2 * 0.8**2))[:, None] * (point - naive)
        wins[winner] += 1
    np.testing.assert_allclose(weights.T, naive, atol=1e-9)


def test_a_sample_that_favours_some_rows_is_weighted_without_bias():
    random = np.random.default_rng(0)
    weight = np.array([1.0, 2, 3, 4, 5, 6])
    importance = np.array([9.0, 1, 1, 1, 1, 3])
    totals = sum(np.bincount(*priority_sample(weight, importance, 3, random), 6) for _ in range(4_000))
    np.testing.assert_allclose(totals / 4_000, weight, rtol=0.15)

import numpy as np
import pytest

from orepan import OrepanError
from orepan.datasets import load_taxi
from orepan.stats import fit_distribution, histogram

DRAWS = {
    "normal": lambda random, n: random.normal(50, 8, n),
    "log-normal": lambda random, n: random.lognormal(1, 0.8, n),
    "exponential": lambda random, n: random.exponential(3, n),
    "gamma": lambda random, n: random.gamma(2.5, 4, n),
    "uniform": lambda random, n: random.uniform(2, 9, n),
    "poisson": lambda random, n: random.poisson(3.5, n),
}


@pytest.mark.parametrize("bins", [{"width": 7}, {"edges": range(0, 85, 7)}], ids=str)
def test_the_taxi_trips(bins):
    km = load_taxi()["km"]
    assert histogram(km, **bins).counts.tolist() == [6, 6, 8, 11, 13, 15, 14, 11, 7, 5, 2, 2]
    fit = fit_distribution(km, **bins)
    assert fit.parameters == pytest.approx({"mean": 36.53, "sd": 19.294}, abs=5e-4)
    assert (fit.edges[-2], fit.observed[-1], fit.expected.sum()) == (63, 9, pytest.approx(100))
    assert (round(fit.chi2, 4), fit.dof, round(fit.critical_value(), 3)) == (0.4387, 7, 14.067)
    assert round(fit.probability(at_least=40), 3) == 0.429
    assert fit.probability(at_least=20, at_most=40) == pytest.approx(
        fit.probability(at_most=40) - fit.probability(at_most=20)
    )


@pytest.mark.parametrize("family", DRAWS)
def test_a_true_family_is_seldom_rejected_and_a_false_one_is(family):
    random = np.random.default_rng(0)
    samples = [DRAWS[family](random, 500) for _ in range(100)]
    assert np.mean([fit_distribution(x, family).p_value < 0.05 for x in samples]) <= 0.12
    assert fit_distribution(samples[0], "uniform" if family == "normal" else "normal").p_value < 0.01


@pytest.mark.parametrize("step", [0.1, 1, 5])
def test_rounding_alone_does_not_reject_a_family(step):
    x = (np.random.default_rng(0).normal(170, 20 * step**0.5, 5_000) / step).round() * step
    assert fit_distribution(x.round(1)).p_value > 0.01


def test_counts_include_their_bounds():
    fit = fit_distribution([0, 1, 1, 2, 2, 2, 3, 3, 4], "poisson")
    assert fit.probability(at_least=1) == pytest.approx(1 - np.exp(-2))
    assert fit.probability(at_least=2, at_most=2) == pytest.approx(2 * np.exp(-2))


def test_bins_are_closed_on_the_left_at_decimal_edges():
    found = histogram([0.1, 0.2, 0.3, 0.3, np.nan], width=0.1)
    assert (found.edges.tolist(), found.counts.tolist()) == ([0.1, 0.2, 0.3, 0.4], [1, 1, 2])
    assert histogram([0, 1, 4], bins=2).counts.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 1, 1],), "differ"),
        (([0, 1, 2], "log-normal"), "above 0"),
        (([0.5, 1], "poisson"), "whole numbers"),
        (([1, 2], "norml"), "'normal'"),
        (([1, 2], "normal", [3, 1]), "rising"),
        (([1, 2], "normal", None, 1e-9), "10,000 bins"),
        ((["a"],), "numbers"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(OrepanError, match=message):
        fit_distribution(*arguments)


def test_an_answer_allows_for_coarse_rounding():
    x = np.random.default_rng(0).normal(10, 1.2, 5_000).round()
    assert fit_distribution(x).probability(at_least=11) == pytest.approx((x >= 11).mean(), abs=0.02)
    assert fit_distribution(x).probability(10, 10) == pytest.approx((x == 10).mean(), abs=0.02)

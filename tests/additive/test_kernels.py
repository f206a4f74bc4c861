"""The search's kernels against plain NumPy."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orepan.additive.card import Lines
from orepan.additive.search.binning import Binned
from orepan.additive.search.kernels import scan
from orepan.additive.search.kernels.knots import place_knots
from orepan.additive.search.kernels.layout import FALL, MOST_BINS, RISE, SET, STEP
from orepan.additive.search.kernels.propose import Errands, new_workspace, propose
from orepan.additive.search.kernels.stepwise import select
from orepan.additive.search.lines import as_lines, design_of
from orepan.data.schema import Schema
from tests.tables import mixed_tables

seeds = st.integers(0, 2**32 - 1)


def binned_of(X):
    schema = Schema.learn(X)
    return schema, Binned.of(schema, schema.encode(X), np.ones(len(X)), 1)


def all_factors(bins, j):
    n_bins = int(bins.n_bins[j])
    if bins.nominal[j]:
        return [(j, SET, members, 0) for members in range(1, 2**n_bins)]
    spans = list(combinations(range(n_bins + 1), 2))
    slopes = [(j, shape, a, b) for a, b in spans for shape in (RISE, FALL) if bins.knot[j, a] < bins.knot[j, b]]
    return [(j, STEP, a, b) for a, b in spans] + slopes


@given(seeds, st.integers(2, 300), st.sampled_from([1e-200, 0.001, 1, 1e9, 1e200]), st.integers(0, 6))
def test_knots_hold_all_values_and_leave_no_bin_empty(seed, n, scale, digits):
    values = np.sort(np.append(np.random.default_rng(seed).lognormal(size=n).round(digits), -1)) * scale
    knots = np.zeros(MOST_BINS + 1)
    n_bins = place_knots(values, np.ones(len(values)), 24, knots)
    assert knots[0] <= values[0]
    assert values[-1] <= knots[n_bins]
    assert 2 <= n_bins <= 24
    assert np.bincount(np.searchsorted(knots[1:n_bins], values), minlength=n_bins).all()


@settings(max_examples=25)
@given(mixed_tables(most_rows=22))
def test_a_line_over_bins_is_its_term(table):
    """With so few rows, each value has a bin of its own, so slopes are exact too."""
    X, _ = table
    schema, binned = binned_of(X)
    for j, feature in enumerate(binned.features):
        factors = [own for own in all_factors(binned.bins, j) if feature.codes is not None or own[1:3] != (SET, 3)]
        lines = as_lines([(factor,) for factor in factors[:: 1 + len(factors) // 20]])
        values = Lines(schema, list(map(binned.term, lines)), binned.typical).values(schema.encode(X))
        spans = [
            (own.high - own.low) / abs(own.unit) if hasattr(own, "unit") else 1 for (own,) in map(binned.term, lines)
        ]
        known = X[feature.column.name].notna().to_numpy() | (feature.knots is None)
        if feature.knots is None or known.all():
            np.testing.assert_allclose(design_of(binned.bins, lines, 1), values / np.c_[spans], atol=1e-5)


@settings(max_examples=25)
@given(mixed_tables(most_rows=30), seeds, st.sampled_from([1, 3]), st.booleans())
def test_proposals_have_their_gains_and_are_the_best_of_their_kind(table, seed, n_outputs, centred):
    bins = binned_of(table[0])[1].bins
    if not (n_columns := len(bins.n_bins)):
        return
    random = np.random.default_rng(seed)
    gradient = random.normal(size=(len(bins.by_row), n_outputs))
    hessian = random.uniform(0.5, 2, gradient.shape)
    parent = as_lines([(all_factors(bins, 0)[-1],) if seed % 2 else ()])
    errands = Errands(parent, *(np.array([value]) for value in (0, n_columns, 0, centred, RISE, -1)))
    gains = np.zeros((n_columns, scan.N_PROPOSALS))
    factors = np.zeros((*gains.shape, 4), np.int64)
    work = new_workspace(*bins.by_row.shape, n_outputs)
    propose(
        bins, errands, np.array([0]), parent, np.zeros((1, n_outputs)), gradient, hessian, 0.5, work, gains, factors
    )
    base = design_of(bins, parent, 1)[0].astype(float)[:, None]

    def gain_of(factor):
        line = base * design_of(bins, as_lines([(tuple(factor),)]), 1)[0][:, None]
        if centred:
            line = line - base * (hessian * line * base).sum(axis=0) / ((hessian * base**2).sum(axis=0) + 1e-12)
        return ((gradient * line).sum(axis=0) ** 2 / ((hessian * line**2).sum(axis=0) + 0.5)).sum()

    for j, proposal in np.argwhere(gains[:, : scan.BEND] > 1e-9):
        assert gains[j, proposal] == pytest.approx(gain_of(factors[j, proposal]), rel=1e-3, abs=1e-5)
    for j in range(n_columns):
        if bins.nominal[j]:
            simplest = [own for own in all_factors(bins, j) if own[2].bit_count() == 1]
        else:
            simplest = [
                own for own in all_factors(bins, j) if own[1] == STEP and (own[2] == 0 or own[3] == bins.n_bins[j])
            ]
        assert gains[j, scan.ONE_SIDED] == pytest.approx(max(map(gain_of, simplest)), rel=1e-3, abs=1e-5)


@given(seeds, st.sampled_from([1, 2]), st.integers(2, 8))
def test_no_single_move_improves_the_selection(seed, n_outputs, most):
    random = np.random.default_rng(seed)
    design = np.column_stack([np.ones(40), random.normal(size=(40, 7)) + random.normal(size=(40, 1))])
    target = design @ (random.normal(size=(8, n_outputs)) * (random.random((8, 1)) < 0.5)) + random.normal(size=(40, 1))
    charge = random.uniform(1, 6, 8)
    table = np.array([np.column_stack([design.T @ design, design.T @ own]) for own in target.T])
    inside, _ = select(table, charge, np.zeros(8), 3, most, 1e-9)

    def cost(chosen):
        points = np.linalg.lstsq(design[:, chosen], target)[0]
        return ((target - design[:, chosen] @ points) ** 2).sum() + charge[chosen][1:].sum()

    np.testing.assert_allclose(table[:, inside, -1].T, np.linalg.lstsq(design[:, inside], target)[0], atol=1e-6)
    assert inside.sum() <= most
    for changed in [*combinations(range(1, 8), 1), *combinations(range(1, 8), 2)]:
        other = inside ^ np.isin(np.arange(8), changed)
        if other.sum() <= most and abs(other.sum() - inside.sum()) < 2:
            assert cost(other) >= cost(inside) - 1e-6

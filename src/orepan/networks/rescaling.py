"""Rewrite a network of units from z-scores to the user's own numbers, with short coefficients."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np

from orepan.data.dense import DenseEncoder
from orepan.io.column import DAY
from orepan.io.kinds import Kind
from orepan.networks.units import Polynomial, Term, Unit, UnitNetwork

_FAR_FROM_ZERO = 50  # standard deviations: powers of such a column would cancel, so it is centred
_EXTREME_SPREAD = 1e15  # a column that spreads more than this, or less than its inverse, is rescaled
_ROUNDING_TOLERANCE = 2e-4  # of an output's spread: what shorter numbers may cost


def plain_scales(dense: DenseEncoder, points: np.ndarray) -> DenseEncoder:
    """The inputs of a formula: the user's own numbers, shifted or rescaled only where they must be."""
    centre = np.zeros(len(dense))
    spread = np.ones(len(dense))
    for k in np.flatnonzero(dense.category < 0):
        if not np.ptp(points[:, k]):
            spread[k] = np.inf  # A constant column drops out of the formula.
            continue
        deviation = points[:, k].std() * dense.spread[k]
        magnitude = math.floor(math.log10(max(deviation, 1e-307)))
        if dense.schema.columns[dense.source[k]].kind is Kind.DATE:
            spread[k] = DAY if deviation > DAY else 1.0
            centre[k] = dense.mean[k] // spread[k] * spread[k]
            continue
        if abs(dense.mean[k]) / _FAR_FROM_ZERO > deviation:
            centre[k] = round(float(dense.mean[k]), -magnitude)
        if not 1 / _EXTREME_SPREAD < deviation < _EXTREME_SPREAD:
            spread[k] = float(f"1e{magnitude}")
    return replace(dense, centre=centre, spread=spread)


def change_of_scales(old: DenseEncoder, new: DenseEncoder) -> tuple[np.ndarray, np.ndarray]:
    """The factor and the shift that give each old dense column from the new one."""
    varies = np.isfinite(new.spread)
    new_centre = np.where(varies, new.centre, old.mean)
    shift = (new_centre / 2 - old.centre / 2) / old.spread * 2  # Halves, because the difference could overflow.
    return np.where(varies, new.spread, 0.0) / old.spread, shift


def converted(points: np.ndarray, old: DenseEncoder, new: DenseEncoder) -> np.ndarray:
    """The points, from the old dense columns to the new."""
    if old is new:
        return points
    factor, shift = change_of_scales(old, new)
    return np.divide(points - shift, factor, np.zeros_like(points), where=factor > 0)


def substituted(unit: Unit, factor: np.ndarray, shift: np.ndarray, binary: np.ndarray) -> Unit:
    """The unit with each input x replaced by `factor` * x + `shift`, and multiplied out."""
    n_inputs = len(factor)

    def summands(number: int) -> list[tuple[int, float]]:
        """What replaces one factor of a term: pairs of a factor's number, 0 for the constant, and a coefficient."""
        if number > n_inputs:  # an earlier unit
            return [(number, 1.0)]
        return [(number, factor[number - 1]), (0, shift[number - 1])]

    def simplified(numbers: list[int]) -> Term:
        """A column of 0 and 1 is its own square."""
        once = {number for number in numbers if number <= n_inputs and binary[number - 1]}
        others = [number for number in numbers if number not in once]
        return tuple(sorted([*once, *others]))

    def rewrite(old: Polynomial) -> Polynomial:
        new: Polynomial = defaultdict(float, {(): 0.0})
        for term, coefficient in old.items():
            for choice in product(*map(summands, term)):
                new_term = simplified([number for number, _ in choice if number])
                new[new_term] += coefficient * math.prod(float(value) for _, value in choice)
        by_degree = sorted(new, key=lambda term: (len(term), term))
        return {term: new[term] for term in by_degree if new[term] or term == ()}  # The constant stays even at 0.

    return unit.rewritten(rewrite)


def shortened(network: UnitNetwork, points: np.ndarray) -> UnitNetwork:
    """With as few digits as leave its outputs alone. The model is then exactly what its formula says."""
    exact = network.run(points)
    circuit = network.circuit
    for digits in range(4, 16):
        short = circuit._replace(
            coef=_rounded(circuit.coef, digits), low=_rounded(circuit.low, digits), high=_rounded(circuit.high, digits)
        )
        candidate = replace(network, circuit=short)
        if np.abs(candidate.run(points) - exact).max() <= _ROUNDING_TOLERANCE * np.ptp(exact):
            return candidate
    return network


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])

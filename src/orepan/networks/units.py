"""A network of GMDH or GAME units, as plain lists and as the arrays that the kernels run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import minimize

from orepan.networks.kernels import circuit as kernel
from orepan.networks.kernels.circuit import BLOCK, Circuit, Tape
from orepan.networks.kernels.units import POLYNOMIAL, RESIDUAL

KINDS = ("linear", "polynomial", "sigmoid", "exponential", "sine", "gaussian", "rational")
MOST_LOG_ODDS = 30.0

Term = tuple[int, ...]  # the numbers of its factors, ascending
Polynomial = dict[Term, float]


@dataclass(frozen=True)
class Unit:
    """`outer + amplitude * activation(inner)`, clipped between `low` and `high`."""

    kind: int
    outer: Polynomial
    low: float
    high: float
    amplitude: float = 0.0
    inner: Polynomial | None = None

    @classmethod
    def of(cls, kind: int, terms: np.ndarray, coef: np.ndarray, split: int, low: float, high: float) -> "Unit":
        """From the kernels' arrays, in which factor 0 pads a term."""
        unpadded = [tuple(sorted(factor for factor in term if factor)) for term in terms.tolist()]
        pairs = list(zip(unpadded, coef.tolist(), strict=True))
        outer = dict(pairs[:split])
        if split >= len(pairs):
            return cls(int(kind), outer, float(low), float(high))
        _, amplitude = pairs[split]
        return cls(int(kind), outer, float(low), float(high), amplitude, dict(pairs[split + 1 :]))

    @property
    def terms(self) -> list[tuple[Term, float]]:
        """With their coefficients, in the kernels' order."""
        if self.inner is None:
            return list(self.outer.items())
        return [*self.outer.items(), ((), self.amplitude), *self.inner.items()]

    @property
    def inputs(self) -> list[int]:
        return sorted({factor for term, _ in self.terms for factor in term})

    def rewritten(self, rewrite: Callable[[Polynomial], Polynomial]) -> "Unit":
        return replace(self, outer=rewrite(self.outer), inner=self.inner and rewrite(self.inner))

    def renumbered(self, number: dict[int, int]) -> "Unit":
        """With new numbers for the factors that are keys of `number`."""

        def renumber(term: Term) -> Term:
            return tuple(sorted(number.get(factor, factor) for factor in term))

        return self.rewritten(lambda polynomial: {renumber(term): coef for term, coef in polynomial.items()})

    def scaled(self, factor: float, shift: float) -> "Unit":
        """The unit whose output is `factor` (positive) times this one's, plus `shift`."""
        outer = {term: factor * coef for term, coef in self.outer.items()}
        outer[()] = outer.get((), 0.0) + shift
        low = factor * self.low + shift
        high = factor * self.high + shift
        return Unit(self.kind, outer, low, high, factor * self.amplitude, self.inner)


@dataclass(frozen=True, eq=False)
class UnitNetwork:
    """Factors 1 to `n_inputs` are the inputs, and the units follow. The last units are the outputs."""

    n_inputs: int
    circuit: Circuit

    @classmethod
    def of(cls, n_inputs: int, units: Sequence[Unit], n_outputs: int) -> "UnitNetwork":
        listed = [pair for unit in units for pair in unit.terms]
        width = max(2, *(len(term) for term, _ in listed))
        circuit = Circuit(
            np.array([unit.kind for unit in units]),
            np.array([len(unit.outer) for unit in units]),
            np.array([unit.low for unit in units]),
            np.array([unit.high for unit in units]),
            np.cumsum([0, *(len(unit.terms) for unit in units)]),
            np.array([term + (0,) * (width - len(term)) for term, _ in listed]),
            np.array([coef for _, coef in listed], float),
            n_outputs,
        )
        return cls(n_inputs, circuit)

    @classmethod
    def joined(cls, n_inputs: int, models: Sequence[Sequence[Unit]]) -> "UnitNetwork":
        """Each model's last unit is an output. Units that no output rests on are dropped."""
        hidden: list[Unit] = []
        outputs = []
        for units in models:
            needed = set(units[-1].inputs)
            for u in reversed(range(len(units) - 1)):
                if n_inputs + 1 + u in needed:
                    needed.update(units[u].inputs)
            kept = sorted(factor for factor in needed if factor > n_inputs)
            number = {old: new for new, old in enumerate(kept, n_inputs + 1 + len(hidden))}
            hidden += [units[old - n_inputs - 1].renumbered(number) for old in kept]
            outputs.append(units[-1].renumbered(number))
        return cls.of(n_inputs, hidden + outputs, len(outputs))

    @property
    def units(self) -> list[Unit]:
        circuit = self.circuit
        units = []
        for u, (start, stop) in enumerate(pairwise(circuit.start)):
            terms = circuit.terms[start:stop]
            coef = circuit.coef[start:stop]
            units.append(Unit.of(circuit.kind[u], terms, coef, circuit.split[u], circuit.low[u], circuit.high[u]))
        return units

    def within(self, low: float, high: float) -> "UnitNetwork":
        """With its last output kept between these, too."""
        circuit = self.circuit
        lows = np.append(circuit.low[:-1], np.clip(circuit.low[-1], low, high))
        highs = np.append(circuit.high[:-1], np.clip(circuit.high[-1], low, high))
        return replace(self, circuit=circuit._replace(low=lows, high=highs))

    def _new_tape(self) -> Tape:
        n_units = len(self.circuit.kind)
        values, deltas = np.empty((2, 1 + self.n_inputs + n_units, BLOCK))
        design = np.empty((len(self.circuit.coef), BLOCK))
        buffers = np.empty((n_units, RESIDUAL + 1, BLOCK))
        return Tape(values, deltas, design, buffers)

    def run(self, points: np.ndarray) -> np.ndarray:
        """Rows x outputs."""
        outputs = np.empty((len(points), self.circuit.n_outputs))
        kernel.run(self.circuit, np.ascontiguousarray(points), self._new_tape(), outputs)
        return outputs

    def polished(
        self, rows: tuple[np.ndarray, np.ndarray, np.ndarray], logistic: bool, ridge: float, n_steps: int
    ) -> "UnitNetwork":
        """Fit all units together on the points, target and weights, with a ridge toward where they are now."""
        start = self.circuit.coef
        tape = self._new_tape()

        def objective(coef: np.ndarray) -> tuple[float, np.ndarray]:
            gradient = ridge * (coef - start)
            penalty = gradient @ (coef - start) / 2
            loss = kernel.loss_and_gradient(self.circuit._replace(coef=coef), *rows, logistic, tape, gradient)
            return loss + penalty, gradient

        best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": n_steps}).x
        return replace(self, circuit=self.circuit._replace(coef=best if np.isfinite(best).all() else start))

    def to_state(self) -> dict[str, Any]:
        return self.circuit._asdict()

    @classmethod
    def from_state(cls, stored: dict[str, Any], n_inputs: int, n_outputs: int) -> "UnitNetwork":
        whole = {key: stored[key].astype(np.int64, casting="safe") for key in ("kind", "split", "start", "terms")}
        real = {key: np.array(stored[key], float) for key in ("low", "high", "coef")}
        units = cls(n_inputs, Circuit(**whole, **real, n_outputs=n_outputs)).units
        for number, unit in enumerate(units, n_inputs + 1):
            if not _is_sound(unit, number):
                raise ValueError("a unit is not sound")
        if stored["n_outputs"] != n_outputs or len(units) < n_outputs:
            raise ValueError("the outputs do not fit the classes")
        return cls.of(n_inputs, units, n_outputs)


def _is_sound(unit: Unit, number: int) -> bool:
    """Whether a stored unit is safe to run: the kernels do not check their indices."""
    finite = np.isfinite([unit.low, unit.high, *(coef for _, coef in unit.terms)]).all()
    fits_its_kind = 0 <= unit.kind < len(KINDS) and bool(unit.inner) == (unit.kind > POLYNOMIAL)
    reads_earlier_values = all(0 < factor < number for factor in unit.inputs)
    return bool(finite and fits_its_kind and unit.outer and reads_earlier_values)

"""A network of GMDH or GAME units, as plain lists and as the arrays that the kernels run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize

from orepan.networks.kernels import circuit as kernel
from orepan.networks.kernels.circuit import BLOCK, Circuit, Room

KINDS = ("linear", "polynomial", "sigmoid", "exponential", "sine", "gaussian", "rational")
MOST_LOG_ODDS = 30.0

Term = tuple[int, ...]  # the numbers of its factors, ascending
Polynomial = dict[Term, float]


@dataclass(frozen=True)
class Unit:
    """`outer + amplitude * bend(inner)`, held between `low` and `high`."""

    kind: int
    outer: Polynomial
    low: float
    high: float
    amplitude: float = 0.0
    inner: Polynomial | None = None

    @classmethod
    def of(cls, kind: int, terms: np.ndarray, coef: np.ndarray, split: int, low: float, high: float) -> "Unit":
        pairs = [(tuple(sorted(filter(None, term))), c) for term, c in zip(terms.tolist(), coef.tolist(), strict=True)]
        bend = (pairs[split][1], dict(pairs[split + 1 :])) if split < len(pairs) else ()
        return cls(int(kind), dict(pairs[:split]), float(low), float(high), *bend)

    @property
    def terms(self) -> list[tuple[Term, float]]:
        return [*self.outer.items(), *([] if self.inner is None else [((), self.amplitude), *self.inner.items()])]

    @property
    def inputs(self) -> list[int]:
        return sorted({factor for term, _ in self.terms for factor in term})

    def rewritten(self, rewrite: Callable[[Polynomial], Polynomial]) -> "Unit":
        return replace(self, outer=rewrite(self.outer), inner=self.inner and rewrite(self.inner))

    def renumbered(self, number: dict[int, int]) -> "Unit":
        return self.rewritten(lambda old: {tuple(sorted(number.get(f, f) for f in t)): c for t, c in old.items()})

    def scaled(self, factor: float, shift: float) -> "Unit":
        """The unit whose output is `factor` (positive) times this one's, plus `shift`."""
        outer = {term: factor * c for term, c in self.outer.items()}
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
            np.array([c for _, c in listed], float),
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
                needed.update(units[u].inputs if n_inputs + 1 + u in needed else ())
            kept = sorted(factor for factor in needed if factor > n_inputs)
            number = {old: new for new, old in enumerate(kept, n_inputs + 1 + len(hidden))}
            hidden += [units[old - n_inputs - 1].renumbered(number) for old in kept]
            outputs.append(units[-1].renumbered(number))
        return cls.of(n_inputs, hidden + outputs, len(outputs))

    @property
    def units(self) -> list[Unit]:
        c = self.circuit
        return [
            Unit.of(c.kind[u], c.terms[a:b], c.coef[a:b], c.split[u], c.low[u], c.high[u])
            for u, (a, b) in enumerate(zip(c.start, c.start[1:], strict=False))
        ]

    def _room(self) -> Room:
        n_units = len(self.circuit.kind)
        values, pulls = np.empty((2, 1 + self.n_inputs + n_units, BLOCK))
        return Room(values, pulls, np.empty((len(self.circuit.coef), BLOCK)), np.empty((n_units, 4, BLOCK)))

    def run(self, points: np.ndarray) -> np.ndarray:
        """Rows x outputs."""
        outputs = np.empty((len(points), self.circuit.n_outputs))
        kernel.run(self.circuit, np.ascontiguousarray(points), self._room(), outputs)
        return outputs

    def polished(
        self, rows: tuple[np.ndarray, np.ndarray, np.ndarray], logistic: bool, stiffness: float, n_steps: int
    ) -> "UnitNetwork":
        """Fit all units together on the points, target and weights, while a spring holds each where it is."""
        start = self.circuit.coef
        room = self._room()

        def objective(coef: np.ndarray) -> tuple[float, np.ndarray]:
            gradient = stiffness * (coef - start)
            spring = gradient @ (coef - start) / 2
            loss = kernel.loss_and_gradient(self.circuit._replace(coef=coef), *rows, logistic, room, gradient)
            return loss + spring, gradient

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
            finite = np.isfinite([unit.low, unit.high, *(c for _, c in unit.terms)]).all()
            bends = 0 <= unit.kind < len(KINDS) and bool(unit.inner) == (unit.kind > 1)
            if not (finite and bends and unit.outer and all(0 < factor < number for factor in unit.inputs)):
                raise ValueError("a unit is not sound")
        if stored["n_outputs"] != n_outputs or len(units) < n_outputs:
            raise ValueError("the outputs do not fit the classes")
        return cls.of(n_inputs, units, n_outputs)

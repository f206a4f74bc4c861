"""What several networks show of themselves: how the answer responds to a column, and how they are wired."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan.data.schema import Schema
from orepan.data.sections import Diagram, DiagramNode, Response, ResponseLine
from orepan.networks.formula import Writer
from orepan.networks.units import KINDS, UnitNetwork

_MOST_CURVES = 6
_MOST_DIAGRAMS = 12
_MOST_LINES = 10
_MOST_CATEGORIES = 12
_CURVE_POINTS = 33
_CURVE_ROWS = 100
_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Responder:
    """A network, as its response curves (partial dependence) need it."""

    schema: Schema
    outputs: list[tuple[str, int | None]]  # the name of each output, and its class
    answer: Callable[[pd.DataFrame], np.ndarray]
    spread: Callable[[pd.DataFrame], np.ndarray] | None = None
    beyond: float = 0.0  # how far past the data a curve goes, in ranges

    def responses(self, X: pd.DataFrame, importances: np.ndarray) -> list[Response]:
        """For the most important columns."""
        points = self.schema.points(X.iloc[:: 1 + len(X) // _MOST_ROWS])
        top = np.argsort(-importances, kind="stable")[:_MOST_CURVES]
        return [self._response(points, int(j)) for j in top if importances[j] > 0]

    def _response(self, points: np.ndarray, j: int) -> Response:
        column = self.schema.columns[j]
        known = points[~np.isnan(points[:, j]), j]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        if column.nominal:
            values = np.sort(pd.Series(known).value_counts().index[:_MOST_CATEGORIES].to_numpy())
        else:
            margin = self.beyond * (high - low) if abs(high) + abs(low) < 1e300 else 0.0
            values = np.linspace(low - margin, high + margin, _CURVE_POINTS)
        # Partial dependence: the same rows are asked once for each value of the column.
        sample = points[np.random.default_rng(0).permutation(len(points))[:_CURVE_ROWS]]
        rows = np.tile(sample, (len(values), 1))
        rows[:, j] = np.repeat(values, len(sample))
        table = self.schema.decode(rows)

        def mean_at_each_value(outputs: np.ndarray) -> np.ndarray:
            return outputs.reshape(len(values), len(sample), -1).mean(axis=1)

        answers = mean_at_each_value(self.answer(table))
        spreads = None if self.spread is None else mean_at_each_value(self.spread(table))
        shown = np.sort(np.argsort(-np.ptp(answers, axis=0), kind="stable")[:_MOST_LINES])
        if len(self.outputs) == 2:  # One class's probability says all.
            shown = shown[1:]
        lines = []
        for k in shown.tolist():
            name, class_ = self.outputs[k]
            spread = None if spreads is None else spreads[:, k].tolist()
            lines.append(ResponseLine(name, class_, answers[:, k].tolist(), spread))
        if column.nominal:
            return Response(column.name, column.kind.value, [column.show(value) for value in values], None, lines)
        return Response(column.name, column.kind.value, values.tolist(), (low, high), lines)


def diagrams_of(network: UnitNetwork, writer: Writer) -> list[Diagram]:
    """For each output, the columns and units that it rests on, in layers."""
    first_output = len(network.units) - len(writer.answers)
    outputs = enumerate(writer.answers[:_MOST_DIAGRAMS], first_output)
    return [Diagram(answer, _nodes_behind(unit, network, writer)) for unit, answer in outputs]


def _nodes_behind(output: int, network: UnitNetwork, writer: Writer) -> dict[str, DiagramNode]:
    units = network.units
    first_unit = network.n_inputs + 1  # Factor 0 is the constant 1, and the inputs follow.
    nodes: dict[str, DiagramNode] = {}

    def visit(factor: int) -> str:
        if factor < first_unit:
            j = writer.dense.source[factor - 1]
            nodes.setdefault(f"c{j}", DiagramNode(writer.dense.schema.names[j], "column", 0, []))
            return f"c{j}"
        index = factor - first_unit
        key = f"u{index + 1}"
        if key not in nodes:
            inputs = list(dict.fromkeys(map(visit, units[index].inputs)))
            layer = 1 + max((nodes[source].layer for source in inputs), default=0)
            nodes[key] = DiagramNode("out" if index == output else key, KINDS[units[index].kind], layer, inputs)
        return key

    visit(first_unit + output)
    return nodes

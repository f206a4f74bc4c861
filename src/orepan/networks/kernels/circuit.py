"""A whole network of units: its outputs, and the gradient of its loss."""

import math
from typing import NamedTuple

import numpy as np

from orepan._jit import kernel, step
from orepan.networks.kernels.units import BENT, OUT, PULL, SLOPE, add_scaled, dot, expand, multiply, respond

BLOCK = 128  # rows at a time


class Circuit(NamedTuple):
    """Value 0 is 1. The inputs follow, and then the units. The last `n_outputs` units are the outputs."""

    kind: np.ndarray  # for each unit
    split: np.ndarray  # among its own terms
    low: np.ndarray
    high: np.ndarray
    start: np.ndarray  # of each unit's terms, and their end
    terms: np.ndarray  # terms x factors
    coef: np.ndarray
    n_outputs: int


class Room(NamedTuple):
    values: np.ndarray  # values x BLOCK
    pulls: np.ndarray
    design: np.ndarray  # terms x BLOCK
    rows: np.ndarray  # units x 4 x BLOCK


@step
def _forward(circuit: Circuit, points: np.ndarray, room: Room) -> None:
    n = len(points)
    first = points.shape[1] + 1
    for i in range(n):
        room.values[0, i] = 1.0
        for j in range(points.shape[1]):
            room.values[j + 1, i] = points[i, j]
    for u in range(len(circuit.kind)):
        a = circuit.start[u]
        b = circuit.start[u + 1]
        rows = room.rows[u]
        out = room.values[first + u]
        expand(circuit.terms[a:b], room.values, n, room.design[a:b])
        respond(circuit.kind[u], circuit.coef[a:b], circuit.split[u], room.design[a:b], n, rows)
        for i in range(n):
            out[i] = min(rows[OUT, i], circuit.high[u]) if rows[OUT, i] > circuit.low[u] else circuit.low[u]


@kernel
def run(circuit: Circuit, points: np.ndarray, room: Room, outputs: np.ndarray) -> None:
    for start in range(0, len(points), BLOCK):
        _forward(circuit, points[start : start + BLOCK], room)
        for i in range(start, min(start + BLOCK, len(points))):
            for k in range(circuit.n_outputs):
                outputs[i, k] = room.values[len(room.values) - circuit.n_outputs + k, i - start]


@step
def _backward(circuit: Circuit, n: int, room: Room, gradient: np.ndarray) -> None:
    """Terms have two factors here."""
    first = len(room.values) - len(circuit.kind)
    for u in range(len(circuit.kind) - 1, -1, -1):
        rows = room.rows[u]
        pull = room.pulls[first + u]
        split = circuit.start[u] + circuit.split[u]
        for i in range(n):
            pull[i] *= rows[OUT, i] == room.values[first + u, i]
        for t in range(circuit.start[u], circuit.start[u + 1]):
            gradient[t] += dot(pull, rows[BENT] if t == split else room.design[t], n)
            if t == split:
                multiply(pull, pull, rows[SLOPE], n)
            for d in range(2):
                if circuit.terms[t, d] >= first:
                    multiply(rows[PULL], pull, room.values[circuit.terms[t, 1 - d]], n)
                    add_scaled(room.pulls[circuit.terms[t, d]], circuit.coef[t], rows[PULL], n)


@step
def _class_loss(outputs: np.ndarray, i: int, label: int, weight: float, pulls: np.ndarray) -> float:
    """Softmax. One output is the log odds of the second of two classes."""
    alone = len(outputs) == 1
    total = 1.0 * alone
    for k in range(len(outputs)):
        pulls[k, i] = math.exp(outputs[k, i])
        total += pulls[k, i]
    for k in range(len(outputs)):
        pulls[k, i] = weight * (pulls[k, i] / total - (k + alone == label))
    return weight * (math.log(total) - (outputs[0, i] * label if alone else outputs[label, i]))


@kernel
def loss_and_gradient(
    circuit: Circuit,
    points: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    logistic: bool,
    room: Room,
    gradient: np.ndarray,
) -> float:
    loss = 0.0
    last = len(room.values) - circuit.n_outputs
    outputs = room.values[last:]
    pulls = room.pulls[last:]
    for start in range(0, len(points), BLOCK):
        n = min(BLOCK, len(points) - start)
        _forward(circuit, points[start : start + n], room)
        for v in range(points.shape[1] + 1, last):
            for i in range(n):
                room.pulls[v, i] = 0.0
        for i in range(n):
            if logistic:
                loss += _class_loss(outputs, i, int(target[start + i]), weight[start + i], pulls)
            else:
                pulls[0, i] = weight[start + i] * (outputs[0, i] - target[start + i])
                loss += pulls[0, i] * (outputs[0, i] - target[start + i]) / 2
        _backward(circuit, n, room, gradient)
    return loss

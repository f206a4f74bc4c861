"""A whole network of units: its outputs, and the gradient of its loss."""

import math
from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Floats3D, Integers, Integers2D
from orepan._jit import kernel, step
from orepan.networks.kernels.units import (
    ACTIVATION,
    OUTPUT,
    RESIDUAL,
    SLOPE,
    add_scaled,
    dot,
    fill_design,
    forward_unit,
    multiply,
)

BLOCK = 128  # rows at a time: enough for the loops over rows to vectorise, and few enough to stay in the cache


class Circuit(NamedTuple):
    """Value 0 is 1. The inputs follow, and then the units. The last `n_outputs` units are the outputs.

    A unit reads only earlier values, so one sweep in order computes them all.
    """

    kind: Integers  # for each unit
    split: Integers  # counted from the unit's first term
    low: Floats  # the limits of its output
    high: Floats
    start: Integers  # of each unit's terms, and their end
    terms: Integers2D  # terms x factors
    coef: Floats
    n_outputs: int


class Tape(NamedTuple):
    """What the forward pass over one block leaves for the backward pass."""

    values: Floats2D  # values x BLOCK
    deltas: Floats2D  # the derivative of the loss by each of those
    design: Floats2D  # terms x BLOCK
    buffers: Floats3D  # units x OUTPUT to RESIDUAL x BLOCK


@step
def _forward(circuit: Circuit, points: np.ndarray, tape: Tape) -> None:
    n = len(points)
    first_unit = points.shape[1] + 1
    for i in range(n):
        tape.values[0, i] = 1.0
        for j in range(points.shape[1]):
            tape.values[j + 1, i] = points[i, j]
    for u in range(len(circuit.kind)):
        start = circuit.start[u]
        stop = circuit.start[u + 1]
        buffers = tape.buffers[u]
        out = tape.values[first_unit + u]
        fill_design(circuit.terms[start:stop], tape.values, n, tape.design[start:stop])
        forward_unit(circuit.kind[u], circuit.coef[start:stop], circuit.split[u], tape.design[start:stop], n, buffers)
        for i in range(n):
            # A NaN fails the comparison and becomes `low`, so outputs are finite whatever overflows.
            out[i] = min(buffers[OUTPUT, i], circuit.high[u]) if buffers[OUTPUT, i] > circuit.low[u] else circuit.low[u]


@kernel
def run(circuit: Circuit, points: Floats2D, tape: Tape, outputs: Floats2D) -> None:
    """Fill `outputs`, which is rows x outputs."""
    first_output = len(tape.values) - circuit.n_outputs
    for start in range(0, len(points), BLOCK):
        _forward(circuit, points[start : start + BLOCK], tape)
        for i in range(start, min(start + BLOCK, len(points))):
            for k in range(circuit.n_outputs):
                outputs[i, k] = tape.values[first_output + k, i - start]


@step
def _backward(circuit: Circuit, n: int, tape: Tape, gradient: np.ndarray) -> None:
    """Backpropagate the outputs' deltas, and add to `gradient`. Terms have two factors here."""
    first_unit = len(tape.values) - len(circuit.kind)
    for u in range(len(circuit.kind) - 1, -1, -1):
        buffers = tape.buffers[u]
        delta = tape.deltas[first_unit + u]
        split = circuit.start[u] + circuit.split[u]
        for i in range(n):
            # A clipped output passes no gradient. Without a branch, the loop vectorises.
            delta[i] *= buffers[OUTPUT, i] == tape.values[first_unit + u, i]
        for t in range(circuit.start[u], circuit.start[u + 1]):
            gradient[t] += dot(delta, buffers[ACTIVATION] if t == split else tape.design[t], n)
            if t == split:  # The remaining terms are Q's, inside the activation.
                multiply(delta, delta, buffers[SLOPE], n)
            for d in range(2):
                if circuit.terms[t, d] >= first_unit:  # The product rule: each factor's slope is the other factor.
                    multiply(buffers[RESIDUAL], delta, tape.values[circuit.terms[t, 1 - d]], n)
                    add_scaled(tape.deltas[circuit.terms[t, d]], circuit.coef[t], buffers[RESIDUAL], n)


@step
def _cross_entropy(outputs: np.ndarray, i: int, label: int, weight: float, deltas: np.ndarray) -> float:
    """Row i's softmax loss, and its `deltas`. A single output is the log odds of the second of two classes."""
    binary = len(outputs) == 1
    first_class = 1 if binary else 0
    total = 1.0 if binary else 0.0  # The class without an output scores 0, and exp(0) is 1.
    for k in range(len(outputs)):
        deltas[k, i] = math.exp(outputs[k, i])  # Outputs are clipped, so this cannot overflow.
        total += deltas[k, i]
    for k in range(len(outputs)):
        is_true_class = first_class + k == label
        deltas[k, i] = weight * (deltas[k, i] / total - is_true_class)
    true_score = outputs[0, i] * label if binary else outputs[label, i]
    return weight * (math.log(total) - true_score)


@kernel
def loss_and_gradient(
    circuit: Circuit,
    points: Floats2D,
    target: Floats,
    weight: Floats,
    logistic: bool,
    tape: Tape,
    gradient: Floats,
) -> float:
    """The weighted cross-entropy, or half the squared error. Its gradient is added to `gradient`."""
    loss = 0.0
    first_output = len(tape.values) - circuit.n_outputs
    outputs = tape.values[first_output:]
    deltas = tape.deltas[first_output:]
    for start in range(0, len(points), BLOCK):
        n = min(BLOCK, len(points) - start)
        _forward(circuit, points[start : start + n], tape)
        for v in range(points.shape[1] + 1, first_output):
            for i in range(n):
                tape.deltas[v, i] = 0.0
        for i in range(n):
            if logistic:
                loss += _cross_entropy(outputs, i, int(target[start + i]), weight[start + i], deltas)
            else:
                deltas[0, i] = weight[start + i] * (outputs[0, i] - target[start + i])
                loss += deltas[0, i] * (outputs[0, i] - target[start + i]) / 2
        _backward(circuit, n, tape, gradient)
    return loss

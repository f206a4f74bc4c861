"""The value of each line in each row."""

import numpy as np

from orepan._arrays import Integers3D, Singles, Singles2D
from orepan._jit import lean_kernel, step
from orepan.additive.search.kernels.layout import COLUMN, FIRST, LAST, NONE, RISE, SET, SHAPE, STEP, Bins


@step
def _value_by_bin(bins: Bins, factor: np.ndarray, values: np.ndarray) -> None:
    j = factor[COLUMN]
    first = factor[FIRST]
    last = factor[LAST]
    for b in range(bins.n_bins[j] + bins.nominal[j]):  # A nominal column has a bin for its rare categories.
        if factor[SHAPE] == SET:
            values[b] = (first >> b) & 1
        elif factor[SHAPE] == STEP:
            values[b] = first <= b < last
        else:
            share = (bins.centre[j, b] - bins.knot[j, first]) / (bins.knot[j, last] - bins.knot[j, first])
            share = min(max(share, 0.0), 1.0)
            values[b] = share if factor[SHAPE] == RISE else 1.0 - share


@step
def line_values(bins: Bins, line: np.ndarray, by_bin: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`. `by_bin` is working space."""
    for i in range(len(out)):
        out[i] = 1.0
    for factor in line:
        if factor[SHAPE] != NONE:
            _value_by_bin(bins, factor, by_bin)
            column = bins.by_column[factor[COLUMN]]
            for i in range(len(out)):
                out[i] *= by_bin[column[i]]


@lean_kernel
def fill_design(bins: Bins, lines: Integers3D, by_bin: Singles, design: Singles2D) -> None:
    """`design` is lines x rows."""
    for t in range(len(lines)):
        line_values(bins, lines[t], by_bin, design[t])

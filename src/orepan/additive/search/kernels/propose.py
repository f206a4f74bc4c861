"""Factors that may be worth a line, when multiplied by a parent: a product of none, one or two others."""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Flags, Floats, Floats2D, Floats3D, Floats4D, Integers, Integers3D, Singles
from orepan._jit import lean_kernel
from orepan.additive.search.kernels.design import line_values
from orepan.additive.search.kernels.layout import MOST_BINS, RISE, Bins
from orepan.additive.search.kernels.scan import HDD, G, H, Scan, scan_categories, scan_numbers


class Errands(NamedTuple):
    """One element for each scan of a parent."""

    parent: Integers3D  # a line
    first_column: Integers
    n_columns: Integers
    first_result: Integers  # its place in the output, which has an element for each column that is scanned
    centred: Flags  # whether the parent has points of its own
    slope: Integers  # RISE or FALL
    replaced: Integers  # a line of the card whose points are handed back to the gradient first, or -1


class Workspace(NamedTuple):
    parent: Singles  # its value in each row
    handed_back: Singles  # likewise, of the line that is replaced
    active: Integers  # the rows where the parent is not 0
    by_bin: Singles
    order: Integers
    load: Floats  # of one row: outputs x (G, H)
    cells: Floats4D  # columns x bins x outputs x (G, H)
    flat_cells: Floats  # the same memory
    sums: Floats3D


def new_workspace(n_rows: int, n_columns: int, n_outputs: int) -> Workspace:
    cells = np.zeros((n_columns, MOST_BINS, n_outputs, 2))
    return Workspace(
        parent=np.empty(n_rows, np.float32),
        handed_back=np.zeros(n_rows, np.float32),
        active=np.empty(n_rows + 1, np.int64),
        by_bin=np.zeros(MOST_BINS, np.float32),
        order=np.zeros(MOST_BINS, np.int64),
        load=np.zeros(2 * n_outputs),
        cells=cells,
        flat_cells=cells.reshape(-1),
        sums=np.zeros((MOST_BINS + 1, n_outputs, HDD + 1)),
    )


@lean_kernel
def propose(
    bins: Bins,
    errands: Errands,
    chosen: Integers,
    lines: Integers3D,
    points: Floats2D,
    gradient: Floats2D,
    hessian: Floats2D,
    ridge: float,
    work: Workspace,
    gains: Floats2D,
    factors: Integers3D,
) -> None:
    """Run the `chosen` errands. `gradient` and `hessian` are rows x outputs; `gains` is results x proposals."""
    n_rows, n_outputs = gradient.shape
    parent, handed_back, active, by_bin, order, load, cells, flat_cells, sums = work
    for e in chosen:
        first = errands.first_column[e]
        n_columns = errands.n_columns[e]
        replaced = errands.replaced[e]
        line_values(bins, errands.parent[e], by_bin, parent)
        if replaced >= 0:
            line_values(bins, lines[replaced], by_bin, handed_back)
        n_active = 0
        for i in range(n_rows):
            active[n_active] = i
            n_active += parent[i] > 0.0
        for c in range(n_columns):
            used = flat_cells[c * MOST_BINS * len(load) :][: min(bins.n_bins[first + c] + 1, MOST_BINS) * len(load)]
            for place in range(len(used)):
                used[place] = 0.0

        for a in range(n_active):
            i = np.uint64(active[a])
            row = bins.by_row[i, first : first + n_columns]
            if n_outputs == 1:  # The usual case is twice as fast without the loop over outputs.
                g = gradient[i, 0] + (hessian[i, 0] * handed_back[i] * points[replaced, 0] if replaced >= 0 else 0.0)
                g *= parent[i]
                h = hessian[i, 0] * parent[i] ** 2
                for c in range(n_columns):
                    cell = np.uint64(2 * (c * MOST_BINS + row[c]))
                    flat_cells[cell] += g
                    flat_cells[cell + np.uint64(1)] += h
                continue
            for k in range(n_outputs):
                g = gradient[i, k] + (hessian[i, k] * handed_back[i] * points[replaced, k] if replaced >= 0 else 0.0)
                load[2 * k + G] = g * parent[i]
                load[2 * k + H] = hessian[i, k] * parent[i] ** 2
            for c in range(n_columns):
                target = flat_cells[(c * MOST_BINS + row[c]) * len(load) :]
                for place in range(len(load)):
                    target[place] += load[place]

        for c in range(n_columns):
            j = first + c
            result = errands.first_result[e] + c
            scan = Scan(cells[c], sums, bins.knot[j], bins.n_bins[j], errands.centred[e], ridge)
            if bins.nominal[j]:
                scan_categories(scan, j, order, gains[result], factors[result])
            else:
                slope = np.int64(RISE) if errands.centred[e] else errands.slope[e]
                scan_numbers(scan, j, bins.centre[j], slope, gains[result], factors[result])

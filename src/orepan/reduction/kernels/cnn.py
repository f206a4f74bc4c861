"""The passes of Hart's CNN, which move misclassified rows from the *grab bag* to the *store*.

The store only grows, so a row is compared only with the rows that were stored since it was last seen.
"""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, Integers2D, Singles2D, Singles3D
from orepan._jit import kernel
from orepan.neighbors.kernels.distance import MetricArrays, measure
from orepan.neighbors.kernels.projection import projected_bound
from orepan.neighbors.kernels.search import NO_ROW, insert_neighbour
from orepan.neighbors.kernels.simd import BLOCK_SIZE, POSITION_MASK, VISITED, key_of, least_key, scan_projections
from orepan.neighbors.kernels.vote import majority

STORED = -1


class CNNState(NamedTuple):
    points: Floats2D
    label: Integers
    projections: Singles2D  # for each row
    penalty: Floats
    neighbours: Integers2D  # its k nearest stored rows so far, which start as NO_ROW
    measures: Floats2D  # and as infinity
    n_compared: Integers  # with how many stored rows; STORED once it is one itself
    store: Integers  # the stored rows, in the order of their coming
    store_projections: Singles3D  # blocks x dimensions x positions
    store_offset: Singles2D  # their penalties, and infinity in empty positions


@kernel
def store_misclassified(arrays: MetricArrays, state: CNNState, order: Integers, n_stored: int) -> int:
    """Store each row of `order` that the store misclassifies, and return the store's new size."""
    keys = np.zeros(BLOCK_SIZE, np.int32)
    k = state.neighbours.shape[1]
    for row in order:
        n_compared = state.n_compared[row]
        up_to_date = n_stored > 0 and n_compared >= n_stored
        if n_compared == STORED or up_to_date:
            continue

        # Bring the row's neighbours up to date.
        projection = state.projections[row]
        neighbours = state.neighbours[row]
        measures = state.measures[row]
        norm = 0.0
        for value in projection:
            norm += abs(value)
        limit = key_of(projected_bound(arrays, measures[k - 1], norm) - state.penalty[row])
        for block in range(n_compared // BLOCK_SIZE, (n_stored + BLOCK_SIZE - 1) // BLOCK_SIZE):
            scan_projections(
                state.store_projections[block], state.store_offset[block], projection, keys, limit, arrays.power
            )
            key = least_key(keys)
            while key <= limit:
                position = key & POSITION_MASK
                keys[position] = VISITED
                place = block * BLOCK_SIZE + position
                if place >= n_compared:  # The first block may start with rows that it has met.
                    other = state.store[place]
                    to_other = measure(arrays, state.points[row], state.points[other])
                    insert_neighbour(neighbours, measures, other, to_other)
                    limit = key_of(projected_bound(arrays, measures[k - 1], norm) - state.penalty[row])
                key = least_key(keys)
        state.n_compared[row] = n_stored

        # An empty store votes for no class, so the first row is stored.
        if majority(state.label, neighbours, np.int64(NO_ROW), k) != state.label[row]:
            state.n_compared[row] = STORED
            state.store[n_stored] = row
            block = n_stored // BLOCK_SIZE
            position = n_stored % BLOCK_SIZE
            state.store_offset[block, position] = state.penalty[row]
            for dimension in range(len(projection)):
                state.store_projections[block, dimension, position] = projection[dimension]
            n_stored += 1
    return n_stored

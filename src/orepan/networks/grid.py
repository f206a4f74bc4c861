"""Where the units of a map lie, and how much each follows the winner."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

GRIDS = ("square", "hexagonal", "line")
NEIGHBORHOODS = ("gaussian", "bubble", "mexican-hat")
_BRIM = 0.3  # of the Mexican hat's full depth: any more, and the map flies apart
_TOUCHING = 1.5  # between a square's diagonal and the next distance on any grid, the root of 3


@dataclass(frozen=True)
class Grid:
    """Units are numbered row by row. A line is one chain, folded into the rows."""

    kind: str
    rows: int
    columns: int

    def __len__(self) -> int:
        return self.rows * self.columns

    @cached_property
    def places(self) -> np.ndarray:
        """Units x 2: across and down, with neighbours 1 apart."""
        row, column = np.divmod(np.arange(len(self)), self.columns)
        if self.kind == "line":
            return np.column_stack([np.arange(len(self)), np.zeros(len(self))])
        if self.kind == "hexagonal":  # Every other row is shifted by half a unit.
            return np.column_stack([column + row % 2 / 2, row * 0.75**0.5])
        return np.column_stack([column, row]).astype(float)

    @cached_property
    def rings(self) -> tuple[np.ndarray, np.ndarray]:
        """The distances that occur, ascending; and for each pair of units, the index of theirs among them.

        Few distances occur, so the neighbourhood function is computed for those, and looked up for the pairs.
        """
        across, down = (self.places[:, None, k] - self.places[:, k] for k in range(2))
        # Positions across are halves, so four times a squared distance is whole and can be compared exactly.
        whole = np.rint(4 * (across**2 + down**2)).astype(np.int64)
        squares, ring = np.unique(whole, return_inverse=True)
        return np.sqrt(squares / 4), ring.reshape(len(self), len(self)).astype(np.uint16)

    def adjacent(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Whether units touch. On a square grid, those on a diagonal do."""
        return np.linalg.norm(self.places[a] - self.places[b], axis=-1) < _TOUCHING


def neighborhood_function(neighborhood: str, distance: np.ndarray, radius: float) -> np.ndarray:
    """The share of the winner's step that a unit at each `distance` takes."""
    if neighborhood == "bubble":
        return (distance <= 2 * radius).astype(float)
    square = (distance / radius) ** 2
    bell = np.exp(-np.minimum(square, 100) / 2)  # The floor keeps far units' shares from underflowing.
    if neighborhood == "gaussian":
        return bell
    hat = (1 - square / 4) * bell
    return np.where(hat < 0, _BRIM * hat, hat)

"""Two equal classes in the plane, on which to watch a method work.

Each function takes `n_rows`, the share of labels to flip as `noise`, and a `random_state`, and returns a
frame with the columns `x`, `y` and `class`.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from orepan.errors import OrepanError

# From uniform points in the unit square to their classes: 0, 1, or -1 for neither.
Region = Callable[[np.ndarray, np.ndarray], np.ndarray]


def make_teeth(n_rows: int = 450, noise: float = 0.0, random_state: int | None = 0) -> pd.DataFrame:
    """Two rows of interlocking teeth.

    Parameters
    ----------
    n_rows : int, default=450
        The number of points.
    noise : float, default=0.0
        The share of the labels to flip.
    random_state : int or None, default=0
        The seed.

    Returns
    -------
    DataFrame
        The columns are `x`, `y` and `class`.

    Examples
    --------
    >>> make_teeth(100).shape
    (100, 3)
    """
    return _fill(lambda x, y: y > 0.2 + 1.2 * np.abs(4 * x % 1 - 0.5), n_rows, noise, random_state)


def make_letters(n_rows: int = 600, noise: float = 0.0, random_state: int | None = 0) -> pd.DataFrame:
    """Two interlocking letters E.

    Parameters
    ----------
    n_rows : int, default=600
        The number of points.
    noise : float, default=0.0
        The share of the labels to flip.
    random_state : int or None, default=0
        The seed.

    Returns
    -------
    DataFrame
        The columns are `x`, `y` and `class`.

    Examples
    --------
    >>> make_letters(100).shape
    (100, 3)
    """

    def letter(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (y < 0.8) & ((x < 0.14) | ((x < 0.8) & (y % (1 / 3) < 0.13)))

    def letters(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.select([letter(x, y), letter(1 - x, 1 - y)], [0, 1], -1)

    return _fill(letters, n_rows, noise, random_state)


def make_whirl(n_rows: int = 244, noise: float = 0.0, random_state: int | None = 0) -> pd.DataFrame:
    """A whirl with two arms.

    Parameters
    ----------
    n_rows : int, default=244
        The number of points.
    noise : float, default=0.0
        The share of the labels to flip.
    random_state : int or None, default=0
        The seed.

    Returns
    -------
    DataFrame
        The columns are `x`, `y` and `class`.

    Examples
    --------
    >>> make_whirl(100).shape
    (100, 3)
    """

    def arm(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        radius = np.hypot(x - 0.5, y - 0.5)
        turn = np.arctan2(y - 0.5, x - 0.5) / np.pi + 4 * radius
        return np.where((radius < 0.5) & (turn % 1 < 0.7), np.floor(turn) % 2, -1)

    return _fill(arm, n_rows, noise, random_state)


def make_chessboard(n_rows: int = 856, noise: float = 0.0, random_state: int | None = 0) -> pd.DataFrame:
    """A board of four by four squares.

    Parameters
    ----------
    n_rows : int, default=856
        The number of points.
    noise : float, default=0.0
        The share of the labels to flip.
    random_state : int or None, default=0
        The seed.

    Returns
    -------
    DataFrame
        The columns are `x`, `y` and `class`.

    Examples
    --------
    >>> make_chessboard(100).shape
    (100, 3)
    """
    return _fill(lambda x, y: (np.floor(4 * x) + np.floor(4 * y)) % 2, n_rows, noise, random_state)


def make_gaussians(n_rows: int = 500, noise: float = 0.0, random_state: int | None = 0) -> pd.DataFrame:
    """Two overlapping normal clouds, whose centres are 2.5 standard deviations apart.

    Parameters
    ----------
    n_rows : int, default=500
        The number of points.
    noise : float, default=0.0
        The share of the labels to flip.
    random_state : int or None, default=0
        The seed.

    Returns
    -------
    DataFrame
        The columns are `x`, `y` and `class`.

    Examples
    --------
    >>> make_gaussians(100).shape
    (100, 3)
    """
    random = np.random.default_rng(random_state)
    label = _labels(n_rows, noise)
    points = random.normal(0.5, 0.12, (n_rows, 2)) + np.outer(label - 0.5, [0.3, 0])
    return _table(points, label, noise, random)


def _labels(n_rows: int, noise: float) -> np.ndarray:
    if n_rows < 2 or not 0 <= noise <= 1:
        raise OrepanError("A shape needs at least 2 rows, and a noise from 0 to 1.")
    return np.arange(n_rows) % 2


def _fill(region: Region, n_rows: int, noise: float, random_state: int | None) -> pd.DataFrame:
    random = np.random.default_rng(random_state)
    label = _labels(n_rows, noise)
    points = np.empty((n_rows, 2))
    open_rows = np.arange(n_rows)
    while len(open_rows):  # Rejection sampling: a row is drawn again until it falls in its class's region.
        points[open_rows] = random.random((len(open_rows), 2))
        open_rows = open_rows[region(*points[open_rows].T) != label[open_rows]]
    return _table(points, label, noise, random)


def _table(points: np.ndarray, label: np.ndarray, noise: float, random: np.random.Generator) -> pd.DataFrame:
    """Labels are flipped in pairs, so that the classes stay equal."""
    pairs = round(noise * (len(label) // 2))
    flipped = np.concatenate([random.permutation(np.flatnonzero(label == k))[:pairs] for k in (0, 1)])
    label[flipped] = 1 - label[flipped]
    table = pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "class": pd.Categorical.from_codes(label, ["a", "b"])})
    return table.iloc[random.permutation(len(table))].reset_index(drop=True)

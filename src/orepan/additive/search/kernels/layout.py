"""The arrays that the search passes to its kernels.

A line is a product of up to three factors, and a factor is four whole numbers: its column, its shape, and a `FIRST` and
a `LAST` knot. Bin b of a column of numbers holds the values above knot b, up to and with knot b + 1.
"""

from typing import NamedTuple

from orepan._arrays import Bytes2D, Flags, Floats2D, Integers

MOST_FACTORS = 3
COLUMN, SHAPE, FIRST, LAST = range(4)

# The shapes of a factor. Each is between 0 and 1.
NONE = 0  # always 1: it pads a line
STEP = 1  # 1 between the two knots; the outermost knots leave it open
SET = 2  # 1 for the categories whose bits are set in FIRST
RISE = 3  # from 0 at the first knot to 1 at the last, and level beyond them
FALL = 4  # from 1 to 0

MOST_BINS = 128
MOST_CATEGORIES = 62  # the bits of a set; all rarer ones share one more bin, which is in no set


class Bins(NamedTuple):
    """A table with each value replaced by its bin. Positions are shares of their column's range."""

    by_column: Bytes2D  # columns x rows
    by_row: Bytes2D  # the same, transposed
    n_bins: Integers
    nominal: Flags
    knot: Floats2D  # columns x (MOST_BINS + 1): the position of each
    centre: Floats2D  # columns x MOST_BINS: the mean position of each bin's rows

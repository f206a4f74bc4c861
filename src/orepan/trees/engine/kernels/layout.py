"""The arrays that the kernels pass to each other."""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Flags, Floats, Indices, Integers, Integers2D, Shorts2D

# The test at a node.
LEAF = 0
THRESHOLD = 1  # branch 0 is `value <= threshold`, branch 1 the rest
EACH = 2  # one branch for each category
SUBSET = 3  # branch 0 takes the node's members, branch 1 every other category
ONE = 4  # only while searching: a subset of one category

BLEND = -1  # a missing value goes down every branch, in proportion to their weights

# An entry of a sorted column packs `rank << 32 | position of the row in its node`.
# Entries thus sort by value, and missing cells come last.
POSITION = 0xFFFFFFFF
MISSING_RANK = 0x7FFFFFFF
BLOCK = 256  # entries that are scanned at a time

# Weights closer than this are equal, as in C4.5. They are counts of rows, so this needs no scale.
SMALL = 1e-6


class Nodes(NamedTuple):
    """A tree's shape, one element for each node. Siblings are adjacent, and follow their parent."""

    test: Integers
    column: Integers
    first_child: Integers
    n_children: Integers
    first_member: Integers
    n_members: Integers
    on_missing: Integers  # the branch that a missing value takes, or BLEND
    threshold: Floats
    weight: Floats  # of the training rows that reach it
    members: Integers  # the categories of all subset tests, ascending within each


class Ranked(NamedTuple):
    """A training table with each value replaced by its rank in its column.

    A column of few values is *counted* into a histogram at each node. It owns one bin for each value
    and a last one for missing cells. Any other column is *sorted* once, and its entries travel with the rows.
    """

    nominal: Flags  # for each column
    n_values: Integers
    has_missing: Flags  # whether it has missing cells
    counted: Flags
    slot: Integers  # its place among the counted columns, or among the sorted ones
    first_bin: Integers
    bins: Shorts2D  # rows x counted columns
    n_bins: int
    target: Floats  # class codes, or numbers to predict
    n_classes: int  # 0 in regression


class NodeRows(NamedTuple):
    """The rows that reach one node. No other node has the same places, so any thread can grow it."""

    index: Indices
    weight: Floats
    entries: Integers2D  # a line for each sorted column
    depth: int
    seed: int  # for the node's random columns; its children's seeds follow from it
    first_entry: int = 0  # where its own entries start, in each line


class Policy(NamedTuple):
    """How a learner chooses tests and when it stops."""

    entropy: bool  # otherwise squares: Gini for classes, squared error for numbers
    nominal_test: int  # EACH, SUBSET or ONE
    min_leaf: float
    max_depth: int
    min_errors: float  # a node that misclassifies less weight than this is pure
    tolerance: float  # a later test must gain this much more to win, for each unit of weight or squared error
    side_share: float  # each side of a numeric cut needs this share of the known weight, up to 25 rows
    search_cost: float  # bits charged for each doubling of the cuts that a column offered
    gain_ratio: bool  # choose among columns as C4.5 does, and not by gain alone
    most_copies: float  # with this many rows for each unit of weight, no test may copy rows down both branches
    many_values: float  # a nominal column with this many categories stays out of the average gain
    charged_from: float = np.inf  # a nominal column with this many categories pays what chance would gain on it
    least_ratio: float = 0.0  # the winner's gain ratio must be above this
    missing_branch: bool = False  # in a column with missing cells, they get a last branch of their own
    max_features: int = 0  # if not 0, each node searches only this many usable columns, drawn at random


class Block(NamedTuple):
    """Working space for a stretch of a sorted column."""

    label: Indices  # for each of its rows
    amount: Floats
    weight: Floats
    sides: Floats  # four for each row: both sides' amounts of its label, and both sides' weights
    best: Floats  # the best cut so far


class Workspace(NamedTuple):
    """Working space for one node. Its classes are renumbered from 0, so absent ones cost nothing.

    A row adds its `amount` to the channel `label`: its weight to its class or, in regression, its weighted
    distance from the mean to channel 0. Gini and squared error are then the same sum of squares.
    """

    label: Indices  # for each row
    amount: Floats  # filled only in regression
    total: Floats  # for each channel
    known: Floats  # the total less the rows that lack the column in hand
    left: Floats  # what a scan has passed so far
    terms: Floats  # x log x of the left and the right amount, summed
    block: Block
    cells: Floats  # bins x channels, flat
    bin_weight: Floats
    present: Indices  # the values of one column that occur in the node
    key: Floats  # for each of its values, what to order by
    members: Indices  # from each nominal column's first bin on, its best subset
    column_order: Integers  # the order in which columns are searched
    xlogx: Floats  # x log2 x for whole x


class Spare(NamedTuple):
    """Working space for sending a node's rows down its branches."""

    branch: Integers  # for each row
    place: Indices  # among the rows of its branch
    outside: Integers  # for each category: 0 if it is in the subset, else 1
    size: Integers  # for each branch, and one more
    share: Floats
    start: Integers
    index: Indices  # the children's rows, on their way to the parent's places
    weight: Floats
    entries: Integers


class NodeStats(NamedTuple):
    """What is fixed while the columns of one node are searched."""

    channels: int  # the classes that occur in it; 1 in regression; 0 if it is pure
    weight: float
    margin: float  # the policy's tolerance on this node's scale


class Cut(NamedTuple):
    """The best test on one column."""

    gain: float  # impurity removed, times weight
    tried: float  # admissible tests, 0 if there is none
    low: int  # the ranks on either side of a threshold; for a subset, its size
    high: int  # and the number of categories in the node
    known: float  # weight with the column known
    branches: float  # the sum of x log2 x over the branches' weights

"""The vote of the nearest rows."""

from typing import NamedTuple

import numpy as np

from orepan._arrays import Floats, Floats2D, Integers, Integers2D
from orepan._jit import inline, kernel, step
from orepan.neighbors.kernels.box_tree import BoxTree
from orepan.neighbors.kernels.search import NO_ROW
from orepan.neighbors.kernels.voters import (
    WEIGHT_TOLERANCE,
    Group,
    Queries,
    find_voters,
    new_group,
    room_of,
    size_of_first_group,
)


class Ballot(NamedTuple):
    label: Integers  # for each row
    tally: Floats  # for each class: zeros, as scratch space
    votes: Floats2D  # queries x classes, or x 0 if only the winners are wanted
    winner: Integers  # for each query


@step
def majority(label: np.ndarray, neighbours: np.ndarray, without: int, k: int) -> int:
    """The reducers' vote, of the first `k` neighbours other than `without`. A tie goes to the nearer.

    It is NO_ROW if there are no voters.
    """
    stop = 0
    n_voters = 0
    while stop < len(neighbours) and neighbours[stop] != NO_ROW and n_voters < k:
        n_voters += neighbours[stop] != without
        stop += 1
    winner = NO_ROW
    most_votes = 0
    # Counting by pairs needs no array of classes, and k is small.
    for row in neighbours[:stop]:
        votes = 0
        for other in neighbours[:stop]:
            votes += other != without and label[other] == label[row]
        if row != without and votes > most_votes:
            winner = label[row]
            most_votes = votes
    return winner


@kernel
def majorities(label: Integers, neighbours: Integers2D, k: int, out: Integers) -> None:
    for i in range(len(neighbours)):
        out[i] = majority(label, neighbours[i], np.int64(NO_ROW), k)


@kernel
def average(
    tree: BoxTree, target: Floats, weight: Floats, k: int, queries: Queries, order: Integers, out: Floats
) -> None:
    """The voters' weighted mean. `order` sorts the queries by home."""
    group = new_group(tree, k)
    while len(order):
        members = order[: size_of_first_group(queries, order)]
        while not find_voters(tree, weight, k, queries, members, group):
            group = new_group(tree, 2 * room_of(group))
        for member, query in enumerate(members):
            first = member * room_of(group)
            total_weight = 0.0
            for row in group.rows[first : first + group.count[member]]:
                total_weight += weight[row]
                out[query] += weight[row] * target[row]
            out[query] /= total_weight
        order = order[len(members) :]


@kernel
def vote(tree: BoxTree, weight: Floats, k: int, queries: Queries, order: Integers, ballot: Ballot) -> None:
    """The classifier's vote. `order` sorts the queries by home."""
    group = new_group(tree, k)
    while len(order):
        members = order[: size_of_first_group(queries, order)]
        while not find_voters(tree, weight, k, queries, members, group):
            group = new_group(tree, 2 * room_of(group))
        _count_votes(group, members, weight, ballot)
        order = order[len(members) :]


@inline
def _count_votes(group: Group, members: np.ndarray, weight: np.ndarray, ballot: Ballot) -> None:
    for member, query in enumerate(members):
        first = member * room_of(group)
        rows = group.rows[first : first + group.count[member]]
        for row in rows:
            ballot.tally[ballot.label[row]] += weight[row]
        ballot.winner[query] = _winner(ballot.tally, ballot.label, rows, group.measures[first:])
        for label in range(ballot.votes.shape[1]):
            ballot.votes[query, label] = ballot.tally[label]
        for row in rows:
            ballot.tally[ballot.label[row]] = 0.0


@inline
def _winner(votes: np.ndarray, label: np.ndarray, rows: np.ndarray, measures: np.ndarray) -> int:
    """A tie goes to the class with the nearest row, and then to the lower label. The `rows` come nearest first."""
    best = 0
    for i in range(1, len(rows)):
        lead = votes[label[rows[i]]] - votes[label[rows[best]]]
        wins_a_tie = measures[i] == measures[best] and label[rows[i]] < label[rows[best]]
        if lead > WEIGHT_TOLERANCE or (lead >= -WEIGHT_TOLERANCE and wins_a_tie):
            best = i
    return label[rows[best]]

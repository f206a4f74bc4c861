"""Rows that repeat another, and rows whose inputs are equal but whose targets differ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from orepan.commands.profile.columns import ColumnProfile
from orepan.data.roles import Survey


@dataclass(frozen=True)
class FoundRows:
    rows: int
    example: list[str]  # the places of two


@dataclass(frozen=True)
class RowProfile:
    duplicates: FoundRows
    duplicates_but_for_identifiers: FoundRows
    conflicts: FoundRows
    incomplete_rows: int


def profile_rows(
    frame: pd.DataFrame, roles: Survey, columns: list[ColumnProfile], place: Callable[[int], str]
) -> RowProfile:
    # The columns with most values part the rows soonest.
    inputs = [column.name for column in sorted(columns, key=lambda column: -column.distinct) if column.role == "input"]
    target = [] if roles.y is None else [str(roles.y.name)]
    same_inputs = _equal_rows(frame, inputs, pd.Series(0, np.arange(len(frame))))
    same_answer = _equal_rows(frame, target, same_inputs)
    exact = _equal_rows(frame, list(roles.set_aside), same_answer)
    nothing = same_inputs[:0]
    but_for_identifiers = same_answer if inputs else nothing
    conflicting = _conflicting(frame[target[0]], same_inputs) if target and inputs else nothing

    def found(groups: pd.Series, n_rows: int) -> FoundRows:
        example = groups.index[groups == groups.iloc[0]][:2] if n_rows else []
        return FoundRows(n_rows, list(map(place, example)))

    incomplete = frame[[column.name for column in columns if column.missing]].isna().any(axis=1)
    return RowProfile(
        found(exact, len(exact) - exact.nunique()),
        found(but_for_identifiers, len(but_for_identifiers) - but_for_identifiers.nunique()),
        found(conflicting, len(conflicting)),
        int(incomplete.sum()),
    )


def _conflicting(target: pd.Series, same_inputs: pd.Series) -> pd.Series:
    """The groups with several answers. The first row of each answer comes early, so that an example shows two."""
    answers = pd.Series(pd.factorize(target.iloc[same_inputs.index])[0], same_inputs.index)
    answered = pd.DataFrame({"group": same_inputs, "answer": answers})[answers >= 0]
    conflicting = answered[answered.groupby("group")["answer"].transform("nunique") > 1]
    return conflicting["group"].iloc[np.argsort(conflicting.duplicated().to_numpy(), kind="stable")]


def _equal_rows(frame: pd.DataFrame, names: list[str], groups: pd.Series) -> pd.Series:
    """Part the `groups`, which are labelled by row, by each column. A row that is left alone drops out at once."""
    rows = groups.index.to_numpy()
    group = groups.to_numpy()
    for name in names:
        if not len(rows):
            break
        codes, values = pd.factorize(frame[name].array[rows], use_na_sentinel=False)
        group = pd.factorize(group * len(values) + codes)[0]
        shared = np.bincount(group)[group] > 1
        rows = rows[shared]
        group = group[shared]
    return pd.Series(group, rows)

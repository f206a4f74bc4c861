"""From a table to the problem that is learned and scored."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from orepan.data.dataset import Dataset
from orepan.data.identifiers import why_identifier
from orepan.data.roles import IDENTIFIER, IGNORED, Choices, Survey, assign_roles, find_columns, named_column
from orepan.data.wild import MOST_WILD_TARGETS, tamed, wild_cells
from orepan.errors import OrepanError
from orepan.evaluation.splitters import for_new
from orepan.formatting import count, quote, some
from orepan.io.kinds import Kind, kind_of
from orepan.io.reading import Table
from orepan.io.source import Note
from orepan.screening import groups, order
from orepan.screening.leaks import Suspect, find_leaks

_MOST_NAMED_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that have a target, and what screening found in them."""

    data: Dataset
    set_aside: dict[str, str]  # from a column to the reason
    notes: list[Note]
    restating: list[str]  # the columns that restate the target, set aside or not
    suspects: list[Suspect]  # among the inputs
    wild: Dataset | None  # the rows that were set aside for their target

    @property
    def leaks(self) -> list[str]:
        return list(dict.fromkeys([*self.restating, *self.suspected]))

    @property
    def suspected(self) -> list[str]:
        return list(dict.fromkeys(name for suspect in self.suspects for name in suspect.columns))

    @property
    def roles(self) -> Survey:
        return Survey(self.data.X, self.data.y, self.data.weight, self.set_aside, self.notes)


def pose(table: Table, choices: Choices, seed: int = 0) -> Problem:
    return screen(table, assign_roles(table, choices), choices, seed)


def screen(table: Table, roles: Survey, choices: Choices, seed: int = 0) -> Problem:
    """The user's choices override every guess. Each row of `roles` has a target."""
    kept = find_columns(choices.use, list(table.frame.columns))
    set_aside = dict(roles.set_aside)
    notes = list(roles.notes)
    data = Dataset(roles.X, roles.y, roles.regression, roles.weight)
    frame = table.frame.drop(columns=data.y.name)
    if len(data) < len(frame):
        frame = frame.loc[data.X.index]

    if group := named_column(choices.group, table):
        data = replace(data, groups=_checked(frame[group], "--group"))
    elif not choices.group:
        data = _with_guessed_groups(data, frame, kept, set_aside, notes, seed)
    if time := named_column(choices.time, table):
        data = replace(data, time=_checked(frame[time], "--time"))
    elif not choices.time and (found := order.in_order(frame)) is not None:
        data = replace(data, time=found)
        notes.append(Note(f"The rows are in the order of {quote(found.name)}, so later ones are scored (--time)."))

    wild = None
    if data.regression and data.y.name not in kept and (is_wild := wild_cells(data.target, MOST_WILD_TARGETS)).any():
        wild = data.take(is_wild)
        data = data.take(~is_wild)
        rows = f"{count(len(wild), 'row')} whose target is far beyond all others"
        notes.append(Note(f"Set aside {rows} (--use): {table.source.places(wild.X.index)}."))

    leaks = find_leaks(data, seed)
    dropped = {name: how for name, how in leaks.restating.items() if name not in kept}
    if len(dropped) == data.X.shape[1]:
        dropped = {}  # Nothing else is left to learn from.
    if dropped:
        data = data.without(dropped)
    staying = [Suspect((name,), quote(name)) for name in leaks.restating if name not in dropped]
    notes += _wild_cell_notes(data.X, table)
    return Problem(data, set_aside | dropped, notes, list(leaks.restating), staying + leaks.suspects, wild)


def _checked(values: pd.Series, option: str) -> pd.Series:
    name = quote(values.name)
    if option == "--time" and kind_of(values) is Kind.NOMINAL:
        raise OrepanError(f"--time needs dates or numbers, and {name} holds text. See --type.")
    if values.hasnans:
        missing = count(values.isna().sum(), "row")
        raise OrepanError(f"{name} is missing in {missing}, so it cannot part the rows. Fill it, or change {option}.")
    if values.nunique() < 2:
        single = "a single group" if option == "--group" else "a single time"
        raise OrepanError(f"{name} has one value only, and {single} cannot part the rows. Change {option}.")
    return values


def _with_guessed_groups(
    data: Dataset, frame: pd.DataFrame, kept: set[str], set_aside: dict[str, str], notes: list[Note], seed: int
) -> Dataset:
    """A column that turns out to be an identifier is added to `set_aside`."""
    # Rows belong together whether or not the user lets the model see the identifier.
    decided = [name for name in frame if name in kept or set_aside.get(name) == IGNORED]
    identifiers = [name for name, reason in set_aside.items() if reason.startswith(IDENTIFIER)]
    identifiers += [name for name in decided if why_identifier(name, frame[name])]
    found = groups.among_identifiers(frame[identifiers], data)
    if found is None and data.X.shape[1] > 1:
        ignored = [name for name in decided if set_aside.get(name) == IGNORED and name not in identifiers]
        every = replace(data, X=data.X.join(frame[ignored])) if ignored else data
        if name := groups.by_evidence(every, [name for name in every.X if name not in kept], seed):
            found = frame[name]
            set_aside.setdefault(name, IDENTIFIER + "its rows are alike in a way that new ones will not be")
            data = data.without({name} & set(data.X))
    if found is None:
        return data
    notes.append(Note(f"Rows with one {quote(found.name)} belong together, so scores are {for_new(found)} (--group)."))
    return replace(data, groups=found)


def _wild_cell_notes(X: pd.DataFrame, table: Table) -> list[Note]:
    numeric = [name for name, dtype in X.dtypes.items() if dtype.kind == "f"]
    points = X[numeric].to_numpy(float)
    wild = np.abs(tamed(points, np.zeros(len(numeric), bool)) - points) > 0
    columns = np.flatnonzero(wild.any(axis=0))
    notes = [
        Note(
            f"{quote(numeric[j])}: {count(wild[:, j].sum(), 'value')} far beyond all others, kept from setting its "
            f"scale: {table.source.places(X.index[wild[:, j]])}. If that stands for unknown, say so (--missing)."
        )
        for j in columns[:_MOST_NAMED_COLUMNS]
    ]
    if len(columns) > _MOST_NAMED_COLUMNS:
        notes.append(Note(f"Such values are also in {some(quote(numeric[j]) for j in columns[_MOST_NAMED_COLUMNS:])}."))
    return notes

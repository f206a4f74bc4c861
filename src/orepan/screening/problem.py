"""From a table to the problem that is learned and scored."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from orepan.data.dataset import Dataset
from orepan.data.identifiers import why_identifier
from orepan.data.names import Name
from orepan.data.roles import IDENTIFIER, IGNORED, ORDERING, Choices, Survey, assign_roles, find_columns, named_column
from orepan.data.wild import tamed, wild_cells
from orepan.errors import OrepanError
from orepan.evaluation.splitters import for_new
from orepan.formatting import count, quote, some
from orepan.io.kinds import Kind, kind_of
from orepan.io.reading import Table
from orepan.io.source import Note
from orepan.screening import groups, order
from orepan.screening.copies import load_stamps
from orepan.screening.leaks import Suspect, find_leaks
from orepan.screening.targets import wild_targets

_MOST_NAMED_COLUMNS = 5
_FEWEST_IN_CLASS = 10  # rows; a smaller class may lack its identifiers by chance
_LOAD_STAMP = "it only tells copies of a row apart"


@dataclass(frozen=True, eq=False)
class Alternative:
    """The same rows under the other reading of a column that may name kinds or individuals."""

    data: Dataset
    case: str  # what its score stands for, with the option that chooses it


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that have a target, and what screening found in them."""

    data: Dataset
    set_aside: dict[str, str]  # from a column to the reason
    notes: list[Note]
    restating: list[str]  # the columns that restate the target, set aside or not
    suspects: list[Suspect]  # among the inputs
    wild: Dataset | None  # the rows that were set aside for their target
    alternative: Alternative | None = None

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

    clock = None if choices.time else order.in_order(frame)
    verdict = None
    if group := named_column(choices.group, table):
        data = replace(data, groups=_checked(frame[group], "--group"))
    elif not choices.group:
        in_clock = clock.columns if clock else []
        data, verdict = _with_guessed_groups(data, frame, kept, in_clock, set_aside, seed)
        if data.groups is not None:
            name = quote(data.groups.name)
            notes.append(Note(f"Rows with one {name} belong together, so scores are {for_new(data.groups)} (--group)."))
    # Copies share their group anyway.
    if data.groups is None and (stamps := load_stamps(data, kept)):
        data = data.without(stamps)
        set_aside |= dict.fromkeys(stamps, _LOAD_STAMP)
        if clock and clock.time.name in stamps:
            clock = None
    if time := named_column(choices.time, table):
        data = replace(data, time=_checked_time(time, frame))
    elif clock:
        data = replace(data, time=clock.time)
        columns = some(map(quote, clock.columns), len(clock.columns))
        notes.append(Note(f"The rows are in the order of {columns}, so later ones are scored (--time)."))
        # As a category, a later month is always one that the model has not seen.
        text = [name for name in clock.columns if name in data.X and kind_of(data.X[name]) is Kind.NOMINAL]
        if text == clock.columns and text[0] not in kept and data.X.shape[1] > 1:
            data = data.without(text)
            set_aside[text[0]] = ORDERING
    data = _without_unplaced_rows(data, frame, table, notes)

    wild = None
    if data.regression and data.y.name not in kept:
        if (is_wild := wild_targets(data.target)).any():
            wild = data.take(is_wild)
            data = data.take(~is_wild)
            rows = f"{count(len(wild), 'row')} whose target is far beyond all others"
            notes.append(Note(f"Set aside {rows} (--use): {table.source.places(wild.X.index)}."))
        elif (is_far := wild_cells(data.target)).any():
            rows = f"{count(is_far.sum(), 'row')} whose target is far beyond all others, too many to be slips"
            notes.append(Note(f"Kept {rows}: {table.source.places(data.X.index[is_far])}."))

    leaks = find_leaks(data, seed)
    dropped = {name: how for name, how in leaks.restating.items() if name not in kept}
    if len(dropped) == data.X.shape[1]:
        dropped = {}  # Nothing else is left to learn from.
    if dropped:
        data = data.without(dropped)
    staying = [Suspect((name,), quote(name)) for name in leaks.restating if name not in dropped]
    notes += _wild_cell_notes(data.X, table)
    alternative = None
    if verdict and verdict.doubtful and verdict.name not in leaks.restating:
        alternative = _other_reading(data, frame[verdict.name], verdict.individuals)
    return Problem(data, set_aside | dropped, notes, list(leaks.restating), staying + leaks.suspects, wild, alternative)


def _checked(values: pd.Series, option: str) -> pd.Series:
    if values.nunique() < 2:
        single = "a single group" if option == "--group" else "a single time"
        name = quote(values.name)
        raise OrepanError(f"{name} has one value only, and {single} cannot part the rows. Change {option}.")
    return values


def _checked_time(name: str, frame: pd.DataFrame) -> pd.Series:
    if (time := order.named(name, frame)) is None:
        raise OrepanError(f"--time needs dates or numbers, and {quote(name)} holds text. See --type.")
    return _checked(time, "--time")


def _without_unplaced_rows(data: Dataset, frame: pd.DataFrame, table: Table, notes: list[Note]) -> Dataset:
    """A row without an identifier may be any patient's, and one without a date of any time, so it fits in no fold."""
    unplaced = np.zeros(len(data), bool)
    # The table's own column, as a placeholder such as `guest` is no blank.
    if data.groups is not None and (blank := frame[data.groups.name].isna().to_numpy()).any():
        rows = f"{count(blank.sum(), 'row')} with no {quote(data.groups.name)}"
        if _is_usual(blank, data):
            notes.append(Note(f"Each of the {rows} counts as a group of its own. If not, the score is too good."))
        else:
            unplaced |= blank
            places = table.source.places(data.X.index[blank])
            notes.append(Note(f"Set aside {rows}, as they may belong to any group (--group): {places}."))
    if data.time is not None and (blank := data.time.isna().to_numpy()).any():
        name = quote(data.time.name)
        rows = count(blank.sum(), "row")
        if _is_usual(blank, data):
            raise OrepanError(f"{name} is missing in {rows}, so it cannot part the rows. Fill it, or change --time.")
        unplaced |= blank
        notes.append(Note(f"Set aside {rows} with no {name} (--time): {table.source.places(data.X.index[blank])}."))
    return data.take(~unplaced) if unplaced.any() else data


def _is_usual(blank: np.ndarray, data: Dataset) -> bool:
    """Whether most rows are blank, or most of a class, so that the others would be another problem."""
    if blank.mean() > 0.5 or not np.ptp(data.target[~blank]):
        return True
    if data.regression:
        return False
    sizes = np.bincount(data.target)
    return bool(((np.bincount(data.target, blank) > sizes / 2) & (sizes >= _FEWEST_IN_CLASS)).any())


def _with_guessed_groups(
    data: Dataset, frame: pd.DataFrame, kept: set[str], in_clock: list[str], set_aside: dict[str, str], seed: int
) -> tuple[Dataset, groups.Verdict | None]:
    """`set_aside` gains a column that turns out to be an identifier, and loses one that turns out to be none."""
    verdict = None
    by_rule = [name for name, reason in set_aside.items() if reason.startswith(IDENTIFIER)]
    ordinary = [name for name in by_rule if groups.is_ordinary(frame[name], data)]
    for name in ordinary:
        del set_aside[name]
        data = _with_input(data, frame[name])
        verdict = groups.Verdict(name, individuals=False, doubtful=True)

    # Rows belong together whether or not the user lets the model see the identifier.
    decided = [name for name in frame if name in kept or set_aside.get(name) == IGNORED]
    identifiers = [name for name in by_rule if name not in ordinary]
    identifiers += [
        name
        for name in decided
        if why_identifier(name, frame[name]) and not groups.is_ordinary(frame[name], _without(data, name))
    ]
    found = groups.among_identifiers(frame[[name for name in identifiers if name not in in_clock]], data)
    if found is not None and _may_be_kinds(found, data):
        verdict = groups.Verdict(str(found.name), individuals=True, doubtful=True)

    if data.X.shape[1] > 1:
        ignored = [name for name in decided if set_aside.get(name) == IGNORED and name not in identifiers]
        every = replace(data, X=data.X.join(frame[ignored])) if ignored else data
        settled = {*kept, *in_clock, *ordinary}
        evidence = groups.by_evidence(every, [name for name in every.X if name not in settled], found, seed)
        if evidence and evidence.individuals:
            verdict = evidence
            found = frame[evidence.name]
            set_aside.setdefault(evidence.name, IDENTIFIER + "its rows are alike in a way that new ones will not be")
            data = _without(data, evidence.name)
        elif found is None:
            verdict = verdict or evidence
    # There is no other reading of a column that the user decided on, nor a second way to group the rows.
    if verdict and (verdict.name in decided or (found is not None and found.name != verdict.name)):
        verdict = None
    return replace(data, groups=found), verdict


def _may_be_kinds(identifier: pd.Series, data: Dataset) -> bool:
    """Whether its name leaves open what it stands for, as that of `item_id` does, and the score depends on it."""
    called = Name.of(identifier.name)
    return called.entity is None and called.has_suffix and groups.tells_of_target(identifier, data)


def _other_reading(data: Dataset, values: pd.Series, individuals: bool) -> Alternative | None:
    name = str(values.name)
    values = values.loc[data.X.index]
    typed = shlex.quote(name)
    if individuals:
        known = replace(_with_input(data, values), groups=None)
        return Alternative(known, f"for known values of {quote(name)} (--group none --use {typed})")
    new = replace(data.without([name]), groups=values).take(values.notna().to_numpy())
    return Alternative(new, f"{for_new(values)} (--group {typed})") if new.X.shape[1] else None


def _with_input(data: Dataset, values: pd.Series) -> Dataset:
    return replace(data, X=data.X.join(values))


def _without(data: Dataset, name: str) -> Dataset:
    return data.without({name} & set(data.X))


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

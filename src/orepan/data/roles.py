"""Which column is the target, which are inputs, and what is set aside."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.free_text import is_free_text, without_free_text
from orepan.data.identifiers import why_identifier
from orepan.data.measurements import measurements
from orepan.errors import OrepanError
from orepan.formatting import count, quote, some
from orepan.io.column import BLANK, WEIGHT_COLUMN, is_plain
from orepan.io.kinds import Kind, kind_of
from orepan.io.reading import Table, find_column
from orepan.io.source import Note
from orepan.io.values import label

IGNORED = "you asked for that"
CONSTANT = "it has one value only"
EMPTY = "it is empty"
FREE_TEXT = "it holds free text"
GROUPING = "it groups the rows"
ORDERING = "it orders the rows"
IDENTIFIER = "it is an identifier, as "

_FEW_CLASSES = 12  # more whole numbers than this in a target are a quantity
_FEWEST_FOR_STRAYS = 100  # rows
_MOST_STRAYS = 0.01  # of the rows; with more values that occur once, those are ordinary
_STRAY_LENGTH = 2  # times that of the longest label that repeats


@dataclass(frozen=True)
class Choices:
    """The user's say. `task` is "classification" or "regression". `group` and `time` are columns, or "none"."""

    target: str | None = None
    task: str | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    no_target: bool = False
    group: str | None = None
    time: str | None = None

    def __post_init__(self) -> None:
        if self.task not in (None, "classification", "regression"):
            raise OrepanError(f"the task must be classification or regression, not {quote(self.task)}.")


@dataclass(frozen=True, eq=False)
class Survey:
    """A table's rows, labelled by their place in it. There may be no target, and rows may lack one.

    Classes are a Categorical.
    """

    X: pd.DataFrame
    y: Any
    weight: np.ndarray | None
    set_aside: dict[str, str]  # from a column to the reason
    notes: list[Note]

    @property
    def regression(self) -> bool:
        return self.y is not None and self.y.dtype.kind == "f"

    @property
    def unvaried(self) -> list[str]:
        return [name for name, reason in self.set_aside.items() if reason in (CONSTANT, EMPTY)]

    @property
    def identifiers(self) -> list[str]:
        return [name for name, reason in self.set_aside.items() if reason.startswith(IDENTIFIER)]

    def whole(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table's own frame, but with its inputs as a model would see them."""
        return pd.DataFrame({name: (self.X if name in self.X.columns else frame)[name] for name in frame}, copy=False)

    def with_tick_boxes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table's own frame, but with the blanks of tick boxes as a category."""
        nominal = self.X.select_dtypes("category")
        ticked = [name for name, values in nominal.items() if BLANK in values.cat.categories]
        return replace(self, X=self.X[ticked]).whole(frame)

    def answered(self) -> "Survey":
        """The rows that have a target."""
        known = self.y.notna().to_numpy()
        return replace(
            self, X=self.X[known], y=self.y[known], weight=None if self.weight is None else self.weight[known]
        )

    def require_inputs(self) -> None:
        if self.X.shape[1]:
            return
        reasons = some((f"{quote(name)} ({reason})" for name, reason in self.set_aside.items()), 3)
        raise OrepanError(
            f"no column is left to learn from. Set aside: {reasons}. Keep one with --use."
            if self.set_aside
            else (
                f"its only column is {quote(getattr(self.y, 'name', WEIGHT_COLUMN))}. "
                "If it has more, name their --separator."
            )
        )


def assign_roles(table: Table, choices: Choices) -> Survey:
    """For the rows that have a target."""
    frame = table.frame
    y, notes = _target(table, choices)
    if (unanswered := y.isna()).any():
        rows = table.source.places(np.flatnonzero(unanswered))
        notes.append(Note(f"Set aside {count(unanswered.sum(), 'row')} with no target: {rows}."))
        frame = frame[~unanswered]
        y = y[~unanswered]
    X, set_aside = _inputs(table, frame, y.name, choices, notes)
    roles = Survey(X, y, weights_of(table, frame.index), set_aside, notes)
    roles.require_inputs()
    return roles


def named_column(name: str | None, table: Table) -> str | None:
    """The column that the user gave as the group or the time. `none` is no column, unless one is called so."""
    names = list(table.frame.columns)
    if not name or (name.strip().lower() == "none" and name not in names):
        return None
    return find_column(name, names)


def survey(table: Table, choices: Choices, guess_target: bool) -> Survey:
    """For work that needs no target. If asked to guess, it takes the last column, where that can be one."""
    y = None
    notes = list[Note]()
    if choices.target and choices.no_target:
        raise OrepanError("give --target or --no-target, not both.")
    if choices.target:
        y, notes = _target(table, choices)
    elif guess_target and not choices.no_target and len(table.frame.columns.drop(WEIGHT_COLUMN, "ignore")) > 1:
        try:
            y, notes = _target(table, choices)
        except OrepanError:
            notes = [Note("The last column cannot be a target, so there is none (--target).")]
    X, set_aside = _inputs(table, table.frame, getattr(y, "name", None), choices, notes)
    return Survey(X, y, weights_of(table, table.frame.index), set_aside, notes)


def _reserved(table: Table, choices: Choices) -> dict[str, str]:
    """The columns that the user gave to part the rows by, with what each does."""
    uses = {named_column(choices.time, table): ORDERING, named_column(choices.group, table): GROUPING}
    return {name: use for name, use in uses.items() if name is not None}


def guessed_target(name: str, table: Table) -> Note:
    last = table.frame.columns.drop(WEIGHT_COLUMN, errors="ignore")[-1]
    which = "the last column" if name == last else "the last column that has no other role"
    return Note(f"The target is {which}, {quote(name)} (--target).")


def _target(table: Table, choices: Choices) -> tuple[pd.Series, list[Note]]:
    """For all rows."""
    names = [name for name in table.frame.columns if name != WEIGHT_COLUMN]
    ignored = find_columns(choices.ignore, names) | _reserved(table, choices).keys()
    if choices.target and (target := find_column(choices.target, names)) in ignored:
        raise OrepanError(f"{quote(target)} is the target, so it cannot be set aside, or group or order the rows.")
    target = _choose_target(table.frame, choices.target, [name for name in names if name not in ignored])
    notes = [] if choices.target else [guessed_target(target, table)]
    refuse_infinite(table, [target])
    if table.frame[target].nunique() == 1 and table.frame[target].hasnans:
        raise OrepanError(
            f"the target {quote(target)} has one value and blanks, so there is nothing to learn. "
            "A blank counts as unknown: if it means no, write that into the blank cells."
        )
    y = table.frame[target].dropna()
    if kind_of(y) is Kind.NOMINAL and target not in find_columns(choices.use, list(table.frame.columns)):
        y = _without_remarks(y, table, notes)
    return _as_target(y, choices, notes).reindex(table.frame.index), notes


def _without_remarks(y: pd.Series, table: Table, notes: list[Note]) -> pd.Series:
    """The target less the cells that hold free text, where the classes are short labels."""
    y = y.astype("category")
    if 1 not in _label_counts(y):
        return y
    remarks = y.cat.categories.difference(without_free_text(y).cat.categories)
    # Where common classes are phrases too, a rare phrase is a rare class.
    remarks = remarks.intersection(_unlike_the_rest(y))
    is_remark = y.isin(remarks)
    if not is_remark.any() or y[~is_remark].nunique() < 2:
        return y
    notes += _note_free_cells(str(y.name), y.index[is_remark], table)
    return y[~is_remark].cat.remove_categories(remarks)


def _unlike_the_rest(values: pd.Series) -> list[Any]:
    """The labels that occur once, and are far longer than any that repeats, or have several words more."""
    counts = values.value_counts()
    repeating = [str(text) for text in counts.index[counts > 1]]
    if not repeating:
        return []
    longest = max(map(len, repeating))
    most_words = max(len(text.split()) for text in repeating)
    return [
        text
        for text in counts.index[counts == 1]
        if len(str(text)) > _STRAY_LENGTH * longest or len(str(text).split()) > most_words + 1
    ]


def _label_counts(values: pd.Series) -> np.ndarray:
    """The rows of each category."""
    # A missing cell has the code -1.
    return np.bincount(values.array.codes + 1, minlength=len(values.dtype.categories) + 1)[1:]


def _without_strays(values: pd.Series) -> pd.Series:
    """A column of a few common words less the odd cell of several, such as a name among colours."""
    counts = _label_counts(values)
    if counts.sum() < _FEWEST_FOR_STRAYS or not 0 < (counts == 1).sum() <= _MOST_STRAYS * counts.sum():
        return values
    once = values.cat.categories[counts == 1]
    has_phrases = any(" " in str(text) for text in values.cat.categories[counts > 1])
    strays = [text for text in (_unlike_the_rest(values) if has_phrases else once) if " " in str(text)]
    return values.cat.remove_categories(strays) if strays else values


def _inputs(
    table: Table, frame: pd.DataFrame, target: str | None, choices: Choices, notes: list[Note]
) -> tuple[pd.DataFrame, dict[str, str]]:
    names = [name for name in frame.columns if name != WEIGHT_COLUMN]
    ignored = find_columns(choices.ignore, names)
    kept = find_columns(choices.use, names)
    inputs = [name for name in names if name != target]
    measured = measurements(frame)
    ticked = [name for name in inputs if name not in ignored and name not in measured and _is_tick_box(frame[name])]
    if ticked:
        notes.append(Note(f"One mark or none, so a blank is a category, in {some(map(quote, ticked))}."))
        frame = frame.assign(**{name: _with_blanks(frame[name]) for name in ticked})
    # A date that orders the rows is still an input, as its weekday and month come round again.
    reserved = {
        name: use
        for name, use in _reserved(table, choices).items()
        if not (use == ORDERING and kind_of(table.frame[name]) is Kind.DATE)
    }
    set_aside = {}
    for name in inputs:
        if name in ignored:
            set_aside[name] = IGNORED
        elif name in kept or (name in measured and name not in reserved):
            continue
        elif reason := reserved.get(name) or _why_useless(name, frame[name], len(inputs) == 1):
            set_aside[name] = reason
        elif kind_of(frame[name]) is Kind.NOMINAL:
            cleaned = _without_strays(without_free_text(frame[name]))
            free = frame.index[cleaned.isna() & frame[name].notna()]
            if is_free_text(len(free), frame[name].count()):
                set_aside[name] = FREE_TEXT
            elif not cleaned.cat.categories.equals(frame[name].astype("category").cat.categories):
                frame = frame.assign(**{name: cleaned})
                notes += _note_free_cells(name, free, table)
    inputs = [name for name in inputs if name not in set_aside]
    refuse_infinite(table, inputs)
    return frame[inputs], set_aside


def _note_free_cells(name: str, rows: pd.Index, table: Table) -> list[Note]:
    """Rows without a target may have been the only ones."""
    if rows.empty:
        return []
    cells = count(len(rows), "cell")
    return [Note(f"{quote(name)}: {cells} of free text, taken as missing (--use): {table.source.places(rows)}.")]


def weights_of(table: Table, rows: pd.Index) -> np.ndarray | None:
    if WEIGHT_COLUMN not in table.frame:
        return None
    weight = table.frame[WEIGHT_COLUMN][rows]
    if kind_of(weight) is not Kind.NUMERIC or not ((weight >= 0) & (weight < np.inf)).all():
        raise OrepanError(f"{quote(WEIGHT_COLUMN)} must hold a number, 0 or more, in every row.")
    return weight.to_numpy()


def refuse_infinite(table: Table, names: list[str]) -> None:
    floats = table.frame.select_dtypes("floating")
    infinite = set(floats.columns[np.isinf(floats).any().to_numpy(bool)])
    if (name := next((name for name in names if name in infinite), None)) is not None:
        row = int(np.isinf(table.frame[name].to_numpy(float)).argmax())
        raise OrepanError(
            f"{quote(name)} is infinite in {table.source.place(row)}. "
            f"Correct it, or read it as missing with --missing={table.frame[name][row]}."
        )


def find_columns(wanted: Sequence[str], names: list[str]) -> set[str]:
    """Each item is a name, or several with commas between."""
    parts = (part for item in wanted for part in ([item] if item in names else item.split(",")))
    return {find_column(part, names) for part in parts}


def _choose_target(frame: pd.DataFrame, wanted: str | None, names: list[str]) -> str:
    if not names:
        raise OrepanError("no column is left to be the target.")
    target = names[-1] if wanted is None else find_column(wanted, names)
    if frame[target].isna().all():
        raise OrepanError(f"the target {quote(target)} is empty. Name another with --target.")
    if wanted is None and 2 * (filled := frame[target].count()) < len(frame):
        raise OrepanError(
            f"the last column, {quote(target)}, is filled in only {filled:,} of {count(len(frame), 'row')}. "
            "Say what to predict with --target."
        )
    return target


def _as_target(y: pd.Series, choices: Choices, notes: list[Note]) -> pd.Series:
    name = quote(y.name)
    kind = kind_of(y)
    n_values = y.nunique()
    if n_values < 2:
        raise OrepanError(
            f"the target {name} has only one {'class' if kind is Kind.NOMINAL else 'value'}, "
            f"{quote(label(y.iloc[0]))}, so there is nothing to learn. Name another with --target."
        )
    if kind is Kind.DATE:
        raise OrepanError(f"the target {name} holds dates, not classes or numbers. Name another with --target.")
    if kind is Kind.NOMINAL:
        if choices.task == "regression":
            raise OrepanError(f"regression needs numbers, and the target {name} holds text. See --type.")
        if not choices.task and (reason := why_identifier(str(y.name), y)):
            raise OrepanError(f"the target {name} looks like an identifier: {reason}. Name another with --target.")
        return y
    whole = not (y % 1).any() and y.abs().max() < 2**53
    few = whole and n_values <= max(2, min(_FEW_CLASSES, len(y) // 2))
    classify = choices.task == "classification" if choices.task else few
    if not choices.task:
        reading = f"{n_values} whole numbers, taken as classes" if few else "a quantity, so this is regression"
        notes.append(Note(f"The target holds {reading} (--task)."))
    return (y.astype(np.int64) if whole else y).astype("category") if classify else y


def _varies_early(values: pd.Series) -> bool:
    if is_plain(values.dtype):
        first = values.to_numpy()[:1_000]
        return bool(len(first) and np.fmin.reduce(first) < np.fmax.reduce(first))
    return values.iloc[:1_000].nunique() > 1


def _is_tick_box(values: pd.Series) -> bool:
    """A measurement that happens to be constant is not one."""
    if _varies_early(values):
        return False
    known = values.dropna()
    return len(known) < len(values) and known.nunique() == 1 and (kind_of(values) is Kind.NOMINAL or known.iloc[0] == 1)


def _with_blanks(values: pd.Series) -> pd.Categorical:
    return pd.Categorical(np.where(values.isna(), BLANK, label(values.dropna().iloc[0])))


def _why_useless(name: str, values: pd.Series, alone: bool) -> str | None:
    if not _varies_early(values) and (n_values := values.nunique()) < 2:
        return CONSTANT if n_values else EMPTY
    reason = why_identifier(name, values, alone)
    return reason and IDENTIFIER + reason

"""Preparation steps by name, as in `--step "fill mean columns=age"`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from orepan import prepare
from orepan._files import at_home
from orepan._settings import Setting
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.reading import read_table
from orepan.io.values import label
from orepan.prepare.tables import FUNCTIONS, Combined
from orepan.workflows.reducers import ALIASES, REDUCERS, build_reducer, parse_keep
from orepan.workflows.registry import configure, describe_settings, setting_name

_FILE = Setting("file", "The other table.", str)
_ON = Setting("on", "The key columns; own=theirs where their names differ.", str, many=True)
_SUMMARIES = (
    Setting("functions", "What to compute.", choices=tuple(FUNCTIONS), many=True),
    Setting("columns", "What to summarise; none means every numeric column.", str, choices=(None,), many=True),
)
_PAIR = re.compile(
    r"""(?:^|(?<!,)\s+)([A-Za-z_][\w.-]*)=("[^"]*"|'[^']*'|.*?)(?=(?<!,)\s+[A-Za-z_][\w.-]*=|\s*$)""", re.DOTALL
)


class TableStep(BaseEstimator):
    """Acts on the whole table, identifiers and target included. It learns nothing, and no model stores it."""

    def combine(self, table: pd.DataFrame, reading: dict[str, Any]) -> Combined | pd.DataFrame:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Join(TableStep):
    file: Any = None
    on: Any = None
    how: str = "left"

    settings = (_FILE, _ON, Setting("how", "Inner drops the rows that meet none.", choices=("left", "inner")))

    def combine(self, table: pd.DataFrame, reading: dict[str, Any]) -> Combined:
        return prepare.join(table, self.file, self.on, self.how, **reading)


@dataclass(eq=False, repr=False)
class Aggregate(TableStep):
    file: Any = None
    on: Any = None
    functions: tuple[str, ...] = ("count", "sum", "mean")
    columns: Any = None

    settings = (_FILE, _ON, *_SUMMARIES)

    def combine(self, table: pd.DataFrame, reading: dict[str, Any]) -> Combined:
        return prepare.aggregate(table, self.file, self.on, self.functions, self.columns, **reading)


@dataclass(eq=False, repr=False)
class RollUp(TableStep):
    by: Any = None
    functions: tuple[str, ...] = ("count", "sum", "mean")
    columns: Any = None

    settings = (Setting("by", "The columns to group by.", str, many=True), *_SUMMARIES)

    def combine(self, table: pd.DataFrame, reading: dict[str, Any]) -> pd.DataFrame:
        return prepare.roll_up(table, self.by, self.functions, self.columns)


@dataclass(frozen=True)
class Offer:
    group: str
    help: str
    template: Any


STEPS = {
    "drop-incomplete": Offer("clean", "Drop rows with a missing cell.", prepare.DropIncomplete()),
    "drop-duplicates": Offer("clean", "Keep the first of equal rows.", prepare.DropDuplicates()),
    "drop-extremes": Offer("clean", "Drop rows with an extreme number.", prepare.DropExtremes()),
    "recode": Offer("clean", "Replace categories by a map: spellings, or town to region.", prepare.Recode()),
    "fill": Offer("values", "Fill missing cells.", prepare.Fill()),
    "scale": Offer("values", "Put numbers on a common scale.", prepare.Scale()),
    "discretize": Offer("values", "Cut numbers into intervals.", prepare.Discretize()),
    "one-hot": Offer("columns", "A column of 0 and 1 for each category.", prepare.OneHot()),
    "pca": Offer("columns", "Replace numbers by principal components.", prepare.PCA()),
    "wavelet": Offer("columns", "Replace a row's numbers by its strongest wavelet coefficients.", prepare.Wavelet()),
    "drop-columns": Offer("columns", "Drop the columns that you name.", prepare.DropColumns()),
    "rank-columns": Offer("columns", "Keep the columns that say most on their own.", prepare.RankColumns()),
    "search-columns": Offer(
        "columns", "Keep the columns that help a tree in cross-validation.", prepare.SearchColumns()
    ),
    "tree-columns": Offer("columns", "Keep the columns that a small tree uses.", prepare.TreeColumns()),
    "balance": Offer("rows", "Give every class as many rows.", prepare.Balance()),
    "noise": Offer("rows", "Add noise to numbers or classes.", prepare.AddNoise()),
    "shuffle": Offer("rows", "Put the rows in a random order.", prepare.Shuffle()),
    "split": Offer("rows", "Hold some rows out, in a file of their own.", prepare.Split()),
    "join": Offer("tables", "Add another table's columns, by a key.", Join()),
    "aggregate": Offer("tables", "Add summaries of a detail table, by a key.", Aggregate()),
    "roll-up": Offer("tables", "One row for each group, with summaries.", RollUp()),
    **{name: Offer("reducers", summary_line, template) for name, (summary_line, template) in REDUCERS.items()},
}
_ALIASES = {"discretise": "discretize", "impute": "fill", **ALIASES}


def split_step(text: str) -> tuple[str, dict[str, str]]:
    """The step's name, and its settings as text. A value without a key is the first setting's."""
    typed, rest = re.fullmatch(r"\s*([^\s:]*)[\s:]*(.*?)\s*", text, re.DOTALL).groups()  # type: ignore[union-attr]
    known = {re.sub(r"[_-]", "", name): name for name in STEPS} | _ALIASES
    if (name := known.get(re.sub(r"[_-]", "", typed.lower()))) is None:
        raise OrepanError(f"There is no step {quote(typed)}. {suggest(typed.lower(), STEPS)}")
    bare, settings = settings_in(rest)
    return name, {STEPS[name].template.settings[0].name: _unquoted(bare)} | settings if bare else settings


def settings_in(text: str) -> tuple[str, dict[str, str]]:
    """What comes before the first `key=value`, and those."""
    pairs = list(_PAIR.finditer(text))
    bare = text[: pairs[0].start() if pairs else None].strip()
    return bare, {setting_name(pair[1]): _unquoted(pair[2]) for pair in pairs}


def _unquoted(text: str) -> str:
    return (
        text[1:-1] if len(text) > 1 and text[0] in "'\"" and text.count(text[0]) == 2 and text[-1] == text[0] else text
    )


def join_step(name: str, settings: dict[str, str]) -> str:
    """The text from which `split_step` gives these."""

    def quoted(value: str) -> str:
        mark = "'" if '"' in value else '"'
        return mark + value + mark if re.search(r"""\s|^['"]|^$""", value) and mark not in value else value

    return " ".join([name, *(f"{key}={quoted(value)}" for key, value in settings.items())])


def files_of(steps: Sequence[str]) -> list[Path]:
    return [at_home(settings["file"]) for _, settings in map(split_step, steps) if "file" in settings]


def build_step(text: str, regression: bool, seed: int, n_jobs: int | None) -> Any:
    name, settings = split_step(text)
    template = STEPS[name].template
    given = dict[str, Any]()
    if name == "recode" and "file" in settings:
        given["mapping"] = _mapping_in(settings.pop("file"))
    if STEPS[name].group == "reducers":
        given |= {"keep": parse_keep(settings.pop("keep"))} if "keep" in settings and hasattr(template, "keep") else {}
        return build_reducer(name, settings, regression, seed, n_jobs).set_params(**given)
    step = configure(template, name, settings, seed, n_jobs).set_params(**given)
    needed = [s.name for s in step.settings if None not in s.choices] + {
        "recode": ["mapping"],
        "drop-columns": ["columns"],
    }.get(name, [])
    for key in (key for key in needed if getattr(step, key) is None):
        raise OrepanError(f"The step {name} needs {key}=, as in --step {quote(f'{name} {key}=...')}.")
    return step


def _mapping_in(file: str) -> dict[str, str]:
    table = read_table(file, header=True, keep_spellings=True).dropna(how="all")
    if table.shape[1] != 2:
        raise OrepanError(f"{Path(file).name}: a map has a header and two columns, the old values and the new.")
    pairs = table.dropna(subset=table.columns[0]).drop_duplicates()
    if (twice := pairs.iloc[:, 0].duplicated()).any():
        raise OrepanError(
            f"{Path(file).name}: {quote(label(pairs.iloc[twice.argmax(), 0]))} has two new values. Keep one."
        )
    return {label(old): "" if pd.isna(new) else label(new) for old, new in pairs.itertuples(index=False)}


def describe_steps() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "group": offer.group,
            "help": offer.help,
            "settings": [setting for setting in describe_settings(offer.template) if setting["name"] != "task"],
        }
        for name, offer in STEPS.items()
    ]

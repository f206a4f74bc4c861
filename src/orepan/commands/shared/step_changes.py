"""What a preparation step changed, in sentences."""

from typing import Any

import numpy as np
import pandas as pd

from orepan.formatting import count, percent, quote, some
from orepan.io.values import fold, label
from orepan.prepare import PCA, AddNoise, Discretize, Fill, RankColumns, Recode, Scale, Shuffle, Split, Wavelet
from orepan.prepare.base import ColumnStep, StepTable
from orepan.prepare.tables import Combined


def describe_change(step: Any, before: StepTable, after: StepTable, cells: bool = True) -> list[str]:
    said = [*_rows(step, before, after), *_columns(before.X, after.X)]
    if cells and isinstance(step, ColumnStep | AddNoise):
        said += _cells(step, before, after)
    return said + _particulars(step) or ["Nothing changed."]


def _rows(step: Any, before: StepTable, after: StepTable) -> list[str]:
    if isinstance(step, Shuffle):
        return [f"Shuffled {count(len(after), 'row')}."]
    if len(after) == len(before) and (after.X.index.min() >= 0 or before.X.index.min() < 0):
        return []
    verb = "Held out" if isinstance(step, Split) else "Dropped" if len(after) < len(before) else "Added"
    said = [f"{verb} {count(abs(len(after) - len(before)), 'row')}."]
    if after.X.index.max() < 0 <= before.X.index.max():
        said = [f"Replaced {count(len(before), 'row')} by {len(after):,} new ones."]
    if before.has_classes and before.y is not None and after.y is not None:
        old = before.y.value_counts(sort=False)
        new = after.y.value_counts()
        said.append(
            f"Classes: {some(f'{quote(label(c))} {n:,} to {new.get(c, 0):,}' for c, n in old[old > 0].items())}."
        )
    return said


def _columns(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    gone = before.columns.difference(after.columns, sort=False)
    new = after.columns.difference(before.columns, sort=False)
    pairs = (("Removed", gone), ("Added", new))
    return [f"{verb} {count(len(names), 'column')}: {some(map(quote, names))}." for verb, names in pairs if len(names)]


def _cells(step: Any, before: StepTable, after: StepTable) -> list[str]:
    changed = {name: _differing(before.X[name], after.X[name]) for name in before.X if name in after.X}
    if before.y is not None and after.y is not None:
        changed[before.y.name] = _differing(before.y, after.y)
    if not (changed := {name: n for name, n in changed.items() if n}) or isinstance(step, Discretize):
        return []
    if isinstance(step, Scale):
        return [f"Rescaled {count(len(changed), 'column')}: {some(map(quote, changed))}."]
    listed = some(f"{n:,} in {quote(name)}" for name, n in changed.items())
    return [f"{'Filled' if isinstance(step, Fill) else 'Changed'} {count(sum(changed.values()), 'cell')}: {listed}."]


def _differing(old: pd.Series, new: pd.Series) -> int:
    a, b = (np.asarray(values, None if old.dtype.kind == new.dtype.kind == "f" else object) for values in (old, new))
    return int(((a != b) & ~(pd.isna(a) & pd.isna(b))).sum())


def _particulars(step: Any) -> list[str]:
    if isinstance(step, Discretize):
        cuts = {name: some(map(step.schema_.by_name[name].show, own), 8) for name, own in step.cuts_.items()}
        said = [f"Cut {quote(name)} at {at}." if at else f"Found no cut in {quote(name)}." for name, at in cuts.items()]
        return said if len(said) <= 12 else [*said[:10], f"Likewise {len(said) - 10:,} more columns."]
    if isinstance(step, Recode):
        seen = {fold(text) for name in step.learned_["columns"] for text in step.schema_.by_name[name].categories}
        unused = [quote(old) for old, _ in step.learned_["pairs"] if fold(old) not in seen]
        return [f"In the map, but not in the table: {some(unused)}."] * bool(unused)
    if isinstance(step, PCA):
        return [f"They explain {percent(step.explained_variance_ratio_.sum(), 1)} of the variance."]
    if isinstance(step, Wavelet):
        return [f"They hold {percent(step.energy_, 1)} of the energy."]
    if isinstance(step, RankColumns):
        ranked = sorted(step.scores_.items(), key=lambda pair: -pair[1])
        return [
            f"By {step.criterion.replace('_', ' ')}: {some(f'{quote(name)} {score:.3g}' for name, score in ranked)}."
        ]
    if isinstance(step, Fill) and step.method == "nearest":
        return [f"A model with this step holds {count(len(step.learned_['donors']), 'row')} to copy from."]
    return []


def describe_keys(result: Combined, examples: bool) -> list[str]:
    """The `examples` are keys, which must stay out of reports."""
    kinds = {
        "unmatched": (result.unmatched, "found no match in the other table"),
        "unused": (result.unused, "of the other table matched none here"),
        "multiplied": (result.multiplied, "matched several, and so multiplied"),
    }
    said = [
        f"{count(n, 'row')} {what}" + f", such as {', '.join(map(quote, result.examples[kind]))}" * examples + "."
        for kind, (n, what) in kinds.items()
        if n
    ] or ["Every key matched."]
    return said + result.notes

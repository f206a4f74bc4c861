"""What a table's columns and rows are like, as plain data."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from orepan._threads import thread_map
from orepan.data.dense import moments
from orepan.data.roles import CONSTANT, Survey
from orepan.formatting import count, percent, quote, rounded, some
from orepan.io.column import DAY, WEIGHT_COLUMN, Column
from orepan.io.kinds import Kind
from orepan.io.values import label
from orepan.prepare.ranking import association_in, classes_of, cuts_against
from orepan.stats.histograms import edges_for

Summary = dict[str, Any]

_MOST_BARS = 12
_MOST_CLASSES = 10
_FAR = 3  # interquartile ranges beyond a quartile (Tukey's outer fence)
_MOSTLY_MISSING = 0.3
_UNEVEN = 10


def summarise_columns(frame: pd.DataFrame, roles: Survey, threads: int) -> tuple[list[Summary], list[str]]:
    """The columns; and the names of the groups of rows that their histograms count apart."""
    group, groups = _groups(roles, len(frame))
    order = np.argsort(group.astype(np.int16), kind="stable")
    ends = np.cumsum([0, *np.bincount(group, minlength=len(groups))])
    with_target = len(groups) - (groups[-1] == "(no target)") if roles.y is not None else 0
    sample = order[: ends[with_target]][:: 1 + ends[with_target] // 20_000]
    target = None if roles.y is None else roles.y.name

    def summarise(name: str) -> Summary:
        column = Column.learn(name, frame[name], keep_unused=False)
        reason = roles.set_aside.get(name)
        values = column.encode(frame[name])
        role = "set aside" if reason else {target: "target", WEIGHT_COLUMN: "weight"}.get(name, "input")
        summary: Summary = {"name": name, "type": column.kind.value, "role": role, "reason": reason}
        parts = [values.take(order[a:b]) for a, b in pairwise(ends)]
        for part in parts:
            part.sort()
        known = [part[: np.searchsorted(part, np.nan)] for part in parts]
        every = np.sort(np.concatenate(known)) if len(known) > 1 else known[0]
        steps = every[1:] != every[:-1]
        summary |= {"missing": len(frame) - len(every), "distinct": int(steps.sum()) + bool(len(every))}
        if not len(every) or reason not in (None, CONSTANT):
            return summary  # An identifier's values stay out of the report.

        def counts_from(bounds: np.ndarray) -> np.ndarray:
            """Bins x groups, for bins that start at the `bounds`."""
            return np.diff([[*np.searchsorted(part, bounds), len(part)] for part in known]).T

        if column.nominal:
            counts = counts_from(np.arange(len(column.categories)))
            summary |= _categories(column, counts)
        else:
            summary |= _numbers(column, every, summary["distinct"], counts_from)
        if role == "input" and with_target:
            if not column.nominal:
                cuts = cuts_against(values[sample], group[sample], np.ones(len(sample)))
                counts = counts_from(np.append(-np.inf, cuts))
            missing = np.diff(ends) - list(map(len, known))
            summary["association"] = asdict(association_in(np.vstack([counts, missing])[:, :with_target]))
        return summary

    columns = thread_map(summarise, frame.columns, threads)
    ranked = sorted((c for c in columns if "association" in c), key=lambda c: -c["association"]["gain_ratio"])
    for rank, column in enumerate(ranked, 1):
        column["rank"] = rank
    return columns, groups if len(groups) <= _MOST_CLASSES else [*groups[: _MOST_CLASSES - 1], "(others)"]


def _groups(roles: Survey, n_rows: int) -> tuple[np.ndarray, list[str]]:
    """The classes, or the fifths of a quantity."""
    if roles.y is None:
        return np.zeros(n_rows, np.int64), ["all rows"]
    group = classes_of(roles.y, not roles.regression)
    if roles.regression:
        ranges = roles.y[group >= 0].groupby(group[group >= 0]).agg(["min", "max"]).to_numpy()
        names = [f"{rounded(low, high - low)} to {rounded(high, high - low)}" for low, high in ranges]
    else:
        sizes = np.bincount(group + 1, minlength=len(roles.y.cat.categories) + 1)[1:]
        used = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        used = np.sort(used) if len(used) <= _MOST_CLASSES else used
        names = [label(name) for name in roles.y.cat.categories[used]]
        group = np.append(pd.Index(used).get_indexer(np.arange(len(sizes))), -1)[group]
    return np.where(group < 0, len(names), group), names + ["(no target)"] * bool(group.min() < 0)


def _bars(labels: list[str], counts: np.ndarray) -> list[Summary]:
    shown = np.add.reduceat(counts, np.arange(min(counts.shape[1], _MOST_CLASSES)), axis=1)
    return [{"label": text, "rows": sum(own), "counts": own} for text, own in zip(labels, shown.tolist(), strict=True)]


def _categories(column: Column, counts: np.ndarray) -> Summary:
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    if len(order) > _MOST_BARS:
        labels = [*(column.categories[k] for k in order[: _MOST_BARS - 1]), f"({len(order) - _MOST_BARS + 1:,} others)"]
        bars = _bars(labels, np.add.reduceat(counts[order], np.arange(_MOST_BARS)))
    else:
        bars = _bars(list(column.categories), counts)
    return {"commonest": column.categories[order[0]], "histogram": bars}


def _numbers(column: Column, ordered: np.ndarray, n_distinct: int, counts_from: Callable[..., np.ndarray]) -> Summary:
    low, first, median, third, high = _quartiles(ordered)
    mean, deviation = moments(ordered, None)
    fences = (first - _FAR * (third - first), third + _FAR * (third - first)) if third > first else (low, high)
    inside = ordered[np.searchsorted(ordered, fences[0]) : np.searchsorted(ordered, fences[1], "right")]
    few = n_distinct <= _MOST_BARS or not high - low < 1e150
    if few:
        bounds = np.unique(ordered[:: 1 if n_distinct <= _MOST_BARS else len(ordered) // _MOST_BARS])
    else:  # A few far values would squeeze all others into one bar, so they join the outer bars.
        spanned = inside if len(inside) >= 0.98 * len(ordered) else ordered
        bounds = edges_for(np.append(spanned[:: 1 + len(spanned) // 5_000], spanned[-1]), None, None, None)[:-1]
        bounds[0] = min(bounds[0], low)
    starts = ordered[np.searchsorted(ordered, bounds).clip(max=len(ordered) - 1)]
    ends = ordered[(np.searchsorted(ordered, [*bounds[1:], np.inf]) - 1).clip(0)]

    def shown(value: float) -> str:
        if column.kind is Kind.DATE:
            return column.show(value // DAY * DAY if high - low > 30 * DAY else value)
        return rounded(value, deviation)

    labels = [
        "" if a > b else shown(a) if a == b else f"{shown(a)} to {shown(b)}" for a, b in zip(starts, ends, strict=True)
    ]
    values = {"min": low, "lower_quartile": first, "median": median, "upper_quartile": third, "max": high, "mean": mean}
    return {
        **{key: column.show(value) if column.kind is Kind.DATE else float(value) for key, value in values.items()},
        "sd": None if column.kind is Kind.DATE else deviation,
        "shown": {key: shown(value) for key, value in values.items()},
        "far_out": len(ordered) - len(inside),
        "histogram": _bars(labels, counts_from(bounds)),
    }


def _quartiles(ordered: np.ndarray) -> list[float]:
    """The least value, the three quartiles and the greatest, interpolated as NumPy does."""
    places = np.linspace(0, len(ordered) - 1, 5)
    below = ordered[places.astype(np.int64)]
    above = ordered[np.ceil(places).astype(np.int64)]
    share = places % 1
    return np.where(below == above, below, below * (1 - share) + above * share).tolist()


def summarise_rows(frame: pd.DataFrame, roles: Survey, columns: list[Summary], place: Callable[[int], str]) -> Summary:
    """Rows that repeat another, and rows whose inputs are equal but whose targets differ."""
    inputs = [c["name"] for c in sorted(columns, key=lambda c: -c["distinct"]) if c["role"] == "input"]
    target = [] if roles.y is None else [str(roles.y.name)]
    aside = list(roles.set_aside)
    alike = _equal_rows(frame, inputs, pd.Series(0, np.arange(len(frame))))
    same = _equal_rows(frame, target, alike) if inputs else alike[:0]
    exact = _equal_rows(frame, aside, same if inputs else _equal_rows(frame, target, alike))
    conflicting = alike[:0]
    if target and inputs:
        answers = pd.Series(pd.factorize(frame[target[0]].iloc[alike.index])[0], alike.index)
        alike = alike[answers >= 0]
        answers = answers[answers >= 0]
        conflicting = alike[answers.groupby(alike).transform("nunique") > 1]

    def found(groups: pd.Series, n: int) -> Summary:
        example = groups.index[groups == groups.iloc[0]][:2] if n else []
        return {"rows": n, "example": [place(row) for row in example]}

    if len(conflicting):  # The example must show two different answers.
        conflicting = conflicting.iloc[
            np.argsort(pd.DataFrame({0: conflicting, 1: answers}).dropna().duplicated(), kind="stable")
        ]
    return {
        "duplicates": found(exact, len(exact) - exact.nunique()),
        "duplicates_but_for_identifiers": found(same, len(same) - same.nunique()),
        "conflicts": found(conflicting, len(conflicting)),
        "incomplete_rows": int(frame[[c["name"] for c in columns if c["missing"]]].isna().any(axis=1).sum()),
    }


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


def findings_of(summary: Summary, leaks: list[str]) -> list[Summary]:
    columns = summary["columns"]
    n_rows = summary["rows"]
    warnings = list(leaks)
    facts = []
    twins, exact, conflicts = (summary[key] for key in ("duplicates_but_for_identifiers", "duplicates", "conflicts"))
    if exact["rows"]:
        warnings.append(f"Duplicates: {count(exact['rows'], 'row')}, such as {' and '.join(exact['example'])}.")
    if twins["rows"] > exact["rows"]:
        facts.append(f"But for the columns set aside, there would be {count(twins['rows'], 'duplicate')}.")
    if conflicts["rows"]:
        example = " and ".join(conflicts["example"])
        warnings.append(
            f"{conflicts['rows']:,} rows conflict: "
            f"equal inputs, but another {quote(summary['target'])}, as in {example}."
        )
    if holed := [c for c in columns if c["missing"] >= _MOSTLY_MISSING * n_rows and c["distinct"]]:
        shares = some(f"{quote(c['name'])} ({percent(c['missing'] / n_rows)})" for c in holed)
        warnings.append(f"Often missing: {shares}.")
    ranked = sorted((c for c in columns if "rank" in c), key=lambda c: c["rank"])
    if telling := [quote(c["name"]) for c in ranked if c["association"]["p_value"] < 0.01 / len(ranked)][:3]:
        facts.append(f"On its own, {', then '.join(telling)} says most about {quote(summary['target'])}.")
    elif ranked:
        facts.append(f"No column on its own clearly says anything about {quote(summary['target'])}.")
    sizes = summary["class_rows"]
    if sizes and max(sizes.values()) >= _UNEVEN * min(sizes.values()):
        rare = min(sizes, key=sizes.__getitem__)
        facts.append(
            f"The classes are uneven: {quote(rare)} has {count(sizes[rare], 'row')}, "
            f"and the largest {max(sizes.values()):,}."
        )
    incomplete = summary["incomplete_rows"]
    facts.append(
        f"Rows with a missing cell: {incomplete:,} ({percent(incomplete / n_rows, 1)})."
        if incomplete
        else "No cell is missing."
    )
    if far := [f"{c['far_out']:,} in {quote(c['name'])}" for c in columns if c.get("far_out")]:
        facts.append(f"Values far from the others: {some(far)}.")
    for word, key in (("Identifiers", "identifiers"), ("Constant or empty", "constants")):
        facts += [f"{word}: {some(map(quote, summary[key]))}."] if summary[key] else []
    return [{"text": text, "warning": text in warnings} for text in warnings + facts]

"""From each split's scores to estimates, tests of their differences, and a recommendation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from orepan._json import inline, optional
from orepan.commands.compare.candidates import Candidate
from orepan.commands.compare.running import Outcome
from orepan.commands.compare.splits import SplitResult
from orepan.formatting import count
from orepan.parallel import Failure
from orepan.stats.comparing import Friedman, corrected_error, corrected_margin, corrected_t_test, for_all_pairs
from orepan.stats.intervals import SIGNIFICANCE

MEASURES = {"classification": ("accuracy", "balanced_accuracy", "auc"), "regression": ("r_squared",)}
_TIE = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None  # None from one split


@dataclass(frozen=True)
class Means:
    """Over the splits, or over the tables."""

    size: float | None
    kept: float | None
    shift: float | None
    mean_absolute_error: float | None
    fit_seconds: float | None
    predict_seconds: float | None
    parts: str

    @classmethod
    def of(cls, items: Sequence["SplitResult | Means"]) -> "Means":
        return cls(
            size=_mean(item.size for item in items),
            kept=_mean(item.kept for item in items),
            shift=_mean(item.shift for item in items),
            mean_absolute_error=_mean(item.mean_absolute_error for item in items),
            fit_seconds=_mean(item.fit_seconds for item in items),
            predict_seconds=_mean(item.predict_seconds for item in items),
            parts=items[0].parts if items else "",
        )

    @property
    def size_text(self) -> str:
        singular = "leaf" if self.parts == "leaves" else self.parts.removesuffix("s")
        return "" if self.size is None else count(self.size, singular, self.parts)


@dataclass(frozen=True)
class OnTable:
    """A candidate on one table. `close` is within a standard error of the best, and the p-values are against it."""

    name: str
    error: str | None = optional()
    means: Means | None = inline(default=None)
    estimates: dict[str, Estimate | None] | None = inline(default=None)  # by measure
    textbook_p: float | None = optional()
    p_value: float | None = optional()
    close: bool | None = optional()

    def estimate(self, measure: str) -> Estimate | None:
        return (self.estimates or {}).get(measure)


@dataclass(frozen=True, kw_only=True)
class Ranked:
    """A candidate over all tables. One that failed on any has no `score`."""

    name: str
    method: str
    preparation: str
    reducer: str
    swept: dict[str, str]
    families: dict[str, str]  # for each swept setting, its name without that
    means: Means = inline()
    score: float | None
    by_table: list[float | None]
    rank: float | None = optional()
    p_value: float | None = optional()
    close: bool | None = optional()
    on_front: bool | None = optional()  # Nothing is both smaller and better.


@dataclass(frozen=True)
class RankTest:
    """Friedman's test, and Nemenyi's critical difference."""

    chi2: float
    p_value: float
    critical_difference: float


@dataclass(frozen=True)
class SweepPoint:
    value: str
    score: float
    size: float | None


@dataclass(frozen=True)
class Sweep:
    setting: str
    lines: dict[str, list[SweepPoint]]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def on_table(
    names: list[str], outcomes: list[Outcome], task: str, measure: str, overlap: float
) -> tuple[list[OnTable], float | None]:
    """Each candidate's result; and the baseline."""
    results = []
    scored: dict[int, list[SplitResult]] = {}
    values = []
    for place, (name, outcome) in enumerate(zip(names, outcomes, strict=True)):
        if isinstance(outcome, Failure):
            results.append(OnTable(name, error=outcome.message))
            continue
        estimates = {own: _estimate(outcome, own, overlap) for own in MEASURES[task]}
        results.append(OnTable(name, means=Means.of(outcome), estimates=estimates))
        if estimate := estimates[measure]:
            scored[place] = outcome
            values.append(estimate.value)
    if not scored:
        return results, None

    scores = np.array([[split.value(measure) for split in splits] for splits in scored.values()], float)
    scores = scores[:, ~np.isnan(scores).any(axis=0)]
    best = int(np.argmax(values))
    # The best was chosen after the fact, so the tests are corrected for every pair, not only for those with it.
    pairs = for_all_pairs([corrected_t_test(a - b, overlap) for a, b in combinations(scores, 2)], len(scored))
    for row, place in enumerate(scored):
        gaps = scores[best] - scores[row]
        results[place] = replace(
            results[place],
            textbook_p=corrected_t_test(gaps, overlap, caution=1),
            p_value=float(pairs[best, row]),
            close=bool(gaps.mean() <= corrected_error(gaps, overlap) + _TIE),
        )
    return results, _mean(split.baseline for split in next(iter(scored.values())))


def _estimate(splits: list[SplitResult], measure: str, overlap: float) -> Estimate | None:
    values = np.array([value for split in splits if (value := split.value(measure)) is not None])
    if not len(values):
        return None
    value = float(values.mean())
    if splits[0].pooled_r_squared is not None:
        value = float(np.average(values, weights=[split.rows for split in splits]))
    if measure == "balanced_accuracy":  # A fold may lack a rare class, so the classes are counted over all folds.
        rows = np.array([split.class_rows for split in splits]).sum(axis=0)
        hits = np.array([split.class_hits for split in splits]).sum(axis=0)
        value = float(np.mean(hits[rows > 0] / rows[rows > 0]))
    margin = corrected_margin(values, overlap)
    if not margin < np.inf:
        return Estimate(value, None)
    low = value - margin if measure == "r_squared" else max(0.0, value - margin)
    return Estimate(value, (low, min(1.0, value + margin)))


def over_tables(candidate: Candidate, results: list[OnTable], measure: str) -> Ranked:
    estimates = [result.estimate(measure) for result in results]
    scores = [estimate.value if estimate else None for estimate in estimates]
    alone = results[0] if len(results) == 1 else OnTable("")  # On several tables, the tests are of ranks.
    return Ranked(
        name=candidate.name(),
        method=candidate.method,
        preparation=candidate.preparation,
        reducer=candidate.reducer,
        swept=candidate.swept,
        families={key: candidate.name(without=key) for key in candidate.swept},
        means=Means.of([result.means for result in results if result.means]),
        score=None if None in scores else _mean(scores),
        by_table=scores,
        p_value=alone.p_value,
        close=alone.close,
    )


def ranked(candidates: list[Ranked]) -> tuple[list[Ranked], RankTest | None]:
    """Those that have a score, the best first."""
    scored = [own for own in candidates if own.score is not None]
    test = None
    if len(scored) > 1 and len(scored[0].by_table) > 1:
        scored, test = _by_friedman(scored)
    scored.sort(key=lambda own: (own.rank or 0, -(own.score or 0)))
    return [replace(own, on_front=_is_on_front(own, scored)) for own in scored], test


def _by_friedman(candidates: list[Ranked]) -> tuple[list[Ranked], RankTest]:
    scores = np.array([own.by_table for own in candidates]).T
    test = Friedman.of(scores)
    best = int(test.ranks.argmin())
    tested = []
    for k, own in enumerate(candidates):
        gaps = scores[:, best] - scores[:, k]
        p_value = max(float(test.pairs[best, k]), test.p_value)  # No pair differs unless the ranks as a whole do.
        close = gaps.mean() <= corrected_error(gaps, 0.0) + _TIE and p_value >= SIGNIFICANCE
        tested.append(replace(own, rank=float(test.ranks[k]), p_value=p_value, close=bool(close)))
    return tested, RankTest(test.chi2, test.p_value, test.critical_difference)


def _is_on_front(candidate: Ranked, others: list[Ranked]) -> bool:
    size = candidate.means.size
    if size is None:
        return False
    score = candidate.score or 0
    points = [(other.means.size, other.score or 0) for other in others if other.means.size is not None]
    return not any(point != (size, score) and point[0] <= size and point[1] >= score for point in points)


def recommended(candidates: list[Ranked], alone: list[OnTable], measure: str, baseline: float) -> Ranked | None:
    """The smallest of those that are close to the best, and beat the baseline.

    On one table, whose results are `alone`, the whole interval must be above it.
    """
    intervals = {own.name: estimate.interval for own in alone if (estimate := own.estimate(measure))}
    lowest = {own.name: (intervals.get(own.name) or (own.score or 0.0,))[0] for own in candidates}
    useful = [own for own in candidates if lowest[own.name] > baseline + _TIE]
    close = [own for own in useful if own.close] or useful[:1]
    return min(close, key=lambda own: own.means.size or np.inf, default=None)


def sweeps_of(candidates: list[Ranked]) -> list[Sweep]:
    lines: dict[str, dict[str, list[SweepPoint]]] = {}
    for own in candidates:
        if own.score is None:
            continue
        for key, value in own.swept.items():
            lines.setdefault(key, {}).setdefault(own.families[key], []).append(
                SweepPoint(value, own.score, own.means.size)
            )
    return [Sweep(key, by_family) for key, by_family in lines.items()]

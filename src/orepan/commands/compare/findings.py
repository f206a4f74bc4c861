"""What a reader should know first about a comparison."""

from collections.abc import Iterator

from orepan.commands.compare.ranking import Ranked
from orepan.commands.compare.result import CompareResult
from orepan.commands.shared.scores import MEASURE_NAMES
from orepan.formatting import count, p_value_text, quote, some
from orepan.rendering.findings import Finding, Option, fact, warning
from orepan.stats.intervals import SIGNIFICANCE

_MOST_WARNINGS = 6


def findings_of(result: CompareResult) -> list[Finding]:
    """The recommendation, then warnings, then the tests."""
    warnings = _about_tables(result)
    if not result.scored:
        text = f"No candidate could be scored by {MEASURE_NAMES[result.measure]} on every table. "
        return [*warnings, warning("no_score", text, "Try fewer folds, or another measure.")]

    best = result.scored[0]
    estimate = result.tables[0].result_of(best.name).estimate(result.measure)
    assert estimate is not None
    is_one_split = len(result.tables) == 1 and estimate.interval is None
    if is_one_split:
        text = "One split cannot tell a difference from luck. Repeat it ("
        warnings.append(warning("one_split", text, Option("repeats"), ") to test that."))
    lowest = estimate.interval[0] if estimate.interval else estimate.value
    if result.baseline is not None and lowest <= result.baseline:
        text = f"Even the best is not clearly better than the baseline, {result.shown(result.baseline)}."
        warnings.append(warning("near_baseline", text))
    if is_one_split:
        return [fact("best", f"Best on this one split: {_described(best, result)}.", name=best.name), *warnings]
    return [_recommendation(best, result), *warnings, *_tests(best, result)]


def _about_tables(result: CompareResult) -> list[Finding]:
    warnings = [
        warning("failed", f"{quote(own.name)} failed on {table.overview.file}: {own.error}", name=own.name)
        for table in result.tables
        for own in table.results
        if own.error is not None
    ]
    warnings += [warning("likely_leak", text) for table in result.tables for text in table.warnings]
    if len(warnings) <= _MOST_WARNINGS:
        return warnings
    shown = warnings[: _MOST_WARNINGS - 1]
    return [*shown, warning("more", f"And {len(warnings) - len(shown):,} more like these.")]


def _described(own: Ranked, result: CompareResult) -> str:
    mean = "mean " if len(result.tables) > 1 else ""
    figures = f"{mean}{MEASURE_NAMES[result.measure]} {result.shown(own.score)}", own.means.size_text
    return f"{own.name} ({', '.join(filter(None, figures))})"


def _recommendation(best: Ranked, result: CompareResult) -> Finding:
    pick = next((own for own in result.scored if own.name == result.recommended), None)
    if pick is None:
        return fact("nothing_recommended", "Nothing is recommended, as no method clearly beats the baseline.")
    if not pick.close and pick is not best:
        why = ", the best of those that clearly beat the baseline."
    elif pick is best:
        why = ". Nothing smaller comes within a standard error of it."
    else:
        why = f", the smallest within a standard error of the best, {_described(best, result)}."
    return fact("recommended", f"Recommended: {_described(pick, result)}{why}", name=pick.name)


def _tests(best: Ranked, result: CompareResult) -> Iterator[Finding]:
    if friedman := result.friedman:
        verdict = "differ" if friedman.p_value < SIGNIFICANCE else "do not clearly differ"
        text = f"Over {count(len(result.tables), 'table')}, the ranks {verdict}: "
        yield fact("friedman", text, f"Friedman's p is {p_value_text(friedman.p_value)}.", p_value=friedman.p_value)
    p_values = {own.name: own.p_value for own in result.candidates if own.p_value is not None and own is not best}
    if not p_values:
        return
    worse = [name for name, p_value in p_values.items() if p_value < SIGNIFICANCE]
    test = "Holm's test" if friedman else "the corrected t-test"
    subject = f"{some(worse, 8) if worse else 'none'} {'are' if len(worse) > 1 else 'is'}"
    yield fact("clearly_worse", f"By {test}, {subject} clearly worse than {best.name}.", names=worse)
    yield fact("winners_luck", "The winner of a comparison was also lucky, so expect a little less of it on new rows.")

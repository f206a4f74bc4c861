"""What a reader should know first about a model."""

from collections.abc import Iterator
from dataclasses import replace

from orepan.commands.mine.assessment import Saved
from orepan.commands.mine.result import MineResult
from orepan.commands.mine.risk import answer_in_a_sentence, ranking_findings
from orepan.commands.shared.leaks import leaks_set_aside, suspected_leaks
from orepan.commands.shared.scores import baseline_answer, interval_text
from orepan.data.card_section import CardSection
from orepan.data.sections import first_of
from orepan.evaluation.metrics import ClassificationScore, ClassResult, RegressionScore, Score
from orepan.formatting import all_of, capitalised, count, percent, quote, rounded, some
from orepan.io.values import label
from orepan.rendering.findings import Finding, Option, fact, warning, warnings_first
from orepan.screening.problem import Problem
from orepan.stats.intervals import wilson_interval

_FEW_ROWS = 30
_MOSTLY_MISSED = 0.5
_UNEVEN = 1.35  # times an even share, in the commonest class
_NOTABLE_SHARE = 0.05
_READABLE_LEAVES = 60
_READABLE_CONDITIONS = 240

# by the kind of the other score
_WHY_ANOTHER_SCORE = {
    "later_rows": "The model leans on a date, so it may do worse as time passes.",
    "random_folds": "The model leans on a date, and does worse on later rows.",
    "with_wild_rows": "Some targets were set aside: check whether they are errors.",
    "new_groups": "The test file is not all new.",
}


def findings_of(result: MineResult, problem: Problem, saved: Saved) -> list[Finding]:
    """Warnings come first."""
    findings = [*_leaks(result, problem), *_other_scores(result)]
    if result.score is None:
        lacking = "No score and no intervals" if problem.data.regression else "No score"
        text = f"{lacking}: cross-validation misleads on a reduced table. Give rows it has not seen with "
        findings.append(warning("no_score", text, Option("test", "FILE"), "."))
    elif result.ranking and result.ranks_first:
        has_costs = saved.decision.costs is not None
        flags_nobody = (
            result.ranking.cutoff.flagged == 0 if saved.answers is None else result.positive not in saved.answers
        )
        findings += ranking_findings(result.ranking, result.case, has_costs, flags_nobody)
        findings += _few_rows(result.score)
    else:
        findings += _weaknesses(result.score, is_balanced=saved.decision.costs is not None)
        findings += _untested_classes(result.score, problem)
        findings += _verdict(result.score, result.case)
    findings += [own.finding() for own in (result.errors, result.comparison) if own]
    return warnings_first([*findings, *_knowledge(result)])


def _leaks(result: MineResult, problem: Problem) -> list[Finding]:
    suspected = suspected_leaks(problem)
    if suspected:
        advice = " If that is not known beforehand, the score is too good: leave it out with ", Option("ignore"), "."
        scores = [
            f" The score {other.case}: {result.text_of(other.score)}."
            for other in result.other_scores
            if other.kind == "without_leaks"
        ]
        suspected[-1] = replace(suspected[-1], parts=(*suspected[-1].parts, *advice, *scores))
    return suspected + leaks_set_aside(problem)


def _other_scores(result: MineResult) -> Iterator[Finding]:
    for other in result.other_scores:
        if reason := _WHY_ANOTHER_SCORE.get(other.kind):
            text = f"{reason} The score {other.case}: {result.text_of(other.score)}."
            yield warning(other.kind, text, score=other.score.value)


def _weaknesses(score: Score, is_balanced: bool) -> Iterator[Finding]:
    is_clear = score.interval is not None and score.interval[0] > score.baseline
    # Balancing gives up accuracy on purpose, so it is held to the balanced baseline.
    if not is_clear and not (is_balanced and _clearly_beats_guessing(score)):
        yield warning(
            "near_baseline", f"The model is not clearly better than always answering {baseline_answer(score)}."
        )
    yield from _few_rows(score)

    missed = [own for own in _tested_classes(score) if (own.recall or 0) < _MOSTLY_MISSED]
    if missed:
        listed = some((f"{quote(own.name)} ({percent(own.recall or 0)} of {own.rows:,} found)" for own in missed), 3)
        parts: list[str | Option] = [f"It misses most rows of {listed}."]
        if _is_uneven(score) and not is_balanced:
            parts += [" To find more of them, try ", Option("set", "class_weight=balanced"), "."]
        yield warning("missed_classes", *parts, classes=[own.name for own in missed])


def _few_rows(score: Score) -> Iterator[Finding]:
    if score.rows < _FEW_ROWS:
        text = f"With only {count(score.rows, 'tested row')}, the score is a rough guess."
        yield warning("few_rows", text, rows=score.rows)


def _untested_classes(score: Score, problem: Problem) -> Iterator[Finding]:
    """In time, a class may occur only among the first rows, which are never tested."""
    if problem.data.regression or problem.data.time is None:
        return
    tested = {own.name for own in _tested_classes(score)}
    untested = [name for name in map(label, problem.data.y.unique()) if name not in tested]
    if untested:
        text = f"No tested row is of {some(map(quote, untested))}, so the score does not say whether those are found."
        yield warning("untested_classes", text, classes=untested)


def _tested_classes(score: Score) -> list[ClassResult]:
    return [own for own in score.classes if own.rows] if isinstance(score, ClassificationScore) else []


def _is_uneven(score: Score) -> bool:
    return bool(score.baseline * len(_tested_classes(score)) > _UNEVEN)


def _clearly_beats_guessing(score: Score) -> bool:
    """In balanced accuracy, even at the low end of every class's interval."""
    return sum(wilson_interval((own.recall or 0) * own.rows, own.rows)[0] for own in _tested_classes(score)) > 1


def _verdict(score: Score, case: str) -> Iterator[Finding]:
    if isinstance(score, RegressionScore):
        answer = baseline_answer(score)
        comma = "," if "," in answer else ""  # It closes "the mean, 12".
        yield fact(
            "score",
            f"{capitalised(case)}, the model is off by {rounded(score.mean_absolute_error, 0)} on average. ",
            f"Always answering {answer}{comma} is off by {rounded(score.baseline_absolute_error, 0)}.",
            score=score.value,
        )
    elif isinstance(score, ClassificationScore):
        yield fact(
            "score",
            f"{capitalised(case)}, the model is right {percent(score.value, 1)} of the time ",
            f"(likely {interval_text(score)}). ",
            f"Always answering {baseline_answer(score)} is right {percent(score.baseline, 1)} of the time.",
            score=score.value,
        )
        if _is_uneven(score):
            yield fact(
                "balanced_score",
                f"With every class counting alike, it is right {percent(score.balanced_accuracy, 1)} of the time, ",
                f"and guessing {percent(1 / len(_tested_classes(score)), 1)}.",
                score=score.balanced_accuracy,
            )


def _knowledge(result: MineResult) -> Iterator[Finding]:
    tree = result.tree
    if tree and tree.leaves == 1:
        hint = (
            (" To see a larger tree anyway, try ", Option("method", "cart"), ".")
            if result.method.name == "compact"
            else ()
        )
        yield fact("single_rule", "No test on a column was worth keeping, so the tree is a single rule.", *hint)
        return
    card = first_of(CardSection, result.sections)
    if card and not card.n_lines:
        yield fact("empty_card", "No line was worth its place, so the card gives every row the same answer.")
    if leading := [item.column for item in result.importance[:3] if item.share >= _NOTABLE_SHARE]:
        listed = ", then ".join(map(quote, leading))
        text = f"To predict {quote(result.overview.target)}, the model leans most on {listed}."
        yield fact("leading_columns", text, columns=leading)
    if tree is None or result.rules is None:
        return
    widest = result.rules.rules[0]
    conditions = all_of(widest.conditions)
    if result.ranks_first and result.segments:
        if sentence := answer_in_a_sentence(result.segments, str(result.overview.target), regression=False):
            yield fact("top_segment", sentence)
    elif len(conditions) <= _READABLE_CONDITIONS:
        yield fact(
            "widest_rule",
            f"The widest of {tree.leaves:,} rules covers {percent(widest.coverage)} of the rows: ",
            f"if {conditions}, then {widest.prediction} ({widest.evidence}).",
            coverage=widest.coverage,
        )
    if tree.leaves > _READABLE_LEAVES and result.method.name in ("compact", "cart"):
        text = "For a tree that is easier to read, at some cost in score, try "
        yield fact("large_tree", text, Option("set", "max_leaves=20"), ".", leaves=tree.leaves)

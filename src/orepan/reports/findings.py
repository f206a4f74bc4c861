"""What a reader should know first, in plain sentences."""

from typing import Any

from orepan.formatting import count, percent, quote, rounded, some
from orepan.screening.problem import Problem
from orepan.stats.intervals import wilson_interval

Summary = dict[str, Any]

R_SQUARED_IN_TIME = (
    "R-squared is the mean over the periods. It is 0 for a model that knows each period's own mean beforehand; "
    "the baseline knows only the mean of the past."
)

_FEW_ROWS = 30
_MOSTLY_MISSED = 0.5
_UNEVEN = 1.35  # times an even share, in the commonest class
_READABLE_LEAVES = 60
_READABLE_CONDITIONS = 240


def findings_of(summary: Summary, problem: Problem) -> list[dict[str, Any]]:
    """Warnings come first."""
    warnings = [*_leaks(summary, problem), *_other_cases(summary), *_weaknesses(summary)]
    facts = [*_verdict(summary), *_knowledge(summary)]
    return [{"text": text, "warning": text in warnings} for text in warnings + facts]


def suspicions(problem: Problem) -> list[str]:
    """What may be a leak, and is still among the inputs."""
    return [
        f"Likely leak: {suspect.formula}{' alone' * (len(suspect.columns) == 1)} gives {quote(problem.data.y.name)} "
        "almost without error."
        for suspect in problem.suspects
    ]


def leaks_set_aside(problem: Problem) -> list[str]:
    return [
        f"Leak: {quote(name)} is set aside, as {problem.set_aside[name]}."
        for name in problem.restating
        if name in problem.set_aside
    ]


def score_text(score: Summary) -> str:
    """`83.1% right`, or `R-squared 0.52, off by 1,020 on average`."""
    if score["measure"] == "accuracy":
        return f"{percent(score['value'], 1)} right"
    return f"R-squared {score['value']:.3f}, off by {rounded(score['mean_absolute_error'], 0)} on average"


def _leaks(summary: Summary, problem: Problem) -> list[str]:
    found = suspicions(problem)
    if found:
        found[-1] += " If that is not known beforehand, the score is too good: leave it out with --ignore."
    for other in summary["other_scores"]:
        if other["kind"] == "without_leaks":
            found[-1] += f" The score {other['case']}: {score_text(other['score'])}."
    return found + leaks_set_aside(problem)


def _other_cases(summary: Summary) -> list[str]:
    reasons = {
        "later_rows": "The model leans on a date, so it may do worse as time passes.",
        "random_folds": "The model leans on a date, and does worse on later rows.",
        "with_wild_rows": "Some targets were set aside: check whether they are errors.",
        "new_groups": "The test file is not all new.",
    }
    return [
        f"{reasons[other['kind']]} The score {other['case']}: {score_text(other['score'])}."
        for other in summary["other_scores"]
        if other["kind"] in reasons
    ]


def _weaknesses(summary: Summary) -> list[str]:
    score = summary["score"]
    if score is None:
        return ["No score: cross-validation misleads on a reduced table. Give rows it has not seen with --test FILE."]
    found = []
    balanced = any(step["step"].lower().startswith("balance") for step in summary["steps"])
    unclear = not score["interval"] or score["interval"][0] <= score["baseline"]
    if unclear and not (balanced and _clearly_beats_guessing(score)):
        found.append(f"The model is not clearly better than always answering {baseline_answer(score)}.")
    if score["rows"] < _FEW_ROWS:
        found.append(f"With only {count(score['rows'], 'row')}, the score is a rough guess.")
    missed = [c for c in score.get("classes", ()) if c["rows"] and c["recall"] < _MOSTLY_MISSED]
    if missed:
        shown = some((f"{quote(c['name'])} ({percent(c['recall'])} of {c['rows']:,} found)" for c in missed), 3)
        found.append(
            f"It misses most rows of {shown}."
            + " To find more of them, try --step balance." * (not balanced and _is_uneven(score))
        )
    return found


def _present(score: Summary) -> list[Summary]:
    return [own for own in score["classes"] if own["rows"]]


def _is_uneven(score: Summary) -> bool:
    return bool(score["baseline"] * len(_present(score)) > _UNEVEN)


def _clearly_beats_guessing(score: Summary) -> bool:
    """In balanced accuracy, even at the low end of every class's interval."""
    return sum(wilson_interval(own["recall"] * own["rows"], own["rows"])[0] for own in _present(score)) > 1


def baseline_answer(score: Summary) -> str:
    answer = score["baseline_answer"]
    return (
        quote(answer) if isinstance(answer, str) else f"the mean, {rounded(answer, score['baseline_absolute_error'])}"
    )


def _verdict(summary: Summary) -> list[str]:
    score = summary["score"]
    if score is None:
        return []
    case = summary["case"][0].upper() + summary["case"][1:]
    if score["measure"] == "accuracy":
        low, high = (percent(bound, 1) for bound in score["interval"])
        return [
            f"{case}, the model is right {percent(score['value'], 1)} of the time (likely {low} to "
            f"{high}). Always answering {baseline_answer(score)} is right {percent(score['baseline'], 1)} of the time."
        ] + [
            f"With every class counting alike, it is right {percent(score['balanced_accuracy'], 1)} of the time, "
            f"and guessing {percent(1 / len(_present(score)), 1)}."
        ] * _is_uneven(score)
    error, baseline = (rounded(score[key], 0) for key in ("mean_absolute_error", "baseline_absolute_error"))
    return [
        f"{case}, the model is off by {error} on average. "
        f"Always answering {baseline_answer(score)}, is off by {baseline}."
    ]


def _knowledge(summary: Summary) -> list[str]:
    target = quote(summary["target"])
    found = []
    if top := [quote(item["column"]) for item in summary["importance"][:3] if item["share"] >= 0.05]:
        found.append(f"To predict {target}, the model leans most on {', then '.join(top)}.")
    if "tree" not in summary:
        return found
    leaves = summary["tree"]["leaves"]
    if leaves == 1:
        hint = " To see a larger tree anyway, try --method cart." if summary["method"]["name"] == "compact" else ""
        return [f"No test on a column was worth keeping, so the tree is a single rule.{hint}"]
    rule = summary["rules"][0]
    if len(conditions := " and ".join(rule["conditions"])) <= _READABLE_CONDITIONS:
        found.append(
            f"The widest of {leaves:,} rules covers {percent(rule['coverage'])} of the rows: "
            f"if {conditions}, then {rule['prediction']} ({rule['evidence']})."
        )
    if leaves > _READABLE_LEAVES and summary["method"]["name"] in ("compact", "cart"):
        found.append("For a tree that is easier to read, at some cost in score, try --set max_leaves=20.")
    return found

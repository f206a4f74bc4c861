"""A reduction's measurements as plain data, and what they mean."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from orepan.data.dataset import Dataset
from orepan.evaluation.metrics import score
from orepan.formatting import count, percent, quote, some
from orepan.io.values import label
from orepan.stats.drift import drift
from orepan.stats.intervals import SIGNIFICANCE, z_score
from orepan.trials.reduction import Outcome, Trial, loss_of, pooled

Summary = dict[str, Any]

_NOTABLE_LOSS = 0.01
_CLASS_LOSS = 0.2
_MOST_DRIFT_TESTS = 2_000


def summarise_outcomes(trials: list[Trial], reduced: list[Outcome], sampled: list[Outcome]) -> Summary:
    outcomes = {"all": [trial.whole for trial in trials], "reduced": reduced, "random": sampled}
    results = {
        role: asdict(score(pooled(parts)))
        | {
            "training_rows": round(np.mean([len(part.rows) for part in parts])),
            "fit_seconds": min(part.fit_seconds for part in parts),
            "predict_seconds": min(part.predict_seconds for part in parts),
        }
        for role, parts in outcomes.items()
    }
    loss, error = loss_of(pooled(outcomes["all"]), pooled(reduced))
    margin = z_score() * error
    return {"scores": results, "loss": {"value": loss, "interval": [loss - margin, loss + margin]}}


def summarise_classes(class_rows: pd.Series | None, reduced: Dataset) -> list[Summary]:
    if class_rows is None:
        return []
    kept = reduced.y.value_counts()
    return [
        {"name": label(name), "rows": int(n), "kept": int(kept.get(name, 0))} for name, n in class_rows.items() if n
    ]


def summarise_drift(trial: Trial, reduced: Dataset) -> list[Summary]:
    """Each class of the reduced rows against the held-out ones, column by column, with Bonferroni's correction."""
    X = reduced.X
    y = reduced.y
    weight = reduced.weight
    assert weight is not None
    classes = {"all rows": None} if reduced.regression else {label(name): name for name in sorted(y.unique())}
    numeric = [name for name in X if X[name].dtype.kind == "f"][: max(1, _MOST_DRIFT_TESTS // len(classes))]
    before = trial.test.X[numeric].to_numpy(float)
    after = X[numeric].to_numpy(float)
    results: list[Summary] = []
    for text, own in classes.items():
        old, new = (slice(None) if own is None else (target == own).to_numpy() for target in (trial.test.y, y))
        tests = ((name, drift(before[old, j], after[new, j], weight[new])) for j, name in enumerate(numeric))
        if columns := [{"column": name} | test for name, test in tests if test]:
            results.append({"class": text, "columns": columns})
    level = SIGNIFICANCE / max(1, sum(len(result["columns"]) for result in results))
    for result in results:
        columns = result["columns"]
        result["means_moved"] = sum(test["welch_p"] < level for test in columns)
        result["variances_moved"] = sum(test["f_p"] < level for test in columns)
        result["mean"] = max(columns, key=lambda test: abs(test["shift"]))
        result["variance"] = min(columns, key=lambda test: test["f_p"])
    return results


def shown(summary: Summary, value: float) -> str:
    """A score: an accuracy, or R squared."""
    return percent(value, 1) if summary["task"] == "classification" else f"{value:.3f}"


def _verdict(summary: Summary) -> tuple[str, bool]:
    """The sentence, and whether it tells of harm: a loss of over a point, or over what was allowed."""
    loss = summary["loss"]
    allowed = summary["max_loss"]
    kept = summary["rows_kept"]
    rows = summary["rows"]
    start = f"{kept:,} of {count(rows, 'row')} ({percent(kept / rows, 1)}), {summary['learner']} loses"
    points = f"{100 * loss['value']:.1f} points"
    clear = loss["interval"][0] > 0
    if loss["value"] > (_NOTABLE_LOSS if allowed is None else allowed / 100) + 1e-9:
        over = "" if allowed is None else ", more than you allowed"
        return f"This reduction {'does' if clear else 'may do'} harm: with {start} {points}{over}.", True
    if kept == rows:
        return f"Nothing was removed{'' if allowed is None else ': every smaller set lost too much'}.", False
    if loss["value"] < 0.0005:
        return f"With {start} nothing.", False
    return f"With {start} {points}{'' if clear else ', which may be chance'}.", False


def findings_of(summary: Summary) -> list[Summary]:
    """The verdict comes first."""
    scores = summary["scores"]
    measure = "accuracy" if summary["task"] == "classification" else "R-squared"
    whole, reduced, sampled = (shown(summary, scores[role]["value"]) for role in ("all", "reduced", "random"))
    comparison = f"against {whole} from {summary['whole']} and {sampled} from a random sample of the same size"
    found = [_verdict(summary), (f"On unseen rows its {measure} is {reduced}, {comparison}.", False)]
    found += [(text, True) for text in summary["warnings"]]
    if hurt := _hurt_classes(scores):
        found.append((f"It finds far fewer rows of {some(hurt, 3)}.", True))
    moved = [result for result in summary["drift"] if result["means_moved"] or result["variances_moved"]]
    if moved and summary["rows_kept"] < summary["rows"]:
        what = " and ".join(kind for kind in ("means", "variances") if any(result[f"{kind}_moved"] for result in moved))
        found.append((f"The {what} of some columns moved, so do not take statistics from the reduced table.", False))
    return [{"text": text, "warning": warning} for text, warning in found]


def _hurt_classes(scores: Summary) -> list[str]:
    before, after = ([own for own in scores[role].get("classes", ()) if own["rows"]] for role in ("all", "reduced"))
    return [
        f"{quote(old['name'])} ({percent(new['recall'])}, down from {percent(old['recall'])})"
        for old, new in zip(before, after, strict=True)
        if old["recall"] - new["recall"] > max(_CLASS_LOSS, 2.5 / old["rows"])
    ]

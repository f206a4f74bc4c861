"""A reduction's measurements as plain data, and what they mean."""

from typing import Any

import numpy as np
import pandas as pd

from orepan.errors import count, quote, some
from orepan.evaluation.reduction import Outcome, Split, Weighted, loss_of
from orepan.evaluation.scores import score
from orepan.stats.drift import drift
from orepan.stats.intervals import SIGNIFICANCE, z_score
from orepan.table.text import label
from orepan.trees.describe import percent

Summary = dict[str, Any]

_NOTABLE_LOSS = 0.01
_CLASS_LOSS = 0.2
_MOST_DRIFT_TESTS = 2_000


def summarise_outcomes(splits: list[Split], reduced: list[Outcome], sampled: list[Outcome]) -> Summary:
    y = pd.concat([split.y_test for split in splits])
    trained_on, weight = (splits[0].train[1], splits[0].train[2]) if len(splits) == 1 else (y, None)
    independent = splits[0].independent
    outcomes = {"all": [split.whole for split in splits], "reduced": reduced, "random": sampled}
    results = {
        role: score(
            y, np.concatenate([part.predicted for part in parts]), trained_on, round(len(y) * independent), weight
        )
        | {
            "training_rows": round(np.mean([len(part.rows[1]) for part in parts])),
            "fit_seconds": min(part.fit_seconds for part in parts),
            "predict_seconds": min(part.predict_seconds for part in parts),
        }
        for role, parts in outcomes.items()
    }
    before, after = (np.concatenate([part.merit for part in outcomes[role]]) for role in ("all", "reduced"))
    _, error = loss_of(before, after, independent)
    loss, margin = results["all"]["value"] - results["reduced"]["value"], z_score() * error
    return {"scores": results, "loss": {"value": loss, "interval": [loss - margin, loss + margin]}}


def summarise_classes(class_rows: pd.Series | None, reduced: Weighted) -> list[Summary]:
    if class_rows is None:
        return []
    kept = reduced[1].value_counts()
    return [
        {"name": label(name), "rows": int(n), "kept": int(kept.get(name, 0))} for name, n in class_rows.items() if n
    ]


def summarise_drift(split: Split, reduced: Weighted) -> list[Summary]:
    """Each class of the reduced rows against the held-out ones, column by column, with Bonferroni's correction."""
    X, y, weight = reduced
    assert weight is not None
    classes = {"all rows": None} if y.dtype.kind == "f" else {label(name): name for name in sorted(y.unique())}
    numeric = [name for name in X if X[name].dtype.kind == "f"][: max(1, _MOST_DRIFT_TESTS // len(classes))]
    before, after = split.X_test[numeric].to_numpy(float), X[numeric].to_numpy(float)
    results: list[Summary] = []
    for text, own in classes.items():
        old, new = (slice(None) if own is None else (target == own).to_numpy() for target in (split.y_test, y))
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
    loss, allowed, kept, rows = summary["loss"], summary["max_loss"], summary["rows_kept"], summary["rows"]
    start = f"{kept:,} of {count(rows, 'row')} ({percent(kept / rows, 1)}), {summary['learner']} loses"
    points, clear = f"{100 * loss['value']:.1f} points", loss["interval"][0] > 0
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
    scores, measure = summary["scores"], "accuracy" if summary["task"] == "classification" else "R-squared"
    whole, reduced, sampled = (shown(summary, scores[role]["value"]) for role in ("all", "reduced", "random"))
    comparison = f"against {whole} from {summary['whole']} and {sampled} from a random sample of the same size"
    found = [_verdict(summary), (f"On unseen rows its {measure} is {reduced}, {comparison}.", False)]
    if hurt := _hurt_classes(scores):
        found.append((f"It finds far fewer rows of {some(hurt, 3)}.", True))
    moved = [result for result in summary["drift"] if result["means_moved"] or result["variances_moved"]]
    if moved and summary["rows_kept"] < summary["rows"]:
        what = " and ".join(kind for kind in ("means", "variances") if any(result[f"{kind}_moved"] for result in moved))
        found.append((f"The {what} of some columns moved, so do not take statistics from the reduced table.", False))
    return [{"text": text, "warning": warning} for text, warning in found]


def _hurt_classes(scores: Summary) -> list[str]:
    return [
        f"{quote(old['name'])} ({percent(new['recall'])}, down from {percent(old['recall'])})"
        for old, new in zip(scores["all"].get("classes", ()), scores["reduced"].get("classes", ()), strict=True)
        if old["rows"] and old["recall"] - new["recall"] > max(_CLASS_LOSS, 2.5 / old["rows"])
    ]

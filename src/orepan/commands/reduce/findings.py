"""What a reader should know first about a reduction."""

from collections.abc import Iterator

from orepan.commands.reduce.measures import Measures, Scores
from orepan.commands.reduce.result import ReduceResult
from orepan.commands.shared.scores import MEASURE_NAMES
from orepan.evaluation.metrics import ClassificationScore
from orepan.formatting import count, percent, quote, some
from orepan.io.column import WEIGHT_COLUMN
from orepan.rendering.findings import Finding, fact, warning

_NOTABLE_LOSS = 0.01
_NOTABLE_FACTOR = 1.15
_NO_LOSS = 0.0005  # It would be shown as 0.0 points.
_TELLING_AUC = 0.6
_CLASS_LOSS = 0.2  # of recall
_CHANCE_ROWS = 2.5  # In a small class, so many rows are lost by chance.


def findings_of(result: ReduceResult) -> list[Finding]:
    """The verdict comes first."""
    leaks = [warning("likely_leak", text) for text in result.warnings]
    hurt = _hurt_classes(result.measures.scores)
    return [_verdict(result), _comparison(result), *leaks, *hurt, *_weights(result), *_drift(result)]


def _verdict(result: ReduceResult) -> Finding:
    """Harm is a loss of over a point, or over what was allowed."""
    loss = result.measures.loss
    allowed = result.max_loss
    kept = result.rows_kept
    rows = result.overview.rows
    start = f"{kept:,} of {count(rows, 'row')} ({percent(kept / rows, 1)}), {result.learner} loses"
    points = _points(loss.value, result)
    is_clear = loss.interval[0] > 0
    if loss.value > (_NOTABLE_LOSS if allowed is None else allowed / 100) + 1e-9:
        over = "" if allowed is None else ", more than you allowed"
        text = f"This reduction {'does' if is_clear else 'may do'} harm: with {start} {points}{over}."
        return warning("harm", text, loss=loss.value)
    if kept == rows:
        why = "" if allowed is None else ": every smaller set lost too much"
        return fact("nothing_removed", f"Nothing was removed{why}.")
    if _only_guesses(result.measures):
        text = (
            f"The loss cannot be measured: {result.learner} does hardly better than guessing, even on all rows. "
            "Try another learner (--for)."
        )
        return warning("only_guesses", text, loss=loss.value)
    if loss.value < _NO_LOSS:
        return fact("loss", f"With {start} nothing.", loss=loss.value)
    return fact("loss", f"With {start} {points}{'' if is_clear else ', which may be chance'}.", loss=loss.value)


def _only_guesses(measures: Measures) -> bool:
    scores = measures.scores
    best = max(scores.all.judged, scores.reduced.judged)
    return best < _TELLING_AUC if measures.judged_by == "auc" else best <= scores.all.score.baseline


def _points(loss: float, result: ReduceResult) -> str:
    return f"{100 * loss:.1f} points{' of AUC' if result.measures.judged_by == 'auc' else ''}"


def _weights(result: ReduceResult) -> Iterator[Finding]:
    measures = result.measures
    more = measures.loss_without_weights - measures.loss.value
    harms = [f"it loses {_points(more, result)} more"] if more > _NOTABLE_LOSS / 2 else []
    if measures.share_without_weights > _NOTABLE_FACTOR:
        harms.append(
            f"a class's share, and so its probability, is off by a factor of {measures.share_without_weights:.1f}"
        )
    if harms:
        yield fact(
            "weights_matter",
            f"Give the learner {quote(WEIGHT_COLUMN)} as weights. Without them {', and '.join(harms)}.",
        )


def _comparison(result: ReduceResult) -> Finding:
    scores = result.measures.scores
    return fact(
        "score",
        f"On unseen rows its {MEASURE_NAMES[result.measures.judged_by]} is {result.judged(scores.reduced.judged)}, ",
        f"against {result.judged(scores.all.judged)} from {result.whole} ",
        f"and {result.judged(scores.random.judged)} from a random sample of the same size.",
        score=result.score.value,
    )


def _hurt_classes(scores: Scores) -> Iterator[Finding]:
    before = scores.all.score
    after = scores.reduced.score
    if not (isinstance(before, ClassificationScore) and isinstance(after, ClassificationScore)):
        return
    recall_after = {own.name: own.recall or 0.0 for own in after.classes}
    hurt = {
        own.name: f"{quote(own.name)} ({percent(recall_after[own.name])}, down from {percent(own.recall)})"
        for own in before.classes
        if own.recall and own.recall - recall_after[own.name] > max(_CLASS_LOSS, _CHANCE_ROWS / own.rows)
    }
    if hurt:
        yield warning("hurt_classes", f"It finds far fewer rows of {some(hurt.values(), 3)}.", classes=list(hurt))


def _drift(result: ReduceResult) -> Iterator[Finding]:
    drift = result.measures.drift
    moved = ["means"] if any(own.means_moved for own in drift) else []
    moved += ["variances"] if any(own.variances_moved for own in drift) else []
    if moved and result.rows_kept < result.overview.rows:
        text = f"The {' and '.join(moved)} of some columns moved, so do not take statistics from the reduced table."
        yield fact("drift", text)

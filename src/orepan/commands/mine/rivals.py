"""What it costs to read the model: the tree beside a scorecard and a boosted yardstick, on the same rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from orepan.additive.base import Additive
from orepan.commands.mine.assessment import Assessment, Saved
from orepan.commands.shared.progress import Progress
from orepan.commands.shared.scores import MEASURE_NAMES, measure_text
from orepan.data.dataset import Dataset
from orepan.data.decision import Decision
from orepan.data.model import Size, size_of
from orepan.evaluation.credit import lead_of
from orepan.evaluation.fitting import fit_on
from orepan.evaluation.metrics import RegressionScore, score
from orepan.evaluation.ranking import ranking_of
from orepan.evaluation.validation import Predictions, predict_held_out
from orepan.formatting import count
from orepan.rendering.findings import Finding, Option, fact
from orepan.rendering.terminal import Printer
from orepan.screening.wide import strongest_columns
from orepan.stats.sampling import favouring_rare, priority_sample

TREE, SCORECARD, BOOST = "tree", "scorecard", "boost"
NAMES = {TREE: "tree", SCORECARD: "scorecard", BOOST: "boosted trees"}

# Work is counted in training rows, times the classes if there are more than two, and more for a wide table.
_MOST_WORK = 100_000  # over all splits; a larger table is compared on fewer of them
_MOST_YARDSTICK_WORK = 60_000  # in one split; beyond it, the yardstick learns from a sample
_WORK_OF_A_FIT = 1_000
_USUAL_COLUMNS = 25
_FEWEST_YARDSTICK_ROWS = 10_000
_MOST_YARDSTICK_COLUMNS = 1_000  # of a table with over twice as many
_FEWEST_ROWS_TO_CHOOSE = 50
_MOST_READABLE_LEAVES = 60  # A larger tree is harder to read than a scorecard.
# Differences of accuracy, AUC or R squared.
_NEGLIGIBLE = 0.01
_SMALL = 0.03
_ERRORS_OF_CHANCE = 1.5  # standard errors of a difference


@dataclass(frozen=True)
class Rival:
    name: str
    value: float
    interval: tuple[float, float] | None
    mean_absolute_error: float | None
    size: Size | None


@dataclass(frozen=True)
class Comparison:
    """The `models` come from the easiest to read. `use` is the easiest that is about as good as the best."""

    measure: str
    models: list[Rival]
    use: str
    rows: int  # that were scored
    on_fewer_splits: bool
    yardstick_rows: int | None  # of its sample, if it learned from one
    yardstick_columns: int | None  # likewise

    @property
    def remark(self) -> str:
        text = f"All three are scored on the same {count(self.rows, 'unseen row')}"
        text += ", which are a part of those of the main score." if self.on_fewer_splits else "."
        if self.yardstick_rows:
            text += f" The boosted trees learned from a sample of {count(self.yardstick_rows, 'row')}."
        if self.yardstick_columns:
            text += f" The boosted trees had only the {self.yardstick_columns:,} columns that go most with the target."
        return text

    def text_of(self, rival: Rival) -> str:
        return measure_text(self.measure, rival.value)

    def finding(self) -> Finding:
        tree, card, boost = map(self.text_of, self.models)
        measure = MEASURE_NAMES[self.measure]
        parts: list[str | Option]
        if self.on_fewer_splits and self.rows < _FEWEST_ROWS_TO_CHOOSE:
            parts = [
                f"To save time, the three models were compared on only {count(self.rows, 'row')}, ",
                "too few to choose by. To score the scorecard on all rows, use ",
                Option("method", "scorecard"),
                ".",
            ]
        elif self.use == TREE:
            behind = max(rival.value for rival in self.models) - self.models[0].value
            standing = "about as good as" if behind else "at least as good as"
            if behind > _SMALL:
                standing = "not surely worse, on so few rows, than"
            parts = [
                f"Use the tree: its {measure} of {tree} is {standing} ",
                f"the scorecard's {card} or boosting's {boost}.",
            ]
        elif self.use == SCORECARD:
            parts = [f"Use the scorecard: its {measure} is {card}, against the tree's {tree} and boosting's {boost}."]
        else:
            readable = max(self.models[:2], key=lambda rival: rival.value)
            parts = [
                f"Reading has a cost here: boosting's {measure} is {boost}, ",
                f"against the tree's {tree} and the scorecard's {card}. ",
                f"Use the {readable.name} to explain, and ",
                Option("method", "boost"),
                " for the best predictions.",
            ]
        return fact("which_model", *parts, use=self.use)

    def show(self, out: Printer) -> None:
        out.heading("Three models", "from the easiest to read")
        rows = [
            [NAMES[rival.name], self.text_of(rival), count(rival.size.count, *rival.size.nouns) if rival.size else "-"]
            for rival in self.models
        ]
        out.table(["", MEASURE_NAMES[self.measure], "size"], rows)
        out.aside(self.remark)


@dataclass(frozen=True, eq=False)
class Rivals:
    comparison: Comparison
    of_scorecard: Predictions


def compared(
    saved: Saved,
    scorecard: Any,
    yardstick: Any,
    data: Dataset,
    assessment: Assessment,
    seed: int,
    progress: Progress,
) -> Rivals:
    """The `scorecard` is fitted on all rows, and the `yardstick` is not fitted."""
    trial = assessment.trial
    assert trial is not None
    n_outputs = len(data.classes) if len(data.classes) > 2 else 1
    work_of_row = n_outputs * max(1.0, data.X.shape[1] / _USUAL_COLUMNS)
    n_splits = int(np.clip(_MOST_WORK // (work_of_row * (len(data) + _WORK_OF_A_FIT)), 1, trial.n_splits))
    most_rows = max(_FEWEST_YARDSTICK_ROWS, int(_MOST_YARDSTICK_WORK / work_of_row))

    of_card = []
    of_boost = []
    was_sampled = False
    for done, (train, test, placed) in enumerate(trial.last_splits(data, n_splits)):
        progress("Comparing", done, n_splits)
        card = scorecard if train is data else fit_on(clone(scorecard), train)
        of_card.append(placed(predict_held_out(card, test, train)))
        was_sampled |= len(train) > most_rows
        boosted = fit_on(clone(yardstick), _narrowed(_sample(train, most_rows, seed), yardstick))
        of_boost.append(placed(predict_held_out(boosted, test, train)))

    saved_card = Saved.of(scorecard, saved.decision, saved.has_own_cost, data)
    by_card = saved_card.like_it(Predictions.joined(of_card), data)
    by_tree = trial.predictions.take(np.isin(trial.predictions.rows, by_card.rows))
    every = {
        TREE: (by_tree, saved.model),
        SCORECARD: (by_card, scorecard),
        BOOST: (saved.with_its_decision(Predictions.joined(of_boost)), boosted),
    }
    # With a rare class or a cost, accuracy says little.
    ranks = assessment.ranking is not None and (assessment.ranking.is_rare or saved.has_own_cost)
    ranked_by = saved.decision if ranks and ranking_of(by_card, saved.decision) else None
    models = [_rival(name, predictions, size_of(model), ranked_by) for name, (predictions, model) in every.items()]
    measure = "auc" if ranked_by else "r_squared" if data.regression else "accuracy"
    use = _which(models, {name: predictions for name, (predictions, _) in every.items()}, ranked_by)
    comparison = Comparison(
        measure,
        models,
        use,
        rows=len(by_card),
        on_fewer_splits=n_splits < trial.n_splits,
        yardstick_rows=most_rows if was_sampled else None,
        yardstick_columns=_MOST_YARDSTICK_COLUMNS if _is_narrowed(data, yardstick) else None,
    )
    return Rivals(comparison, by_card)


def _sample(data: Dataset, size: int, seed: int) -> Dataset:
    if len(data) <= size:
        return data
    weight = np.ones(len(data)) if data.weight is None else data.weight
    importance = np.ones(len(data)) if data.regression else favouring_rare(data.target, weight)
    chosen, weight = priority_sample(weight, importance, size, np.random.default_rng(seed))
    return replace(data.take(chosen), weight=weight / weight.mean())


def _narrowed(train: Dataset, yardstick: Any) -> Dataset:
    """Of thousands of columns, those that go most with the target in these rows. A step may name any column."""
    if not _is_narrowed(train, yardstick):
        return train
    return replace(train, X=train.X.iloc[:, strongest_columns(train, _MOST_YARDSTICK_COLUMNS)])


def _is_narrowed(data: Dataset, yardstick: Any) -> bool:
    return data.X.shape[1] > 2 * _MOST_YARDSTICK_COLUMNS and isinstance(yardstick, Additive)


def _rival(name: str, predictions: Predictions, size: Size | None, ranked_by: Decision | None) -> Rival:
    if ranked_by and (ranking := ranking_of(predictions, ranked_by)):
        return Rival(name, ranking.auc, ranking.auc_interval, None, size)
    own = score(predictions)
    return Rival(
        name, own.value, own.interval, own.mean_absolute_error if isinstance(own, RegressionScore) else None, size
    )


def _which(models: list[Rival], predictions: dict[str, Predictions], ranked_by: Decision | None) -> str:
    """The easiest that is behind the best by little, or by no more than the choice of the scored rows explains."""
    best = max(models, key=lambda rival: rival.value)
    in_order = {name: own.take(np.argsort(own.rows)) for name, own in predictions.items()}
    ranked = ranked_by.place_of_positive(predictions[TREE].classes) if ranked_by else None

    def margin(rival: Rival) -> float:
        _, error = lead_of(in_order[best.name], in_order[rival.name], ranked)
        return max(_NEGLIGIBLE, _ERRORS_OF_CHANCE * error)

    tree, card, boost = models
    is_tree_readable = tree.size is None or tree.size.count <= _MOST_READABLE_LEAVES
    by_ease = models if is_tree_readable else [card, tree, boost]
    return next(rival.name for rival in by_ease if rival.value >= best.value - margin(rival))

"""A model's score, the other scores that a reader needs beside it, and the columns that earn it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from orepan.commands.shared.progress import Progress, stepper
from orepan.data.dataset import Dataset
from orepan.data.decision import Decision
from orepan.data.model import Model, columns_used_by, form_of
from orepan.errors import OrepanError
from orepan.evaluation.fitting import fit_on
from orepan.evaluation.importance import MOST_COLUMNS, Importance, PermutationImportance
from orepan.evaluation.metrics import Score, score
from orepan.evaluation.ranking import Ranking, ranking_of
from orepan.evaluation.splitters import Splitter, case_of, default_splitter, for_new
from orepan.evaluation.validation import Predictions, class_probabilities, cross_validate, placed, predict_held_out
from orepan.formatting import count, quote, some
from orepan.io.values import label
from orepan.screening import order
from orepan.screening.problem import Problem
from orepan.trees.forms import RulesForm, TreesForm

UNSEEN = "on rows it has not seen"

_LEANS_ON = 0.1  # of the importance


@dataclass(frozen=True)
class OtherScore:
    """`kind` is "without_leaks", "later_rows", "random_folds", "with_wild_rows", "new_groups" or "other_grouping"."""

    kind: str
    case: str  # such as "without 'casual'"
    score: Score


Split = tuple[Dataset, Dataset, Callable[[Predictions], Predictions]]  # with what places its predictions among all


@dataclass(frozen=True, eq=False)
class Trial:
    """The predictions behind the main score. They are for rows of `tested`: a test file, or the `splitter`'s rows."""

    predictions: Predictions
    tested: Dataset
    splitter: Splitter | None = None

    @property
    def n_splits(self) -> int:
        return 1 if self.splitter is None else self.splitter.get_n_splits()

    def last_splits(self, data: Dataset, n_splits: int) -> Iterator[Split]:
        """Their training and test rows, for another model."""
        splitter = self.splitter
        if splitter is None:
            yield data, self.tested, lambda predictions: predictions
            return
        for key in splitter.usable_keys()[-n_splits:]:
            train, test = splitter.rows(key)
            yield data.take(train), data.take(test), partial(placed, data=data, splitter=splitter, rows=test)


@dataclass(frozen=True)
class Assessment:
    score: Score | None
    case: str  # what the score stands for, such as "for new patients"
    others: list[OtherScore]
    importance: list[Importance]
    ranking: Ranking | None = None
    trial: Trial | None = None


@dataclass(frozen=True, eq=False)
class Saved:
    """The model that was fitted on all rows. Its copies in the folds must answer as it does."""

    model: Any
    decision: Decision
    has_own_cost: bool  # whether the decision was set after the fit, so that a copy lacks it
    answers: frozenset[str] | None  # the classes that it ever answers, where that is known

    @classmethod
    def of(cls, model: Any, decision: Decision, has_own_cost: bool, data: Dataset) -> "Saved":
        # The answers of trees, rules and a constant on their own rows are all that they have.
        has_few = isinstance(form_of(model), TreesForm | RulesForm) and model.explains
        is_constant = isinstance(model, Model) and not model.columns_used()
        is_known = (has_few or is_constant) and not data.regression
        answers = frozenset(map(label, pd.unique(model.predict(data.X)))) if is_known else None
        return cls(model, decision, has_own_cost, answers)

    def with_its_decision(self, predictions: Predictions) -> Predictions:
        weights = self.decision.weights(predictions.classes) if self.has_own_cost else None
        return predictions if weights is None else predictions.decided(weights)

    def like_it(self, predictions: Predictions, data: Dataset) -> Predictions:
        """A copy earns no credit for an answer, or an order of the rows, that the saved model cannot give."""
        predictions = self.with_its_decision(predictions)
        if self.answers is None or predictions.probabilities is None:
            return predictions
        given = np.isin(list(map(label, predictions.classes)), list(self.answers))
        second_best = predictions.decided(given.astype(float)).predicted
        predicted = np.where(given[predictions.predicted], predictions.predicted, second_best)
        predictions = replace(predictions, predicted=predicted)
        if self.model.columns_used():
            return predictions
        shares = class_probabilities(self.model, data.X.iloc[:1], predictions.classes)
        return replace(predictions, probabilities=np.repeat(shares, len(predictions), axis=0))


def assess_by_folds(saved: Saved, problem: Problem, seed: int, guess_time: bool, progress: Progress) -> Assessment:
    """Copies of the model are fitted on parts of the rows."""
    model = saved.model
    data = problem.data
    splitter = default_splitter(data, seed)
    importance = PermutationImportance(data, _worth_shuffling(model, data), splitter.get_n_splits(), seed)

    def validate(rows: Dataset, splits: Splitter, also: Callable[[Any, Dataset], None] | None = None) -> Predictions:
        step = stepper(progress, "Scoring", splits.get_n_splits())

        def after_fit(fitted: Any, test: Dataset) -> None:
            if also:
                also(fitted, test)
            step()

        predictions = cross_validate(model, rows, splits, after_fit=after_fit)
        return saved.like_it(predictions, data) if rows is data else saved.with_its_decision(predictions)

    predictions = validate(data, splitter, importance.add)
    main = score(predictions, splitter.description)
    case = case_of(data) or UNSEEN
    ranked = importance.result()
    others = []
    if guess_time and data.time is None and (dated := _by_leaned_date(data, ranked)):
        with suppress(OrepanError):  # The dates may be too few.
            later = default_splitter(dated, seed)
            on_later = validate(data, later)
            other = OtherScore("later_rows", case_of(dated), score(on_later, later.description))
            margin = main.value - main.interval[0] if main.interval else np.inf

            def in_random_order() -> float:
                """Early periods have few rows to learn from, which lowers a score without any drift."""
                return score(validate(data, default_splitter(_with_time_shuffled(dated, seed), seed))).value

            if other.score.value < main.value - margin and other.score.value < in_random_order() - margin:
                # The past misleads about the future, and the future is what the model will meet.
                others.append(OtherScore("random_folds", "on rows from among the same dates", main))
                main = other.score
                case = other.case
                splitter = later
                predictions = on_later
            else:
                others.append(other)
    others += _without_leaks(problem, lambda rows: score(validate(rows, splitter), splitter.description))
    if problem.alternative:
        with suppress(OrepanError):  # A step may name the column.
            regrouped = default_splitter(problem.alternative.data, seed)
            found = score(validate(problem.alternative.data, regrouped), regrouped.description)
            others.append(OtherScore("other_grouping", problem.alternative.case, found))
    if problem.wild is not None:
        wild = predict_held_out(model, problem.wild, data)
        every = Predictions.joined([predictions, replace(wild, units=-1 - wild.units)])
        wild_rows = f"with the {count(len(wild), 'row')} whose target is far beyond all others"
        others.append(OtherScore("with_wild_rows", wild_rows, score(every, splitter.description)))
    return Assessment(
        main, case, others, ranked, ranking_of(predictions, saved.decision), Trial(predictions, data, splitter)
    )


def assess_on_file(saved: Saved, problem: Problem, test: Dataset, file_name: str, seed: int) -> Assessment:
    model = saved.model
    data = problem.data
    source = f"the file {file_name}"

    def refitted(rows: Dataset) -> Score:
        fewer = replace(test, X=test.X[rows.X.columns])
        return score(saved.with_its_decision(predict_held_out(fit_on(clone(model), rows), fewer, rows)), source)

    importance = PermutationImportance(test, _worth_shuffling(model, data), 1, seed)
    importance.add(model, test)
    case = UNSEEN
    others = _without_leaks(problem, refitted)
    if data.groups is not None and test.groups is not None:
        known = test.groups.map(label).isin(data.groups.dropna().map(label)).to_numpy(bool)
        case = f"on a file in which {count(known.sum(), 'row')} share their {quote(data.groups.name)} with training"
        if not known.any():
            case = for_new(data.groups)
        elif not known.all():
            new = score(saved.with_its_decision(predict_held_out(model, test.take(~known), data)), source)
            others.append(OtherScore("new_groups", for_new(data.groups), new))
    predictions = saved.with_its_decision(predict_held_out(model, test, data))
    ranking = ranking_of(predictions, saved.decision)
    return Assessment(score(predictions, source), case, others, importance.result(), ranking, Trial(predictions, test))


def _worth_shuffling(model: Any, data: Dataset) -> list[str]:
    """The columns that the model uses. Of too many, those that it relies on in training, if it says."""
    used = columns_used_by(model, list(data.X.columns))
    if len(used) <= MOST_COLUMNS:
        return used
    shares = model.reliance() if isinstance(model, Model) else None
    return [] if shares is None else list(data.X.columns[np.argsort(-shares, kind="stable")])


def _by_leaned_date(data: Dataset, importance: list[Importance]) -> Dataset | None:
    """The rows in the time of a date that the model leans on. Those that lack it only train."""
    time = order.among([own.column for own in importance if own.share >= _LEANS_ON], data.X)
    return None if time is None else replace(data, time=time.fillna(time.min()))


def _with_time_shuffled(data: Dataset, seed: int) -> Dataset:
    assert data.time is not None
    return replace(data, time=data.time.sample(frac=1, random_state=seed).set_axis(data.time.index))


def _without_leaks(problem: Problem, score_on: Callable[[Dataset], Score]) -> list[OtherScore]:
    names = problem.suspected
    if not 0 < len(names) < problem.data.X.shape[1]:
        return []
    try:
        found = score_on(problem.data.without(names))
    except OrepanError:  # A step may name one of them.
        return []
    return [OtherScore("without_leaks", f"without {some(map(quote, names))}", found)]

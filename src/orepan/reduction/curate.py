"""Real rows, chosen in rounds by the learner that will be trained on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from orepan.errors import OrepanError
from orepan.neighbors.index import Space
from orepan.reduction.base import KEEP, RANDOMISED, TASK, Reducer, apportion, own_shares, rows_wanted
from orepan.reduction.quick_learner import QuickLearner
from orepan.reduction.rows import ReductionContext, WeightedRows
from orepan.reduction.summarize import cluster_by_quota
from orepan.trees import ForestClassifier, ForestRegressor

_TEACHER_FOLDS = 3
_TEACHER_ROWS = 20_000  # in a fold, or twice those to keep
_MOST_ROUNDS = 16
_ROUNDS_IF_LARGE = 8
_MOST_TREES = 60
_TREES_IF_LARGE = 30
_LARGE = 20_000  # rows
_LEAST_BATCH = 8
_POOL_PER_PICK = 20  # rows that are scored in a round
_LEAST_POOL = 20_000
_CANDIDATES_PER_PICK = 4
_START_CANDIDATES = 10  # for each pick

# A problem is noisy if the teacher leaves more than this share of the Brier score of the class shares.
_NOISY = 0.55
# A teacher's margin below which a label is taken for noise, and one from which it is trusted in full.
_DOUBTED = -0.3
_TRUSTED = 0.4
_TRUST_IF_CLEAN = 0.7  # how much the teacher's belief in a row counts, beside the student's error
_TRUST_IF_NOISY = 1.5
_CORRECTION = 0.7  # of a student's bias, in each round
_FLOOR = 0.01  # added to probabilities before their logarithm
_START_IF_CLEAN = 0.2
_START_IF_NOISY = 0.4


@dataclass(eq=False, repr=False)
class Curate(Reducer):
    """Select exactly `keep` real rows: those from which `estimator` has most to learn.

    A teacher, which is the estimator fitted on other rows, first predicts every row. The selection starts from a few
    central rows. Each round fits a student on the rows selected so far, and adds diverse rows from among those that it
    gets wrong. The weights restore each class's total.

    Parameters
    ----------
    estimator : classifier or regressor, optional
        Any scikit-learn estimator; by default a forest. Copies of it are fitted, with at most 60 trees if it is an
        ensemble.
    keep : float or int, default=0.1
        A share of the rows if it is a float, or a count if it is an int.
    task : {"auto", "classification", "regression"}, default="auto"
        Whether a numeric target holds classes. "auto" follows the `estimator`. Without one, a few different whole
        numbers are taken as classes.

    Examples
    --------
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> reducer = Curate(keep=6).fit(X, y)
    >>> len(reducer.sample_indices_), round(reducer.sample_weight_.sum())
    (6, 40)
    """

    estimator: Any = None
    keep: float = 0.1
    task: str = "auto"
    random_state: int | None = 0

    settings = (KEEP, TASK, *RANDOMISED)

    @property
    def _task(self) -> str:
        if self.task != "auto" or self.estimator is None:
            return self.task
        return "regression" if is_regressor(self.estimator) else "classification"

    def _reduce(self, rows: WeightedRows, context: ReductionContext) -> WeightedRows:
        if context.classes is None and rows.value is None:
            raise OrepanError("Curate requires y to be passed, but the target y is None.")
        n_wanted = rows_wanted(self.keep, rows, context)
        if n_wanted == len(rows):
            return rows
        forest = ForestRegressor if context.classes is None else ForestClassifier
        usual = forest(random_state=self.random_state, n_jobs=context.threads)
        most_trees = _TREES_IF_LARGE if len(rows) > _LARGE else _MOST_TREES
        learner = QuickLearner(usual if self.estimator is None else self.estimator, rows, context, most_trees)
        random = np.random.default_rng(self.random_state)
        kept = _Rounds(rows, self._space(rows, context), learner, n_wanted, random).run()
        return rows.take(kept, rows.class_restoring_weights(kept))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class _Rounds:
    def __init__(
        self, rows: WeightedRows, space: Space, learner: QuickLearner, n_wanted: int, random: np.random.Generator
    ) -> None:
        self.rows = rows
        self.space = space
        self.learner = learner
        self.n_wanted = n_wanted
        self.random = random
        self.kept = np.zeros(len(rows), bool)
        self.group = np.unique(rows.label, return_inverse=True)[1]  # the classes that have rows, from 0
        self.sizes = np.bincount(self.group)
        self.class_weight = np.bincount(self.group, rows.weight)
        self.owed = own_shares(n_wanted, self.class_weight, self.sizes)
        self.teacher = self._cross_fitted()
        self.is_noisy = rows.value is not None or _unexplained(self.teacher, rows) > _NOISY

    def run(self) -> np.ndarray:
        """The numbers of the rows to keep, ascending."""
        self._start()
        most_rounds = _ROUNDS_IF_LARGE if len(self.rows) > _LARGE else _MOST_ROUNDS
        n_rounds = int(np.clip((self.n_wanted - self.kept.sum()) // _LEAST_BATCH, 1, most_rounds))
        for rounds_left in range(n_rounds, 0, -1):
            n_free = self.n_wanted - int(self.kept.sum())
            n_kept = np.bincount(self.group[self.kept], minlength=len(self.sizes))
            short = (self.owed - n_kept).clip(0)
            # The rows that are owed are set apart, so that no round spends them on another class.
            least = short // rounds_left
            if n_picks := int(least.sum() + (n_free - short.sum()) // rounds_left):
                self._add(n_picks, least)
        return np.flatnonzero(self.kept)

    def _cross_fitted(self) -> np.ndarray:
        """Each row's answer from a learner that has not seen it."""
        rows = self.rows
        shuffled = self.random.permutation(len(rows))
        fold = np.empty(len(rows), np.int64)
        fold[shuffled[np.argsort(rows.label[shuffled], kind="stable")]] = np.arange(len(rows)) % _TEACHER_FOLDS
        held_out = [np.flatnonzero(fold == k) for k in np.unique(fold)]
        most = max(_TEACHER_ROWS, 2 * self.n_wanted)
        trained = [np.sort(shuffled[fold[shuffled] != k][:most]) for k in np.unique(fold)]
        answers = [
            self.learner.answers(train, rows.weight[train], test) for train, test in zip(trained, held_out, strict=True)
        ]
        return np.concatenate(answers)[np.argsort(np.concatenate(held_out))]

    def _start(self) -> None:
        """Central rows that the teacher agrees with. Noisy classes start at random, as their noise sets the odds."""
        share = _START_IF_NOISY if self.is_noisy else _START_IF_CLEAN
        in_proportion = apportion(self.n_wanted, self.class_weight, self.owed, self.sizes)
        quotas = np.ceil(share * in_proportion).astype(np.int64)
        order = self.random.permutation(len(self.rows))
        if self.rows.value is not None:
            error = np.abs(self.rows.value - self.teacher)
            is_doubted = error > np.median(error)
            per_pick = int(np.clip(np.count_nonzero(~is_doubted) // quotas[0], 1, _START_CANDIDATES))
        elif self.is_noisy:
            is_doubted = np.zeros(len(order), bool)
            per_pick = 1
        else:
            is_doubted = _margins(self.teacher, self.rows.label) < 0
            per_pick = _START_CANDIDATES
        self._keep_central(order[np.argsort(is_doubted[order], kind="stable")], quotas, per_pick)

    def _add(self, n_picks: int, least: np.ndarray) -> None:
        """One round. Each class gets the picks that its rows earn, and at `least` so many."""
        others = self.random.permutation(np.flatnonzero(~self.kept))
        in_pool = _rank_in_group(self.group[others]) < _CANDIDATES_PER_PICK * least[self.group[others]]
        in_pool[: max(_LEAST_POOL, _POOL_PER_PICK * n_picks)] = True
        pool = others[in_pool]
        kept = np.flatnonzero(self.kept)
        student = self.learner.answers(kept, self.rows.class_restoring_weights(kept), pool)
        if self.is_noisy and self.rows.value is None:
            self._lean_against(student, pool)
        best_first = pool[np.argsort(-self._lessons(student, pool), kind="stable")]

        earned = np.bincount(self.group[best_first[:n_picks]], minlength=len(self.sizes))
        available = np.bincount(self.group[pool], minlength=len(self.sizes))
        self._keep_central(best_first, apportion(n_picks, earned + 0.01, least, available), _CANDIDATES_PER_PICK)

    def _lean_against(self, student: np.ndarray, pool: np.ndarray) -> None:
        """The teacher overstates a class that the student finds too rare, so that the next rows mend its odds."""
        weight = self.rows.weight[pool]
        actual = np.bincount(self.rows.label[pool], weight, student.shape[1])
        self.teacher *= ((actual + weight.mean()) / (weight @ student + weight.mean())) ** _CORRECTION
        self.teacher /= self.teacher.sum(axis=1, keepdims=True)

    def _lessons(self, student: np.ndarray, pool: np.ndarray) -> np.ndarray:
        """How much the student would learn from each row."""
        teacher = self.teacher[pool]
        if self.rows.value is not None:
            value = self.rows.value[pool]
            return np.abs(value - student) - np.abs(value - teacher)
        label = self.rows.label[pool]
        if self.is_noisy:  # A row raises its class's probability, so it is wanted where the student's is too low.
            believed, learned = (np.log(own[np.arange(len(pool)), label] + _FLOOR) for own in (teacher, student))
            return believed - learned + _TRUST_IF_NOISY * believed
        belief = _margins(teacher, label)
        lessons = _TRUST_IF_CLEAN * belief.clip(max=_TRUSTED) - _margins(student, label)
        return np.where(belief > _DOUBTED, lessons, -np.inf)

    def _keep_central(self, best_first: np.ndarray, quotas: np.ndarray, per_pick: int) -> None:
        """Each class's quota: the medoids of its best rows, as the very best are often alike."""
        group = self.group[best_first]
        candidates = np.sort(best_first[_rank_in_group(group) < per_pick * quotas[group]])
        rows = self.rows.take(candidates)
        clusters = cluster_by_quota(rows, self.space, quotas[quotas > 0], self.random)
        self.kept[candidates[rows.most_central(clusters, self.space)]] = True


def _rank_in_group(group: np.ndarray) -> np.ndarray:
    return pd.Series(group).groupby(group).cumcount().to_numpy()


def _margins(shares: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The probability of each row's class, less that of the likeliest other."""
    own = np.arange(shares.shape[1]) == label[:, None]
    return shares[own] - np.where(own, 0, shares).max(axis=1)


def _unexplained(shares: np.ndarray, rows: WeightedRows) -> float:
    own = np.arange(shares.shape[1]) == rows.label[:, None]
    usual = np.average(own, axis=0, weights=rows.weight)
    return float((rows.weight @ (own - shares) ** 2).sum() / ((rows.weight @ (own - usual) ** 2).sum() or 1.0))

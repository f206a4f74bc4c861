"""Learning vector quantisation."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from orepan._settings import Setting
from orepan.data.model import Obstacle, Size
from orepan.data.sections import LearningCurves, Prototype, PrototypesSection, RelevanceSection, Section, ranked_shares
from orepan.errors import OrepanError
from orepan.io.values import label
from orepan.networks.base import COMMON, NetworkClassifier, checked, fit_sharpness
from orepan.networks.centres import START, class_centres
from orepan.networks.distances import squared_distances, two_nearest
from orepan.networks.kernels.lvq import GLVQ, LVQ1, LVQ3, LVQ21, Codebook, Rule, apply_rule
from orepan.networks.refinement import Descent
from orepan.networks.rows import DenseRows
from orepan.trees import CARTClassifier
from orepan.trees.forms import TreesForm
from orepan.trees.inspection.rules import RuleList
from orepan.trees.inspection.sections import rules_section

_RULES = {"lvq1": LVQ1, "lvq2.1": LVQ21, "lvq3": LVQ3, "glvq": GLVQ, "rlvq": LVQ1, "grlvq": GLVQ}
_WITH_RELEVANCE = ("rlvq", "grlvq")
_RATES = {LVQ1: 0.03, LVQ21: 0.01, LVQ3: 0.03, GLVQ: 0.2}
_RELEVANCE_RATE = 0.02
_PER_CLASS = 3
_PER_CLASS_IF_WIDE = 8
_WIDE = 15  # columns
_BATCH = 200
# The batches in an epoch.
_FEWEST_STEPS = 5
_MOST_STEPS = 100
_MOST_PROTOTYPES = 10_000
_CALIBRATING_ROWS = 2_000
_MEASURED_ROWS = 1_000  # for the typical distance to a prototype
_SMALLEST_LEAF = 200  # a rule covers at least one row in so many
_RELEVANT = 0.9  # rules test the columns that hold this share of the relevance


@dataclass(eq=False, repr=False)
class LVQClassifier(NetworkClassifier):
    """Learning vector quantisation: each class has a few prototypes, and the nearest one gives a row's class.

    Parameters
    ----------
    rule : {"glvq", "grlvq", "lvq1", "lvq2.1", "lvq3", "rlvq"}, default="glvq"
        The learning rule. LVQ1, 2.1 and 3 are Kohonen's (1990), and GLVQ is Sato and Yamada's (1995). RLVQ (Bojer and
        others 2001) and GRLVQ (Hammer and Villmann 2002) add a relevance for each column to LVQ1 and GLVQ.
    prototypes_per_class : int, optional
        By default each class has 3 prototypes, or 8 on a table of 15 columns or more.
    n_epochs : int, default=30
    learning_rate : float, optional
        The initial learning rate, which falls to 0. By default it depends on the rule.
    start : {"kmeans", "random", "som"}, default="kmeans"
        Initialise the prototypes by k-means in each class, at random rows, or from a map.
    window : float
        For LVQ2.1 and LVQ3: the width w of the window around the class boundary, within which a row moves prototypes.
    stabilizer : float
        For LVQ3: epsilon, the factor on the step when both nearest prototypes have the row's class.
    slope : float
        For GLVQ and GRLVQ: the steepness of the sigmoid. The higher it is, the more only rows near the boundary count.

    Attributes
    ----------
    prototypes_ : DataFrame, or ndarray if the columns had no names
        The prototypes, in the user's units and within each column's range.
    prototype_labels_ : ndarray
        Each prototype's class.
    relevances_ : ndarray
        Each column's weight in the distance. They add up to 1. A nominal column has the mean over its categories.
    feature_importances_ : ndarray
        The same as `relevances_`. Only the rules "rlvq" and "grlvq" have it.
    learning_curve_ : ndarray
        The share of the rows that were misclassified in each epoch.
    rule_tree_ : tree or None
        For "rlvq" and "grlvq": the surrogate tree from which `rules()` is read.

    Examples
    --------
    >>> model = LVQClassifier(prototypes_per_class=1).fit([[0], [2], [10], [12]], list("aabb"))
    >>> model.predict([[3], [9]])
    array(['a', 'b'], dtype=object)
    """

    rule: str = "glvq"
    prototypes_per_class: int | None = None
    n_epochs: int = 30
    learning_rate: float | None = None
    start: str = "kmeans"
    window: float = 0.25
    stabilizer: float = 0.2
    slope: float = 10.0

    _uses_date_parts = False

    settings = (
        Setting("rule", "How the prototypes learn.", choices=tuple(_RULES)),
        Setting("prototypes_per_class", "Prototypes for each class; none suits the table.", int, 1, 1_000, (None,)),
        Setting("n_epochs", "Passes over the rows.", int, 0, 10_000),
        Setting("learning_rate", "The first step; none suits the rule.", float, 1e-6, 1, (None,)),
        START,
        Setting("window", "For lvq2.1 and lvq3: how near the border a row must be.", float, 0, 1),
        Setting("stabilizer", "For lvq3: the share of a step for two right prototypes.", float, 0, 1),
        Setting("slope", "For glvq and grlvq: higher heeds only rows near the border.", float, 0.01, 100),
        *COMMON,
    )

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        super().fit(X, y, sample_weight, groups)
        self.rule_tree_ = None
        if self.rule in _WITH_RELEVANCE:
            self.rule_tree_ = self._surrogate_tree(*self._training_rows(X, y, sample_weight))
        return self

    def _learn(self, rows: DenseRows, random: np.random.Generator) -> None:
        # Unless prototypes are to start as rows, each has two to average, so that no rare row is stored as it is.
        most = np.bincount(rows.target, rows.weight) / (1 if self.start == "random" else 2)
        usual = _PER_CLASS_IF_WIDE if self.n_features_in_ >= _WIDE else _PER_CLASS
        wanted = most.clip(1, self.prototypes_per_class or usual).astype(np.int64)
        if wanted.sum() > _MOST_PROTOTYPES:
            raise OrepanError(
                f"That is {wanted.sum():,} prototypes, over the limit of {_MOST_PROTOTYPES:,}. Use fewer."
            )
        varied = np.ptp(rows.points, axis=0) > 0
        prototypes, labels = class_centres(rows, wanted, self.start, random)
        self._codebook = Codebook(prototypes, labels, relevance=varied / max(varied.sum(), 1))
        self.learning_curve_ = self._train(rows, random)
        sample = rows.sample(_CALIBRATING_ROWS, random)
        self._sharpness = 1.0  # `_scores` reads it.
        self._sharpness = fit_sharpness(self._scores(sample.points), sample)

    def _train(self, rows: DenseRows, random: np.random.Generator) -> np.ndarray:
        """Returns the share of rows missed in each epoch."""
        codebook = self._codebook
        kind = _RULES[self.rule]
        source = self._dense.source
        least_ratio = (1 - self.window) / (1 + self.window)
        rule = Rule(kind, least_ratio, float(self.stabilizer), float(self.slope))
        rate = self.learning_rate or _RATES[kind]
        batch_size = min(_BATCH, len(rows))
        n_batches = int(np.clip(len(rows) // batch_size, _FEWEST_STEPS, _MOST_STEPS))
        descent = Descent(
            codebook.prototypes, codebook.label, rows.points, np.ones(len(source)), self.n_epochs * n_batches
        )
        _, distance = two_nearest(rows.sample(_MEASURED_ROWS, random).points, codebook.prototypes)
        typical_distance = float(np.median(distance.mean(axis=1)))

        missed = np.zeros(self.n_epochs)
        for epoch in range(self.n_epochs):
            for batch in rows.draws(n_batches * batch_size, random).reshape(n_batches, batch_size):
                points = rows.points[batch]
                labels = rows.target[batch]
                relevance_steps = np.zeros(len(source))
                pace = descent.pace
                if kind == GLVQ:
                    # GLVQ has a cost, which Adam descends. The typical distance makes its steps free of the scale.
                    missed[epoch] += apply_rule(
                        rule, codebook, points, labels, typical_distance, descent.gradient, relevance_steps
                    )
                    descent.step(rate * typical_distance)
                else:
                    # Kohonen's rules move the prototypes row by row. The empty step advances the schedule,
                    # and brings repelled prototypes back within the range of the data.
                    missed[epoch] += apply_rule(
                        rule, codebook, points, labels, rate * pace, codebook.prototypes, relevance_steps
                    )
                    descent.step(0.0)
                if self.rule in _WITH_RELEVANCE:
                    codebook.relevance[:] = updated_relevance(
                        codebook.relevance, relevance_steps, source, _RELEVANCE_RATE * pace
                    )
        return missed / (n_batches * batch_size)

    def _surrogate_tree(self, frame: pd.DataFrame, y: pd.Series, weight: np.ndarray) -> CARTClassifier:
        """A tree on the relevant columns that splits the rows as the prototypes do. It counts their true classes."""
        order = np.argsort(-self.relevances_, kind="stable")
        n_relevant = 1 + np.searchsorted(np.cumsum(self.relevances_[order]), _RELEVANT)
        table = frame.set_axis(self.schema_.names, axis=1).iloc[:, np.sort(order[:n_relevant])]
        tree = CARTClassifier(
            max_leaves=max(2, len(self._codebook.label)), min_samples_leaf=max(2, weight.sum() / _SMALLEST_LEAF)
        )
        tree.fit(table, pd.factorize(self.predict(frame))[0], weight)

        # A rule's accuracy must be about the true classes, so the nodes are counted again with those.
        true_class = pd.Index(self._classes).get_indexer(y.astype(object))
        one_hot = true_class[:, None] == np.arange(len(self._classes))
        class_counts = tree.tree_.accumulate(tree._encode(table), np.arange(len(y)), one_hot * weight[:, None])
        counted = replace(tree.tree_, summary=class_counts)
        gains_nothing = counted.errors <= counted.over_leaves(counted.errors) + 1e-9
        tree.tree_ = counted.cut(gains_nothing)
        tree._set_schema(tree.schema_, self.target_name_, self._classes)
        return tree

    def rules(self) -> RuleList:
        """For rlvq and grlvq: if-then rules on the most relevant columns, at most one for each prototype.

        They are a simpler picture of the model, and `predict` does not use them.
        """
        check_is_fitted(self)
        if self.rule_tree_ is None:
            raise OrepanError("Rules are drawn from the columns' relevances. Fit with rule='grlvq'.")
        return self.rule_tree_.rules()

    def _squared_distances(self, points: np.ndarray) -> np.ndarray:
        root = np.sqrt(self._codebook.relevance)
        return squared_distances(points * root, self._codebook.prototypes * root)

    def _scores(self, points: np.ndarray) -> np.ndarray:
        """A class's probability falls with a power of the distance to its nearest prototype."""
        class_starts = np.searchsorted(self._codebook.label, np.arange(len(self._classes)))  # They are sorted by class.
        nearest = np.minimum.reduceat(self._squared_distances(points), class_starts, axis=1)
        relative = nearest / (nearest.max(axis=1, keepdims=True) + 1e-300)
        return -self._sharpness * np.log(relative + 1e-30)

    def winners(self, X: Any) -> np.ndarray:
        """The number of each row's nearest prototype."""
        return self._in_batches(X, lambda points: self._squared_distances(points).argmin(axis=1))

    @property
    def prototypes_(self) -> Any:
        check_is_fitted(self)
        return self.schema_.like_input(self._dense.decode(self._codebook.prototypes))

    @property
    def prototype_labels_(self) -> np.ndarray:
        return self._classes[self._codebook.label]

    @property
    def relevances_(self) -> np.ndarray:
        means = np.bincount(self._dense.source, self._codebook.relevance) / np.bincount(self._dense.source)
        return means / means.sum() if means.any() else np.full(len(means), 1 / len(means))

    @property
    def feature_importances_(self) -> np.ndarray:
        if self.rule not in _WITH_RELEVANCE:
            raise AttributeError("Only rlvq and grlvq learn which columns matter.")
        return self.relevances_

    def describe(self, X: pd.DataFrame) -> list[Section]:
        sections: list[Section] = [self._prototypes_section(X)]
        if self.rule in _WITH_RELEVANCE:
            sections.append(RelevanceSection(ranked_shares(self.schema_.names, self.relevances_.tolist())))
        sections.append(self._learning_section())
        if self.rule_tree_ is not None:
            sections.append(rules_section(self.rules(), self._classes, "sketch"))
        return sections

    def _prototypes_section(self, X: pd.DataFrame) -> PrototypesSection:
        """The most relevant columns come first."""
        order = np.argsort(-self.relevances_.round(9), kind="stable")
        columns = self.schema_.columns
        points = self.schema_.points(pd.DataFrame(self.prototypes_))
        scales = np.ptp(points / 2, axis=0)
        wins = np.bincount(self.winners(X), minlength=len(points))
        prototypes = [
            Prototype(
                answer=label(name),
                class_=self._classes.tolist().index(name),
                rows=int(n_won),
                cells=[columns[j].show_typical(point[j], scales[j]) for j in order],
            )
            for name, n_won, point in zip(self.prototype_labels_, wins, points, strict=True)
        ]
        return PrototypesSection([columns[j].name for j in order], prototypes)

    def _learning_curves(self) -> LearningCurves:
        return replace(super()._learning_curves(), measure="share of rows missed")

    def size(self) -> Size:
        return Size(len(self.prototype_labels_), "prototypes")

    def reliance(self) -> np.ndarray | None:
        return self.relevances_ if self.rule in _WITH_RELEVANCE else None

    def export_form(self) -> TreesForm | None:
        if self.rule_tree_ is None:
            return None
        return replace(self.rule_tree_.export_form(), obstacles=frozenset({Obstacle.SKETCH}))

    def _learned(self) -> dict[str, Any]:
        return self._codebook._asdict() | {
            "sharpness": self._sharpness,
            "curve": self.learning_curve_,
            "tree": self.rule_tree_,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        label = stored["label"].astype(np.int64, casting="safe")
        width = len(self._dense)
        if not np.array_equal(np.unique(label), np.arange(len(self._classes))) or (np.diff(label) < 0).any():
            raise ValueError("the prototypes do not fit the classes")
        relevance = checked(stored["relevance"], width).clip(0)
        self._codebook = Codebook(checked(stored["prototypes"], len(label), width), label, relevance)
        self._sharpness = float(checked(stored["sharpness"]))
        self.rule_tree_ = stored["tree"]
        self.learning_curve_ = np.array(stored["curve"], float)


def updated_relevance(
    relevance: np.ndarray, relevance_steps: np.ndarray, source: np.ndarray, rate: float
) -> np.ndarray:
    """Relevances after a step of the size `rate`, by factors, so that they stay positive. They add up to 1.

    The values of a category move together.
    """
    steps = np.bincount(source, relevance_steps)[source]
    steps = steps - relevance @ steps  # What all columns share would be lost in normalising.
    length = np.sqrt(relevance @ steps**2)
    moved = relevance * np.exp((rate * steps / length).clip(-1, 1)) if length > 0 else relevance
    return moved / (moved.sum() or 1.0)

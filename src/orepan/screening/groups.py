"""Find the column whose rows belong together, such as a patient's."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from orepan.data.dataset import Dataset
from orepan.data.identifiers import FEWEST_ENTITIES, are_codes
from orepan.data.names import Name
from orepan.evaluation.splitters import stratified_folds
from orepan.evaluation.validation import cross_validate
from orepan.io.kinds import Kind, kind_of
from orepan.stats.association import MANY_CATEGORIES, explained_by
from orepan.trees import CARTClassifier, CARTRegressor

_REPEATED_SHARE = 0.02  # of the rows; fewer repeats are slips, and cannot move a score
_PLACEHOLDER_SHARE = 0.2  # of the rows, for a value such as "guest" that is
_PLACEHOLDER_FACTOR = 20  # times as common as the usual one

_FEWEST_ROWS = 40
_LEAST_EXPLAINED = 0.15  # of the target, by the candidate alone; with less, the scores cannot part by much
_ALL_EXPLAINED = 0.9
_LEAST_FOR_NUMBERS = 0.3  # they cannot show by their form that they are codes
_FALSE_ALARM = 0.001
_ROUGH = 0.6  # 1 if neighbouring numbers say nothing about each other, and near 0 for a measurement
_SMALL_GROUP = 12  # rows; an ordinary category has more for each value
_MOST_CANDIDATES = 2
_MOST_ROWS = 4_000
_FOLDS = 4
_CLEAR_GAP = 0.15  # in the share of the variance that is explained
_WIDE_GAP = 0.35


def among_identifiers(identifiers: pd.DataFrame, data: Dataset) -> pd.Series | None:
    """The identifier that repeats. Of several: one that holds no other's rows apart, then a person's."""
    repeating = [groups for _, values in identifiers.items() if _repeats(groups := _without_placeholder(values))]
    outermost = [own for own in repeating if not any(_lies_within(own, other) for other in repeating)]

    def preference(groups: pd.Series) -> tuple[bool, float]:
        return Name.of(groups.name).says_person, _explained(groups, data)[0]

    return max(outermost, key=preference, default=None)


def by_evidence(data: Dataset, names: list[str], seed: int) -> str | None:
    """A column among `names` that acts as an identifier, though its name does not say so.

    Rows of one region are alike only through the region. Rows of one patient are alike in everything, so the scores
    with and without grouping part even when the column itself is left out.
    """
    if len(data) < _FEWEST_ROWS:
        return None
    names = [name for name in names if _has_the_form(name, data.X[name])]
    shares = {}
    for name in names:
        share, p_value = _explained(data.X[name], data)
        if share >= _LEAST_EXPLAINED and p_value * len(names) < _FALSE_ALARM and _is_rough(data.X[name], data):
            shares[name] = share
    likeliest = sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_CANDIDATES]
    return next((name for name in likeliest if _acts_as_identifier(data, name, shares[name], seed)), None)


def _without_placeholder(values: pd.Series) -> pd.Series:
    sizes = values.value_counts()
    sizes = sizes[sizes > 0]
    is_placeholder = sizes > max(_PLACEHOLDER_SHARE * len(values), _PLACEHOLDER_FACTOR * sizes.median())
    return values.mask(values.isin(sizes.index[is_placeholder]))


def _repeats(values: pd.Series) -> bool:
    n_distinct = values.nunique()
    return n_distinct > 1 and values.count() - n_distinct >= max(2, _REPEATED_SHARE * len(values))


def _lies_within(inner: pd.Series, outer: pd.Series) -> bool:
    """As each order lies within one customer."""
    return inner.nunique() > outer.nunique() and outer.groupby(inner, observed=True).nunique().max() == 1


def _has_the_form(name: str, values: pd.Series) -> bool:
    called = Name.of(name)
    kind = kind_of(values)
    if called.says_category or called.says_calendar or kind is Kind.DATE:
        return False
    if kind is Kind.NUMERIC and (called.says_measure or (values.iloc[:1_000] % 1).any()):
        return False
    fewest = FEWEST_ENTITIES if called.entity else MANY_CATEGORIES
    return fewest <= values.nunique() <= values.count() / 1.5


def _ranked_target(data: Dataset) -> np.ndarray:
    """Ranks, so that a long tail does not decide."""
    return rankdata(data.target) if data.regression else data.target


def _explained(values: pd.Series, data: Dataset) -> tuple[float, float]:
    codes = pd.factorize(values)[0]
    return explained_by(codes[codes >= 0], _ranked_target(data)[codes >= 0], data.regression)


def _is_rough(values: pd.Series, data: Dataset) -> bool:
    """Whether the target jumps from each number to the next, by von Neumann's ratio. Text has no next."""
    if kind_of(values) is Kind.NOMINAL:
        return True
    target = _ranked_target(data) if data.regression else data.target == np.bincount(data.target).argmax()
    means = pd.Series(target, values.index, float).groupby(values).mean().to_numpy()
    return bool(np.mean(np.diff(means) ** 2) / 2 > _ROUGH * means.var())


def _acts_as_identifier(data: Dataset, name: str, explained: float, seed: int) -> bool:
    values = data.X[name]
    small_groups = values.count() <= _SMALL_GROUP * values.nunique()
    is_text = kind_of(values) is Kind.NOMINAL
    # What such a column explains, random folds would gain, and folds by group could not: no tree need show it.
    if small_groups and (explained >= _ALL_EXPLAINED or (is_text and are_codes(values.dropna()))):
        return True
    if not is_text and explained < _LEAST_FOR_NUMBERS:
        return False
    sample = _whole_groups(replace(data, groups=values), seed)
    if small_groups and _gap(sample, seed) >= _WIDE_GAP:
        return True
    if data.X.shape[1] == 1:
        return False
    looks_like_one = small_groups or Name.of(name).entity or are_codes(values.dropna())
    return _gap(sample.without([name]), seed) >= (_CLEAR_GAP if looks_like_one else _WIDE_GAP)


def _whole_groups(data: Dataset, seed: int) -> Dataset:
    """A sample that keeps small groups whole, and thins out large ones."""
    random = np.random.default_rng(seed)
    n_groups = data.units.max() + 1
    rows = random.permutation(len(data))
    chosen = random.permutation(n_groups)[data.units[rows]] < max(200, n_groups * _MOST_ROWS // len(data))
    return data.take(np.sort(rows[chosen][:_MOST_ROWS]))


def _gap(data: Dataset, seed: int) -> float:
    """How much more a tree seems to explain in random folds than in folds by group."""
    if data.regression:
        data = replace(data, y=data.y.rank())
    tree = (CARTRegressor if data.regression else CARTClassifier)(min_samples_leaf=2, n_jobs=1)

    def unexplained(rows: Dataset) -> float:
        found = cross_validate(tree, rows, stratified_folds(rows, _FOLDS, seed))
        if found.probabilities is None:
            return np.mean((found.actual - found.predicted) ** 2) / (found.actual.var() or 1.0)
        truth = np.eye(len(found.classes))[found.actual]
        return ((found.probabilities - truth) ** 2).mean(axis=0).sum() / (truth.var(axis=0).sum() or 1.0)

    # A tree this deep has about twice the error that cannot be explained: the row's own noise, and its leaf's.
    return float(unexplained(data) - unexplained(replace(data, groups=None))) / 2

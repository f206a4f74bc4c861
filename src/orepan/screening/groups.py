"""Find the column whose rows belong together, such as a patient's."""

import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from orepan.data.dataset import Dataset
from orepan.data.identifiers import FEWEST_ENTITIES, are_codes
from orepan.data.measurements import measurements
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
_RIVAL_MARGIN = 0.1  # of the target, that a candidate must explain beyond a named identifier to replace it
_TRAIT = 0.5  # of another column's variance, explained by the candidate
_MOST_TRAITS = 30  # columns that are looked at
_MOST_KINDS = 50  # values; more are no closed list of plans or models


class Verdict(NamedTuple):
    """Whether a column names individuals, or kinds that new rows will have too."""

    name: str
    individuals: bool
    doubtful: bool = False  # the data fits the other reading as well


def among_identifiers(identifiers: pd.DataFrame, data: Dataset) -> pd.Series | None:
    """The identifier that repeats. Of several: one that holds no other's rows apart, then a person's."""
    repeating = [groups for _, values in identifiers.items() if _repeats(groups := _without_placeholder(values))]
    outermost = [own for own in repeating if not any(_lies_within(own, other) for other in repeating)]

    def preference(groups: pd.Series) -> tuple[bool, float]:
        return Name.of(groups.name).says_person, _explained(groups, data)[0]

    return max(outermost, key=preference, default=None)


def is_ordinary(values: pd.Series, data: Dataset) -> bool:
    """Whether a column that only its name makes an identifier acts as a category or a measurement.

    `plan_id` may list 25 plans, `phone` their models, and `driver` hold an age.
    """
    if len(data) < _FEWEST_ROWS or not _repeats(values):
        return False
    if not (_may_list_kinds(values) or _may_measure(values, data)) or not tells_of_target(values, data):
        return False
    if not data.regression and _explained(values, data)[0] >= _ALL_EXPLAINED:
        return False  # One label for each value is what patients have.
    return not _has_traits(data.X, values)


def tells_of_target(values: pd.Series, data: Dataset) -> bool:
    """Whether it matters to a score if the rows of one value are held out together."""
    share, p_value = _explained(values, data)
    return share >= _LEAST_EXPLAINED and p_value < _FALSE_ALARM


def by_evidence(data: Dataset, names: list[str], named: pd.Series | None, seed: int) -> Verdict | None:
    """A column among `names` that acts as an identifier, or may, though its name does not say so.

    Rows of one region are alike only through the region. Rows of one patient are alike in everything, so the scores
    with and without grouping part even when the column itself is left out. If an identifier is `named` already, the
    column must tie together rows that this one leaves apart, and explain more.
    """
    if len(data) < _FEWEST_ROWS:
        return None
    measured = measurements(data.X)
    names = [name for name in names if name not in measured and _has_the_form(name, data)]
    least = _LEAST_EXPLAINED
    if named is not None and names:
        least = max(least, _explained(named, data)[0] + _RIVAL_MARGIN)
    shares = {}
    for name in names:
        share, p_value = _explained(data.X[name], data)
        if share < least or p_value * len(names) >= _FALSE_ALARM:
            continue
        if named is None or not _lies_within(data.X[name], named):
            shares[name] = share
    likeliest = (
        name for name in sorted(shares, key=shares.__getitem__, reverse=True) if _is_candidate(data, name, shares[name])
    )
    doubt = None
    for name in islice(likeliest, _MOST_CANDIDATES):
        verdict = _judge(data, name, shares[name], seed)
        if verdict and verdict.individuals:
            return verdict
        doubt = doubt or verdict
    return doubt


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


def _may_list_kinds(values: pd.Series) -> bool:
    """Whether the values are few and all common, under a name that does not say whose they are."""
    sizes = values.value_counts()
    sizes = sizes[sizes > 0]
    if len(sizes) > _MOST_KINDS or sizes.median() <= _SMALL_GROUP or sizes.min() == 1:
        return False
    called = Name.of(values.name)
    if called.has_suffix:
        return called.entity is None
    if called.says_person or called.says_id or kind_of(values) is Kind.NUMERIC:
        return False
    # A model is called `Pixel 8`. An individual is `QZ-8`, `device 8`, an address or a long number.
    labels = [str(label).lower() for label in sizes.index]
    if called.words[-1] != "phone" and called.entity is None:
        return False
    return all(re.fullmatch(r"[^\W\d]{3,}( \w{1,6})+", text) and called.words[-1] not in text for text in labels)


def _may_measure(values: pd.Series, data: Dataset) -> bool:
    """Whether the target follows the numbers smoothly, and they are not counted off from the first row."""
    if kind_of(values) is not Kind.NUMERIC or Name.of(values.name).has_suffix or Name.of(values.name).says_id:
        return False
    in_blocks = (values.diff() != 0).sum() <= 2 * values.nunique()
    return values.min() > 1 and not in_blocks and not _target_is_rough(values, data)


def _has_digits(values: pd.Series) -> bool:
    return any(re.search(r"\d", str(label)) for label in values.astype("category").cat.categories)


def _has_the_form(name: str, data: Dataset) -> bool:
    values = data.X[name]
    called = Name.of(name)
    kind = kind_of(values)
    if called.says_calendar or kind is Kind.DATE:
        return False
    if kind is Kind.NUMERIC and (called.says_measure or (values.iloc[:1_000] % 1).any()):
        return False
    n_distinct = values.nunique()
    if not FEWEST_ENTITIES <= n_distinct <= values.count() / 1.5:
        return False
    if kind is Kind.NOMINAL and n_distinct < MANY_CATEGORIES and not (called.entity or _has_digits(values)):
        # A handful of words are species or grades, which have their traits too, unless they decide the target.
        every = slice(None, None, 1 + len(values) // _MOST_ROWS)
        codes = pd.factorize(values.array[every])[0]
        share = explained_by(codes[codes >= 0], _ranked_target(data)[every][codes >= 0], data.regression).share
        return share >= _ALL_EXPLAINED and not called.says_category
    # `region` holds names that everyone knows. `product_id` may stand for things that are new tomorrow.
    return not called.says_category or called.has_suffix or are_codes(values.dropna())


def _is_few(values: pd.Series) -> bool:
    return values.nunique() < MANY_CATEGORIES and Name.of(values.name).entity is None


def _seems_ordinary(values: pd.Series, data: Dataset) -> bool:
    """Whether it passes for a category or a measurement, so that only the other columns can show that it is none."""
    return _is_few(values) or Name.of(values.name).says_category or not _target_is_rough(values, data)


def _is_candidate(data: Dataset, name: str, explained: float) -> bool:
    """A quick look, so that trees are fitted for few columns."""
    values = data.X[name]
    if not _seems_ordinary(values, data):
        return True
    if kind_of(values) is Kind.NUMERIC and explained < _LEAST_FOR_NUMBERS:
        return False
    if _is_few(values) and explained < _ALL_EXPLAINED and not are_codes(values.dropna()):
        return False
    return _has_traits(data.X.drop(columns=name), values)


def _ranked_target(data: Dataset) -> np.ndarray:
    """Ranks, so that a long tail does not decide."""
    return rankdata(data.target) if data.regression else data.target


def _explained(values: pd.Series, data: Dataset) -> tuple[float, float]:
    codes = pd.factorize(values)[0]
    return explained_by(codes[codes >= 0], _ranked_target(data)[codes >= 0], data.regression)


def _target_is_rough(values: pd.Series, data: Dataset) -> bool:
    target = _ranked_target(data) if data.regression else data.target == np.bincount(data.target).argmax()
    return _is_rough(values, target)


def _is_rough(values: pd.Series, other: np.ndarray) -> bool:
    """Whether `other` jumps from each number to the next, by von Neumann's ratio. Text has no next."""
    if kind_of(values) is Kind.NOMINAL:
        return True
    means = pd.Series(other, values.index, float).groupby(values).mean().to_numpy()
    return bool(np.mean(np.diff(means) ** 2) / 2 > _ROUGH * means.var())


def _has_traits(X: pd.DataFrame, groups: pd.Series) -> bool:
    """Whether some input is alike within each group, and does not just rise or fall with the group's number."""
    codes = pd.factorize(groups)[0]
    # The first groups, whole. Two rows of each say more than single rows of many.
    rows = np.flatnonzero((codes >= 0) & (codes < _MOST_ROWS // 4))
    rows = rows[:: -(-len(rows) // _MOST_ROWS)]
    for _, values in X.iloc[rows, :_MOST_TRAITS].items():
        known = values.notna().to_numpy()
        if known.sum() < _FEWEST_ROWS:
            continue
        is_text = kind_of(values) is Kind.NOMINAL
        trait = (pd.factorize(values)[0] if is_text else values.rank().to_numpy())[known]
        if explained_by(codes[rows[known]], trait, not is_text).share < _TRAIT:
            continue
        if _is_rough(groups.iloc[rows[known]], trait == trait[0] if is_text else trait):
            return True
    return False


def _attributes(data: Dataset) -> list[str]:
    """The inputs that have one value in each group, such as a region's rate of unemployment."""
    n_values = data.X.groupby(data.units).nunique().max()
    return list(n_values.index[n_values <= 1])


def _judge(data: Dataset, name: str, explained: float, seed: int) -> Verdict | None:
    """None for a column that is plainly no identifier."""
    values = data.X[name]
    is_text = kind_of(values) is Kind.NOMINAL
    small_groups = values.count() <= _SMALL_GROUP * values.nunique()
    decides = explained >= _ALL_EXPLAINED
    seems_ordinary = _seems_ordinary(values, data)
    names_entity = Name.of(name).entity is not None
    codes = are_codes(values.dropna())
    individuals = Verdict(name, individuals=True, doubtful=not names_entity)

    # What such a column explains, random folds would gain, and folds by group could not: no tree need show it.
    if small_groups and not seems_ordinary and (decides or (is_text and codes)):
        return individuals
    if not is_text and explained < _LEAST_FOR_NUMBERS:
        return None
    sample = _whole_groups(replace(data, groups=values), seed)
    if small_groups and not seems_ordinary and _gap(sample, seed) >= _WIDE_GAP:
        return individuals
    if data.X.shape[1] == 1:
        return None
    looks_like_one = small_groups or names_entity or codes
    if seems_ordinary:
        looks_like_one = codes and decides
    least_gap = _CLEAR_GAP if looks_like_one else _WIDE_GAP
    sample = sample.without([name])
    if _gap(sample, seed) < least_gap:
        return None
    attributes = _attributes(sample)
    if not attributes or small_groups or names_entity or (decides and not data.regression):
        return individuals
    # An attribute gives a region away as well as an age does a patient, so it is no evidence of either.
    if len(attributes) < sample.X.shape[1] and _gap(sample.without(attributes), seed) >= least_gap:
        return individuals
    return Verdict(name, individuals=False, doubtful=True)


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

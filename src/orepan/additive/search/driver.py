"""From rows to a card: sample, bin, search for clear effects and then for faint ones, and finish."""

from dataclasses import replace
from math import inf

import numpy as np

from orepan._threads import one_blas_thread
from orepan.additive.base import EncodedRows
from orepan.additive.card import Card
from orepan.additive.search.binning import Binned
from orepan.additive.search.evidence import as_evidence
from orepan.additive.search.faint import add_faint_effects
from orepan.additive.search.finishing import finished
from orepan.additive.search.losses import Loss
from orepan.additive.search.rounds import Sample, Search
from orepan.additive.search.targets import Targets
from orepan.stats.sampling import favouring_rare, priority_sample

# The lines are searched on a sample of so many rows, and a share of the others.
_SEARCHED_ROWS = 25_000
_SEARCHED_SHARE = 0.05
_MOST_SEARCHED_CELLS = 150_000  # of rows x classes, before that share
_MOST_FITTED_CELLS = 2_000_000  # of rows x outputs
_CELLS_WORTH_THREADS = 100_000

_LINES_PER_ROUND = 4
_OVERSHOOT = 1.2  # The card grows past its limit, and the weakest lines are dropped again.
_SETTLING_ROUNDS = 2
_CREEPING_ROUNDS = 15
# By round: the difference in log squared error that decides between the links. After these, any does.
_DECISIVE_LEAD = {1: inf, 2: inf, 3: 0.3, 4: 0.15, 5: 0.1}
_LEAST_LOG_LEAD = 0.01  # Sums are easier than products.


def fit_card(
    rows: EncodedRows,
    max_terms: int,
    direction: dict[str, int],
    seed: int | None,
    threads: int,
    kind: type[Loss] | None = None,
) -> Card:
    """`direction` has 1 or -1 for each column whose effect may only rise or fall.

    With a `kind` of loss, the card has only clear effects, under that loss.
    """
    random = np.random.default_rng(seed)
    rows, observations = as_evidence(rows)
    n_outputs = rows.n_classes if rows.n_classes > 2 else 1
    size = min(_SEARCHED_ROWS, _MOST_SEARCHED_CELLS // n_outputs) + int(_SEARCHED_SHARE * len(rows) / n_outputs)
    searched, count = _sampled(rows, observations, size, random)
    threads = threads if searched.columns.size * n_outputs > _CELLS_WORTH_THREADS else 1
    targets = Targets(rows)
    with one_blas_thread():
        binned = Binned.of(rows.schema, searched.columns, searched.weight, threads)
        sample = Sample(binned.bins, count[:, None], _group_starts(searched), _directions(binned, direction), threads)
        searches = [
            Search(sample, targets.loss(own, searched)) for own in ([kind] if kind else targets.kinds_of_loss())
        ]
        search = searches[0]
        if binned.features and np.ptp(searched.target):
            search = _grown(searches, max_terms)
            if kind is None and len(search) < max_terms:
                add_faint_effects(search, max_terms)
        if len(searched) == len(rows):
            return finished(search, binned, searched, search.loss, targets, max_terms)
        fitted, _ = _sampled(replace(rows, groups=None), observations, _MOST_FITTED_CELLS // n_outputs, random)
        return finished(search, binned, fitted, targets.loss(type(search.loss), fitted), targets, max_terms)


def _sampled(
    rows: EncodedRows, observations: np.ndarray, size: int, random: np.random.Generator
) -> tuple[EncodedRows, np.ndarray]:
    """At most `size` rows that stand for all, with each group's together; and their `observations`."""
    chosen = np.arange(len(rows))
    weight = rows.weight
    if len(rows) > size:
        importance = favouring_rare(rows.target, weight) if rows.n_classes else np.ones(len(rows))
        chosen, weight = priority_sample(weight, importance, size, random)
    elif rows.groups is None:
        return rows, observations
    order = np.argsort(chosen if rows.groups is None else rows.groups[chosen], kind="stable")
    chosen = chosen[order]
    return rows.take(chosen, weight[order]), observations[chosen]


def _group_starts(rows: EncodedRows) -> np.ndarray | None:
    """A row whose group is not known stands alone, as NaN differs from itself."""
    return None if rows.groups is None else np.flatnonzero(np.diff(rows.groups, prepend=np.nan) != 0)


def _directions(binned: Binned, direction: dict[str, int]) -> np.ndarray:
    """Whether a column is missing is no value of it, and is left free."""
    return np.array([0 if own.knots is None else direction.get(own.column.name, 0) for own in binned.features], int)


def _grown(searches: list[Search], max_terms: int) -> Search:
    """Where there are two links, both grow for some rounds, and the better goes on."""
    per_round = max(_LINES_PER_ROUND, max_terms // 8)
    peak = int(_OVERSHOOT * max_terms)
    limits = [*range(per_round, peak, per_round), peak, *[max_terms] * _SETTLING_ROUNDS]
    for number, limit in enumerate(limits, 1):
        changed = [search.advance(limit) for search in searches]
        is_settled = not any(changed) and max(map(len, searches)) <= max_terms
        if len(searches) > 1:
            plain, logarithmic = searches
            lead = np.log(plain.unexplained() / logarithmic.unexplained())
            if is_settled or number == len(limits) or abs(lead) > _DECISIVE_LEAD.get(number, 0.0):
                searches = [logarithmic if lead > _LEAST_LOG_LEAD else plain]
        if is_settled:
            return searches[0]
    (search,) = searches
    # Knots creep to their exact places, and the lines that patched them go. A full card has other errors to mend.
    for _ in range(_CREEPING_ROUNDS):
        if not (search.is_nearly_exact and len(search) < max_terms and search.advance(max_terms)):
            break
    return search

"""Which rows train and which are tested, again and again, so that every method meets the same ones."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from orepan.errors import OrepanError, count, quote
from orepan.evaluation.folds import make_folds
from orepan.stats.folds import deal_folds


@dataclass(frozen=True, eq=False)
class Design:
    fold: np.ndarray  # repeats x rows
    tested: range  # the folds that are tested in turn
    words: str
    ordered: bool = False  # only earlier folds train

    @property
    def splits(self) -> list[tuple[int, int]]:
        """Each is a repeat and a fold."""
        return list(product(range(len(self.fold)), self.tested))

    def masks(self, repeat: int, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The training rows and the test rows."""
        own = self.fold[repeat]
        return own < fold if self.ordered else own != fold, own == fold

    @property
    def overlap(self) -> float:
        """Test rows over training rows: what Nadeau and Bengio add to the variance, as splits share their rows."""
        train, test = np.sum([[mask.sum() for mask in self.masks(0, fold)] for fold in self.tested], axis=0)
        return float(test / train)


def _seeds(seed: int, repeats: int) -> list[int]:
    return [seed, *np.random.default_rng(seed).integers(2**32, size=repeats - 1).tolist()]


def _repeated(words: str, repeats: int) -> str:
    return words if repeats == 1 else f"{repeats} x {words}"


def stratified(X: pd.DataFrame, y: pd.Series, n_folds: int, repeats: int, seed: int) -> Design:
    dealt = [make_folds(X, y, own, n_folds) for own in _seeds(seed, repeats)]
    words = _repeated(f"{dealt[0].count}-fold cross-validation", repeats)
    return Design(np.array([folds.of_row for folds in dealt], np.int16), range(dealt[0].count), words)


def grouped(groups: pd.Series, n_folds: int, repeats: int, seed: int) -> Design:
    """The rows of a group share their fold. Groups are dealt out by size, so the folds are about even."""
    group = _known(groups)
    sizes = np.bincount(group)
    n_folds = min(n_folds, len(sizes))
    fold = [
        (random.permutation(n_folds) if n_folds == len(sizes) else deal_folds(sizes, n_folds, random))[group]
        for random in map(np.random.default_rng, _seeds(seed, repeats))
    ]
    words = _repeated(f"{n_folds}-fold cross-validation by {quote(groups.name)}", repeats)
    return Design(np.array(fold, np.int16), range(n_folds), words)


def ordered(times: pd.Series, n_folds: int) -> Design:
    """Each period is tested after training on all before it. Rows of one time stay together."""
    place = _known(times)
    sizes = np.bincount(place)
    period = np.unique((np.cumsum(sizes) - sizes) * (n_folds + 1) // len(place), return_inverse=True)[1]
    if period.max() < 2:
        raise OrepanError(f"{quote(times.name)} has too few different times to test on later ones.")
    words = f"{count(period.max(), 'later period')} by {quote(times.name)}"
    return Design(period[place][None].astype(np.int16), range(1, period.max() + 1), words, ordered=True)


def held_out(finer: Design, share: float) -> Design:
    """One test for each repeat, on a share of the folds of `finer`."""
    n_folds = len(finer.tested)
    size = min(max(1, round(share * n_folds)), n_folds - 1)
    spread = np.diff((np.arange(n_folds + 1) * size + n_folds // 2) // n_folds) > 0
    tested = spread[finer.fold]
    share = share if abs(tested.mean() - share) < 0.02 else tested.mean()  # Whole groups may make quite another share.
    return Design(tested.astype(np.int16), range(1, 2), _repeated(f"holding out {share:.0%}", len(tested)))


def _known(values: pd.Series) -> np.ndarray:
    """Each row's place among the distinct values, ascending."""
    if values.hasnans or values.nunique() < 2:
        problem = f"is missing in {count(values.isna().sum(), 'row')}" if values.hasnans else "has one value only"
        raise OrepanError(f"{quote(values.name)} {problem}, so it cannot part the rows.")
    return pd.factorize(values, sort=True)[0]

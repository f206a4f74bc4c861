"""Who is at risk

The compact tree on everyday tables, with five shuffled folds (stratified for classes; only the first above
15,000 rows). The peer is scikit-learn's histogram boosting, which cannot be read.
The mean of the leaves is geometric.

Then seeded tables of 300 to 5,000 rows. On pure noise the tree should be one leaf. With a true risk, each segment's
95% interval should hold its rate on 30,000 fresh rows.
"""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks.common import geometric_mean, print_header, print_row, public_table
from orepan.trees import CompactTreeClassifier, CompactTreeRegressor

CLASSES = ("telco", "attrition", "bank", "credit-default", "stroke", "titanic")
NUMBERS = ("california", "concrete", "insurance", "diamonds", "mpg", "ames", "bike")
SIZES = (300, 1_000, 5_000)
TRIALS = 40  # of each size


def everyday_folds(name: str, regression: bool) -> tuple[pd.DataFrame, pd.Series, list[tuple[np.ndarray, np.ndarray]]]:
    X, y = public_table(f"everyday/{name}.parquet")
    if not regression:
        y = (y == y.value_counts().index[-1]).astype(int)
    splits = list((KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=0).split(X, y))
    return X, y, splits[: 1 if len(y) > 15_000 else None]


def on_table(name: str, regression: bool) -> tuple[float, float, float]:
    """Our score, the peer's, and our leaves."""
    X, y, splits = everyday_folds(name, regression)
    scorer = get_scorer("r2" if regression else "roc_auc")
    figures = []
    for train, test in splits:
        ours = CompactTreeRegressor() if regression else CompactTreeClassifier()
        peer = (HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier)(random_state=0)
        fitted = [model.fit(X.iloc[train], y.iloc[train]) for model in (ours, peer)]
        figures.append([*(100 * scorer(model, X.iloc[test], y.iloc[test]) for model in fitted), ours.get_n_leaves()])
    return tuple(np.mean(figures, axis=0))


def inputs(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    X = pd.DataFrame(random.normal(size=(n_rows, 8))).add_prefix("x")
    return X.assign(town=pd.Categorical.from_codes(random.integers(20, size=n_rows), [f"t{k}" for k in range(20)]))


def is_one_leaf(n_rows: int, rate: float, seed: int) -> bool:
    random = np.random.default_rng([n_rows, seed])
    return CompactTreeClassifier().fit(inputs(n_rows, random), random.random(n_rows) < rate).get_n_leaves() == 1


def covered(n_rows: int, offset: float, seed: int) -> list[bool]:
    random = np.random.default_rng([n_rows, seed])
    slopes = random.normal(0, 0.7, 3)

    def risk(X: pd.DataFrame) -> np.ndarray:
        return expit(offset + X[["x0", "x1", "x2"]].to_numpy() @ slopes + (X["x3"] > 1).to_numpy())

    X = inputs(n_rows, random)
    fresh = inputs(30_000, random)
    model = CompactTreeClassifier().fit(X, random.random(n_rows) < risk(X))
    _, section, _ = model.describe(fresh)
    true_rate = pd.Series(risk(fresh) if section.positive == "True" else 1 - risk(fresh)).groupby(section.of_row).mean()
    return [own.interval[0] <= true_rate[place] <= own.interval[1] for place, own in enumerate(section.segments)]


def main() -> None:
    for names, regression in ((CLASSES, False), (NUMBERS, True)):
        results = np.array([on_table(name, regression) for name in names])
        print_header("R²" if regression else "AUC", "compact", "boosting", "leaves")
        for name, (ours, peer, leaves) in zip(names, results, strict=True):
            print_row(name, f"{ours:.1f}", f"{peer:.1f}", f"{leaves:.0f}")
        print_row("mean", *(f"{mean:.1f}" for mean in results.mean(axis=0)[:2]), f"{geometric_mean(results[:, 2]):.1f}")
        print()
    print_header(
        "rows", "noise, 50%: one leaf", "noise, 5%: one leaf", "even classes: covered", "a rare class: covered"
    )
    for n_rows in SIZES:
        noise = [np.mean([is_one_leaf(n_rows, rate, seed) for seed in range(TRIALS)]) for rate in (0.5, 0.05)]
        held = [np.mean([hit for seed in range(TRIALS) for hit in covered(n_rows, offset, seed)]) for offset in (0, -3)]
        print_row(f"{n_rows:,}", *(f"{share:.0%}" for share in (*noise, *held)))


if __name__ == "__main__":
    main()

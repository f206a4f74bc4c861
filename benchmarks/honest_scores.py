"""Are the scores honest?

`mine` runs with no options on 360 seeded tables of 200 to 2,000 rows, with classes or a number. Its saved model then
meets 10,000 fresh rows or more: other patients, or the next fifth of the time. *Optimism* is the printed accuracy or R²
less that true one, in points, with its standard error. *Covered* is how often the 95% interval holds the true score.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import orepan
from benchmarks.common import print_header, print_row

TABLES_OF_A_KIND = 60
FRESH_ROWS = 10_000


class World:
    """One random rule from columns to a target, and tables that are drawn from it."""

    def __init__(self, seed: int, regression: bool) -> None:
        self.random = np.random.default_rng(seed)
        self.regression = regression
        self.n_rows = int(200 * 10 ** self.random.random())
        self.n_columns = self.random.integers(3, 9)
        self.slopes = self.random.normal(size=self.n_columns) * (self.random.random(self.n_columns) < 0.6)
        self.slopes[0] = 1.0
        self.noise = self.random.uniform(0.4, 1.5)

    def columns(self, n_rows: int) -> np.ndarray:
        return self.random.normal(size=(n_rows, self.n_columns))

    def table(self, X: np.ndarray, shift: np.ndarray | float = 0.0, positive: float = 0.5, **more) -> pd.DataFrame:
        signal = X @ self.slopes + (X[:, 0] > 0) * X[:, 1] + shift + self.noise * self.random.normal(size=len(X))
        table = pd.DataFrame(X.round(3)).add_prefix("x").assign(**more)
        if self.regression:
            return table.assign(y=signal.round(3))
        spread = np.sqrt(self.slopes @ self.slopes + self.slopes[1] + 0.5 + self.noise**2)
        border = {0.5: 0.0, 0.05: 1.645}[positive] * spread
        return table.assign(y=np.where(signal > border, "yes", "no"))


Tables = tuple[pd.DataFrame, pd.DataFrame]


def plain(world: World) -> Tables:
    return world.table(world.columns(world.n_rows)), world.table(world.columns(FRESH_ROWS))


def grouped(world: World) -> Tables:
    """Each patient has traits of their own, and an effect of their own on the target."""
    visits = world.random.integers(3, 12)
    name, form = [("patient_id", "{}"), ("customer", "C{:05}"), ("who", "w{}")][world.random.integers(3)]
    effect = world.random.uniform(0.7, 2.0)

    def patients(n_rows: int) -> pd.DataFrame:
        n_patients = n_rows // visits
        patient = world.random.integers(n_patients, size=n_rows)
        X = 0.95 * world.columns(n_patients)[patient] + 0.3 * world.columns(n_rows) * (np.arange(world.n_columns) > 1)
        shift = effect * world.random.normal(size=n_patients)[patient]
        return world.table(X, shift, **{name: [form.format(own) for own in patient]})

    known, fresh = patients(world.n_rows), patients(2 * FRESH_ROWS)
    return known, fresh.assign(**{name: None})


def drifting(world: World) -> Tables:
    """The target's level wanders, or one column's effect turns round."""
    n_days = world.n_rows + world.n_rows // 5
    walk = np.cumsum(world.random.normal(size=n_days)) * world.random.uniform(1, 3) / n_days**0.5
    turning = np.linspace(0, world.random.choice([0, -2]), n_days)

    def days(day: np.ndarray) -> pd.DataFrame:
        X = world.columns(len(day))
        dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
        return world.table(X, walk[day] + turning[day] * X[:, 0], date=dates)

    known = days(np.arange(world.n_rows))
    return known[:: world.random.choice([1, -1])], days(world.random.integers(world.n_rows, n_days, FRESH_ROWS))


def with_duplicates(world: World) -> Tables:
    known, fresh = plain(world)
    return known.iloc[world.random.integers(len(known) // 2, size=len(known))], fresh


def rare_class(world: World) -> Tables:
    world.regression = False
    known, fresh = (world.table(world.columns(n_rows), positive=0.05) for n_rows in (world.n_rows, FRESH_ROWS))
    return known, fresh


def noise_categories(world: World) -> Tables:
    sizes = {"postcode": world.n_rows // 4, "kind": 40}

    def with_noise(table: pd.DataFrame) -> pd.DataFrame:
        for name, size in sizes.items():
            table.insert(0, name, [f"{name[0]}{code}" for code in world.random.integers(size, size=len(table))])
        return table

    known, fresh = plain(world)
    return with_noise(known), with_noise(fresh)


KINDS = {
    "plain": plain,
    "several rows for each patient": grouped,
    "drifting in time": drifting,
    "with duplicates": with_duplicates,
    "a class of 5%": rare_class,
    "noise columns of many categories": noise_categories,
}


def trial(kind: Callable[[World], Tables], seed: int) -> tuple[float, bool, bool]:
    """The optimism, whether the interval covers the true score, and whether the target is a number."""
    world = World(seed, regression=seed % 2 == 1)
    known, fresh = kind(world)
    with tempfile.TemporaryDirectory() as folder:
        known.to_csv(path := Path(folder) / "table.csv", index=False)
        result = orepan.run("mine", {"file": path}, folder, n_jobs=1)
        true = orepan.load(result["files"]["model"]).score(fresh, fresh["y"])
    low, high = result["score"]["interval"]
    return result["score"]["value"] - true, low <= true <= high, world.regression


def main(first_seed: int = 0) -> None:
    print_header("tables", "optimism, classes", "optimism, numbers", "covered")
    for number, (name, kind) in enumerate(KINDS.items()):
        seeds = first_seed + TABLES_OF_A_KIND * number + np.arange(TABLES_OF_A_KIND)
        optimism, covered, regression = map(
            np.array, zip(*Parallel(-1)(delayed(trial)(kind, s) for s in seeds), strict=True)
        )
        parts = [100 * optimism[regression == wanted] for wanted in (False, True)]
        cells = [f"{part.mean():+.1f} ± {part.std() / len(part) ** 0.5:.1f}" if len(part) else "" for part in parts]
        print_row(name, *cells, f"{covered.mean():.0%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

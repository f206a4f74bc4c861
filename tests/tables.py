"""Random tables for property-based tests."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from orepan.data.dataset import Dataset
from orepan.data.schema import Schema


@st.composite
def mixed_tables(draw, most_rows=60, missing=(0.0, 0.0, 0.2), most_classes=3, regression=False):
    """A frame and a target that depends on it a little. Columns have few values, or many, or are nominal."""
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n, gaps = draw(st.integers(4, most_rows)), draw(st.sampled_from(missing))
    columns, signal = {}, random.normal(size=n)
    for j in range(draw(st.integers(1, 4))):
        kind = draw(st.sampled_from(["few", "many", "nominal"]))
        values = random.normal(size=n) if kind == "many" else random.integers(0, 4, n).astype(float)
        signal += np.sin(2 * values)
        column = pd.Series(values).mask(random.random(n) < gaps)
        if kind == "nominal":
            column = pd.Categorical.from_codes(column.fillna(-1).astype(int), list("pqrs"))
        columns[f"c{j}"] = column
    if regression:
        return pd.DataFrame(columns), pd.Series(signal, name="y")
    n_classes = draw(st.integers(2, most_classes))
    codes = signal.argsort().argsort() * n_classes // n
    return pd.DataFrame(columns), pd.Series(np.array(list("abcdefghijkl"))[codes], name="y")


def dataset(X, y, **more):
    """Floats are a quantity, and anything else is classes."""
    X = pd.DataFrame(X)
    y = pd.Series(y, X.index, name="y")
    regression = y.dtype.kind == "f"
    ties = {name: pd.Series(values, X.index, name=name) for name, values in more.items()}
    return Dataset(X, y if regression else y.astype("category"), regression, **ties)


def signal_table(n_rows, seed=0, regression=False):
    """Four normal columns, of which two decide the target, with some noise."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n_rows, 4)).round(3)).add_prefix("x")
    signal = table["x0"] + table["x1"] + 0.5 * random.normal(size=n_rows)
    return table.assign(y=signal.round(3) if regression else np.where(signal > 0, "yes", "no"))


def visits(n_patients=80, n_visits=6, seed=0):
    """Each patient's number, and a table in which traits tell who it is and the label is a coin's."""
    random = np.random.default_rng(seed)
    patient = random.permutation(np.repeat(np.arange(n_patients), n_visits))
    traits = random.normal(size=(n_patients, 3))[patient] + random.normal(0, 0.01, (len(patient), 3))
    label = random.permutation(np.resize(["ill", "well"], n_patients))[patient]
    return patient, pd.DataFrame(traits.round(4)).add_prefix("x").assign(y=label)


def split(table):
    return table.iloc[:, :-1], table.iloc[:, -1]


@st.composite
def tied_tables(draw, most_rows=30, missing=(0.0, 0.15)):
    """Like `mixed_tables`, with repeated rows whose classes may differ."""
    X, y = draw(mixed_tables(most_rows, missing))
    repeats = draw(st.lists(st.integers(0, len(y) - 1), max_size=4))
    return pd.concat([X, X.iloc[repeats]], ignore_index=True), pd.concat([y, y[: len(repeats)]], ignore_index=True)


metrics = st.sampled_from(["heom", "hvdm", "euclidean", "manhattan", "chebyshev"])


def encoded(X, y):
    """Points, which columns are nominal, and class codes."""
    schema = Schema.learn(X)
    return schema.points(X), [column.nominal for column in schema.columns], np.unique(y, return_inverse=True)[1]


def smokers():
    """Ill are 30% of 200 smokers, and 2% of 800 others. Age and town say nothing, by design."""
    random = np.random.default_rng(0)
    ill = np.repeat(["yes", "no", "yes", "no"], [60, 140, 16, 784])
    age = np.concatenate([random.permutation(np.linspace(20, 80, n_rows)) for n_rows in (60, 140, 16, 784)])
    town = np.resize(["Brno", "Cheb", "Zlin"], 1_000)
    table = pd.DataFrame(
        {"smoker": np.repeat(["yes", "no"], [200, 800]), "age": age.round(2), "town": town, "ill": ill}
    )
    return table.sample(frac=1, random_state=0, ignore_index=True)


def customers(n_rows, seed=0):
    """A mixed table with gaps, and a sum of a step, a set, a slope, a gap, a weekday and a product."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(18, 90, n_rows).astype(float),
            "income": random.lognormal(10, 0.5, n_rows).round(),
            "plan": random.choice(["basic", "plus", "pro", "team"], n_rows),
            "debt": np.where(random.random(n_rows) < 0.15, np.nan, random.normal(size=n_rows).round(3)),
            "joined": pd.Timestamp("1968-06-01") + pd.to_timedelta(random.integers(0, 25_000, n_rows), "h"),
            "noise": random.normal(size=n_rows),
        }
    )
    total = (
        1.5 * (X["age"] > 67)
        + X["plan"].isin(["basic", "pro"])
        + (X["income"].clip(20_000, 50_000) - 20_000) / 15_000
        - 1.2 * X["debt"].isna()
        + 1.1 * (X["joined"].dt.day_of_week >= 5)
        + 2 * (X["age"] <= 30) * (X["plan"] == "team")
    )
    return X, total.to_numpy(float)


def customer_target(total, kind, seed=0):
    random = np.random.default_rng(seed)
    noise = random.normal(size=len(total))
    targets = {
        "sum": 10 * total + 2 * noise,
        "product": 50 * np.exp(0.7 * total + 0.1 * noise),
        "two": np.where(total + noise > 2.5, "gone", "stays"),
        "three": np.array(["low", "mid", "top"])[np.digitize(total + 0.5 * noise, [1, 2.5])],
    }
    return pd.Series(targets[kind], name="y")

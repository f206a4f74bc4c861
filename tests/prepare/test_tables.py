import duckdb
import numpy as np
import pandas as pd
import pytest

import orepan
from orepan import OrepanError
from orepan.prepare import aggregate, join, roll_up

CUSTOMERS = pd.DataFrame({"id": [1, 2, 3, None], "town": ["Brno", "Cheb", "Brno", "Zlin"]})
ORDERS = pd.DataFrame(
    {"customer": [2, 1, 2, 9, 2, None], 'a"mount': [5, 10, 20, 1, 8, 2], "town": ["x", "y", "z", None, "x", "y"]}
)


@pytest.fixture(params=["frame", ".csv", ".parquet", ".xlsx"])
def orders(request, tmp_path):
    if request.param == "frame":
        return ORDERS
    path = tmp_path / f"o'rders [1]{request.param}"
    orepan.write_table(ORDERS, path)
    return path


def test_a_join_reports_keys_that_miss_or_multiply(orders):
    result = join(CUSTOMERS, orders, "id=customer")
    assert result.table['a"mount'].fillna(0).tolist() == [10, 5, 20, 8, 0, 0]
    assert result.table.index.tolist() == [0, 1, 1, 1, 2, 3]
    assert (result.table["town"][0], result.table.iloc[0, -1]) == ("Brno", "y")
    assert (result.unmatched, result.unused, result.multiplied) == (2, 2, 1)
    assert result.examples == {"unmatched": ["3", "(missing)"], "unused": ["9", "(missing)"], "multiplied": ["2"]}
    assert len(join(CUSTOMERS, orders, "id=customer", "inner").table) == 4


def test_aggregates(orders):
    table = aggregate(CUSTOMERS, orders, "id=customer", ["count", "sum", "mean", "median", "min", "max"]).table
    expected = [[1, 10, 10, 10, 10, 10], [3, 33, 11, 8, 5, 20], [0, 0, *[np.nan] * 4], [0, 0, *[np.nan] * 4]]
    np.testing.assert_array_equal(table.iloc[:, 2:], expected)
    assert roll_up(orders, "town", "sum", 'a"mount').iloc[:, 1].tolist() == [13, 12, 20, 1]


def test_keys_meet_across_spellings_types_and_columns():
    days = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-01"])
    table = pd.DataFrame({"code": ["007", "007", "012"], "name": ["Acme", "Acme", "Bolt"], "day": days})
    other = pd.DataFrame(
        {"code": [7, 7, 12], "name": ["ACME", "acme ", "Bolt"], "day": days[[0, 0, 2]], "n": [1, 2, 4]}
    )
    assert aggregate(table, other, ["code", "name", "day"], "sum").table["n_sum"].tolist() == [3, 0, 4]


def test_codes_that_differ_only_in_case_stay_apart():
    table = pd.DataFrame({"k": ["aB", "Ab"]})
    other = pd.DataFrame({"k": ["Ab", "aB"], "n": [1, 2]})
    assert join(table, other, "k").table["n"].tolist() == [2, 1]


def test_refusals():
    with pytest.raises(OrepanError, match="No key matches: the table has 'Brno'"):
        join(CUSTOMERS, ORDERS, "town")
    with pytest.raises(OrepanError, match="has no mean"):
        roll_up(ORDERS, "customer", "mean", "town")
    same = pd.DataFrame({"k": np.ones(20_000)})
    with pytest.raises(OrepanError, match="400,000,000 rows"):
        join(same, same, "k")


def test_long_whole_numbers_stay_exact():
    codes = pd.DataFrame({"id": [2**60 + 1, 2**60 + 2], "n": [1, None]})
    assert join(codes[["id"]][::-1], codes, "id").table["n"].fillna(0).tolist() == [0, 1]
    assert orepan.prepare.Fill().fit_transform(codes)["id"].tolist() == codes["id"].tolist()


def test_a_key_that_meets_exactly_meets_no_other_spelling():
    other = pd.DataFrame({"k": ["aB", "Ab"], "v": [1, 100]})
    assert join(pd.DataFrame({"k": ["aB"]}), other, "k").table["v"].tolist() == [1]


def test_nan_in_parquet_is_missing(tmp_path):
    rows = duckdb.sql("SELECT 'a' AS k, unnest([1, 'NaN'::DOUBLE, 3]) AS v")
    path = tmp_path / "n.parquet"
    rows.write_parquet(str(path))
    assert roll_up(path, "k", ("mean", "max")).iloc[0].tolist() == ["a", 2, 3]

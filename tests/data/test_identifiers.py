import numpy as np
import pandas as pd
import pytest

from orepan.data.identifiers import why_identifier

random = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("who", [f"person {i % 95}" for i in range(100)], True),
        ("k", random.permutation(100) + 5000, True),
        ("k", np.sort(random.choice(200, 100, replace=False)), True),
        ("k", random.integers(10**7, 10**8, 100), True),
        ("customerNo", random.integers(0, 10**5, 100), True),
        ("customer", random.integers(0, 10**5, 100), True),
        ("patient_id", np.repeat(random.integers(0, 10**5, 50), 2), True),
        ("customer_id", [f"C{i % 25}" for i in range(300)], True),
        ("contact", [f"p{i % 25}@example.org" for i in range(300)], True),
        ("store_id", random.integers(0, 5, 100), False),
        ("town", [f"town {i % 30}" for i in range(100)], False),
        ("k", random.normal(size=100), False),
        ("k", np.sort(random.integers(20_000, 90_000, 100)), False),
        ("price", random.integers(10**6, 10**7, 100), False),
        ("number of visits", random.permutation(100), False),
        ("k", np.arange(1920, 2020), False),
        ("k", pd.date_range("2024-01-01", periods=100), False),
        ("k", pd.date_range("2024-01-01", periods=100).strftime("%Y%m%d").astype(int), False),
    ],
)
def test_identifiers(name, values, expected):
    assert bool(why_identifier(name, pd.Series(values))) == expected


@pytest.mark.parametrize("name", ["hours_on_phone", "direct_mail", "cost_per_email"])
@pytest.mark.parametrize("digits", [0, 2])
def test_a_measurement_is_no_address(name, digits):
    assert why_identifier(name, pd.Series(np.random.default_rng(0).gamma(2, 20, 200).round(digits))) is None

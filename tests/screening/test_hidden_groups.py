"""Groups that no name gives away, and names that promise groups where there are none."""

import numpy as np
import pandas as pd
import pytest

from tests.tables import signal_table, visits
from tests.test_nothing_leaked import text_of_files

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.


def other_grouping(summary):
    (other,) = [other for other in summary["other_scores"] if other["kind"] == "other_grouping"]
    return other


def with_effects(name, labels, n_rows=600, smooth=False):
    """Each label moves the target, and has nothing to do with the other columns."""
    random = np.random.default_rng(2)
    codes = random.integers(len(labels), size=n_rows)
    effects = np.linspace(-2, 2, len(labels)) if smooth else random.normal(size=len(labels))
    table = signal_table(n_rows, regression=True)
    table.insert(0, name, np.asarray(labels)[codes])
    return table.assign(y=(table["y"] + 3 * effects[codes]).round(3))


def test_an_unrelated_identifier_does_not_hide_the_real_group(cli):
    patient, table = visits()
    nurse = np.random.default_rng(0).integers(30, size=len(table))
    summary = cli.mine(table.assign(nurse_id=nurse, klient=[f"K{n}" for n in patient]), "-t", "y")
    assert summary["group"] == "klient"
    assert summary["score"]["value"] < 0.7


@pytest.mark.parametrize("n_subjects", [8, 14])
def test_few_subjects_under_an_unknown_name(cli, n_subjects):
    subject, table = visits(n_subjects, 30)
    assert cli.mine(table.assign(osoba=subject), "-t", "y")["group"] == "osoba"


def test_subjects_that_are_numbered_cases_first(cli):
    subject, table = visits()
    number = pd.Series(subject + 1_000 * (table["y"] == "well")).rank(method="dense")
    summary = cli.mine(table.assign(osoba=number), "-t", "y")
    assert summary["group"] == "osoba"
    assert summary["score"]["value"] < 0.7


@pytest.mark.parametrize("name", ["product_id", "store_no"])
def test_an_identifier_that_is_named_like_a_kind(cli, name):
    product, table = visits()
    summary = cli.mine(table.assign(**{name: product}), "-t", "y")
    assert summary["group"] == name
    assert summary["score"]["value"] < 0.7 < 0.9 < other_grouping(summary)["score"]["value"]


@pytest.mark.parametrize("options", [[], ["--group", "patient_id"]])
def test_rows_without_an_identifier_are_in_no_fold(cli, options):
    patient, table = visits()
    table["patient_id"] = np.where(np.arange(480) % 5 == 0, np.nan, patient)
    summary = cli.mine(table, "-t", "y", "-m", "knn", *options)
    assert summary["score"]["rows"] == 384
    assert summary["score"]["value"] < 0.65
    assert "96 rows with no 'patient_id'" in str(summary["notes"])


def test_rows_stay_where_most_have_no_identifier(cli):
    table = signal_table(500).assign(customer_id=np.where(np.arange(500) < 100, np.arange(500) // 4, np.nan))
    summary = cli.mine(table, "-t", "y")
    assert summary["score"]["rows"] == 500
    assert "400 rows with no 'customer_id'" in str(summary["notes"])


@pytest.mark.parametrize(
    ("name", "labels", "smooth"),
    [
        ("tariff_id", range(24), False),
        ("device", [f"Kindle {n}" for n in range(3, 12)], False),
        ("phone", [f"{make} {size}" for make in ("Oppo", "Vivo", "Honor") for size in "ABCDEFG"], False),
        ("borrower", range(20, 65), True),
    ],
)
def test_kinds_under_the_name_of_an_identifier_are_inputs_with_both_scores(cli, name, labels, smooth):
    summary = cli.mine(with_effects(name, list(labels), smooth=smooth))
    other = other_grouping(summary)
    assert summary["group"] is None
    assert other["score"]["value"] < 0.4 < 0.7 < summary["score"]["value"]
    assert f"--group {name}" in other["case"]


def test_the_option_beside_the_other_score_gives_that_score(cli):
    table = with_effects("zbozi", [f"QZ{n}" for n in range(70)])
    summary = cli.mine(table)
    other = other_grouping(summary)
    assert summary["group"] == "zbozi"
    assert "QZ" not in text_of_files("out")
    assert "(--group none --use zbozi)" in other["case"]
    chosen = cli.mine(table, "--group", "none", "--use", "zbozi")
    assert chosen["score"]["value"] == pytest.approx(other["score"]["value"], abs=0.02)


def test_an_attribute_of_regions_does_not_make_them_individuals(cli):
    table = with_effects("okres", [f"O{n}" for n in range(40)], 1_500)
    table.insert(1, "rainfall", np.random.default_rng(5).normal(size=40)[pd.factorize(table["okres"])[0]])
    summary = cli.mine(table)
    assert summary["group"] is None
    assert other_grouping(summary)["score"]["value"] < 0.4 < 0.8 < summary["score"]["value"]


def test_sentences_without_spaces_are_free_text(cli):
    notes = [f"QZ{n}号订单的包装已经损坏了" if n % 2 else "满意" for n in range(300)]
    summary = cli.mine(signal_table(300).assign(note=notes), "-t", "y")
    assert (summary["group"], summary["columns"][-1]["reason"]) == (None, "it holds free text")

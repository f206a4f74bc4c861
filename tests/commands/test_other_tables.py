"""A step reads its other table as it is told to."""

import pytest

import orepan
from orepan.catalog.reading_text import overrides_in, reading_text


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {
            "sheet": 'A & "B\'s"',
            "missing": ["-999", "n. a."],
            "skip_rows": 2,
            "header": False,
            "types": {"a=b": "date"},
        },
    ],
)
def test_overrides_go_into_one_word_and_back(overrides):
    text = reading_text(overrides)
    assert not set(text) & set(" '\"")
    assert overrides_in(text) == overrides


@pytest.mark.parametrize(
    ("reading", "areas"), [("", [-9, 0]), ("reading=missing=-9", [0, 7]), ("reading=detect", [-9, 7])]
)
def test_its_own_reading_replaces_that_of_the_main_table(cli, write, reading, areas):
    write("shop,y\na,1\nb,2\n", "t.csv")
    write("shop,area\na,-9\nb,7\n", "o.csv")
    cli("prepare", "t.csv", "--missing", "7", "--step", f"join o.csv on=shop {reading}", "-o", "out.csv")
    assert orepan.read_table("out.csv")["area"].fillna(0).tolist() == areas


def test_a_mistaken_key_is_named(cli, write):
    write("shop,y\na,1\nb,2\n", "t.csv")
    assert "Did you mean 'sheet'" in cli.refuses("prepare", "t.csv", "--step", "join t.csv on=shop reading=shet=a")

"""A large file gives the same table whichever reader takes its middle."""

import numpy as np
import pandas as pd
import pytest

from orepan import OrepanError
from orepan.io.formats import bulk
from orepan.io.options import ReadOptions
from orepan.io.passing import cells_as_given
from orepan.io.reading import load_table

REGULAR = [
    "7",
    "NA",
    "?",
    "",
    "-",
    "1e3",
    "+4",
    " 5",
    "5 ",
    "007",
    "1_0",
    "inf",
    "nan",
    "n.d.",
    "0.10",
    "-0",
    "1.234",
    "1,234",
    "1,5e1",
    "12345678901234567890",
    "5%",
    "East",
    "Žluť",
    "2024-01-31",
    "a, b; c",
    "1e300",
]
IRREGULAR = ["size", "Total", "'=1+1", "two\nlines", '"quoted"']
LINES = [
    "",
    "{s}{s}{s}",
    "1{s}2",
    "size{s}count{s}region{s}class",
    "1{s}2{s}3{s}4{s}5",
    '1{s}2{s} "x{s}y"{s}no',
    "1{s}2{s}\0{s}no",
]


@pytest.fixture(autouse=True)
def small_ends(monkeypatch):
    monkeypatch.setattr(bulk, "_HEAD", 500)
    monkeypatch.setattr(bulk, "_TAIL", 500)


def lines_of(separator, cell=None, column=0):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": [str(x).replace(".", "," if separator == ";" else ".") for x in random.normal(size=700)],
            "count": random.integers(50, size=700).astype(str),
            "region": random.choice(["east", "west", "NA"], 700),
            "class": random.choice(["yes", "no"], 700),
        }
    )
    if cell is not None:
        frame.iloc[500, column] = cell
    return frame.to_csv(index=False, sep=separator, lineterminator="\n").splitlines()


def outcome(path, options):
    try:
        table = load_table(path, ReadOptions(**options))
    except OrepanError as error:
        return str(error), False
    given = cells_as_given(table.source, table.frame, table.lossy, as_text=True)
    frames = [frame.to_csv() + str(frame.dtypes) for frame in (table.frame, given)]
    notes = [note for note in table.notes if "Decimal commas" not in note.text]
    in_bulk = not all(isinstance(column, bulk.Cells) for column in table.source.columns)
    return (frames, notes, table.dialect, table.lossy, table.source.lines.tolist()), in_bulk


@pytest.fixture
def in_bulk(write, monkeypatch):
    """Checks that both readers give the same table or refusal, and returns whether the bulk reader took the file."""

    def compare(lines, ending="\n", encoding="utf-8", **options):
        path = write(ending.join(lines) + ending, "a [1].csv", encoding)
        monkeypatch.setattr(bulk, "SMALLEST", path.stat().st_size + 1)
        general = outcome(path, options)[0]
        monkeypatch.setattr(bulk, "SMALLEST", 0)
        result, used = outcome(path, options)
        assert result == general
        return used

    return compare


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("cell", REGULAR + IRREGULAR)
def test_any_cell_in_the_middle(in_bulk, separator, column, cell):
    assert in_bulk(lines_of(separator, cell, column)) or cell in IRREGULAR


@pytest.mark.parametrize("line", LINES)
def test_any_line_in_the_middle(in_bulk, line):
    lines = lines_of(",")
    in_bulk([*lines[:500], line.format(s=","), *lines[500:]])


@pytest.mark.parametrize(
    "options",
    [
        {"ending": "\r\n"},
        {"encoding": "utf-8-sig"},
        {"types": {"count": "nominal"}},
        {"missing": ["7"]},
        {"header": False},
    ],
    ids=str,
)
def test_options(in_bulk, options):
    assert in_bulk(["A title", "", *lines_of("\t")], **options)


def test_a_title_and_windows_line_ends_are_still_read_in_bulk(in_bulk):
    assert in_bulk(["A title", "", *lines_of(";")], "\r\n", "utf-8-sig")


def test_a_footer_and_another_encoding_are_not(in_bulk):
    assert not in_bulk([*lines_of(","), "Source: a survey"])
    assert not in_bulk(lines_of(",", "Žluťoučký", 2), encoding="cp1250")


@pytest.mark.parametrize("cells", [("01234", "00555"), ("true", "FALSE"), ("+1.50", "+2"), (".5", "1.")])
def test_repeated_labels_that_look_like_values(in_bulk, cells):
    assert in_bulk(["size,code,class", *(f"{n}.5,{cells[n % 2]},{'ab'[n % 3 > 0]}" for n in range(700))])

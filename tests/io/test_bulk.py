"""A large file gives the same table whichever reader takes its middle."""

import numpy as np
import pandas as pd
import pytest

from orepan import OrepanError
from orepan.io.cells import drafts, labels
from orepan.io.formats import delimited
from orepan.io.formats.bulk import text
from orepan.io.options import ReadOptions
from orepan.io.passing import cells_as_given
from orepan.io.reading import load_table
from orepan.io.source import Cells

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
    "Total",
    "two\nlines",
    '"quoted"',
    "<5",
    "'t Hart",
]
IRREGULAR = ["size", "'=1+1"]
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
    monkeypatch.setattr(text, "_HEAD", 500)
    monkeypatch.setattr(text, "_TAIL", 500)
    monkeypatch.setattr(text, "BLOCK", 5_000)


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
    given = cells_as_given(table.source, table, "delimited")
    frames = [table.frame.to_csv(), str(table.frame.dtypes), given.to_csv()]
    notes = [note for note in table.notes if "Decimal commas" not in note.text]
    in_bulk = not all(isinstance(column, Cells) for column in table.source.columns)
    return (frames, notes, table.dialect, table.lossy, table.source.lines.tolist()), in_bulk


@pytest.fixture
def in_bulk(write, monkeypatch):
    """Checks that both readers give the same table or refusal, and returns whether the bulk reader took the file."""

    def compare(lines, ending="\n", encoding="utf-8", **options):
        path = write(ending.join(lines) + ending, "a [1].csv", encoding)
        monkeypatch.setattr(delimited, "SMALLEST_IN_BULK", path.stat().st_size + 1)
        general = outcome(path, options)[0]
        monkeypatch.setattr(delimited, "SMALLEST_IN_BULK", 0)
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


@pytest.mark.parametrize("end", [["Source: a survey"], ["", "Land of Oz"], ["# a remark", ""], ["1e9,1e9,Total,"]])
def test_a_footer_is_too(in_bulk, end):
    assert in_bulk([*lines_of(","), *end])


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16"])
def test_another_encoding_is_too(in_bulk, encoding):
    assert in_bulk(lines_of(",", "Žluťoučký kůň", 2), "\r\n", encoding)


@pytest.mark.parametrize("between", ["", ",,,", "# checked, and right"])
def test_lines_between_the_rows_are_too(in_bulk, between):
    lines = lines_of(",")
    for place in (690, 520, 450, 3):
        lines.insert(place, between)
    assert in_bulk(lines)


def test_separators_at_the_ends_and_spaces_after_them_are_too(in_bulk):
    assert in_bulk([line.replace(",", ", ") + "," for line in lines_of(",")])


def test_a_second_table_is_refused(in_bulk):
    lines = lines_of(",")
    assert not in_bulk([*lines[:500], "", "mass,number,land,kind", *lines[500:]])


@pytest.mark.parametrize("cell", ["2024-03-01", "2024-02-30", "", "NA", "31.01.2024", "2024-03-01T10:00:00Z", "2024"])
def test_any_cell_among_dates(in_bulk, cell):
    days = pd.date_range("2020-01-01", periods=700, freq="31h").astype(str).tolist()
    days[500] = cell
    assert in_bulk(["day,n", *(f"{day},{n}" for n, day in enumerate(days))])


@pytest.mark.parametrize("odd", ["k7", "K7", "?", "k 7 ", "ž"])
def test_many_labels_are_read_like_a_few(write, monkeypatch, odd):
    path = write("key,n\n" + "".join(f"k{n % 300},{n}\n" for n in range(1500)) + f"{odd},1\n")
    usual = outcome(path, {})
    monkeypatch.setattr(labels, "_MANY_LABELS", 100)
    monkeypatch.setattr(drafts, "_MANY_CELLS", 100)
    assert outcome(path, {}) == usual


@pytest.mark.parametrize("cells", [("01234", "00555"), ("true", "FALSE"), ("+1.50", "+2"), (".5", "1.")])
def test_repeated_labels_that_look_like_values(in_bulk, cells):
    assert in_bulk(["size,code,class", *(f"{n}.5,{cells[n % 2]},{'ab'[n % 3 > 0]}" for n in range(700))])


@pytest.mark.parametrize("late", ["1.10", "1.25", "1.50"])
def test_a_version_that_comes_only_in_the_middle(in_bulk, late):
    assert in_bulk(["version,n", *(f"{late if n == 500 else 1 + n % 4 / 10},{n}" for n in range(700))])


def test_a_column_of_versions_does_not_prove_the_decimal_mark(in_bulk):
    rows = [f"{['1.1', '1.10', '1.2'][i % 3]};{['1.234', '12.500', '950', '7'][i % 4]};{i}" for i in range(700)]
    assert in_bulk(["version;amount;count", *rows])

"""The compiled parser, against Python's own."""

import csv
import io
from datetime import datetime, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from orepan.io.formats.bulk.kernels.rows import (
    DATE,
    IRREGULAR,
    NUMBER,
    TEXT,
    code_cells,
    count_lines_and_quotes,
    split_rows,
)


def split(text, forms):
    """The plain values, each row's line, and the other cells of each column; or None."""
    data = np.frombuffer(text.encode() + b"\n" * 32, np.uint8).copy()
    size = len(text.encode())
    n_lines, n_quotes = count_lines_and_quotes(data[:size])
    assert (n_lines, n_quotes) == (text.count("\n"), text.count('"'))
    numbers = np.empty((len(forms), n_lines))
    lines = np.empty(n_lines, np.int64)
    spans = np.empty((len(forms), n_lines, 3), np.int64)
    n_spans = np.zeros(len(forms), np.int64)
    columns = np.array(forms, np.uint8), np.arange(len(forms), dtype=np.uint64)
    n_rows, _ = split_rows(data, 0, size, 1, n_lines, (44, 46, False), *columns, numbers, 0, lines, spans, n_spans)
    if n_rows == IRREGULAR:
        return None
    cells = []
    for own, n in zip(spans, n_spans, strict=True):
        codes, offsets, packed = code_cells(data, own[:n])
        assert len(offsets) - 1 == len({data[start:stop].tobytes() for _, start, stop in own[:n]})
        cells.append([packed[offsets[code] : offsets[code + 1]].tobytes().decode() for code in codes])
    return numbers[:, :n_rows], lines[:n_rows].tolist(), cells


def test_numbers_are_the_nearest_floats():
    random = np.random.default_rng(0)
    values = (random.standard_normal(20_000) * 10.0 ** random.integers(-6, 14, 20_000)).tolist()
    cells = [pattern.format(value) for pattern in ("{!r}", "{:.3f}", "{:.18e}", "{:.6E}") for value in values]
    cells += [f"{2**53 + 1}.0", f"{2**53 + 3}.0", "0.1000000000000000055", "1e22", "1e23", "-0", "0.000"]
    (numbers,), _, (others,) = split("\n".join(cells) + "\n", [NUMBER])
    is_read = ~np.isnan(numbers)
    assert others == np.array(cells)[~is_read].tolist()
    assert is_read.mean() > 0.95
    assert np.array_equal(numbers[is_read], np.array(list(map(float, cells)))[is_read])


def test_what_may_be_a_code_is_left_as_text():
    cells = ["007", "1234567890123456", "+5", "1e", "1e9999", "-", ".5", "5 ", "1.2.3", "nan", "1" * 40 + ".5"]
    assert split("\n".join(cells) + "\n", [NUMBER])[2] == [cells]


@given(st.lists(st.datetimes().map(lambda moment: moment.replace(microsecond=0)), min_size=1), st.sampled_from(" T"))
def test_dates(moments, gap):
    wrong = ["2023-02-29", "1900-02-29", "2024-13-01", "2024-01-01 24:00:00", "0000-01-01", "2024-1-1"]
    cells = [*(moment.isoformat(gap) for moment in moments), "2000-02-29", *wrong]
    (ticks,), _, (others,) = split("\n".join(cells) + "\n", [DATE])
    expected = [
        (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1) for moment in [*moments, datetime(2000, 2, 29)]
    ]
    assert (ticks.view(np.int64)[: len(expected)].tolist(), others) == (expected, wrong)


CELLS = st.text('ab,"\n Ž', max_size=20).map("k{}".format)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=80), st.sampled_from(["\n", "\r\n"]))
def test_what_csv_writes_is_split_as_it_was(rows, ending):
    csv.writer(text := io.StringIO(), lineterminator=ending).writerows(rows)
    _, lines, cells = split(text.getvalue(), [TEXT, TEXT])
    assert list(zip(*cells, strict=True)) == rows
    assert lines == np.cumsum([1, *(1 + "".join(row).count("\n") for row in rows[:-1])]).tolist()


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["a", "1", ",", '"', '""', "\n", "\r\n", "a,b\n", " "]), max_size=9))
def test_any_text_is_split_as_csv_does_or_not_at_all(pieces):
    text = "".join(pieces) + "\n"
    if found := split(text, [TEXT, TEXT]):
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), strict=True) if "".join(row).strip()]
        assert list(map(list, zip(*found[2], strict=True))) == rows

import re

import pytest

from orepan import OrepanError
from orepan.io import streaming
from orepan.io.options import ReadOptions
from orepan.io.reading import open_source

ROWS = b"1,2\n" * 500


@pytest.fixture
def refusal(write, monkeypatch):
    """The message for a file that has `bad_row` at line 502, in a later part than the first."""
    monkeypatch.setattr(streaming, "PART_BYTES", 400)

    def refusal(bad_row, name="table.csv"):
        path = write(b"x,y\n" + ROWS + bad_row + ROWS, name)
        with pytest.raises(OrepanError) as raised:
            list(streaming.parts_of(path, ReadOptions(encoding="utf-8"), open_source))
        return str(raised.value)

    return refusal


@pytest.mark.parametrize("bad_row", [b"1,2,3\n", b"1,\0\n", b'1,"2"3\n'])
def test_a_refusal_in_a_later_part_leads_to_the_true_line(refusal, bad_row):
    found = re.search(r"line (\d+) .* Add (\d+) to that line's number", refusal(bad_row))
    assert int(found[1]) + int(found[2]) == 502


@pytest.mark.parametrize("name", ["table.csv", "line 7.csv"])
def test_a_refusal_that_names_no_line_gives_no_advice_on_its_number(refusal, name):
    assert refusal(b"1,\xff\n", name) == f"{name}: it is not text in utf-8. Name its encoding with --encoding."

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orepan import OrepanError, read_table, write_table

nan = np.nan


@pytest.fixture
def read(write):
    """Reads cells as the column x of a table, beside a column of labels."""

    def read(cells, separator="\t", **overrides):
        lines = [f'"{cell}"{separator}{"ab"[i % 2]}' for i, cell in enumerate(cells)]
        table = read_table(write("\n".join([f"x{separator}y", *lines])), **overrides)
        return table["x"], " ".join(table.attrs["notes"])

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "-2,25", "3"], [1.5, -2.25, 3]),
        (["1,234.5", "12,345,678", "1,000"], [1234.5, 12345678, 1000]),
        (["1.234,5", "1.000", "7"], [1234.5, 1000, 7]),
        (["1 234,5", "12\N{NO-BREAK SPACE}000"], [1234.5, 12000]),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234", "0,500"], [1.234, 0.5]),
        (["1,200", "987"], [1200, 987]),
        (["$1,234", "($5)", "-$7", "$-8"], [1234, -5, -7, -8]),
        (["12,50 €", "1.000 €"], [12.5, 1000]),
        (["7%", "-12.5 %", "1e1%"], [0.07, -0.125, 0.1]),
        (["1e-3", "+.5", "5.", "\N{MINUS SIGN}2", "3-", "1,5E+03"], [0.001, 0.5, 5, -2, -3, 1500]),
        (["\uff11\uff0e\uff15", "2"], [1.5, 2]),
        (["72.4 kg", "80kg", "1.250 kg"], [72.4, 80, 1.25]),
        (["08:30", "17:45:00"], [8.5, 17.75]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["1", "NA", "n/a", "null", "?", "#N/A", "-", "", "#DIV/0!", "NaN", "2"], [1, *[nan] * 9, 2]),
        (["1", "inf", "-Infinity"], [1, np.inf, -np.inf]),
    ],
)
def test_numbers(read, cells, values):
    np.testing.assert_array_equal(read(cells)[0], values)


@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5),
    mark=st.sampled_from(".,"),
)
def test_any_float_is_read_exactly(read, values, mark):
    assert read([repr(value).replace(".", mark) for value in [0.5, *values]])[0].tolist() == [0.5, *values]


def test_an_ambiguous_number_is_refused_until_something_settles_it(read, write):
    with pytest.raises(OrepanError, match=r"'1,234' in data row 1 \(line 2\).*--decimal"):
        read(["1,234", "2,345"])
    assert read(["1,234"], decimal=",")[0][0] == 1.234
    assert read(["1,234"], decimal="point")[0][0] == 1234
    assert read_table(write("a;b\n1.234;0,5\n2.345;1,5"))["a"][0] == 1234


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "456"],
        ["12345678901234567891", "2"],
        ["1_000", "2_000"],
        ["1.2.10", "1.3.11"],
        ["$5", "€6"],
        ["0", "1", "2", "3+"] * 5,
    ],
)
def test_what_only_looks_like_numbers_stays_text(read, cells):
    assert read(cells)[0].tolist() == cells


def test_a_stray_word_is_named_by_row(read):
    values, notes = read(["1", "2", "twelve", "4"])
    np.testing.assert_array_equal(values, [1, 2, nan, 4])
    assert "'twelve' in data row 3 (line 4)" in notes
    assert read(["1", "2", "twelve", "4"], types={"X": "nominal"})[0][2] == "twelve"


@pytest.mark.parametrize(
    "cell",
    ["2024-01-15", "2024/1/15", "15.01.2024", "15. 1. 2024", "15/01/2024", "1/15/2024", "1/15/24", "15.01.24",
     "15-Jan-24", "15 January 2024", "Jan 15, 2024", "Monday, January 15th, 2024", "2024-01-15T00:00:00Z",
     "1/15/2024 12:00 AM", "2024-01-15 02:00:00.000+02:00"],
)  # fmt: skip
def test_dates(read, cell):
    assert read([cell, cell])[0].tolist() == [pd.Timestamp("2024-01-15")] * 2


def test_the_order_of_day_and_month_is_never_guessed(read):
    with pytest.raises(OrepanError, match=r"'01/02/2024'.*--date-order"):
        read(["01/02/2024", "03/04/2024"])
    with pytest.raises(OrepanError, match="some dates with the day first"):
        read(["13/02/2024", "03/14/2024"])
    assert read(["01/02/2024"], date_order="mdy")[0][0].month == 1
    assert read(["01/02/2024", "13/02/2024"])[0][0].month == 2
    with pytest.raises(OrepanError, match="year first or last"):
        read(["24-01-15", "23-12-01"])
    assert read(["99-01-15", "23-12-01"])[0][1] == pd.Timestamp("2023-12-01")
    assert read(["15/03/55"])[0][0].year == 1955
    assert read(["20240201"], types={"x": "date"})[0][0].month == 2


def test_an_impossible_date_is_named(read):
    values, notes = read(["2024-02-28", "2024-02-30", "2024-03-01"])
    assert values.isna().tolist() == [False, True, False]
    assert "'2024-02-30' in data row 2" in notes


def test_na_is_a_category_unless_the_numbers_use_markers(read, write):
    values, _ = read(["NA", "EU", "None", ""])
    assert (list(values.cat.categories), values.isna().sum()) == (["EU", "NA", "None"], 1)
    path = write("region,n\nNA,1\nEU,NA\nNone,3")
    assert list(read_table(path)["region"].cat.categories) == ["EU", "None"]
    assert "NA" in read_table(path, not_missing=["NA"])["region"].cat.categories


def test_the_users_own_markers(read):
    np.testing.assert_array_equal(read(["1", "-999", "-999.0"], missing=["-999"])[0], [1, nan, nan])


def test_rare_spellings_join_and_common_ones_stay(read):
    cells = ["New York"] * 8 + ["new york", "New  York", " NEW YORK "]
    values, notes = read(cells)
    assert (set(values), "3 cells" in notes) == ({"New York"}, True)
    assert read(cells, keep_spellings=True)[0].nunique() == 4
    values, notes = read(["hid", "hId"] * 5)
    assert (values.nunique(), "stay apart" in notes) == (2, True)
    assert read(["Plze\N{LATIN SMALL LETTER N WITH CARON}", "Plzen\N{COMBINING CARON}"] * 5)[0].nunique() == 1


def test_a_unit_is_reported_and_millions_are_no_metres(write):
    table = read_table(write("length,sales\n2m,900000\n3,2.5m\n4.5m,750000\n5m,1.2m\n"))
    assert (table["length"].tolist(), table["sales"].dtype) == ([2, 3, 4.5, 5], "category")
    assert "without the unit 'm' in 'length'" in str(table.attrs)


def test_midnight_keeps_its_time_zone(tmp_path):
    moments = pd.to_datetime(["2024-01-02 00:00", "2024-01-02 01:00"]).tz_localize("Asia/Tokyo")
    write_table(pd.DataFrame({"t": moments, "y": [1, 2]}), tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv")["t"].diff()[1] == pd.Timedelta(hours=1)


@pytest.mark.parametrize(
    "cells",
    [
        ["2.1", "2.10", "2.2", "3.0"],
        ["12E3", "45E1", "1234"],
        ["+420601234567", "+441234567890"],
        ["BB"] * 40 + ["Bb"] * 6 + ["bb"],
        ["0", "1", "2", ">3"] * 5,
        ["<30", ">30"],
    ],
)
def test_codes_stay_codes(read, cells):
    assert read(cells)[0].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["2.5", "2.50", "3.1", "3.10"], [2.5, 2.5, 3.1, 3.1]),
        (["2 kg", "500 g", "1.1 kg", "0"], [2, 0.5, 1.1, 0]),
        (["500 g", "900g", "1.1 kg"], [500, 900, 1100]),
        (["5%", "7", "6.5%"], [0.05, 0.07, 0.065]),
        (["5%", "0.07", "9%"], [0.05, 0.07, 0.09]),
        (["0 days 01:30:00", "1 day, 14:00:00", "-1 days +23:00:00"], [1.5, 38, -1]),
        (["138:30:00", "-0:15:00"], [138.5, -0.25]),
    ],
)
def test_numbers_come_to_one_scale(read, cells, values):
    assert read(cells)[0].tolist() == values


def test_results_beyond_a_limit_lie_beyond_every_measured_one(read):
    values, notes = read([*(5 + n / 2 for n in range(30)), *["<5", "< 5", "≤5"] * 3, ">20"])
    assert values[30:39].max() < values[:30].min() < values[:30].max() < values[39]
    assert "half the limit" in notes


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Новгород Самара Воронеж Иркутск Хабаровск"),
        ("cp1253", "Αθήνα Πάτρα Ηράκλειο Λάρισα Βόλος"),
        ("cp1254", "İzmir Eskişehir Muğla Çanakkale Şanlıurfa"),  # noqa: RUF001
        ("cp932", "仙台 広島 ひろさき 神戸 つくば"),
        ("cp949", "서울 부산 인천 대구 광주"),
        ("gb18030", "北京 上海 广州 深圳 哈尔滨"),
    ],
)
def test_encodings(write, encoding, words):
    towns = words.split() * 3
    text = "town,n\n" + "".join(f"{town},{n}\n" for n, town in enumerate(towns))
    assert read_table(write(text, encoding=encoding))["town"].tolist() == towns


def test_the_note_on_an_encoding_shows_every_accented_letter(write):
    table = read_table(write("town,n\nÁvila,1\nLeón,2\nGijón,3\nIruña,4\nJaén,5\n", encoding="cp1252"))
    letters = {letter for letter in "".join(table["town"]) if not letter.isascii()}
    assert len(letters) == 4
    assert letters <= set(table.attrs["notes"][0])


def test_a_spreadsheet_s_day_numbers_are_pointed_out_and_are_dates_on_request(read):
    cells = [45000 + n / 2 for n in range(12)]
    assert "may be a spreadsheet's dates" in read(cells)[1]
    assert read(cells, types={"x": "date"})[0][1] == pd.Timestamp("2023-03-15 12:00")


def test_a_rare_label_with_a_full_stop_joins_the_common_one(read):
    assert set(read(["left", "stayed"] * 5 + ["Stayed."])[0]) == {"left", "stayed"}

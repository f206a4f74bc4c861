import pytest

from orepan import OrepanError, read_table

HEADER = "town,area,rent,let\n"
BODY = "".join(f"{['Brno', 'Praha'][i % 2]},{30 + i}.5,{900 + 7 * i},{['yes', 'no', 'no'][i % 3]}\n" for i in range(12))
WORDS = "".join(f"{['red', 'blue'][i % 2]},{['s', 'm', 'l'][i % 3]},{['yes', 'no'][i // 7]}\n" for i in range(12))


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + (HEADER + BODY).replace(",", ";"),
        (HEADER + BODY).replace(",", "|"),
        (HEADER + BODY).replace(",", "   "),
        (HEADER + BODY).replace("\n", "\r"),
        "Flats, by town\n\n" + HEADER + BODY,
        "Report\nAuthor:,Ann\nYear:,2024\n\n" + HEADER + BODY,
        ",Size,Money,\n" + HEADER + BODY,
        HEADER + ",m2,EUR,\n" + BODY,
        HEADER + "\n" + BODY,
        HEADER + BODY + ",432,11262,\n",
        HEADER + BODY + "Total,432,11262,All\nAverage,36,938.5,\n",
        HEADER + BODY.replace("Brno,32", "Subtotal,62,1807,\nBrno,32") + "Subtotal,370,9455,\nTotal,432,11262,\n",
        HEADER + "Your town?,How large?,How dear?,Let?\n{a},{b},{c},{d}\n" + BODY,
        HEADER + "----,-,-,---\n" + BODY,
        HEADER + BODY + "Total,432,11262,\n",
        HEADER + BODY + "\nSource: the city, in its yearbook\n* estimated\n",
        HEADER + BODY + ",,,\nExported on 1 May,,,\n",
        HEADER + BODY.replace("\nPraha,35", "\n" + HEADER + "Praha,35"),
        HEADER + BODY.replace("\n", ",\n"),
        HEADER.replace("\n", ",\n") + BODY,
        "".join("," + line for line in (HEADER + BODY).splitlines(keepends=True)),
    ],
)
def test_what_surrounds_a_table_changes_nothing(write, text):
    assert read_table(write(text)).equals(read_table(write(HEADER + BODY)))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, ["column_1", "column_2", "column_3", "column_4"]),
        (WORDS, ["column_1", "column_2", "column_3"]),
        ("colour,size,sold\n" + WORDS, ["colour", "size", "sold"]),
        ("Shirts,,\ncolour,size,sold\n" + WORDS, ["colour", "size", "sold"]),
        ("town,2023,2024,let\n" + BODY, ["town", "2023", "2024", "let"]),
        ("name,2000,2005\n" + "".join(f"n{i},{i}.5,7\n" for i in range(12)), ["name", "2000", "2005"]),
        ("name,2024-01,2024-02\n" + "".join(f"n{i},{i}.5,7\n" for i in range(12)), ["name", "2024-01", "2024-02"]),
        ('"a" "y"\n' + "".join(f'"{i}" 1.5 "u v"\n' for i in range(12)), ["row", "a", "y"]),
        (
            "day;text;ref;sum\n" + "2024-01-01;pay;x;1,5\n" * 12 + "Closing balance;;;1.387,50",
            ["day", "text", "ref", "sum"],
        ),
        (",a,a,let\n" + BODY, ["column_1", "a", "a_2", "let"]),
        (",2023,2024,\ntown,size,size,let\n" + BODY, ["town", "2023 size", "2024 size", "let"]),
        ('"the\ntown",area,rent,let\n' + BODY, ["the town", "area", "rent", "let"]),
        ("km\n" + "1,5\n" * 12, ["km"]),
        ("0,1,2\n" + "7,3.5,1\n" * 12, ["0", "1", "2"]),
    ],
)
def test_names(write, text, names):
    table = read_table(write(text))
    assert (list(table), len(table)) == (names, 12)


@pytest.mark.parametrize(
    "row",
    [
        "Brno,big,900,no",
        "Cheb,<0.1,<0.5,",
        "Cheb,unknown,unknown,",
        "Total Energies,11,25,",
        "Average,3,900,",
        "Cheb,,,",
    ],
)
def test_odd_rows_at_either_end_are_data(write, row):
    assert len(read_table(write(f"{HEADER}{row}\n{BODY}"))) == len(read_table(write(HEADER + BODY + row))) == 13


def test_overrides(write):
    path = write("Flats\n" + HEADER + BODY + "Total,432,11262,\n")
    assert len(read_table(path, skip_rows=1, skip_last=0)) == 13
    assert len(read_table(path, skip_rows=1, header=False, skip_last=3)) == 11
    assert list(read_table(write(BODY), header=True))[:2] == ["Brno", "30.5"]
    assert read_table(write("a;b\nŁódź;1\n", encoding="iso8859_2"), encoding="iso8859_2")["a"][0] == "Łódź"
    with pytest.raises(OrepanError, match="Did you mean 'separator'"):
        read_table(path, seperator=";")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + BODY + "Brno,3", "line 14 has 2 fields, 4 expected"),
        (HEADER + "Brno,3,5,900,no\n" + BODY, "line 2 has 5 fields, 4 expected"),
        (HEADER + "Brno,3,900,\n" + "Brno,3,5,900,\n" + BODY, "line 3 has 5 fields, 4 expected"),
        (HEADER + BODY + '"Brno,3,900,no\n' + BODY, "line 14 has a quote that is never closed"),
        (HEADER + BODY * 9 + "a\0b,1,2,no", "not a text table"),
        (HEADER + BODY + "\nshop,staff,,\n" + "a,1,,\n" * 3, "line 15 starts a second table.*--skip-last 4"),
        ("\n \n,,\n", "the file is empty"),
        ("<html><table>", "it is HTML"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(OrepanError, match=message):
        read_table(write(text))


def test_a_table_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr("orepan.io.source.MOST_CELLS", 40)
    with pytest.raises(OrepanError, match="over 40 cells"):
        read_table(write(HEADER + BODY))


@pytest.mark.parametrize(
    ("text", "n_rows"),
    [
        ("zone,n\na,4\nb,5\n,9\n", 3),
        ("zone,n,m\na,4,1\nb,5,6\n,9,7\n", 2),
        ("zone,n\n" + "a,4\nb,5\n" * 5 + ",45\n", 10),
        ("firm,sales\nBP,240\nEni,130\nShell,380\nTotal,260\n", 4),
        ("firm,sales\nBP,240\nEni,130\nTotal,9000\n", 2),
    ],
)
def test_a_total_needs_strong_evidence(write, text, n_rows):
    assert len(read_table(write(text))) == n_rows


@pytest.mark.parametrize(
    "text",
    [
        "town\tkind\tn\nNew York\ta\t1\nLos Angeles\tb\t2\n\nCensus Bureau, Book of Towns, 2020\n",
        "town,kind,n\r\nNew York,a,1\r\nLos Angeles,b,2\r\n\x1a",
        "town,kind,n\n,-,$\nNew York,a,1\nLos Angeles,b,2\n",
        "town,kind,n\nNew York,a,1\n# checked\nLos Angeles,b,2\n",
    ],
)
def test_what_is_around_and_among_the_rows_is_no_data(write, text):
    expected = {"town": ["New York", "Los Angeles"], "kind": ["a", "b"], "n": [1, 2]}
    assert read_table(write(text)).to_dict("list") == expected


def test_quotes_and_apostrophes_that_belong_to_a_cell(write):
    assert read_table(write('song\tn\n"Heroes" Live\t1\nLow\t2\n'))["song"].tolist() == ['"Heroes" Live', "Low"]
    labels = ["'-1'", "'1'", "'-inf-3]'", "'=a'"]
    assert read_table(write("k,n\n" + ",1\n".join(labels) + ",2\n"))["k"].tolist() == labels

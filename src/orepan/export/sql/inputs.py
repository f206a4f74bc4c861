"""A table's columns as the model reads them: numbers, seconds since 1970, and categories in their training spelling."""

from orepan.data.date_parts import DatePart
from orepan.data.missing import Markers
from orepan.export.sql.spelling import Speller, identifier
from orepan.io.column import BLANK, Column
from orepan.io.kinds import Kind
from orepan.io.values import plain_spelling


def read_column(speller: Speller, column: Column, markers: Markers) -> str:
    """A missing marker is NULL, and so is an unseen category."""
    value = f"t.{identifier(column.name)}"
    marks = [plain_spelling(marker) for marker in markers.texts]
    spellings = column.other_spellings()
    plain_text = _plain_text(value, [*marks, *spellings])
    missing = speller.constant(BLANK) if BLANK in column.categories else "NULL"
    if column.nominal:
        read = _category(speller, column, value, plain_text)
        if missing != "NULL":
            read = f"CASE WHEN COALESCE(CAST({value} AS TEXT), '') = '' THEN {missing} ELSE {read} END"
    elif column.kind is Kind.DATE:
        read = speller.dialect.seconds.format(value)
        plain_text = f"REPLACE({_plain_text(value, [])}, ' 00:00:00', '')"
    else:
        read = speller.dialect.number.format(value)
        for number in markers.numbers:
            read = f"NULLIF({read}, {speller.number(number, beside_double=True)})"
    if not marks:
        return read
    return f"CASE WHEN {plain_text} IN ({', '.join(map(speller.constant, marks))}) THEN {missing} ELSE {read} END"


def _plain_text(value: str, sought: list[str]) -> str:
    """As `plain_spelling`. Zeros are taken off only if a number is among the texts that are `sought`."""
    folded = f"RTRIM(LOWER(TRIM(CAST({value} AS TEXT))), '.')"
    if all(text.strip("-.0123456789") for text in sought):
        return folded
    # The first tests leave only a number: digits, one point at most, and a sign before them.
    return (
        f"CASE WHEN LTRIM({folded}, '-.0123456789') <> '' OR LTRIM({folded}, '-.') = '' "
        f"OR {folded} LIKE '%.%.%' OR {folded} LIKE '_%-%' THEN {folded} "
        f"ELSE COALESCE(NULLIF(LTRIM(CASE WHEN {folded} LIKE '%.%' THEN RTRIM(RTRIM({folded}, '0'), '.') "
        f"ELSE {folded} END, '0'), ''), '0') END"
    )


def _category(speller: Speller, column: Column, value: str, plain_text: str) -> str:
    spellings = column.other_spellings()
    picks = (
        f"WHEN {speller.constant(text)} THEN {speller.constant(column.categories[code])}"
        for text, code in spellings.items()
    )
    read = f"CASE {plain_text} {' '.join(picks)} END" if spellings else "CAST(NULL AS TEXT)"
    # A database folds only some letters and spaces, and some categories differ in nothing else.
    exact = [
        text
        for code, text in enumerate(column.categories)
        if not (text.isascii() and spellings.get(text.lower()) == code)
    ]
    if not exact:
        return read
    text = f"CAST({value} AS TEXT)"
    return f"CASE WHEN {text} IN ({', '.join(map(speller.constant, exact))}) THEN {text} ELSE {read} END"


def date_part(speller: Speller, part: DatePart) -> str:
    dialect = speller.dialect
    number = dialect.date_part.format(dialect.date_fields[part.part], speller.alias[part.date])
    if not part.nominal:
        return speller.double(number)
    # Every database counts months from 1, and weekdays from 0 on Sunday.
    places = range(1, 13) if part.part == "month" else (1, 2, 3, 4, 5, 6, 0)
    picks = (f"WHEN {place} THEN '{name}'" for place, name in zip(places, part.categories, strict=True))
    return f"CASE {number} {' '.join(picks)} END"

"""Weka's ARFF: dense or sparse, with dates and row weights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from orepan.errors import OrepanError
from orepan.formatting import count, quote
from orepan.io.column import WEIGHT_COLUMN, Column
from orepan.io.formats.decoding import read_text
from orepan.io.formats.java_dates import parse_dates
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind, kind_of
from orepan.io.options import ReadOptions
from orepan.io.source import Source, check_size
from orepan.io.stored import Stored
from orepan.io.values import LARGEST_EXACT_INTEGER

_TOKEN = re.compile(
    r"""
      '(?:[^'\\]|\\.)*'  # quoted text, with backslash escapes
    | "(?:[^"\\]|\\.)*"
    | %.*                # a comment
    | [{}]
    | [^\s,{}%]+         # a bare word
    """,
    re.VERBOSE,
)
_PLAIN_ROW = re.compile(r"[^\s'\"{}%]+")  # only bare words and commas, so a fast split will do
_LINE_BREAK = re.compile(r"\r\n?|\n")
_ESCAPE = re.compile(
    r"\\(?:(?P<octal>[0-3][0-7]{0,2}|[4-7][0-7]?)|(?P<letter>.))"
)  # as Java's StreamTokenizer has them
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_NUMERIC = ("numeric", "real", "integer")
_IGNORED_KEYWORDS = ("@relation", "@inputs", "@outputs", "@input", "@output")  # All but the first are KEEL's.
_MOST_INDEX_DIGITS = 9
_INFINITIES = {"inf": "Infinity", "-inf": "-Infinity"}  # as Java spells them

_ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"

# Lines with their numbers. The header and the data are read from one such iterator.
_Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str  # numeric, nominal, string or date
    categories: tuple[str, ...] = ()
    date_pattern: str = ""

    @property
    def omitted(self) -> str:
        """The token that a sparse row means by leaving the attribute out."""
        if self.categories:
            return _quoted(self.categories[0])
        return "0" if self.type == "numeric" else "?"


def read(path: Path, options: ReadOptions) -> Source:
    """Read typed columns. Row weights, if there are any, become the first column."""
    text, _, notes = read_text(path, options.encoding)
    lines = enumerate(_LINE_BREAK.split(text), 1)
    attributes = _read_header(lines)
    rows, line_numbers, weights = _read_data(lines, attributes)
    cells = list(np.array(rows, object).T)
    if weights:
        attributes.insert(0, _Attribute(WEIGHT_COLUMN, "numeric"))
        cells.insert(0, np.array([weights.get(row, "1") for row in range(len(rows))], object))
    names = [attribute.name for attribute in attributes]
    columns = [_column(attribute, tokens, line_numbers) for attribute, tokens in zip(attributes, cells, strict=True)]
    return Source(names, columns, np.array(line_numbers), notes=notes, exact_labels=True)


def _read_header(lines: _Lines) -> list[_Attribute]:
    """Consume the lines up to and including @data."""
    attributes = []
    for line_number, line in lines:
        tokens = _tokens(line)
        if not tokens:
            continue
        keyword = tokens[0].lower()
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_attribute(tokens[1:], line_number, line))
        elif keyword not in _IGNORED_KEYWORDS:
            raise OrepanError(f"line {line_number} is not part of an ARFF header: {quote(line)}.")
    if not attributes:
        raise OrepanError("it declares no attributes, so it is not ARFF.")
    return attributes


def _read_data(lines: _Lines, attributes: list[_Attribute]) -> tuple[list[list[str]], list[int], dict[int, str]]:
    """Return each row's tokens, each row's line number, and the weights of the rows that have one."""
    rows: list[list[str]] = []
    line_numbers = []
    weights = {}
    omitted = [attribute.omitted for attribute in attributes]
    # Rows are counted first, because a short sparse row expands to every attribute.
    data_lines = [(number, line) for number, line in lines if line.lstrip()[:1] not in ("", "%")]
    check_size(len(data_lines), len(attributes))
    for line_number, line in data_lines:
        tokens = list(filter(None, line.split(","))) if _PLAIN_ROW.fullmatch(line) else _tokens(line)
        if not tokens:
            continue
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":  # A weight ends the row, as in {2}.
            weights[len(rows)] = tokens[-2]
            tokens = tokens[:-3]
        if tokens[0] == "{":
            tokens = _expand_sparse(tokens, omitted, line_number, line)
        if len(tokens) != len(attributes):
            raise OrepanError(
                f"line {line_number} has {count(len(tokens), 'field')}, {len(attributes)} expected. "
                "Write ? for a missing value, and put quotes around text with spaces."
            )
        rows.append(tokens)
        line_numbers.append(line_number)
    if not rows:
        raise OrepanError("it has no data rows, only names.")
    return rows, line_numbers, weights


def _tokens(line: str) -> list[str]:
    """Split a line, less its comment. Quotes stay on, so that '?' and '{' are still text."""
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    """The text that a token stands for."""
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return _ESCAPE.sub(_unescaped, token[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    return _ESCAPES.get(escape["letter"], escape["letter"])


def _quoted(text: str) -> str:
    """The token for a text: bare if it is a simple word or number, and else quoted and escaped."""
    if re.fullmatch(r"[\w.+-]+", text):
        return text
    text = re.sub(r"([\\'%])", r"\\\1", text)
    return "'" + text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t") + "'"


def _attribute(tokens: list[str], line_number: int, line: str) -> _Attribute:
    """Parse what follows @attribute."""
    if len(tokens) >= 2:
        name = _unquoted(tokens[0])
        kind = tokens[1].lower().split("[")[0]  # A range may follow a numeric type.
        rest = tokens[2:]
        if kind == "{" and rest[-1:] == ["}"]:
            categories = dict.fromkeys(map(_unquoted, rest[:-1]))
            return _Attribute(name, "nominal", categories=tuple(categories))
        if kind in _NUMERIC:
            return _Attribute(name, "numeric")
        if kind == "string":
            return _Attribute(name, "string")
        if kind == "date":
            return _Attribute(name, "date", date_pattern=" ".join(map(_unquoted, rest)) or _ISO_PATTERN)
    raise OrepanError(f"line {line_number} is not a numeric, nominal, string or date attribute: {quote(line.strip())}.")


def _expand_sparse(tokens: list[str], omitted: list[str], line_number: int, line: str) -> list[str]:
    """Turn {index value, index value} into one token for each attribute."""
    row = omitted.copy()
    indices = tokens[1:-1:2]
    values = tokens[2:-1:2]
    # The length is checked first, as `int` raises an error of its own on thousands of digits.
    valid = all(index.isdecimal() and len(index) <= _MOST_INDEX_DIGITS and int(index) < len(row) for index in indices)
    if tokens[-1] != "}" or len(indices) != len(values) or not valid:
        raise OrepanError(f"line {line_number} is not a sparse row of these attributes: {quote(line.strip())}.")
    for index, value in zip(indices, values, strict=True):
        row[int(index)] = value
    return row


def _column(attribute: _Attribute, tokens: np.ndarray, line_numbers: list[int]) -> pd.Series:
    """Convert each distinct token once, and refuse one that does not fit the declared type."""
    codes, distinct = pd.factorize(tokens)
    texts = np.array([None if token == "?" else _unquoted(token) for token in distinct], object)
    if attribute.type == "string":
        return Stored.of(texts[codes], pa.large_string()).typed()
    if attribute.type == "nominal":
        categories = list(attribute.categories)
        category_codes = pd.Index(categories, dtype=object).get_indexer(texts)
        values = pd.Series(pd.Categorical.from_codes(category_codes, categories))
        wanted = "a declared category"
    elif attribute.type == "numeric":
        spells_nan = [text is not None and text.lower() == "nan" for text in texts]
        texts[spells_nan] = None
        values = pd.Series(list(map(_number, texts)), dtype=float)
        wanted = "a number"
    else:
        values = _dates(texts, attribute)
        wanted = f"a date like {attribute.date_pattern}"
    invalid = values.isna().to_numpy() & pd.notna(texts)
    if invalid.any():
        row = int(invalid[codes].argmax())
        raise OrepanError(
            f"line {line_numbers[row]} has {quote(texts[codes[row]])} for {quote(attribute.name)}, "
            f"which is not {wanted}. Correct it, or write ?."
        )
    return values.take(codes).reset_index(drop=True)


def _number(text: str | None) -> float:
    """The value, or NaN. Python's 1_000 is no number here."""
    try:
        return float(text) if text and "_" not in text else np.nan
    except ValueError:
        return np.nan


def _dates(texts: np.ndarray, attribute: _Attribute) -> pd.Series:
    try:
        return parse_dates(texts, attribute.date_pattern)
    except (ValueError, re.error):
        raise OrepanError(f"the date pattern of {quote(attribute.name)} cannot be read. Use yyyy-MM-dd.") from None


def write(frame: pd.DataFrame, path: Path, relation: str = "table") -> None:
    """Write dense ARFF. Declared categories are kept, used or not, and a column of weights becomes the rows' own."""
    weights = None
    if WEIGHT_COLUMN in frame and frame.shape[1] > 1 and kind_of(frame[WEIGHT_COLUMN]) is Kind.NUMERIC:
        weights = [f"{{{weight}}}" for weight in spell(frame[WEIGHT_COLUMN], "1")]
        frame = frame.drop(columns=WEIGHT_COLUMN)
    header = [f"@relation {_quoted(relation)}", ""]
    columns = []
    for name, values in frame.items():
        if (
            values.dtype.kind != "f"
            and kind_of(values) is Kind.NUMERIC
            and (values.abs() > LARGEST_EXACT_INTEGER).any()
        ):
            values = values.astype("string")  # Weka holds every number as a float, which would merge long keys.
        column = Column.learn(name, values, keep_unused=True)
        declared = "numeric"
        cells = [_INFINITIES.get(cell, cell) for cell in spell(values, "?")]
        if column.nominal:
            cells = spell(values, "?", _quoted)
            declared = "{" + ",".join(map(_quoted, column.categories)) + "}" if column.categories else "string"
        elif column.kind is Kind.DATE:
            declared, cells = _spell_dates(values)
        header.append(f"@attribute {_quoted(name)} {declared}")
        columns.append(cells)
    if weights:
        columns.append(weights)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\n".join([*header, "", "@data", ""]))
        file.writelines(",".join(row) + "\n" for row in zip(*columns, strict=True))


def _spell_dates(values: pd.Series) -> tuple[str, list[str]]:
    """Return the attribute's type and its cells, in the coarsest of days, seconds and milliseconds that is exact."""
    timestamps = pd.to_datetime(values, utc=True).dt.tz_localize(None).dt.as_unit("us").to_numpy()
    known = timestamps[~np.isnat(timestamps)]
    patterns = {"D": "yyyy-MM-dd", "s": _ISO_PATTERN, "ms": _ISO_PATTERN + ".SSS"}
    exact_units = (unit for unit in patterns if (known.astype(f"M8[{unit}]") == known).all())
    unit = next(exact_units, "ms")
    cells = np.where(np.isnat(timestamps), "?", timestamps.astype(f"M8[{unit}]").astype(str))
    return f'date "{patterns[unit]}"', cells.tolist()

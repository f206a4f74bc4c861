"""Weka's ARFF: dense or sparse, with dates and row weights."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import count, quote
from orepan.io.column import WEIGHT_COLUMN, Column
from orepan.io.formats.decoding import decode
from orepan.io.formats.spelling import spell
from orepan.io.kinds import Kind
from orepan.io.options import ReadOptions
from orepan.io.source import Source, categorical, check_size

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+""")
_PLAIN_ROW = re.compile(r"[^\s'\"{}%]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
# From Java's date patterns to strptime's.
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "EEE": "%a"}
_DATE_LETTERS = dict(zip("yMdHhmsSaZXzE", ["%" + letter for letter in "YmdHIMSfpzzZa"], strict=True))


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str  # numeric, nominal, string or date
    details: list[str]  # the categories, or the date pattern

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return (
            _quoted(self.details[0])
            if self.type == "nominal" and self.details
            else "0"
            if self.type == "numeric"
            else "?"
        )


def read(path: Path, options: ReadOptions) -> Source:
    text, _, notes = decode(path.read_bytes(), options.encoding)
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    attributes = []
    for number, line in lines:
        keyword = (tokens := _tokens(line)) and tokens[0].lower()
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_attribute(tokens[1:], number, line))
        elif keyword and keyword not in ("@relation", "@inputs", "@outputs", "@input", "@output"):
            raise OrepanError(f"line {number} is not part of an ARFF header: {quote(line)}.")
    if not attributes:
        raise OrepanError("it declares no attributes, so it is not ARFF.")

    rows: list[list[str]] = []
    numbers = []
    weights = {}
    omitted = [attribute.omitted for attribute in attributes]
    for number, line in lines:
        tokens = list(filter(None, line.split(","))) if _PLAIN_ROW.fullmatch(line) else _tokens(line)
        if not tokens:
            continue
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weights[len(rows)] = tokens[-2]
            tokens = tokens[:-3]
        if tokens[0] == "{":
            tokens = _dense(tokens, omitted, number, line)
        if len(tokens) != len(attributes):
            raise OrepanError(
                f"line {number} has {count(len(tokens), 'field')}, {len(attributes)} expected. "
                "Write ? for a missing value, and put quotes around text with spaces."
            )
        rows.append(tokens)
        numbers.append(number)
        check_size(len(rows), len(attributes))
    if not rows:
        raise OrepanError("it has no data rows, only names.")

    cells = list(np.array(rows, object).T)
    if weights:
        attributes.insert(0, _Attribute(WEIGHT_COLUMN, "numeric", []))
        cells.insert(0, np.array([weights.get(row, "1") for row in range(len(rows))], object))
    columns = [_column(attribute, tokens, numbers) for attribute, tokens in zip(attributes, cells, strict=True)]
    return Source(
        [attribute.name for attribute in attributes], columns, np.array(numbers), notes=notes, exact_labels=True
    )


def _tokens(line: str) -> list[str]:
    """Quotes stay on, so that '?' and '{' are still text."""
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w.+-]+", text):
        return text
    text = re.sub(r"([\\'%])", r"\\\1", text)
    return "'" + text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t") + "'"


def _attribute(tokens: list[str], number: int, line: str) -> _Attribute:
    name, kind, *rest = [*tokens, "", ""][: max(2, len(tokens))]
    # A range may follow a numeric type.
    name = _unquoted(name)
    kind = kind.lower().split("[")[0]
    if kind == "{" and rest[-1:] == ["}"]:
        return _Attribute(name, "nominal", list(dict.fromkeys(map(_unquoted, rest[:-1]))))
    if kind in _NUMERIC:
        return _Attribute(name, "numeric", [])
    if kind in ("string", "date"):
        return _Attribute(name, kind, [" ".join(map(_unquoted, rest)) or _ISO_PATTERN])
    raise OrepanError(f"line {number} is not a numeric, nominal, string or date attribute: {quote(line.strip())}.")


def _dense(tokens: list[str], omitted: list[str], number: int, line: str) -> list[str]:
    row = omitted.copy()
    places = tokens[1:-1:2]
    values = tokens[2:-1:2]
    known = all(place.isdecimal() and len(place) < 10 and int(place) < len(row) for place in places)
    if tokens[-1] != "}" or len(places) != len(values) or not known:
        raise OrepanError(f"line {number} is not a sparse row of these attributes: {quote(line.strip())}.")
    for place, value in zip(places, values, strict=True):
        row[int(place)] = value
    return row


def _column(attribute: _Attribute, tokens: np.ndarray, numbers: list[int]) -> pd.Series:
    codes, distinct = pd.factorize(tokens)
    texts = np.array([None if token == "?" else _unquoted(token) for token in distinct], object)
    if attribute.type == "string":
        return categorical(texts[codes], pd.isna(texts)[codes])
    if attribute.type == "nominal":
        places = pd.Index(attribute.details, dtype=object).get_indexer(texts)
        values = pd.Series(pd.Categorical.from_codes(places, attribute.details))
        wanted = "a declared category"
    elif attribute.type == "numeric":
        values = pd.Series(list(map(_number, texts)), dtype=float)
        wanted = "a number"
        texts[[text is not None and text.lower() == "nan" for text in texts]] = None
    else:
        values = _dates(texts, attribute)
        wanted = f"a date like {attribute.details[0]}"
    if (wrong := (values.isna().to_numpy() & pd.notna(texts))[codes]).any():
        row = int(wrong.argmax())
        raise OrepanError(
            f"line {numbers[row]} has {quote(texts[codes[row]])} for {quote(attribute.name)}, which is not {wanted}. "
            "Correct it, or write ?."
        )
    return values.take(codes).reset_index(drop=True)


def _number(text: str | None) -> float:
    try:
        return float(text) if text and "_" not in text else np.nan
    except ValueError:
        return np.nan


def _dates(texts: np.ndarray, attribute: _Attribute) -> pd.Series:
    def convert(piece: re.Match[str]) -> str:
        if piece[1] is None:
            return piece[0].strip("'").replace("%", "%%")
        return _DATE_FIELDS.get(piece[0]) or _DATE_LETTERS.get(piece[1], piece[0])

    pattern = re.sub(r"'[^']*'|%|([A-Za-z])\1*", convert, attribute.details[0])
    try:
        moments = pd.to_datetime(pd.Series(texts), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error):
        raise OrepanError(f"the date pattern of {quote(attribute.name)} cannot be read. Use yyyy-MM-dd.") from None
    return moments.dt.tz_localize(None).dt.as_unit("us")


def write(frame: pd.DataFrame, path: Path, relation: str = "table") -> None:
    header = [f"@relation {_quoted(relation)}", ""]
    columns = []
    for name, values in frame.items():
        column = Column.learn(name, values, keep_unused=True)
        declared = "numeric"
        cells = spell(values, "?", _quoted)
        if column.nominal:
            declared = "{" + ",".join(map(_quoted, column.categories)) + "}" if column.categories else "string"
        elif column.kind is Kind.DATE:
            declared, cells = _spell_dates(values)
        header.append(f"@attribute {_quoted(name)} {declared}")
        columns.append(cells)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\n".join([*header, "", "@data", ""]))
        file.writelines(",".join(row) + "\n" for row in zip(*columns, strict=True))


def _spell_dates(values: pd.Series) -> tuple[str, list[str]]:
    moments = pd.to_datetime(values, utc=True).dt.tz_localize(None).dt.as_unit("us").to_numpy()
    known = moments[~np.isnat(moments)]
    patterns = {"D": "yyyy-MM-dd", "s": _ISO_PATTERN, "ms": _ISO_PATTERN + ".SSS"}
    unit = next((unit for unit in patterns if (known.astype(f"M8[{unit}]") == known).all()), "ms")
    cells = np.where(np.isnat(moments), "?", moments.astype(f"M8[{unit}]").astype(str))
    return f'date "{patterns[unit]}"', cells.tolist()

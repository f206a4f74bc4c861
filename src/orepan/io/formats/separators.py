"""Detect the separator of a text table from its first lines."""

import re

import numpy as np

NO_SEPARATOR = "\0"  # The table has one column. No decoded text holds a NUL.
HEAD_LINES = 100
_HEAD_CHARACTERS = 50_000
_CANDIDATES = ",;\t|"

_FAKE_GAME_OUTPUT = re.compile(r" ![^,;\s]+$")  # ends a header such as: x y !class
_COMMA_NUMBER = re.compile(r"-?\d+(,\d+)?")  # 12 or -1,5
_QUOTED = re.compile(r'"[^"]*"')
_SPACED_NUMBER = re.compile(r"(^|\s)-?[\d.]+(\s|$)")  # a number between white space
_SPACED_FIELD = re.compile(r'"[^"]*"|\S+')  # quoted text, or a word


def detect_separator(head: list[str]) -> str:
    """Return the separator of a table that starts with these lines, or `NO_SEPARATOR`."""
    lines = [line.strip(" \r\n") for line in head if line.strip()]
    if not lines:
        return ","
    line_ends = np.cumsum(list(map(len, lines)))
    n_fitting = int(np.searchsorted(line_ends, _HEAD_CHARACTERS))
    lines = lines[: max(2, n_fitting)]
    header = lines[0]

    if _FAKE_GAME_OUTPUT.search(header) and "\t" not in header:
        return " "
    # One column with decimal commas would otherwise be split in two.
    if not any(separator in header for separator in _CANDIDATES) and all(map(_COMMA_NUMBER.fullmatch, lines[1:])):
        return NO_SEPARATOR
    if separator := _only_separator(lines):
        return separator
    import clevercsv  # It takes longer to import than a usual file takes to read.

    sample = "\n".join(line[:_HEAD_CHARACTERS] for line in lines)
    dialect = clevercsv.Detector().detect(sample, delimiters=list(_CANDIDATES))
    if dialect and dialect.delimiter:
        return dialect.delimiter

    # Titles may be among the first lines, so the rest is judged on the later half.
    data_lines = lines[len(lines) // 2 :]
    for separator in "\t;,":
        if all(separator in _QUOTED.sub("", line) for line in data_lines):
            return separator
    return " " if _is_space_separated(header, data_lines) else NO_SEPARATOR


def _only_separator(lines: list[str]) -> str:
    """The one candidate that occurs outside quotes, if every line has it equally often. Otherwise empty."""
    bare = [_QUOTED.sub("", line) for line in lines]
    found = [separator for separator in _CANDIDATES if any(separator in line for line in bare)]
    is_plain = len(found) == 1 and len({line.count(found[0]) for line in bare}) == 1
    return found[0] if is_plain else ""


def _is_space_separated(header: str, data_lines: list[str]) -> bool:
    """Whether spaces divide the lines into columns, and are not just those of one column of text."""
    n_names = len(_SPACED_FIELD.findall(header))
    field_counts = {len(_SPACED_FIELD.findall(line)) for line in data_lines}
    # R leaves the column of row names out of the header.
    if n_names < 2 or field_counts not in ({n_names}, {n_names + 1}):
        return False
    return header.startswith('"') or all(map(_SPACED_NUMBER.search, data_lines))

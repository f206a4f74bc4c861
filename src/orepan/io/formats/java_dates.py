"""Dates under a pattern of Java's SimpleDateFormat, which ARFF uses."""

import re

import numpy as np
import pandas as pd

# A piece of a pattern: quoted text, a percent sign, or a run of one letter.
_PIECE = re.compile(r"'[^']*'|%|(?P<letter>[A-Za-z])(?P=letter)*")
# From Java's patterns to strptime's: first the runs whose length matters, then the letters.
_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "EEE": "%a"}
_LETTERS = {
    "y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "%a",
    "H": "%H", "k": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p",
    "Z": "%z", "X": "%z", "z": "%z",
}  # fmt: skip
# The zones that Java knows by name, with their offsets from UTC. CST is the American one, as in Java's default.
_ZONES = {
    "-1000": "HST", "-0900": "AKST", "-0800": "PST AKDT", "-0700": "PDT MST", "-0600": "MDT CST", "-0500": "CDT EST",
    "-0400": "EDT AST", "-0300": "ADT BRT", "+0000": "UTC GMT WET", "+0100": "BST CET WEST", "+0200": "CEST EET SAST",
    "+0300": "EEST MSK", "+0800": "HKT SGT AWST", "+0900": "JST KST", "+0930": "ACST", "+1000": "AEST",
    "+1100": "AEDT", "+1200": "NZST", "+1300": "NZDT",
}  # fmt: skip
_OFFSETS = {name: offset for offset, names in _ZONES.items() for name in names.split()}
_ZONE_NAME = re.compile(rf"\b(?P<name>{'|'.join(_OFFSETS)})\b(?P<offset>[-+][\d:]+)?")  # PDT, or GMT+02:00
_SHORT_MILLISECONDS = re.compile(r"(?<=:\d\d[.,])\d{1,2}(?!\d)")
_YEARS_AHEAD = 20  # Java puts a two-digit year within the hundred years that end so long after today.


def parse_dates(texts: np.ndarray, pattern: str) -> pd.Series:
    """Timestamps in UTC, with NaT where a text does not fit. Raises ValueError or re.error for a wrong pattern."""
    strptime = _PIECE.sub(_strptime_piece, pattern)
    spelled = pd.Series(texts)
    if "%z" in strptime:
        spelled = spelled.str.replace(_ZONE_NAME, lambda zone: zone["offset"] or _OFFSETS[zone["name"]], regex=True)
    if "%f" in strptime:  # To Java, it is a number of milliseconds, and no fraction.
        spelled = spelled.str.replace(_SHORT_MILLISECONDS, lambda digits: digits[0].zfill(3), regex=True)

    def parsed(form: str) -> pd.Series:
        return pd.to_datetime(spelled, format=form, errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")

    moments = parsed(strptime)
    if "%y" in strptime:
        too_late = moments > pd.Timestamp.now() + pd.DateOffset(years=_YEARS_AHEAD)
        moments = moments.mask(too_late, moments - pd.DateOffset(years=100))
        moments = moments.fillna(parsed(strptime.replace("%y", "%Y")))  # A year in full is taken as it is.
    return moments


def _strptime_piece(piece: re.Match[str]) -> str:
    if piece["letter"] is None:
        return "'" if piece[0] == "''" else piece[0].strip("'").replace("%", "%%")
    return _FIELDS.get(piece[0]) or _LETTERS.get(piece["letter"], piece[0])

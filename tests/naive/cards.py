"""Add up a printed card as a person would, knowing nothing but its text."""

import re

import pandas as pd

SLOPE = re.compile(
    r"(?P<unit>unit|day|[\d.e+-]+)(?P<days> days)? of (?P<column>.+?) "
    r"(?:(?P<way>above|after|below|before) (?P<origin>.+?), (?:up|down) to (?P<end>[^,]+)"
    r"|from (?P<centre>.+?), within (?P<low>.+?) to (?P<high>[^,]+))"
)


def answer(text, row):
    """The number, or each printed class's probability."""
    lines = text.splitlines()
    listed = next((line for line in lines if line.startswith("A missing")), ": ").split(": ", 1)[1]
    typical = dict(pair.split(" = ") for pair in listed.split("; ") if pair)
    totals = None
    for line in lines[1:]:
        if found := re.fullmatch(r" +((?:[+-]?[\d.]+(?:e[+-]\d+)? +)+)((?:to start|if|per) .*)", line):
            earned = [float(points) * _times(found[2], row, typical) for points in found[1].split()]
            totals = earned if totals is None else [a + b for a, b in zip(totals, earned, strict=True)]

    rule = " ".join(lines)
    if len(totals) > 1:
        odds = [2 ** (total / 20) for total in totals]
        return {name: own / sum(odds) for name, own in zip(lines[1].split(), odds, strict=True)}
    if "double the odds" in rule:
        return {re.search(r" = (.*) \(", lines[0])[1]: 1 / (1 + 2 ** (-totals[0] / 20))}
    value = totals[0]
    if base := re.search(r"it is (\S+) \* 2\^\(total / 100\)", rule):
        value = float(base[1]) * 2 ** (value / 100)
    for words, bound in (("least", max), ("most", min)):
        if limit := re.search(rf"at {words} (-?[\d.]*\d)", rule):
            value = bound(value, float(limit[1]))
    return value


def _times(line, row, typical):
    if line == "to start with":
        return 1
    slopes, _, conditions = line.removeprefix("per ").rpartition("if ") if "if " in line else (line[4:], "", "")
    count = 1
    for slope in filter(None, slopes.removesuffix(", ").split(", times each ")):
        count *= _units(SLOPE.fullmatch(slope), row, typical)
    return count * all(_holds(condition, row, typical) for condition in filter(None, conditions.split(" and ")))


def _cell(name, row):
    if name in row:
        return row[name]
    part, date = name.split(" of ")
    if pd.isna(row[date]):
        return None
    return {"weekday": f"{row[date]:%a}", "month": f"{row[date]:%b}", "year": row[date].year, "hour": row[date].hour}[
        part
    ]


def _number(value):
    """Dates count in days."""
    is_date = isinstance(value, pd.Timestamp) or re.match(r"\d{4}-", str(value))
    return pd.Timestamp(value).timestamp() / 86_400 if is_date else float(value)


def _filled(name, row, typical):
    return typical[name] if pd.isna(_cell(name, row)) else _cell(name, row)


def _units(slope, row, typical):
    value = _number(_filled(slope["column"], row, typical))
    unit = 1 if slope["unit"] in ("unit", "day") else float(slope["unit"])
    if slope["centre"]:
        return (min(max(value, _number(slope["low"])), _number(slope["high"])) - _number(slope["centre"])) / unit
    origin = _number(slope["origin"])
    low, high = sorted([origin, _number(slope["end"])])
    return abs(min(max(value, low), high) - origin) / unit


def _holds(condition, row, typical):
    if found := re.fullmatch(r"(.+) is (missing|known)", condition):
        return pd.isna(_cell(found[1], row)) == (found[2] == "missing")
    if found := re.fullmatch(r"(.+?) (=|!=|in|not in) \{?(.+?)\}?", condition):
        return (_filled(found[1], row, typical) in found[3].split(", ")) == (found[2] in ("=", "in"))
    found = re.fullmatch(r"(?:(.+) < )?(.+?) (>|<=) (.+)", condition)
    value = _number(_filled(found[2], row, typical))
    return (value > _number(found[4])) == (found[3] == ">") and (found[1] is None or value > _number(found[1]))

"""How each database reads a column as a number or a time, and a literal as an exact double."""

import math
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

_MANTISSA_BITS = 53
_LARGEST_SHIFT = 62  # of a power of two that fits in SQLite's integers


@dataclass(frozen=True)
class Dialect:
    """`{0}` stands for a column, whatever type the database gave it."""

    number: str
    seconds: str
    greatest: str
    least: str
    date_part: str  # from one of `date_fields`, and seconds since 1970
    date_fields: Mapping[str, str]
    unnested: str = ""  # a column, from its values with commas between, and their type
    fence: str = ""  # stops the planner from copying a subquery's expressions into each use


# By way of text, so that a four-byte 0.1 is 0.1 and a boolean is 1 or 0.
_DOUBLE = (
    "NULLIF(CAST(CASE CAST({0} AS TEXT) WHEN 'true' THEN '1' WHEN 'false' THEN '0' WHEN '' THEN NULL "
    "ELSE CAST({0} AS TEXT) END AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION))"
)
# A cast of a zoned time to TIMESTAMP would give the clock of the connection's time zone, and not that of UTC.
_ZONED = "':[0-9][0-9]([.][0-9]+)? ?(Z|[-+][0-9][0-9](:?[0-9][0-9])*)$'"
_FIELDS = {"year": "YEAR", "month": "MONTH", "weekday": "DOW", "hour": "HOUR"}
DIALECTS = {
    "sqlite": Dialect(
        # The comparison fails for text that is no number, which a cast alone would make 0.
        "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        # 2440587.5 is the Julian day of 1970-01-01. Rounding to milliseconds removes the error of its fraction.
        "ROUND((julianday({0}) - 2440587.5) * 86400000) / 1000.0",
        "MAX",
        "MIN",
        "CAST(strftime('{0}', {1}, 'unixepoch') AS INTEGER)",
        {"year": "%Y", "month": "%m", "weekday": "%w", "hour": "%H"},
        fence="LIMIT -1 OFFSET 0",
    ),
    "duckdb": Dialect(
        _DOUBLE,
        f"CASE WHEN regexp_matches(CAST({{0}} AS TEXT), {_ZONED}) THEN epoch_us(CAST({{0}} AS TIMESTAMPTZ)) "
        "ELSE epoch_us(CAST({0} AS TIMESTAMP)) END / 1e6",
        "GREATEST",
        "LEAST",
        "EXTRACT({0} FROM make_timestamp(CAST({1} * 1e6 AS BIGINT)))",
        _FIELDS,
        "CAST(unnest(string_split('{0}', ',')) AS {1})",
    ),
    "postgres": Dialect(
        _DOUBLE,
        f"CAST(CASE WHEN pg_typeof({{0}}) = 'timestamptz'::regtype OR CAST({{0}} AS TEXT) ~ {_ZONED} "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMPTZ)) "
        "ELSE EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP)) END AS DOUBLE PRECISION)",
        "GREATEST",
        "LEAST",
        "EXTRACT({0} FROM to_timestamp({1}) AT TIME ZONE 'UTC')",
        _FIELDS,
        "unnest(CAST('{{{0}}}' AS {1}[]))",
        "OFFSET 0",
    ),
}


@cache
def _sqlite() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", check_same_thread=False, cached_statements=0)


@lru_cache(maxsize=10_000)
def sqlite_double(value: float) -> str:
    """SQLite reads some decimals one bit off. Those are written as a whole number times powers of two."""
    if _sqlite().execute(f"SELECT {value!r}").fetchone() == (value,):
        return repr(value)
    mantissa, exponent = math.frexp(value)
    shift = exponent - _MANTISSA_BITS
    operator = "*" if shift > 0 else "/"
    steps = [min(abs(shift) - done, _LARGEST_SHIFT) for done in range(0, abs(shift), _LARGEST_SHIFT)]
    scaling = "".join(f" {operator} {2**step}" for step in steps)
    return f"({int(mantissa * 2**_MANTISSA_BITS)} * 1.0{scaling})"

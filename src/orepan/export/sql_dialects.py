"""How each database reads a column as a number or a time, and a literal as an exact double."""

import math
import sqlite3
from contextlib import closing
from dataclasses import dataclass

_MANTISSA_BITS = 53
_LARGEST_SHIFT = 62  # of a power of two that fits in SQLite's integers


@dataclass(frozen=True)
class Dialect:
    """`{0}` stands for a column, whatever type the database gave it."""

    number: str
    seconds: str
    greatest: str
    fence: str = ""  # stops the planner from copying a subquery's expressions into each use


# By way of text, so that a four-byte 0.1 is 0.1 and a boolean is 1 or 0.
_DOUBLE = (
    "NULLIF(CAST(CASE CAST({0} AS TEXT) WHEN 'true' THEN '1' WHEN 'false' THEN '0' WHEN '' THEN NULL "
    "ELSE CAST({0} AS TEXT) END AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION))"
)
# A cast of a zoned time to TIMESTAMP would give the clock of the connection's time zone, and not that of UTC.
_ZONED = "':[0-9][0-9]([.][0-9]+)? ?(Z|[-+][0-9][0-9](:?[0-9][0-9])*)$'"
DIALECTS = {
    "sqlite": Dialect(
        # The comparison fails for text that is no number, which a cast alone would make 0.
        "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
        # 2440587.5 is the Julian day of 1970-01-01. Rounding to milliseconds removes the error of its fraction.
        "ROUND((julianday({0}) - 2440587.5) * 86400000) / 1000.0",
        "MAX",
        " LIMIT -1 OFFSET 0",
    ),
    "duckdb": Dialect(
        _DOUBLE,
        f"CASE WHEN regexp_matches(CAST({{0}} AS TEXT), {_ZONED}) THEN epoch_us(CAST({{0}} AS TIMESTAMPTZ)) "
        "ELSE epoch_us(CAST({0} AS TIMESTAMP)) END / 1e6",
        "GREATEST",
    ),
    "postgres": Dialect(
        _DOUBLE,
        f"CAST(CASE WHEN pg_typeof({{0}}) = 'timestamptz'::regtype OR CAST({{0}} AS TEXT) ~ {_ZONED} "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMPTZ)) "
        "ELSE EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP)) END AS DOUBLE PRECISION)",
        "GREATEST",
        " OFFSET 0",
    ),
}


def sqlite_double(value: float) -> str:
    """SQLite reads some decimals one bit off. Those are written as a whole number times powers of two."""
    with closing(sqlite3.connect(":memory:")) as database:
        if database.execute(f"SELECT {value!r}").fetchone() == (value,):
            return repr(value)
    mantissa, exponent = math.frexp(value)
    shift = exponent - _MANTISSA_BITS
    operator = "*" if shift > 0 else "/"
    steps = [min(abs(shift) - done, _LARGEST_SHIFT) for done in range(0, abs(shift), _LARGEST_SHIFT)]
    scaling = "".join(f" {operator} {2**step}" for step in steps)
    return f"({int(mantissa * 2**_MANTISSA_BITS)} * 1.0{scaling})"

"""Numbers, percentages and the user's words as text. It imports no large library, so `--help` can use it."""

import math
import re
from collections.abc import Iterable

# Of classes, in every picture. They are .c0 to .c9 in the reports' page.css.
COLOURS = ["#3b7dd8", "#ee8a2b", "#2fa37a", "#c9508f", "#8a6fd1", "#d4b62c", "#4cb8d4", "#a0673f", "#d6524a", "#8590a0"]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def quote(value: object, longest: int = 60) -> str:
    """A user's text in quotes, cut short and on one line."""
    text = " ".join(str(value).splitlines())
    return f"'{text}'" if len(text) <= longest else f"'{text[: longest - 3]}...'"


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a terminal shows them and obeys none."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def some(items: Iterable[str], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    listed = list(items)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def all_of(conditions: Iterable[str]) -> str:
    """Conditions with "and" between them, and brackets around one that has an "or"."""
    texts = list(conditions)
    return " and ".join(f"({text})" if len(texts) > 1 and text.endswith(" or missing") else text for text in texts)


def count(number: float, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,.0f} {noun if round(number) == 1 else plural or noun + 's'}"


def rows_text(weight: float) -> str:
    """Rows with a missing value count in part, so a weight need not be whole."""
    number = f"{weight:,.0f}" if weight >= 10 else f"{weight:.2g}"
    return f"{number} row" if number == "1" else f"{number} rows"


def number_text(value: float) -> str:
    """In full, and without `.0` where a float holds whole numbers exactly."""
    return str(int(value)) if value.is_integer() and abs(float(value)) < 1e16 else str(value)


def rounded(value: float, scale: float) -> str:
    """`value` with the digits that matter beside `scale`, and at least three."""
    magnitudes = [abs(float(size)) for size in (scale, value) if size]
    digits = 2 - math.floor(math.log10(min(magnitudes))) if magnitudes else 0
    if abs(value) < 1e15:  # Whole digits are never rounded away, unless the number is written with an exponent.
        digits = max(digits, 0)
    return number_text(round(float(value), digits))


def percent(share: float, digits: int = 0) -> str:
    """A percentage that is 100% only if nothing is lacking."""
    if share < 1 - 1e-9:
        share = min(share, 1 - 10.0 ** -(digits + 2))
    return f"{share:.{digits}%}"


def figure(value: float | None) -> str:
    """A statistic such as a gain, to three places."""
    if value is None:
        return "-"
    return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e6 else f"{value:.2g}"


def amounts(weights: Iterable[float]) -> str:
    """Counts of rows, which may be fractions."""
    return ", ".join(f"{weight:.6g}" if weight % 1 == 0 or abs(weight) < 0.1 else f"{weight:.1f}" for weight in weights)


def p_value_text(p_value: float | None) -> str:
    if p_value is None:
        return "-"
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:,.1f} s"
    return f"{1000 * seconds:.1f} ms" if seconds < 0.01 else f"{1000 * seconds:.0f} ms"


def signed(value: float, digits: int = 15) -> str:
    """Points, such as `+12` or `-0.35`, with so many significant digits. Whole digits are never rounded away."""
    value = float(value)
    short = round(value) + 0.0 if 10**digits <= abs(value) < 1e15 else float(f"{value:.{digits}g}")
    return f"+{number_text(short)}" if short > 0 else number_text(short + 0.0)

"""Read a number or an ISO date that starts at a byte. Each function returns where it ends, or -1 if it is none."""

import numpy as np

from orepan._jit import inline, step

_ZERO, _MINUS, _PLUS, _COLON, _SPACE, _LETTER_E, _LETTER_T = b"0-+: eT"
_LOWER_CASE = 32  # the bit that makes a letter so

_POWERS = 10.0 ** np.arange(23)  # all that a float holds exactly
_EXACT_DIGITS = 15  # a float holds any whole number of this many digits
_MOST_DIGITS = 19  # and 64 bits hold this many
_LONGEST_EXPONENT = 3
_SPLITTER = 2.0**27 + 1  # Dekker's
_NEAR_TIE = 1e-9

_MONTH_DAYS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_DAYS_BEFORE_MONTH = np.cumsum(_MONTH_DAYS) - _MONTH_DAYS
_DAYS_BEFORE_1970 = 719_162
_MICROSECONDS = 1_000_000


@inline
def byte(text: np.ndarray, i: int) -> int:
    """An unsigned index spares the test for a negative one."""
    return text[np.uint64(i)]


@inline
def _digit(text: np.ndarray, i: int) -> np.uint64:
    """Ten or more if the byte is no digit."""
    return np.uint64(np.uint8(byte(text, i) - _ZERO))


@inline
def _digits(text: np.ndarray, i: int, number: np.uint64) -> tuple[int, np.uint64]:
    """Where a run of digits ends, and the number with those digits after its own."""
    digit = _digit(text, i)
    while digit < 10:
        number = number * np.uint64(10) + digit
        i += 1
        digit = _digit(text, i)
    return i, number


@inline
def read_number(text: np.ndarray, i: int, mark: int) -> tuple[int, float]:
    """One like -12.5e3, as the nearest float. It is none if it may be a code, as 007 may, or is hard to round."""
    negative = byte(text, i) == _MINUS
    first = i + negative
    i, digits = _digits(text, first, np.uint64(0))
    n_digits = i - first
    if n_digits == 0 or (n_digits > 1 and byte(text, first) == _ZERO):
        return -1, 0.0
    n_decimals = 0
    if byte(text, i) == mark:
        point = i
        i, digits = _digits(text, point + 1, digits)
        n_decimals = i - point - 1
        n_digits += n_decimals
    if n_digits <= _EXACT_DIGITS and byte(text, i) | _LOWER_CASE != _LETTER_E:
        value = np.int64(digits) / _POWERS[np.uint64(n_decimals)]  # Both are exact, so it is rounded only once.
    else:
        i, value = _long_number(text, first, i, digits, n_digits, n_decimals)
    return i, value * (1 - 2 * negative) + 0.0  # Adding zero turns -0.0 into 0.0.


@step
def _long_number(
    text: np.ndarray, first: int, i: int, digits: np.uint64, n_digits: int, n_decimals: int
) -> tuple[int, float]:
    """Finish one that has an exponent, or more digits than a float holds."""
    if byte(text, i) | _LOWER_CASE == _LETTER_E:
        sign = byte(text, i + 1)
        start = i + 1 + ((sign == _MINUS) | (sign == _PLUS))
        i, exponent = _digits(text, start, np.uint64(0))
        if not 0 < i - start <= _LONGEST_EXPONENT:
            return -1, 0.0
        n_decimals += np.int64(exponent) if sign == _MINUS else -np.int64(exponent)
    if byte(text, first) == _ZERO:  # The zeros that start 0.00123 take no bits.
        n_digits -= 1
        first += 2
        while n_digits > 0 and byte(text, first) == _ZERO:
            n_digits -= 1
            first += 1
    if n_digits > _MOST_DIGITS or abs(n_decimals) >= len(_POWERS):
        return -1, 0.0
    if n_decimals <= 0:
        return (i, float(digits) * _POWERS[-n_decimals]) if n_digits <= _EXACT_DIGITS else (-1, 0.0)
    value = _quotient(digits, _POWERS[n_decimals])
    return (-1, 0.0) if np.isnan(value) else (i, value)


@inline
def _quotient(digits: np.uint64, power: float) -> float:
    """The nearest float to digits / power, from a first quotient and its remainder. NaN if it is too near a tie."""
    low = digits & np.uint64(0x7FF) if digits >> np.uint64(53) else np.uint64(0)
    high = float(digits - low)  # It has 53 bits at most.
    quotient = high / power
    product = quotient * power
    remainder = (high - product) - _product_error(quotient, power, product) + float(low)
    correction = remainder / power
    value = quotient + correction * (1 - _NEAR_TIE)
    return value if value == quotient + correction * (1 + _NEAR_TIE) else np.nan


@inline
def _product_error(a: float, b: float, product: float) -> float:
    """Exactly what rounding took from a * b (Dekker, 1971)."""
    a_high = _SPLITTER * a - (_SPLITTER * a - a)
    b_high = _SPLITTER * b - (_SPLITTER * b - b)
    a_low = a - a_high
    b_low = b - b_high
    return ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


@inline
def _pair(text: np.ndarray, i: int) -> int:
    """A number of two digits, or one too large for any field of a date."""
    tens = _digit(text, i)
    ones = _digit(text, i + 1)
    return np.int64(tens) * 10 + np.int64(ones) if tens < 10 and ones < 10 else 10_000


@inline
def read_date(text: np.ndarray, i: int) -> tuple[int, int]:
    """One like 2024-01-31 or 2024-01-31 08:30:00, in microseconds since 1970."""
    year = 100 * _pair(text, i) + _pair(text, i + 2)
    month = _pair(text, i + 5)
    day = _pair(text, i + 8)
    if byte(text, i + 4) != _MINUS or byte(text, i + 7) != _MINUS or not (0 < year < 10_000 and 0 < month <= 12):
        return -1, 0
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not 0 < day <= _MONTH_DAYS[month] + (is_leap and month == 2):
        return -1, 0
    past = year - 1
    days_before_year = 365 * past + past // 4 - past // 100 + past // 400 - _DAYS_BEFORE_1970
    seconds = 86_400 * (days_before_year + _DAYS_BEFORE_MONTH[month] + (is_leap and month > 2) + day - 1)
    if byte(text, i + 10) != _SPACE and byte(text, i + 10) != _LETTER_T:
        return i + 10, seconds * _MICROSECONDS
    hour = _pair(text, i + 11)
    minute = _pair(text, i + 14)
    second = _pair(text, i + 17)
    if byte(text, i + 13) != _COLON or byte(text, i + 16) != _COLON or hour > 23 or minute > 59 or second > 59:
        return -1, 0
    return i + 19, (seconds + 3_600 * hour + 60 * minute + second) * _MICROSECONDS

"""Split a block of whole lines into cells, by the rules of Python's `csv`. The text is followed by line feeds."""

import numpy as np

from orepan._arrays import Bytes, Floats2D, Hashes, Integers, Integers2D, Integers3D
from orepan._jit import inline, kernel, step
from orepan.io.formats.bulk.kernels.values import byte, read_date, read_number

# What a field is expected to hold. TENTHS are numbers, but one with two decimals may be a version such as 1.10.
TEXT, NOTHING, DATE, NUMBER, TENTHS = range(5)
IRREGULAR = -1

_LINE_FEED, _RETURN, _QUOTE, _HASH, _SPACE = b'\n\r"# '
_NO_DATE = np.iinfo(np.int64).min


@kernel
def count_lines_and_quotes(text: Bytes) -> tuple[int, int]:
    n_lines = np.int32(0)
    n_quotes = np.int32(0)
    for i in range(len(text)):  # In 32 bits, more bytes are counted at a time.
        n_lines = np.int32(n_lines + (text[i] == _LINE_FEED))
        n_quotes = np.int32(n_quotes + (text[i] == _QUOTE))
    return n_lines, n_quotes


@kernel
def split_rows(
    text: Bytes,
    start: int,
    stop: int,
    line: int,
    last_line: int,
    dialect: tuple[int, int, bool],
    forms: Bytes,
    slots: Hashes,
    numbers: Floats2D,
    first_row: int,
    lines: Integers,
    spans: Integers3D,
    n_spans: Integers,
) -> tuple[int, bool]:
    """Read the rows that start from byte `start`, on `line`. Return how many, and whether comments are among them.

    A plain number or date of field j goes to `numbers[slots[j]]`, from `first_row` on, and each row's line to `lines`.
    Any other cell adds its row in the block and its range of bytes to `spans[j]`; among numbers, only if it is filled.
    """
    separator, mark, is_padded = dialect
    moments = numbers.view(np.int64)
    last_field = len(forms) - 1
    has_comments = False
    row = 0
    i = start
    while i < stop and line <= last_line:
        if byte(text, i) == _HASH or byte(text, i) <= _SPACE or byte(text, i) == separator:
            following = _after_skipped_line(text, i, separator, len(forms))
            if following != i:
                has_comments |= byte(text, i) == _HASH
                i = following
                line += 1
                continue
        place = np.uint64(first_row + row)
        lines[place] = line
        is_filled = False
        for j in range(len(forms)):
            form = forms[j]
            while is_padded and byte(text, i) == _SPACE:
                i += 1
            quoted = byte(text, i) == _QUOTE
            end = -1
            if form >= NUMBER:
                end, numbers[slots[j], place] = read_number(text, i + quoted, mark)
                if form == TENTHS and end - i > 3 and byte(text, end - 3) == mark:
                    end = -1
            elif form == DATE:
                end, moments[slots[j], place] = read_date(text, i + quoted)
            if quoted and end >= 0:
                end = end + 1 if byte(text, end) == _QUOTE else -1

            if end >= 0 and _ends_field(text, end, separator):
                is_filled = True
            else:
                if quoted:
                    end, n_breaks = _end_of_quoted(text, i, stop)
                    line += n_breaks
                else:
                    end = _end_of_bare(text, i, separator)
                is_empty = end - i == 2 * quoted
                if end < 0 or (form == NOTHING and not is_empty):
                    return IRREGULAR, False
                is_filled |= not is_empty and byte(text, i + quoted) > _SPACE
                if form >= NUMBER:
                    numbers[slots[j], place] = np.nan
                elif form == DATE:
                    moments[slots[j], place] = _NO_DATE
                if form == TEXT or not is_empty:
                    k = np.uint64(n_spans[j])
                    spans[j, k, 0] = row
                    spans[j, k, 1] = i
                    spans[j, k, 2] = end
                    n_spans[j] += 1

            if j == last_field:
                end += byte(text, end) == _RETURN
            if byte(text, end) != (_LINE_FEED if j == last_field else separator):
                return IRREGULAR, False
            i = end + 1
        if not is_filled:
            return IRREGULAR, False
        line += 1
        row += 1
    return row, has_comments


@inline
def _ends_field(text: np.ndarray, i: int, separator: int) -> bool:
    return byte(text, i) == separator or byte(text, i) == _LINE_FEED or byte(text, i) == _RETURN


@inline
def _end_of_bare(text: np.ndarray, i: int, separator: int) -> int:
    """-1 at a NUL byte."""
    while True:
        while byte(text, i) > _RETURN and byte(text, i) != separator:
            i += 1
        if _ends_field(text, i, separator):
            return i
        if byte(text, i) == 0:
            return -1
        i += 1


@step
def _end_of_quoted(text: np.ndarray, i: int, stop: int) -> tuple[int, int]:
    """The byte after the closing quote, or -1; and the number of line breaks within."""
    n_breaks = 0
    i += 1
    while i < stop and byte(text, i) != 0:
        if byte(text, i) == _QUOTE:
            i += 1
            if byte(text, i) != _QUOTE:
                return i, n_breaks
        elif byte(text, i) == _RETURN and byte(text, i + 1) != _LINE_FEED:
            break
        n_breaks += byte(text, i) == _LINE_FEED
        i += 1
    return -1, 0


@step
def _after_skipped_line(text: np.ndarray, start: int, separator: int, n_fields: int) -> int:
    """The next line if this one is blank or a comment, and else `start`. A line with all its fields is no comment."""
    is_comment = byte(text, start) == _HASH and byte(text, start + 1) == _SPACE
    n_separators = 0
    i = start
    while byte(text, i + (byte(text, i) == _RETURN)) != _LINE_FEED:
        own = byte(text, i)
        n_separators += own == separator
        if own in (0, _QUOTE, _RETURN) or not (is_comment or own in (separator, _SPACE)):
            return start
        i += 1
    if is_comment and n_separators + 1 == n_fields:
        return start
    return i + (byte(text, i) == _RETURN) + 1


@kernel
def code_cells(text: Bytes, spans: Integers2D) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's index among the distinct ones, and those without their quotes, as Arrow's offsets and bytes."""
    n_slots = 64  # of a hash table, which is kept at most half full
    slots = np.full(n_slots, -1, np.int32)
    codes = np.empty(len(spans), np.int32)
    firsts = np.empty(len(spans), np.int64)  # the first cell with each code
    hashes = np.empty(len(spans), np.uint64)
    n_codes = 0
    for k in range(len(spans)):
        start = spans[k, 1]
        size = spans[k, 2] - start
        hashed = _hash(text, start, size)
        slot = hashed & np.uint64(n_slots - 1)
        code = slots[slot]
        while code >= 0 and not (hashes[code] == hashed and _is_same(text, spans[firsts[code]], start, size)):
            slot = (slot + np.uint64(1)) & np.uint64(n_slots - 1)
            code = slots[slot]
        if code < 0:
            code = n_codes
            slots[slot] = code
            firsts[code] = k
            hashes[code] = hashed
            n_codes += 1
            if 2 * n_codes > n_slots:
                n_slots *= 8
                slots = np.full(n_slots, -1, np.int32)
                _place_all(hashes[:n_codes], slots)
        codes[k] = code

    offsets = np.zeros(n_codes + 1, np.int64)
    n_bytes = 0
    for k in firsts[:n_codes]:
        n_bytes += spans[k, 2] - spans[k, 1]
    packed = np.empty(n_bytes, np.uint8)
    for code in range(n_codes):
        offsets[code + 1] = _copy_unquoted(text, spans[firsts[code]], packed, offsets[code])
    return codes, offsets, packed[: offsets[n_codes]]


@inline
def _word(text: np.ndarray, start: int, size: int) -> np.uint64:
    """Up to eight bytes as one number. The compiler makes the loop a single load."""
    word = np.uint64(0)
    for k in range(8):
        word |= np.uint64(byte(text, start + k)) << np.uint64(8 * k)
    return word if size >= 8 else word & ((np.uint64(1) << np.uint64(8 * size)) - np.uint64(1))


@inline
def _hash(text: np.ndarray, start: int, size: int) -> np.uint64:
    """Each step can be undone, so cells of up to eight bytes have equal hashes only if they are equal."""
    hashed = np.uint64(0)
    for k in range(0, size, 8):
        hashed = (hashed ^ _word(text, start + k, size - k)) * np.uint64(0x9E3779B97F4A7C15)
        hashed ^= hashed >> np.uint64(32)
    return hashed


@inline
def _is_same(text: np.ndarray, span: np.ndarray, start: int, size: int) -> bool:
    """For cells with equal hashes."""
    if span[2] - span[1] != size:
        return False
    for k in range(0, size - 8, 8):  # noqa: SIM110  Numba has no `all` for a generator.
        if _word(text, span[1] + k, 8) != _word(text, start + k, 8):
            return False
    return True


@step
def _place_all(hashes: np.ndarray, slots: np.ndarray) -> None:
    mask = np.uint64(len(slots) - 1)
    for code in range(len(hashes)):
        slot = hashes[code] & mask
        while slots[slot] >= 0:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = code


@inline
def _copy_unquoted(text: np.ndarray, span: np.ndarray, packed: np.ndarray, end: int) -> int:
    """Add a cell's text to `packed` at `end`, and return the new end."""
    quoted = span[2] > span[1] and byte(text, span[1]) == _QUOTE
    i = span[1] + quoted
    while i < span[2] - quoted:
        packed[np.uint64(end)] = byte(text, i)
        end += 1
        i += 1 + (quoted and byte(text, i) == _QUOTE)
    return end

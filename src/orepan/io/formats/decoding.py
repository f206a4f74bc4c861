"""From a file's bytes to its text."""

import codecs
import re
from pathlib import Path

import chardet
import numpy as np

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.source import Note

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", *(f"cp{page}" for page in (*range(1250, 1255), 932, 949)), "gb18030"]
_END_OF_FILE = b"\x1a"  # Ctrl-Z, which DOS programs add
_BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"
_SAMPLE_BYTES = 2**16
_SCANNED_BYTES = 2**19  # at a time
_LINE_END = re.compile(rb"[\r\n]")
_WORD = re.compile(r"\w{0,20}[^\x00-\x7f\s]\w{0,20}")  # with a character that is not ASCII, and is visible
_MOST_WORDS = 20
_LARGEST_ALPHABET = 80  # letters beyond ASCII; a script with more is recognised from a few words
_FEW_WORDS = 3


def read_text(path: Path, encoding: str | None) -> tuple[str, str, list[Note]]:
    """A file's text, its encoding, and a note if that was a guess."""
    data = without_end_mark(memoryview(path.read_bytes()))
    encoding, notes = encoding_of(data, encoding)
    return decode(data, encoding), encoding, notes


def without_end_mark(data: memoryview) -> memoryview:
    has_mark = data[-1:] == _END_OF_FILE and data[:2] != codecs.BOM_UTF16_BE  # There, that byte may end a letter.
    return data[:-1] if has_mark else data


def encoding_of(data: memoryview, given: str | None) -> tuple[str, list[Note]]:
    """The encoding, and a note if it is a guess."""
    if given:
        return given, []
    sample = _telling_lines(data)
    if sample.isascii() and b"\0" not in sample:
        return "utf-8", []
    name = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)["encoding"]
    if not name:
        raise OrepanError("it is not a text table. If it is one, name its encoding with --encoding.")
    words = _words_to_check(sample.decode(name, "ignore").removeprefix(_BYTE_ORDER_MARK))
    if not words or name.lower().startswith("utf-8"):
        return name, []
    example = f"Check that {', '.join(map(quote, words))} {'looks' if len(words) == 1 else 'look'} right."
    return name, [Note(f"The encoding looks like {name} (--encoding).", example)]


def decode(data: bytes | memoryview, encoding: str) -> str:
    try:
        text = str(data, encoding).removeprefix(_BYTE_ORDER_MARK)
    except UnicodeError:
        raise OrepanError(f"it is not text in {encoding}. Name its encoding with --encoding.") from None
    nul = text.find("\0")
    if nul >= 0:
        line = text.count("\n", 0, nul) + 1
        raise OrepanError(f"line {line} has a NUL byte, so it is not a text table. Remove it, or set --encoding.")
    return text


def _telling_lines(data: memoryview) -> bytes:
    """A small file whole. Of a large one, the lines that are not ASCII, as they alone can tell."""
    head = bytes(data[:_SAMPLE_BYTES])
    if len(data) <= _SAMPLE_BYTES or b"\0" in head:
        return head
    sample = b""
    start = 0
    while start < len(data) and len(sample) < _SAMPLE_BYTES:
        line_end = _LINE_END.search(data, start + _SCANNED_BYTES)
        block = data[start : line_end and line_end.end()]
        if np.asarray(block).max() > 127:
            sample += b"".join(line for line in bytes(block).splitlines(keepends=True) if not line.isascii())
        start += len(block)
    line_end = _LINE_END.search(sample, _SAMPLE_BYTES)
    return sample[: line_end and line_end.end()]


def _words_to_check(text: str) -> list[str]:
    """Words that show each letter which would look wrong under a wrong encoding."""
    letters = {letter for letter in set(text) if not letter.isascii()}
    most = _MOST_WORDS if len(letters) <= _LARGEST_ALPHABET else _FEW_WORDS
    words: list[str] = []
    for word in _WORD.finditer(text):
        if not letters or len(words) == most:
            break
        if letters.intersection(word[0]):
            words.append(word[0])
            letters.difference_update(word[0])
    return words

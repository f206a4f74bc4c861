"""From a file's bytes to its text."""

import re

import chardet

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.source import Note

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1252"]
_NON_ASCII = re.compile(r"[^\x00-\x7f\s]")  # A space would make no visible example.
_CONTEXT = 20  # characters on either side


def decode(data: bytes, encoding: str | None) -> tuple[str, str, list[Note]]:
    """The text, its encoding, and a note if that was a guess."""
    name = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if not name:
        raise OrepanError("it is not a text table. If it is one, name its encoding with --encoding.")
    try:
        text = data.decode(name).removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except UnicodeError:
        raise OrepanError(f"it is not text in {name}. Name its encoding with --encoding.") from None
    nul = text.find("\0")
    if nul >= 0:
        line = text.count("\n", 0, nul) + 1
        raise OrepanError(f"line {line} has a NUL byte, so it is not a text table. Remove it, or set --encoding.")
    if data.isascii():
        return text, "utf-8", []
    if encoding or text.isascii() or name.lower() in ("utf-8", "utf-8-sig"):
        return text, name, []
    word = _first_non_ascii_word(text)
    example = f"Check that {quote(word)} looks right." if word else ""
    return text, name, [Note(f"The encoding looks like {name} (--encoding).", example)]


def _first_non_ascii_word(text: str) -> str:
    """A word that would look wrong under a wrong encoding, or empty text."""
    letter = _NON_ASCII.search(text)
    if not letter:
        return ""
    before = text[max(0, letter.start() - _CONTEXT) : letter.start()]
    after = text[letter.end() : letter.end() + _CONTEXT]
    return re.split(r"\W", before)[-1] + letter[0] + re.split(r"\W", after)[0]

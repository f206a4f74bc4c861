"""From a file's bytes to its text."""

import re

import chardet

from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.source import Note

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1252"]


def decode(data: bytes, encoding: str | None) -> tuple[str, str, list[Note]]:
    """The text, its encoding, and a note if that was a guess."""
    name = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if not name:
        raise OrepanError("it is not a text table. If it is one, name its encoding with --encoding.")
    try:
        text = data.decode(name).removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except UnicodeError:
        raise OrepanError(f"it is not text in {name}. Name its encoding with --encoding.") from None
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise OrepanError(f"line {line} has a NUL byte, so it is not a text table. Remove it, or set --encoding.")
    if data.isascii():
        return text, "utf-8", []
    if encoding or text.isascii() or name.lower() in ("utf-8", "utf-8-sig"):
        return text, name, []
    example = ""
    if foreign := re.search(r"[^\x00-\x7f\s]", text):
        before = re.split(r"\W", text[max(0, foreign.start() - 20) : foreign.start()])[-1]
        after = re.split(r"\W", text[foreign.end() : foreign.end() + 20])[0]
        example = f"Check that {quote(before + foreign[0] + after)} looks right."
    return text, name, [Note(f"The encoding looks like {name} (--encoding).", example)]

"""How a step says in one word how to read its other file: `reading=sheet=Orders&missing=-999`."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from orepan._settings import Setting
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote

DETECT = "detect"
READING = Setting("reading", "How to read the other table, as in sheet=Orders&missing=-999.", str, choices=(None,))

_TEXTS = ("encoding", "separator", "sheet", "table", "decimal", "date_order")
_COUNTS = ("skip_rows", "skip_last")
_FLAGS = ("header", "keep_spellings")
_LISTS = ("missing", "not_missing")


def reading_text(overrides: Mapping[str, Any]) -> str:
    pairs = {key: value for key, value in overrides.items() if key != "types"}
    types = [f"{name}={kind}" for name, kind in overrides.get("types", {}).items()]
    return urlencode(pairs | {"type": types}, doseq=True) or DETECT


def overrides_in(text: str) -> dict[str, Any]:
    """Undo `reading_text`."""
    overrides: dict[str, Any] = {}
    for key, value in [] if text == DETECT else parse_qsl(text, keep_blank_values=True):
        if key in _TEXTS:
            overrides[key] = value
        elif key in _LISTS:
            overrides.setdefault(key, []).append(value)
        elif key in _FLAGS and value.lower() in ("true", "false"):
            overrides[key] = value.lower() == "true"
        elif key in _COUNTS and value.isdecimal():
            overrides[key] = int(value[:9])
        elif key == "type" and "=" in value:
            name, _, kind = value.rpartition("=")
            overrides.setdefault("types", {})[name] = kind
        else:
            known = [*_TEXTS, *_COUNTS, *_FLAGS, *_LISTS, "type"]
            raise OrepanError(f"reading cannot take {quote(f'{key}={value}')}. {suggest(key, known)}")
    return overrides

"""A result as plain data, which is what `--json` prints."""

from collections.abc import Mapping
from dataclasses import field, fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_SCALARS = frozenset({str, int, float, bool, type(None)})


def optional() -> Any:
    """A field that has no key while it is None."""
    return field(default=None, metadata={"json": "optional"})


def inline(**options: Any) -> Any:
    """A field whose own keys stand among those of its owner. Of a list, those of every item do."""
    return field(metadata={"json": "inline"}, **options)


def hidden(**options: Any) -> Any:
    """A field for Python only, such as a fitted model."""
    return field(metadata={"json": "hidden"}, repr=False, **options)


class Custom:
    """For a dataclass whose keys are not simply its fields."""

    def to_json(self) -> Json:
        return fields_as_json(self)


def to_json(value: Any) -> Any:
    if type(value) in _SCALARS:  # Most are, and the tests below are slow.
        return value
    if isinstance(value, Custom):
        return value.to_json()
    if is_dataclass(value):
        return fields_as_json(value)
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    return str(value) if isinstance(value, Path) else value


def fields_as_json(instance: Any) -> Json:
    result: Json = {}
    for member in fields(instance):
        how = member.metadata.get("json")
        value = getattr(instance, member.name)
        if how == "hidden" or (how and value is None):
            continue
        if how == "inline":
            for item in value if isinstance(value, list) else [value]:
                _merge(result, to_json(item))
        else:
            result[member.name.removesuffix("_")] = to_json(value)  # `class_` is the key `class`.
    return result


def _merge(result: Json, more: Json) -> None:
    """Several sections may add to one key."""
    for key, value in more.items():
        if isinstance(value, dict) and key in result:
            result[key] |= value
        elif isinstance(value, list) and key in result:
            result[key] += value
        else:
            result[key] = value

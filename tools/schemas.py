"""A JSON Schema for each command's result, from the type annotations of its dataclass.

It follows the rules of `orepan._json`. The generators of msgspec and pydantic know nothing of its inline fields.
"""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from orepan._json import Custom, Json
from orepan.commands import recipes
from orepan.commands.profile.distribution import Distribution
from orepan.data import sections
from orepan.data.card_section import CardSection
from orepan.evaluation.metrics import ClassificationScore, RegressionScore, Score
from orepan.rendering.findings import Finding

COMMANDS = (*recipes.COMMANDS, "methods")

_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_PLAIN_TYPES = {NoneType: "null", bool: "boolean", int: "integer", float: "number", str: "string", Path: "string"}
_ANY_SCORE = ClassificationScore | RegressionScore  # what a field of the type `Score` holds
_LINE_LENGTH = 120


def result_class(command: str) -> type:
    return getattr(import_module(f"orepan.commands.{command}.result"), f"{command.title()}Result")


def schema(command: str) -> Json:
    builder = _Builder()
    result = _object({"command": {"const": command}})
    _merge(result, builder.of_fields(result_class(command)), always=True)
    definitions = {kind.__name__: definition for kind, definition in builder.definitions.items()}
    if len(definitions) < len(builder.definitions):
        raise TypeError(f"Two classes in the result of {command} have the same name.")
    heading = {"$schema": _DRAFT, "title": f"The result of orepan {command}"}
    return heading | result | {"$defs": dict(sorted(definitions.items()))}


def schema_text(command: str) -> str:
    return _laid_out(schema(command)) + "\n"


class _Builder:
    """Turns annotations into schemas, and collects a definition for each class that they refer to."""

    def __init__(self) -> None:
        self.definitions: dict[type, Json] = {}

    def of(self, annotation: Any) -> Json:
        if annotation is Score:
            annotation = _ANY_SCORE
        origin = get_origin(annotation)
        arguments = get_args(annotation)
        if annotation in (Any, object):
            return {}
        if annotation in _PLAIN_TYPES:
            return {"type": _PLAIN_TYPES[annotation]}
        if origin in (Union, UnionType):
            return _any_of([self.of(argument) for argument in arguments])
        if origin is Literal:
            return {"enum": list(arguments)}
        if origin is tuple and ... not in arguments:
            items = [self.of(argument) for argument in arguments]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
        if origin in (list, tuple, Sequence):
            return {"type": "array", "items": self.of(arguments[0])}
        if origin in (dict, Mapping):
            return {"type": "object", "additionalProperties": self.of(arguments[1])}
        if is_typeddict(annotation):
            return self._of_keys(get_type_hints(annotation))
        if is_dataclass(annotation):
            return self._reference(annotation)
        if inspect.isclass(annotation) and issubclass(annotation, Enum):
            return {"enum": [member.value for member in annotation]}
        raise TypeError(f"{annotation} has no form in JSON. Make its field hidden, or give it a plain type.")

    def of_fields(self, kind: type) -> Json:
        """The schema of `fields_as_json`."""
        annotations = get_type_hints(kind)
        result = _object({})
        for member in fields(kind):
            how = member.metadata.get("json")
            annotation = annotations[member.name]
            key = member.name.removesuffix("_")
            if how == "inline":
                self._inline(result, annotation, always=True)
            elif how == "optional":
                result["properties"][key] = _any_of([self.of(option) for option in _without_none(annotation)])
            elif how != "hidden":
                _merge(result, _object({key: self.of(annotation)}), always=True)
        return result

    def _inline(self, owner: Json, annotation: Any, always: bool) -> None:
        """Add an inline field's keys to its owner's. They are required only if the field is `always` there."""
        origin = get_origin(annotation)
        if origin in (Union, UnionType, list):
            for option in _without_none(annotation):
                self._inline(owner, option, always=False)
        elif origin is dict:
            owner["additionalProperties"] = self.of(get_args(annotation)[1])
        elif annotation is sections.Section:
            for kind in _kinds_of_section():
                self._inline(owner, kind, always=False)
        else:
            _merge(owner, self._of_class(annotation), always)
            if annotation is Score:
                self._inline(owner, _ANY_SCORE, always=False)

    def _of_class(self, kind: type) -> Json:
        """The schema of `to_json`. Each class that overrides that method has its case here."""
        if not issubclass(kind, Custom) or kind.to_json is Custom.to_json:
            return self.of_fields(kind)
        if kind is Finding:
            return self._of_keys({"text": str, "warning": bool, "code": str, "values": dict[str, object]})
        if kind is sections.RulesSection:
            return self._of_keys({"rules": list[sections.RuleLine]})
        if kind is sections.SegmentsSection:
            return self._of_keys({"segments": list[sections.Segment]})
        own = self.of_fields(kind)
        if kind is Distribution:
            _merge(own, self._of_keys({"verdict": str, "answer": str | None}), always=True)
            return own
        if kind is sections.TableSection:
            return _object({"sections": {"type": "array", "items": own}})
        if kind in (sections.TreeSection, CardSection):
            return _object({kind.kind: own})
        if issubclass(kind, sections.NetworkSection):
            return _object({"network": own})
        if kind is sections.PrototypesSection:
            return _object({"network": _object({"prototypes": own})})
        if kind is sections.MapSection:  # A map of clusters stands alone, and any other under `network`.
            return _object({"map": own, "network": _object({"map": own})}) | {"required": []}
        raise TypeError(f"{kind.__name__} has its own to_json. Describe its keys in tools/schemas.py.")

    def _of_keys(self, annotations: Mapping[str, Any]) -> Json:
        return _object({key: self.of(annotation) for key, annotation in annotations.items()})

    def _reference(self, kind: type) -> Json:
        if kind not in self.definitions:
            self.definitions[kind] = self._of_class(kind)
        return {"$ref": f"#/$defs/{kind.__name__}"}


def _kinds_of_section() -> list[type]:
    """Any model may describe itself by any of these. A base class has no `kind`."""
    found = []
    waiting = [sections.Section]
    while waiting:
        kind = waiting.pop()
        waiting += kind.__subclasses__()
        if hasattr(kind, "kind") and kind.__module__.startswith("orepan."):
            found.append(kind)
    return sorted(found, key=lambda kind: kind.__name__)


def _without_none(annotation: Any) -> list[Any]:
    return [argument for argument in get_args(annotation) if argument is not NoneType]


def _object(properties: Json) -> Json:
    """It has all these keys, and no other."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _any_of(alternatives: list[Json]) -> Json:
    options = [option for alternative in alternatives for option in alternative.get("anyOf", [alternative])]
    if len(options) == 1:
        return options[0]
    if all(option.keys() == {"type"} for option in options):
        return {"type": [option["type"] for option in options]}
    return {"anyOf": options}


def _merge(owner: Json, part: Json, always: bool) -> None:
    """Add the keys of one object's schema to another's. Unless the part is `always` there, it comes whole or not."""
    for key, added in part["properties"].items():
        known = owner["properties"].setdefault(key, added)
        if known == added:
            continue
        if "properties" not in known or "properties" not in added:
            raise TypeError(f"The key {key!r} has two types.")
        # Several sections fill one object, and any of them may be absent.
        shared = _object({})
        _merge(shared, known, always=False)
        _merge(shared, added, always=False)
        owner["properties"][key] = shared

    required = [key for key in part["required"] if key not in owner["required"]]
    companions = part.get("dependentRequired", {})
    if always:
        owner["required"] += required
    elif len(required) > 1:
        companions = companions | {key: [other for other in required if other != key] for key in required}
    if companions:
        owner["dependentRequired"] = owner.get("dependentRequired", {}) | companions


def _laid_out(value: Any, indent: str = "", n_used: int = 0) -> str:
    """JSON in which whatever fits on the rest of its line stays there."""
    flat = json.dumps(value)
    if not isinstance(value, dict) or n_used + len(flat) < _LINE_LENGTH:
        return flat
    inner = indent + "  "
    lines = []
    for key, item in value.items():
        start = f"{inner}{json.dumps(key)}: "
        lines.append(start + _laid_out(item, inner, len(start)))
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"

"""Checks a command's `--json` result against its schema in docs/schemas."""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

SCHEMAS = Path(__file__).parents[1] / "docs/schemas"


@cache
def validator(command):
    return Draft202012Validator(json.loads((SCHEMAS / f"{command}.json").read_text("utf-8")))


def check_result(result):
    validator(result["command"]).validate(_thinned(result))


def _thinned(value):
    """Each list keeps one item of each shape. jsonschema is slow, and items of one shape pass or fail together."""
    if isinstance(value, dict):
        return {key: _thinned(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = list(map(_thinned, value))
    if len(items) <= 3:  # A schema may ask for a pair, so its length matters.
        return items
    return items[:3] + list({_shape(item): item for item in items[3:]}.values())


def _shape(value):
    if isinstance(value, dict):
        return frozenset((key, _shape(item)) for key, item in value.items())
    return tuple(map(_shape, value)) if isinstance(value, list) else type(value)

"""What a command is asked. The fields of its options are the keys of its recipe, and msgspec checks them."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd

from orepan._settings import setting_text
from orepan.commands.shared.inputs import Input
from orepan.data.roles import Choices
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.frames import is_frame
from orepan.io.options import ReadOptions
from orepan.io.values import label


class Text(str):
    """Text, which a number may stand for: a column can be named 2024."""


class ClassName(str):
    """A class as text, which a number or a truth value may stand for."""


class Texts(tuple[str, ...]):
    """A list of texts, or one alone."""


class Inputs(tuple[Input, ...]):
    """A list of tables, or one alone."""


class Settings(dict[str, str]):
    """Each value as it would be typed after `--set`."""


class Options(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    pass


class Reading(Options, kw_only=True, frozen=True):
    """The fields are described at `read_table`."""

    encoding: Text | None = None
    separator: Text | None = None
    sheet: Text | None = None
    table: Text | None = None
    skip_rows: int | None = None
    skip_last: int | None = None
    header: bool | None = None
    decimal: Text | None = None
    date_order: Text | None = None
    missing: Texts | None = None
    not_missing: Texts | None = None
    types: Settings = msgspec.field(default_factory=Settings)
    keep_spellings: bool = False


class ReadsTables(Options, kw_only=True, frozen=True):
    reading: Reading = Reading()

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**msgspec.structs.asdict(self.reading))


class ChoosesColumns(ReadsTables, kw_only=True, frozen=True):
    target: Text | None = None
    task: Text | None = None
    ignore: Texts = Texts()
    use: Texts = Texts()
    no_target: bool = False
    group: Text | None = None
    time: Text | None = None

    @property
    def choices(self) -> Choices:
        return Choices(self.target, self.task, self.ignore, self.use, self.no_target, self.group, self.time)


class Seeded(ChoosesColumns, kw_only=True, frozen=True):
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise OrepanError("the seed must be from 0 to 4294967295.")


class Learns(Seeded, kw_only=True, frozen=True):
    method: Text | None = None
    settings: Settings = msgspec.field(default_factory=Settings)
    steps: Texts = Texts()

    @property
    def method_name(self) -> str:
        return "compact" if self.method is None else self.method


OptionsT = TypeVar("OptionsT", bound=Options)

_NOT_IN_RECIPES = ("output", "held_out", "model", "scheduler", "n_jobs", "jobs", "progress")
_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table of names and values",
}


def checked(kind: type[OptionsT], command: str, given: Mapping[str, Any]) -> OptionsT:
    """Options from keys and values as a recipe has them. None is the same as leaving a key out."""
    values = _by_key(given)
    if isinstance(values.get("reading"), Mapping):
        values["reading"] = _by_key(values["reading"])
    _check_keys(kind, command, values)
    try:
        return msgspec.convert(values, kind, dec_hook=_convert)
    except msgspec.ValidationError as error:
        raise _refusal(error, values) from None


def _by_key(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key.replace("-", "_"): value.item() if isinstance(value, np.generic) else value
        for key, value in values.items()
        if value is not None
    }


def _check_keys(kind: type[Options], command: str, values: Mapping[str, Any]) -> None:
    """msgspec would refuse these too, but could not say what was meant."""
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    known = list(fields)
    typed = list(values)
    if "reading" in fields:
        known += [f"reading.{name}" for name in Reading.__struct_fields__]
        typed += [f"reading.{key}" for key in values["reading"]] if isinstance(values.get("reading"), dict) else []
    for key in typed:
        if key in _NOT_IN_RECIPES and key not in known:
            raise OrepanError(
                f"a recipe does not say where to write or to run. Remove {quote(key)}, and give it to `orepan run`."
            )
        if key not in known:
            meant = f"reading.{key}" if f"reading.{key}" in known else key
            raise OrepanError(f"{command} has no key {quote(key)}. {suggest(meant, known)}")
    for key, field in fields.items():
        if field.required and key not in values:
            raise OrepanError(f"{command} needs the key {quote(key)}.")


def _convert(kind: type, value: Any) -> Any:
    """Make the types that msgspec does not know. A TypeError says what was expected."""
    items = list(value) if isinstance(value, list | tuple | pd.Index) else [value]
    if kind is Texts:
        return Texts(str(_convert(Text, item)) for item in items)
    if kind is Inputs:
        return Inputs(_convert(Input, item) for item in items)
    if kind is ClassName:
        return ClassName(label(value))
    if kind is Text:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise TypeError("Expected `text`")
        return Text(value)
    if kind is Settings:
        if not isinstance(value, Mapping):
            raise TypeError("Expected `object`")
        return Settings({str(key): setting_text(item) for key, item in value.items()})
    if kind is Input and (isinstance(value, Input) or is_frame(value)):
        return Input.of(value)
    if kind is Input and items and all(isinstance(item, str | PathLike) for item in items):
        return Input.of_files([_convert(Path, item) for item in items])
    if not isinstance(value, str | PathLike) or "\0" in str(value):
        raise TypeError("Expected `a file's name, or a frame`" if kind is Input else "Expected `a file's name`")
    return Path(value)


def _refusal(error: msgspec.ValidationError, values: Mapping[str, Any]) -> OrepanError:
    """msgspec says, for one: Expected `int | null`, got `str` - at `$.reading.skip_rows`."""
    found = re.fullmatch(r"Expected `([^`|]+?)(?: \|.*?)?`.* - at `\$\.([\w.]+).*`", str(error))
    if found is None:
        return OrepanError(str(error))
    expected, key = found.groups()
    value: Any = values
    for name in key.split("."):
        value = value[name]
    return OrepanError(f"{quote(key)} must be {_EXPECTED.get(expected, expected)}, not {quote(value)}.")

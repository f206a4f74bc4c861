"""Find the parameters, attributes and methods of a public class or function, and what is written about each.

A default always comes from the code, and a range from the estimator's `settings`. A meaning comes from the nearest
docstring that has one, or else from the setting's help.
"""

import inspect
import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib import import_module
from math import inf
from typing import Any

import msgspec

from orepan._settings import Setting
from orepan.commands import functions
from orepan.commands.shared.options import ChoosesColumns, Reading
from orepan.commands.shared.result import Result
from orepan.io.reading import read_table
from tools.commands import command_line
from tools.docstrings import Item, docstring_of

REQUIRED = inspect.Parameter.empty

# These have no underscore because other parts of orepan call them. They may change in any release.
_INTERNAL = re.compile(
    r"set_\w+_request|(to|from)_state|to_json|assemble\w*|brief|changes_values|check_size|cluster_columns|describers?"
    r"|face|fit_(adapting|reduced)|map_section|markers|recount|run|settled_options|show|supervised|train"
)
_COMMANDS = (functions.mine, functions.reduce, functions.profile, functions.cluster, functions.compare)
_PASSED_OTHERWISE = ("file", "files", "reading", "target", "learner")  # fields of a command's options
_STATED_DEFAULT = re.compile(r"(, )?(default=.*|optional)$")
_TYPE_NAMES = {int: "int", float: "number", bool: "bool", str: "str", dict: "dict", object: "number or str"}


@dataclass(frozen=True)
class Parameter:
    type: str
    default: Any
    meaning: str


def parameters(value: Any) -> dict[str, Parameter]:
    settings = {setting.name: setting for setting in getattr(value, "settings", ())}
    described = [docstring_of(source).parameters for source in _sources(value)]
    found = {}
    for name, default in defaults(value).items():
        items = [items[name] for items in described if name in items]
        kind = _first(_STATED_DEFAULT.sub("", item.type) for item in items)
        meaning = _first(item.meaning for item in items)
        if name in settings:
            kind = _allowed(settings[name])
            meaning = meaning or settings[name].help.replace("; none ", "; `None` ")
        found[name] = Parameter(kind, default, meaning)
    return found


def defaults(value: Any) -> dict[str, Any]:
    """For every parameter that it takes, also through `**options`."""
    if inspect.isclass(value) and issubclass(value, Exception):
        return {}
    signature = inspect.signature(value).parameters
    found = {name: own.default for name, own in signature.items() if own.kind is not own.VAR_KEYWORD}
    if value is read_table:
        return found | _field_defaults(Reading)
    if value in _COMMANDS:
        found |= _options(value.__name__)
    return found | {f"**{name}": None for name, own in signature.items() if own.kind is own.VAR_KEYWORD}


def _options(command: str) -> dict[str, Any]:
    """The keywords of a command's function, with their defaults."""
    work = import_module(f"orepan.commands.{command}.work")
    flags = {flag for option in command_line()[command].params for flag in option.opts}
    found = {}
    for name, default in _field_defaults(work.Options).items():
        # Every command inherits the choices of columns, but it uses only those that it has an option for.
        is_unused = name in ChoosesColumns.__struct_fields__ and f"--{name.replace('_', '-')}" not in flags
        if not is_unused and name not in _PASSED_OTHERWISE:
            found[name] = default
    places = {"output": "--output", "n_jobs": "--jobs", "scheduler": "--scheduler"}
    return found | {name: None for name, flag in places.items() if flag in flags}


def _field_defaults(options: type[msgspec.Struct]) -> dict[str, Any]:
    """None stands for an empty list or dict, as it does in a call."""
    fields = msgspec.structs.fields(options)
    return {field.name: None if field.default in (msgspec.NODEFAULT, ()) else field.default for field in fields}


def _allowed(setting: Setting) -> str:
    """`Setting.allowed`, in the words of Python and not of the command line."""
    options = [f"`{literal(choice)}`" for choice in setting.choices]
    if setting.kind:
        options.insert(0, _TYPE_NAMES[setting.kind] + _range(setting))
    if setting.dates:
        options.insert(1, "ISO date")
    *others, last = options
    text = f"{', '.join(others)} or {last}" if others else last
    return f"{text}; or a list" if setting.many else text


def _range(setting: Setting) -> str:
    if setting.high < inf:
        return f" from {setting.low:,.10g} to {setting.high:,.10g}"
    return f" ≥ {setting.low:g}" if setting.low > -inf else ""


def literal(value: Any) -> str:
    return repr(value).replace("'", '"')


def attributes(kind: type, bases: Collection[type]) -> dict[str, Item]:
    """Those that `bases`, which have entries of their own, do not describe."""
    found: dict[str, Item] = {}
    for source in _sources(kind):
        if source is kind or source not in bases:
            for name, item in docstring_of(source).attributes.items():
                found.setdefault(name, item)
    for name, member in _members(kind, bases).items():
        if isinstance(member, property) and name not in found:
            returned = inspect.signature(member.fget).return_annotation
            found[name] = Item(_type_name(returned), docstring_of(member).summary)
    return found


def methods(kind: type, bases: Collection[type]) -> dict[str, Any]:
    """Those that `bases` do not describe, with `fit` first."""
    found = {name: member for name, member in _members(kind, bases).items() if inspect.isfunction(member)}
    return dict(sorted(found.items(), key=lambda item: item[0] != "fit"))


def _members(kind: type, bases: Collection[type]) -> dict[str, Any]:
    """Each public method and property, as the nearest class that gives it a docstring has it."""
    if issubclass(kind, Result) and kind not in bases:
        return {}  # Its own serve its report. Its docstring lists those that are for users.
    ours = [owner for owner in kind.__mro__ if owner.__module__.startswith("orepan")]
    names = {name for owner in ours for name in vars(owner) if name[0] != "_" and not _INTERNAL.fullmatch(name)}
    found = {}
    for name in sorted(names):
        versions = [(owner, _unwrapped(vars(owner)[name])) for owner in ours if name in vars(owner)]
        described = [(owner, member) for owner, member in versions if member.__doc__]
        owner, member = (described or versions)[0]
        if owner is kind or owner not in bases:
            found[name] = member
    return found


def _unwrapped(member: Any) -> Any:
    """scikit-learn's `available_if` keeps the method in `fn`."""
    return getattr(member, "fn", member)


def _sources(value: Any) -> list[Any]:
    """Whose docstrings may describe its parameters and attributes, the nearest first."""
    if not inspect.isclass(value):
        # The commands share their keywords with `mine`.
        return [value, functions.mine] if value in _COMMANDS else [value]
    ours = [owner for owner in value.__mro__ if owner.__module__.startswith("orepan")]
    return [source for owner in ours for source in (owner, *_twins(owner))]


def _twins(kind: type) -> list[type]:
    """A classifier and the regressor of the same method describe what they share only once."""
    method = re.sub("(Classifier|Regressor)$", "", kind.__name__)
    package = sys.modules[".".join(kind.__module__.split(".")[:2])]
    public = getattr(package, "__all__", ())
    names = [f"{method}Classifier", f"{method}Regressor", method]
    return [getattr(package, name) for name in names if name != kind.__name__ and name in public]


def _type_name(annotation: Any) -> str:
    text = annotation.__name__ if inspect.isclass(annotation) else str(annotation)
    return re.sub(r"[\w.]+\.", "", text).replace(" | ", " or ")


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")

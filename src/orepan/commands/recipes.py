"""Recipes: a run as a TOML file, from which it can be repeated. See docs/recipes.md."""

import hashlib
import os
import time
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import msgspec
import tomli_w

import orepan
from orepan._files import at_home, existing_file
from orepan._json import Json
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.options import Options, checked
from orepan.commands.shared.outputs import beside, text_writer, write_files
from orepan.commands.shared.result import Result
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.reading import naming

FORMAT = 1
NAME = "recipe.toml"
HEADING = "# An orepan recipe. To repeat the run: orepan run THIS_FILE\n"
COMMANDS = (
    "mine",
    "predict",
    "reduce",
    "profile",
    "prepare",
    "cluster",
    "compare",
    "trace",
    "explain",
    "edit",
    "export",
)

_FIRST_KEYS = ("model", "file", "files")
_ALWAYS_WRITTEN = ("seed", "method")  # Their defaults may change.
_MOST_BYTES = 2**20
_MOST_HASHED_BYTES = 2**29


class Command(Protocol):
    """What each `work.py` has."""

    ACCEPTS: tuple[str, ...]  # the places of the context that it uses
    Options: type[Options]

    def run(self, options: Any, context: Context) -> Result: ...


def _command(name: str) -> Command:
    if name not in COMMANDS:
        raise OrepanError(f"There is no command {quote(name)}. {suggest(name, COMMANDS)}")
    return import_module(f"orepan.commands.{name}.work")  # Only the one that runs is loaded.


@dataclass(frozen=True)
class Recipe:
    """A command and its options. `checksums` are those that its input files once had."""

    command: str
    options: Options
    checksums: Mapping[str, str] = field(default_factory=dict)
    written_by: str = ""

    @classmethod
    def of(cls, command: str, values: Mapping[str, object]) -> "Recipe":
        """From keys and values as a recipe file has them."""
        return cls(command, checked(_command(command).Options, command, values))

    def values(self) -> Json:
        """The keys and values that are not the usual ones."""
        values = _unusual(self.options)
        return {key: values[key] for key in _FIRST_KEYS if key in values} | values

    def moved(self, move: Callable[[Path], Path]) -> "Recipe":
        """With each file's name changed by `move`."""

        def changed(key: str, value: Any) -> Any:
            if isinstance(value, Input):
                return Input.of_files(list(map(move, value.files))) if value.files else value
            if isinstance(value, Path):
                return move(value)
            if isinstance(value, list | tuple):
                return [changed(key, item) for item in value]
            if key == "table_steps":
                return {name: changed("steps", steps) for name, steps in value.items()}
            if key != "steps":
                return value
            from orepan.catalog.steps import moved_step  # A recipe without steps need not wait for them.

            return moved_step(value, move)

        moved = Recipe.of(self.command, {key: changed(key, value) for key, value in self.values().items()})
        return replace(self, options=moved.options)

    def inputs(self) -> dict[str, Path]:
        """By their bare names. A second file of one name is `name (2)`."""
        named: dict[str, Path] = {}

        def collect(path: Path) -> Path:
            if path not in named.values():
                n_before = sum(other.name == path.name for other in named.values())
                named[f"{path.name} ({n_before + 1})" if n_before else path.name] = path
            return path

        self.moved(collect)
        return named

    @property
    def cannot_be_repeated(self) -> bool:
        """Whether it reads a frame or standard input."""
        items = (item for value in self.values().values() for item in (value if isinstance(value, tuple) else [value]))
        return any(isinstance(item, Input) and item.is_passing for item in items)

    def text(self, folder: Path | None) -> str:
        """Files are named from `folder`, where the recipe will lie; or without one, as they are."""
        top = {"recipe": FORMAT, "written_by": f"orepan {orepan.__version__}", "command": self.command}
        if folder is None:
            return HEADING + tomli_w.dumps(_plain(top | self.values()))
        values = self.moved(lambda path: _relative(path, folder)).values()
        if checksums := {name: digest for name, path in self.inputs().items() if (digest := _checksum(path))}:
            values["sha256"] = checksums
        return HEADING + tomli_w.dumps(_plain(top | values))

    def python(self) -> str:
        """A script that runs it."""
        lines = ["import orepan", "", "recipe = {"]
        lines += [f"    {key!r}: {value!r}," for key, value in _plain(self.values()).items()]
        lines += ["}", f"result = orepan.run({self.command!r}, recipe)"]
        if self.command in ("mine", "cluster"):
            lines.append('model = orepan.load(result["files"]["model"])')
        return "\n".join([*lines, 'print(result["files"])', ""])

    def run(self, context: Context) -> Result:
        started = time.perf_counter()
        command = _command(self.command)
        for place in ("output", "held_out", "model", "scheduler"):
            if vars(context)[place] is not None and place not in command.ACCEPTS:
                raise OrepanError(f"{self.command} takes no --{place}.")
            if vars(context)[place] == Path("-"):
                raise OrepanError("Only the table of predict, prepare, reduce or cluster can go to -. Name a place.")
        result = command.run(self.options, context)
        return replace(result, seconds=time.perf_counter() - started, face=context.face)

    def differences(self) -> list[str]:
        """Why it may not give what it once gave."""
        found = [
            f"{name} has changed since the recipe was written."
            for name, path in self.inputs().items()
            if name in self.checksums and self.checksums[name] != _checksum(path)
        ]
        if self.written_by not in ("", f"orepan {orepan.__version__}"):
            found.append(f"The recipe was written by {quote(self.written_by)}, whose results may differ.")
        return found


def _unusual(options: Options) -> Json:
    values: Json = {}
    for member in msgspec.structs.fields(options):
        value = getattr(options, member.name)
        if isinstance(value, Options):
            value = _unusual(value)
        is_empty = value is None or (isinstance(value, list | tuple | dict) and not value)
        if not is_empty and (value != member.default or member.name in _ALWAYS_WRITTEN):
            values[member.encode_name] = value
    return values


def _plain(value: Any) -> Any:
    """In the types of TOML."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Input) and value.more:
        return _plain(value.files)
    if isinstance(value, Input | Path):
        return (value.path if isinstance(value, Input) else value).as_posix()
    return str(value) if isinstance(value, str) else value


def _relative(path: Path, folder: Path) -> Path:
    """Relative, unless the two have nothing in common but the root."""
    path = at_home(path).absolute()
    folder = folder.resolve()
    path = path.parent.resolve() / path.name
    return Path(os.path.relpath(path, folder)) if path.parts[:2] == folder.parts[:2] else path


def _checksum(path: Path) -> str | None:
    path = at_home(path)
    if not path.is_file() or path.stat().st_size > _MOST_HASHED_BYTES:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_recipe(path: Path, data: Path | None = None) -> Recipe:
    """Its files are found from its own folder, or by their bare names in `data`."""
    path = existing_file(path)
    with naming(path):
        if path.stat().st_size > _MOST_BYTES:
            raise OrepanError("it is over 1 MB, so it is not a recipe. Name the recipe.toml that a run wrote.")
        try:
            values = tomllib.loads(path.read_text("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise OrepanError(f"it is not a recipe in TOML: {error}.") from None
        version = _take(values, "recipe")
        command = str(_take(values, "command"))
        if version != FORMAT:
            raise OrepanError(f"it is in recipe format {quote(version)}. Upgrade orepan to run it.")
        if command not in COMMANDS:
            raise OrepanError(f"there is no command {quote(command)}. {suggest(command, COMMANDS)}")
        written_by = str(values.pop("written_by", ""))
        checksums = values.pop("sha256", {})
        if not isinstance(checksums, dict):
            raise OrepanError(f"'sha256' must be a table of names and values, not {quote(checksums)}.")
        recipe = replace(Recipe.of(command, values), checksums=checksums, written_by=written_by)
        return recipe.moved(lambda own: data / own.name if data else _relative(path.parent / at_home(own), Path()))


def _take(values: Json, key: str) -> object:
    if key in values:
        return values.pop(key)
    hint = suggest(key, values) if values else ""
    typo = f" It has {hint.removeprefix('Did you mean ')[:-1]} instead." if hint.startswith("Did") else ""
    raise OrepanError(f"it lacks the key {quote(key)}.{typo} A recipe starts with recipe = {FORMAT} and a command.")


def perform(recipe: Recipe, context: Context, source: Path | None = None) -> Result:
    """Run it, and leave a recipe with the files that it wrote. Neither its `source` nor a stranger is replaced."""
    result = recipe.run(context)
    if not result.files or recipe.cannot_be_repeated:
        return result
    main_file = next(iter(result.files.values()))
    shares_folder = main_file == context.output or recipe.command == "trace"  # A trace may join a model's folder.
    path = beside(main_file, NAME) if shares_folder else main_file.with_name(NAME)
    if os.path.lexists(path) and (not _is_ours(path) or (source and path.samefile(source))):
        return result
    settled = Recipe.of(recipe.command, recipe.values() | result.settled_options())
    text = settled.text(path.parent).encode(errors="replace").decode()  # A file's name need not be Unicode.
    write_files({"recipe": path}, {"recipe": text_writer(text)})
    return replace(result, files=result.files | {"recipe": path})


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open(errors="replace") as file:
        return file.read(len(HEADING)) == HEADING

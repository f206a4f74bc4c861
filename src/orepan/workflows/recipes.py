"""Recipes: a run as a TOML file, from which it can be repeated. See docs/recipes.md."""

import hashlib
import inspect
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import tomli_w

import orepan
from orepan._files import PathLike, at_home, existing_file, replacing
from orepan._settings import setting_text
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.io.reading import naming
from orepan.workflows.outputs import beside
from orepan.workflows.progress import Progress, silent
from orepan.workflows.samples import is_sample

FORMAT = 1
NAME = "recipe.toml"
HEADING = "# An orepan recipe. To repeat the run: orepan run THIS_FILE\n"

_WORKFLOWS = {
    "mine": "mine.mine",
    "predict": "predict.predict",
    "reduce": "reduce.reduce",
    "profile": "profile.profile",
    "prepare": "prepare.prepare",
    "cluster": "cluster.cluster",
    "compare": "compare.compare",
    "trace": "trace.trace",
    "explain": "explain.explain",
    "edit": "edit.edit",
    "export": "exporting.export",
}
# A key is the name of a workflow's parameter, or of a field of one, except for these.
_KEYS = {"path": "file", "paths": "files", "model_path": "model", "learner": "for", "form": "to"}
# Where results go and where work runs are for whoever runs it to say: a recipe can overwrite or contact nothing.
_NOT_IN_RECIPES = ("output", "held_out", "model", "scheduler", "n_jobs", "progress")
_NESTED = "reading"
_MOST_BYTES = 2**20
_MOST_HASHED = 2**29
_KINDS = {str: "text", Path: "a file's name", int: "a whole number", float: "a number", bool: "true or false"}


def _workflow(command: str) -> Callable[..., dict[str, Any]]:
    module, name = _WORKFLOWS[command].split(".")
    return getattr(import_module(f"orepan.workflows.{module}"), name)


def _slots(command: str) -> Iterator[tuple[str, str | None, Any]]:
    """Each value of a recipe: the parameter and the field that it goes to, and its type."""
    for name, kind in get_type_hints(_workflow(command)).items():
        if is_dataclass(kind):
            yield from ((name, own, of) for own, of in get_type_hints(kind).items() if own not in _NOT_IN_RECIPES)
        elif name not in (*_NOT_IN_RECIPES, "return"):
            yield name, None, kind


@dataclass(frozen=True)
class Recipe:
    """A command and its workflow's arguments. `checksums` are those that its input files once had."""

    command: str
    arguments: Mapping[str, Any]
    checksums: Mapping[str, str] = field(default_factory=dict)
    written_by: str = ""

    @classmethod
    def of(cls, command: str, values: Mapping[str, Any]) -> "Recipe":
        """From keys and values as a recipe file has them."""
        slots = {_key(name, own): (name, own, kind) for name, own, kind in _slots(command)}
        reading = values.get(_NESTED, {})
        flat = {key: value for key, value in values.items() if key != _NESTED}
        flat |= (
            {f"{_NESTED}.{key}": value for key, value in reading.items()}
            if isinstance(reading, dict)
            else {_NESTED: reading}
        )
        hints = get_type_hints(workflow := _workflow(command))
        arguments: dict[str, Any] = {name: {} for name, kind in hints.items() if is_dataclass(kind)}
        for typed, value in flat.items():
            if (key := typed.replace("-", "_")) in (*_NOT_IN_RECIPES, "jobs") and key not in slots:
                raise OrepanError(
                    "a recipe does not say where to write or to run. "
                    f"Remove {quote(typed)}, and give it to `orepan run`."
                )
            if key not in slots:
                raise OrepanError(
                    f"{command} has no key {quote(typed)}. "
                    f"{suggest(f'{_NESTED}.{key}' if f'{_NESTED}.{key}' in slots else key, slots)}"
                )
            name, own, kind = slots[key]
            (arguments if own is None else arguments[name])[own or name] = _checked(key, value, kind)
        for name, parameter in inspect.signature(workflow).parameters.items():
            if is_dataclass(hints[name]):
                arguments[name] = hints[name](**arguments[name])
            elif name not in (*arguments, *_NOT_IN_RECIPES) and parameter.default is parameter.empty:
                raise OrepanError(f"{command} needs the key {quote(_key(name, None))}.")
        return cls(command, arguments)

    def values(self) -> dict[str, Any]:
        """The keys and values that are not the usual ones; and the seed and the method, whose defaults may change."""
        values: dict[str, Any] = {}
        parameters = inspect.signature(_workflow(self.command)).parameters
        for name, own, _ in _slots(self.command):
            value = self.arguments.get(name, parameters[name].default)
            usual = parameters[name].default
            if own:
                value, usual = getattr(value, own), getattr(type(value)(), own)
            if value not in (None, (), [], {}) and (value != usual or own in ("seed", "method")):
                (values.setdefault(_NESTED, {}) if name == _NESTED else values)[_key(name, own).rpartition(".")[2]] = (
                    value
                )
        return values

    def moved(self, move: Callable[[Path], Path]) -> "Recipe":
        """With each file's name changed by `move`."""

        def changed(key: str, value: Any) -> Any:
            if isinstance(value, Path):
                return value if is_sample(value) else move(value)
            if isinstance(value, list | tuple):
                return [changed(key, item) for item in value]
            if key == "table_steps":
                return {name: changed("steps", steps) for name, steps in value.items()}
            return moved_step(value, move) if key == "steps" else value

        moved = Recipe.of(self.command, {key: changed(key, value) for key, value in self.values().items()})
        return replace(self, arguments=moved.arguments)

    def inputs(self) -> dict[str, Path]:
        """By their bare names. A second file of one name is `name (2)`."""
        found: list[Path] = []
        self.moved(lambda path: (found.append(path), path)[1])  # type: ignore[func-returns-value]
        named: dict[str, Path] = {}
        for path in dict.fromkeys(found):
            before = sum(other.name == path.name for other in named.values())
            named[path.name + f" ({before + 1})" * bool(before)] = path
        return named

    def text(self, folder: Path | None) -> str:
        """Files are named from `folder`, where the recipe will lie; or without one, as they are."""
        checksums = {name: digest for name, path in self.inputs().items() if folder and (digest := _checksum(path))}
        values = self.moved(lambda path: _relative(path, folder) if folder else path).values()
        top = {"recipe": FORMAT, "written_by": f"orepan {orepan.__version__}", "command": self.command}
        return HEADING + tomli_w.dumps(_plain(top | values | ({"sha256": checksums} if checksums else {})))

    def python(self) -> str:
        """A script that runs it."""
        values = "".join(f"        {key!r}: {value!r},\n" for key, value in _plain(self.values()).items())
        model = '    model = orepan.load(result["files"]["model"])\n' * (self.command in ("mine", "cluster"))
        return (
            f'import orepan\n\nif __name__ == "__main__":\n    recipe = {{\n{values}    }}\n'
            f'    result = orepan.run({self.command!r}, recipe)\n{model}    print(result["files"])\n'
        )

    def run(self, progress: Progress = silent, **places: Any) -> dict[str, Any]:
        """The workflow's summary. `places` are the output, the scheduler and the like."""
        workflow = _workflow(self.command)
        arguments = dict(self.arguments)
        parameters = inspect.signature(workflow).parameters
        if (n_jobs := places.get("n_jobs")) is not None:
            arguments |= {
                name: replace(own, n_jobs=n_jobs) for name, own in arguments.items() if hasattr(own, "n_jobs")
            }
        for name in (
            name for name, value in places.items() if value is not None and name not in (*parameters, "n_jobs")
        ):
            raise OrepanError(f"{self.command} takes no --{name}.")
        offered = {"output": None, "progress": progress} | places
        return workflow(**arguments, **{name: value for name, value in offered.items() if name in parameters})


def _key(name: str, own: str | None) -> str:
    return f"{name}.{own}" if name == _NESTED else _KEYS.get(own or name, own or name)


def _checked(key: str, value: Any, kind: Any) -> Any:
    if isinstance(kind, UnionType):
        kind = next(own for own in get_args(kind) if own is not NoneType)
    if get_origin(kind) in (Sequence, list):
        return [
            _checked(key, item, get_args(kind)[0]) for item in (value if isinstance(value, list | tuple) else [value])
        ]
    if get_origin(kind) is Mapping and isinstance(value, Mapping):
        inner = get_args(kind)[1]
        return {name: setting_text(own) if inner is str else _checked(key, own, inner) for name, own in value.items()}
    if kind is Path and isinstance(value, str | Path) and "\0" not in str(value):
        return Path(value)
    if kind is str and (isinstance(value, str) or type(value) in (int, float)):
        return str(value)
    if key == "seed" and type(value) is int and not 0 <= value < 2**32:
        raise OrepanError("the seed must be from 0 to 4294967295.")
    if kind in (int, bool, float) and (type(value) is kind or (kind is float and type(value) is int)):
        return kind(value)
    raise OrepanError(f"{quote(key)} must be {_KINDS.get(kind, 'a table of names and values')}, not {quote(value)}.")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.as_posix() if isinstance(value, Path) else str(value) if isinstance(value, str) else value


def moved_step(text: str, move: Callable[[Path], Path]) -> str:
    from orepan.workflows.steps import join_step, split_step

    name, settings = split_step(text)
    return join_step(name, settings | {"file": move(Path(settings["file"])).as_posix()}) if "file" in settings else text


def _relative(path: Path, folder: Path) -> Path:
    """Relative, unless the two have nothing in common but the root."""
    path = at_home(path).absolute()
    folder = folder.resolve()
    path = path.parent.resolve() / path.name
    return Path(os.path.relpath(path, folder)) if path.parts[:2] == folder.parts[:2] else path


def _checksum(path: Path) -> str | None:
    if not (path := at_home(path)).is_file() or path.stat().st_size > _MOST_HASHED:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_recipe(path: Path, data: Path | None = None) -> Recipe:
    """Its files are found from its own folder, or by their bare names in `data`."""
    path = existing_file(path)
    with naming(path):
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise ValueError("it is over 1 MB")
            values = tomllib.loads(path.read_text("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise OrepanError(f"it is not a recipe in TOML: {error}.") from None
        version, command, checksums, by = (
            values.pop(key, None) for key in ("recipe", "command", "sha256", "written_by")
        )
        for key, value in (("recipe", version), ("command", command)):
            if value is None:
                near = suggest(key, values) if values else ""
                typed = f" It has {near.removeprefix('Did you mean ')[:-1]} instead." if near.startswith("Did") else ""
                raise OrepanError(
                    f"it lacks the key {quote(key)}.{typed} A recipe starts with recipe = {FORMAT} and a command."
                )
        if version != FORMAT:
            raise OrepanError(f"it is in recipe format {quote(version)}. Upgrade orepan to run it.")
        if not isinstance(command, str) or command not in _WORKFLOWS:
            raise OrepanError(f"there is no command {quote(command)}. {suggest(str(command), _WORKFLOWS)}")
        recipe = Recipe.of(command, values).moved(
            lambda own: data / own.name if data else _relative(path.parent / at_home(own), Path())
        )
        return replace(
            recipe, checksums=_checked("sha256", checksums or {}, Mapping[str, str]), written_by=str(by or "")
        )


def differences(recipe: Recipe) -> list[str]:
    """Why a recipe may not give what it once gave."""
    changed = [
        name for name, path in recipe.inputs().items() if recipe.checksums.get(name) not in (None, _checksum(path))
    ]
    found = [f"{name} has changed since the recipe was written." for name in changed]
    if recipe.written_by not in ("", f"orepan {orepan.__version__}"):
        found.append(f"The recipe was written by {quote(recipe.written_by)}, whose results may differ.")
    return found


def perform(recipe: Recipe, progress: Progress = silent, source: Path | None = None, **places: Any) -> dict[str, Any]:
    """Run it, and leave a recipe with the files that it wrote. Neither its `source` nor a stranger is replaced."""
    summary = recipe.run(progress, **places)
    if not summary.get("files"):
        return summary
    if recipe.command == "export":  # The format may have come from the output's name.
        recipe = replace(recipe, arguments={**recipe.arguments, "form": summary["format"]})
    first = Path(next(iter(summary["files"].values())))
    alone = first == places.get("output") or recipe.command == "trace"  # A trace may join a model in its folder.
    path = beside(first, NAME) if alone else first.with_name(NAME)
    if os.path.lexists(path) and (path.is_symlink() or not _is_ours(path) or (source and path.samefile(source))):
        return summary
    with replacing(path) as (temporary,):
        temporary.write_text(recipe.text(path.parent), encoding="utf-8", errors="replace")
    return summary | {"files": summary["files"] | {"recipe": str(path)}}


def run(command: str, recipe: Mapping[str, Any], output: PathLike | None = None, **places: Any) -> dict[str, Any]:
    """Run a command from Python, with the keys of its recipe. It returns what `--json` would print.

    `places` are `scheduler` and `n_jobs`. A comparison starts processes, so guard a script with `__main__`.
    """
    if command not in _WORKFLOWS:
        raise OrepanError(f"There is no command {quote(command)}. {suggest(command, _WORKFLOWS)}")
    return perform(Recipe.of(command, recipe), output=output and Path(output), **places)


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(errors="replace") as file:
        return file.read(len(HEADING)) == HEADING

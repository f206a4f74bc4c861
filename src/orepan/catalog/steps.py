"""Preparation steps by name, as in `--step "fill mean columns=age"`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from orepan._files import at_home
from orepan.catalog.method import Method, Role, configure, setting_name, settings_of
from orepan.catalog.reading_text import DETECT, overrides_in
from orepan.catalog.reducers import build_reducer, parse_keep, takes_size
from orepan.catalog.registry import find
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.reading import read_table
from orepan.io.values import label

# A value runs up to the next key, unless it is quoted. A space after a comma is within a list.
_PAIR = re.compile(
    r"""(?:^|(?<!,)\s+)([A-Za-z_][\w.-]*)=("[^"]*"|'[^']*'|.*?)(?=(?<!,)\s+[A-Za-z_][\w.-]*=|\s*$)""", re.DOTALL
)


def split_step(text: str) -> tuple[Method, dict[str, str]]:
    """The step, and its settings as text. A value without a key is the first setting's."""
    name, *rest = re.split(r"[\s:]+", text.strip(), maxsplit=1)
    method = find(name, Role.STEP)
    bare, settings = settings_in("".join(rest))
    if bare:
        first_setting = next(iter(settings_of(method.estimator)))
        settings = {first_setting: _unquoted(bare)} | settings
    return method, settings


def settings_in(text: str) -> tuple[str, dict[str, str]]:
    """What comes before the first `key=value`, and those."""
    pairs = list(_PAIR.finditer(text))
    bare = text[: pairs[0].start() if pairs else None].strip()
    return bare, {setting_name(pair[1]): _unquoted(pair[2]) for pair in pairs}


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] in "'\"" and text[-1] == text[0] and text.count(text[0]) == 2
    return text[1:-1] if is_quoted else text


def join_step(name: str, settings: dict[str, str]) -> str:
    """The text from which `split_step` gives these."""

    def quoted(value: str) -> str:
        mark = "'" if '"' in value else '"'
        needs_quotes = re.search(r"""\s|^['"]|^$""", value)
        return mark + value + mark if needs_quotes and mark not in value else value

    return " ".join([name, *(f"{key}={quoted(value)}" for key, value in settings.items())])


def files_of(steps: Sequence[str]) -> list[Path]:
    return [at_home(settings["file"]) for _, settings in map(split_step, steps) if "file" in settings]


def moved_step(text: str, move: Callable[[Path], Path]) -> str:
    """With the name of its file, if it has one, changed by `move`."""
    method, settings = split_step(text)
    if "file" not in settings:
        return text
    return join_step(method.name, settings | {"file": move(Path(settings["file"])).as_posix()})


def build_step(text: str, regression: bool, seed: int, n_jobs: int | None) -> Any:
    method, settings = split_step(text)
    if method.role == Role.REDUCER:
        has_size = "keep" in settings and takes_size(method.estimator)
        size = {"keep": parse_keep(settings.pop("keep"))} if has_size else {}
        return build_reducer(method, settings, regression, seed, n_jobs).set_params(**size)

    has_map_file = "mapping" in method.needs and "file" in settings
    mapping = {"mapping": _mapping_in(settings.pop("file"), settings.pop("reading", DETECT))} if has_map_file else {}
    step = configure(method.estimator, method.name, settings, seed, n_jobs).set_params(**mapping)
    never_none = [name for name, setting in settings_of(step).items() if None not in setting.choices]
    values = step.get_params(deep=False)
    if lacking := [key for key in (*never_none, *method.needs) if values[key] is None]:
        example = quote(f"{method.name} {lacking[0]}=...")
        raise OrepanError(f"The step {method.name} needs {lacking[0]}=, as in --step {example}.")
    return step


def _mapping_in(file: str, reading: str) -> dict[str, str]:
    name = Path(file).name
    table = read_table(file, **{"header": True, "keep_spellings": True} | overrides_in(reading)).dropna(how="all")
    if table.shape[1] != 2:
        raise OrepanError(f"{name}: a map has a header and two columns, the old values and the new.")
    pairs = table.dropna(subset=table.columns[0]).drop_duplicates()
    if (twice := pairs.iloc[:, 0].duplicated()).any():
        raise OrepanError(f"{name}: {quote(label(pairs.iloc[twice.argmax(), 0]))} has two new values. Keep one.")
    return {label(old): "" if pd.isna(new) else label(new) for old, new in pairs.itertuples(index=False)}

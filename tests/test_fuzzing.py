"""Whatever is done to a file, only OrepanError may come out. Set OREPAN_FUZZ to try more cases.

Refusing every file would satisfy that. So undamaged files must be read right, and a share of damaged ones read at all.
"""

import io
import json
import os
import random
import tomllib
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orepan
from orepan import OrepanError
from orepan.commands.recipes import read_recipe
from orepan.datasets import load_penguins
from tests.writers import WRITERS

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

TESTS = Path(__file__).parent
N_CASES = int(os.environ.get("OREPAN_FUZZ", "40"))
RECIPES = sorted(TESTS.glob("commands/golden/*.toml"))
MODELS = sorted(TESTS.glob("storage/golden/*.orepan"))

# The shares of files that must still be read after one random edit. The seeds are fixed, so they do not vary.
N_LIGHT_CASES = 100
# ARFF and JSON have strict grammars.
LEAST_TABLES_READ = {"csv": 0.45, "tsv": 0.5, "arff": 0.08, "dat": 0.45, "jsonl": 0.15, "txt": 0.35}
LEAST_RECIPES_READ = 0.15
LEAST_MODELS_READ = 0.1

TABLES = {
    "csv": 'Title\n\nname;born;pay;n\n"A; b";01.02.2020;1.234,5 Kč;1\nc;13.02.2020;(7,0);2\nd;;5%;NA\nTotal;;9;3\n',
    "tsv": "a\tb\tc\n1e3\t2024-01-31T10:00+01:00\t8:30\n-0.5\t3 Jan 24\t007\n",
    "arff": (
        "@relation r\n@attribute 'a b' numeric\n@attribute c {x,'y z'}\n@attribute d date 'yyyy-MM-dd'\n@attribute "
        "s string\n@data\n1,x,2024-01-02,'t'\n{0 2,1 'y z'}\n?,?,?,?,{2} % note\n"
    ),
    "dat": "mass|rate|v|level\n2 kg|5%|1.1|<5\n500 g|7|1.10|6\n1 kg|6%|1.2|38\n",
    "jsonl": '{"a": 1, "b": "x", "c": "2024-01-31"}\n{"a": 2.5, "b": null, "d": [true]}\n',
    "txt": "x y !a !b\n0,5 1 1 0\n2 3,25 0 1\n4 ? 0 0\n",
}
CONTENTS = {
    "csv": {
        "name": ["A; b", "c", "d"],
        "born": [pd.Timestamp("2020-02-01"), pd.Timestamp("2020-02-13"), None],
        "pay": ["1.234,5 Kč", "(7,0)", "5%"],  # Mixed units stay text.
        "n": [1, 2, None],
    },
    "tsv": {"a": [1000, -0.5], "b": [pd.Timestamp("2024-01-31 09:00"), pd.Timestamp("2024-01-03")], "c": [8.5, 7]},
    "arff": {
        "orepan_weight": [1, 1, 2],
        "a b": [1, 2, None],
        "c": ["x", "y z", None],
        "d": [pd.Timestamp("2024-01-02"), None, None],
        "s": ["t", None, None],
    },
    "dat": {"mass": [2, 0.5, 1], "rate": [0.05, 0.07, 0.06], "v": ["1.1", "1.10", "1.2"], "level": [2.5, 6, 38]},
    "jsonl": {"a": [1, 2.5], "b": ["x", None], "c": [pd.Timestamp("2024-01-31"), None], "d": [None, "[true]"]},
    "txt": {"x": [0.5, 2, 4], "y": [1, 3.25, None], "class": ["a", "b", None]},
}
PIECES = [
    *"\"',;\t\n\r {}[]()%@!?=.-+:\\/#0",
    "",
    "9" * 25,
    "1e999",
    "inf",
    "\u0663",
    "²",
    "Ž",
    "\ufeff",
    "0000-00-00",
    "99:99",
    "31/31/31",
    "@data",
    "true",
    "<",
    " kg",
    "°F",
    "\uff11",
]
VALUES = [None, True, -1, 0, 2, 10**12, 1.5, "", "x", [], [0], [[]], ["x"], {}, {"x": 1}]
TOML_VALUES = ["1", "[1]", "[[]]", "{a = [{}]}", "1979-05-27", "nan", "true", "'~x/'"]


def with_one_edit(text, rng):
    """Insert an awkward piece or a copy of some of the text, perhaps in place of what was there."""
    start = rng.randrange(len(text) + 1)
    copy_from = rng.randrange(len(text) + 1)
    piece = rng.choice(PIECES) if rng.random() < 0.7 else text[copy_from : copy_from + rng.randint(1, 25)]
    n_removed = rng.choice([0, 0, 1, 3, 20])
    return text[:start] + piece + text[start + n_removed :]


def mangled(text, rng):
    for _ in range(rng.randint(1, 4)):
        text = with_one_edit(text, rng)
    return text


def share_read(read, text):
    """The share of lightly damaged copies of `text` that `read` does not refuse."""
    n_read = 0
    for seed in range(N_LIGHT_CASES):
        with suppress(OrepanError):
            read(with_one_edit(text, random.Random(seed)))
            n_read += 1
    return n_read / N_LIGHT_CASES


@pytest.mark.parametrize("suffix", TABLES)
def test_undamaged_tables_are_read_right(write, suffix):
    table = orepan.read_table(write(TABLES[suffix], f"t.{suffix}"))
    assert table.astype(object).where(table.notna(), None).to_dict("list") == CONTENTS[suffix]


@pytest.mark.parametrize("suffix", TABLES)
def test_lightly_damaged_tables_are_often_read(write, suffix):
    share = share_read(lambda text: orepan.read_table(write(text, f"t.{suffix}")), TABLES[suffix])
    assert share >= LEAST_TABLES_READ[suffix]


@pytest.mark.parametrize("suffix", TABLES)
def test_tables(write, suffix):
    for seed in range(5 * N_CASES):
        with suppress(OrepanError):
            assert len(orepan.read_table(write(mangled(TABLES[suffix], random.Random(seed)), f"t.{suffix}")))


def test_new_rows_in_other_units(write, tmp_path):
    rows = "".join(f"{n} kg|{n % 7}%|1.{n % 12}|{n % 5}|{'ab'[(n > 20) ^ (n % 7 > 3)]}\n" for n in range(60))
    model = orepan.mine(write("mass|rate|v|level|y\n" + rows), method="knn", time="none").model
    orepan.save(model, path := tmp_path / "m.orepan")
    n_answered = 0
    for seed in range(2 * N_CASES):
        new = write(mangled(TABLES["dat"], random.Random(seed)), "new.csv")
        with suppress(OrepanError):
            output = tmp_path / f"p.{['csv', 'parquet', 'xlsx', 'arff'][seed % 4]}"
            n_answered += orepan.run("predict", {"model": path, "file": new}, output)["rows"] > 0
    assert n_answered > N_CASES / 10


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith((".csv", ".arff", ".jsonl"))])
def test_binary_tables(tmp_path, name):
    frame = pd.DataFrame({"x": [1.5, None, 3], "k": ["a", "b", "a"], "day": pd.date_range("2024-01-30", periods=3)})
    WRITERS[name](frame, path := tmp_path / name)
    assert orepan.read_table(path)["k"].tolist() == ["a", "b", "a"]
    data = path.read_bytes()
    for seed in range(N_CASES):
        rng = random.Random(seed)
        place = rng.randrange(len(data))
        path.write_bytes(data[:place] + (rng.randbytes(2) + data[place + 2 :] if seed % 4 else b""))
        with suppress(OrepanError):
            assert len(orepan.read_table(path))


def with_another_value(text, rng):
    """Change the value on a random line of TOML, if it has one."""
    lines = text.splitlines()
    i = rng.randrange(len(lines))
    key, equals_sign, _ = lines[i].partition(" = ")
    if equals_sign:
        lines[i] = f"{key} = {rng.choice(TOML_VALUES)}"
    return "\n".join(lines)


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_undamaged_recipes_are_read_right(path):
    stored = tomllib.loads(path.read_text())
    rewritten = tomllib.loads(read_recipe(path).text(path.parent))
    # These two describe a past run, and not what to do.
    for key in stored.keys() - {"written_by", "sha256"}:
        assert rewritten[key] == stored[key]


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_lightly_damaged_recipes_are_often_read(write, path):
    assert share_read(lambda text: read_recipe(write(text, "r.toml")), path.read_text()) >= LEAST_RECIPES_READ


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_recipes(write, path):
    for seed in range(N_CASES):
        damage = with_another_value if seed % 2 else mangled
        text = damage(path.read_text().removesuffix("\n"), random.Random(seed))
        with suppress(OrepanError):
            assert read_recipe(write(text, "r.toml")).text(Path())


def with_one_change(value, rng):
    """Replace one item, at any depth, of a JSON value."""
    if not (isinstance(value, list | dict) and value) or rng.random() < 0.1:
        return rng.choice(VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_one_change(value[key], rng)
    return value


def other_array(data, rng):
    """Change one item of an .npy file, or else its shape or type."""
    array = np.load(io.BytesIO(data))
    if rng.random() < 0.6 and array.size:
        items = [-1, 0, 1, 7, 100]
        if array.dtype.kind == "f":
            items += [np.nan, np.inf, 1e308]
        array.flat[rng.randrange(array.size)] = rng.choice(items)
    else:
        as_integers = np.nan_to_num(array).clip(-9, 9).astype(int)
        array = rng.choice([array[:-1], array[:0], array.ravel(), array[None], as_integers, array * 1.5])
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def load_members(members, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return orepan.load(path)


def with_one_member_changed(members, seed):
    """Odd seeds damage the manifest, and even ones an array."""
    rng = random.Random(seed)
    if seed % 2:
        manifest = json.loads(members["model.json"])
        manifest["model"] = with_one_change(manifest["model"], rng)
        return members | {"model.json": json.dumps(manifest)}
    name = rng.choice([name for name in members if name != "model.json"])
    return members | {name: other_array(members[name], rng)}


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_undamaged_model_files_are_read_right(tmp_path, path):
    """They are packed again like the damaged ones, so that packing cannot be why those are refused."""
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    model = load_members(members_of(path), tmp_path / "m")
    predict = getattr(model, "predict_proba", model.predict)
    np.testing.assert_allclose(predict(load_penguins()[::20]), expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_model_files(tmp_path, path):
    """One that loads must also predict, and a share must do both."""
    rows = load_penguins()[::60]
    members = members_of(path)
    n_cases = max(N_CASES, 40)  # With fewer, the share would be noise.
    n_read = 0
    for seed in range(n_cases):
        damaged = with_one_member_changed(members, seed)
        with suppress(OrepanError):
            assert len(load_members(damaged, tmp_path / "m").predict(rows)) == len(rows)
            n_read += 1
    assert n_read / n_cases >= LEAST_MODELS_READ


def test_there_are_files_to_damage():
    """Without them, pytest would skip the tests above and report no failure."""
    assert RECIPES
    assert MODELS

"""Whatever is done to a file, only OrepanError may come out. Set OREPAN_FUZZ to try more cases."""

import io
import json
import os
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import orepan
from orepan import OrepanError
from orepan.datasets import load_penguins
from orepan.workflows.recipes import read_recipe

TESTS = Path(__file__).parent
N_CASES = int(os.environ.get("OREPAN_FUZZ", "40"))

TABLES = {
    "csv": 'Title\n\nname;born;pay;n\n"A; b";01.02.2020;1.234,5 Kč;1\nc;13.02.2020;(7,0);2\nd;;5%;NA\nTotal;;9;3\n',
    "tsv": "a\tb\tc\n1e3\t2024-01-31T10:00+01:00\t8:30\n-0.5\t3 Jan 24\t007\n",
    "arff": (
        "@relation r\n@attribute 'a b' numeric\n@attribute c {x,'y z'}\n@attribute d date 'yyyy-MM-dd'\n@attribute "
        "s string\n@data\n1,x,2024-01-02,'t'\n{0 2,1 'y z'}\n?,?,?,?,{2} % note\n"
    ),
    "txt": "x y !a !b\n0,5 1 1 0\n2 3,25 0 1\n4 ? 0 0\n",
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
]
VALUES = [None, True, -1, 0, 2, 10**12, 1.5, "", "x", [], [0], [[]], ["x"], {}, {"x": 1}]


def mangled(text, dice):
    for _ in range(dice.randint(1, 4)):
        start = dice.randrange(len(text) + 1)
        other = dice.randrange(len(text) + 1)
        piece = dice.choice(PIECES) if dice.random() < 0.7 else text[other : other + dice.randint(1, 25)]
        text = text[:start] + piece + text[start + dice.choice([0, 0, 1, 3, 20]) :]
    return text


@pytest.mark.parametrize("suffix", TABLES)
def test_tables(write, suffix):
    for seed in range(5 * N_CASES):
        with suppress(OrepanError):
            assert len(orepan.read_table(write(mangled(TABLES[suffix], random.Random(seed)), f"t.{suffix}")))


@pytest.mark.parametrize("path", sorted(TESTS.glob("workflows/golden/*.toml")), ids=lambda path: path.stem)
def test_recipes(write, path):
    for seed in range(N_CASES):
        dice, lines = random.Random(seed), path.read_text().splitlines()
        if seed % 2 and " = " in lines[k := dice.randrange(len(lines))]:
            lines[k] = (
                f"{lines[k].split(' = ')[0]} = "
                f"{dice.choice(['1', '[1]', '[[]]', '{a = [{}]}', '1979-05-27', 'nan', 'true', repr('~x/')])}"
            )
        with suppress(OrepanError):
            text = "\n".join(lines)
            assert read_recipe(write(text if seed % 2 else mangled(text, dice), "r.toml")).text(Path())


def with_one_change(value, dice):
    if not (isinstance(value, list | dict) and value) or dice.random() < 0.1:
        return dice.choice(VALUES)
    key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_one_change(value[key], dice)
    return value


def other_array(data, dice):
    array = np.load(io.BytesIO(data))
    if dice.random() < 0.6 and array.size:
        array.flat[dice.randrange(array.size)] = dice.choice(
            [-1, 0, 1, 7, 100] + [np.nan, np.inf, 1e308] * (array.dtype.kind == "f")
        )
    else:
        array = dice.choice(
            [
                array[:-1],
                array[:0],
                array.ravel(),
                array[None],
                np.nan_to_num(array).clip(-9, 9).astype(int),
                array * 1.5,
            ]
        )
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("path", sorted(TESTS.glob("storage/golden/*.orepan")), ids=lambda path: path.stem)
def test_model_files(tmp_path, path):
    """One that loads must also predict."""
    rows = load_penguins()[::60]
    with zipfile.ZipFile(path) as archive:
        whole = {name: archive.read(name) for name in archive.namelist()}
    for seed in range(N_CASES):
        dice, parts = random.Random(seed), dict(whole)
        if seed % 2:
            manifest = json.loads(parts["model.json"])
            manifest["model"] = with_one_change(manifest["model"], dice)
            parts["model.json"] = json.dumps(manifest)
        else:
            name = dice.choice([own for own in parts if own != "model.json"])
            parts[name] = other_array(parts[name], dice)
        with zipfile.ZipFile(tmp_path / "m", "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, data)
        with suppress(OrepanError):
            assert len(orepan.load(tmp_path / "m").predict(rows)) == len(rows)

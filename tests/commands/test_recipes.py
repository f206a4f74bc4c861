import json
import re
import shutil
from pathlib import Path

import pytest

from orepan.commands.recipes import read_recipe

ROOT = Path(__file__).parents[2]
GOLDEN = Path(__file__).with_name("golden")
RUNS = {
    "mine": [
        "penguins.csv",
        "-m",
        "c45",
        "--set",
        "confidence=0.1",
        "-t",
        "sex",
        "--ignore",
        "year",
        "--step",
        "fill mean",
        "--seed",
        3,
        "--missing",
        "n.d.",
    ],
    "predict": ["m/model.orepan", "penguins.csv", "-o", "scored.csv"],
    "reduce": ["penguins.csv", "-m", "enn+chen", "--keep", "20%", "--for", "c45", "-o", "small.csv"],
    "profile": ["penguins.csv", "--column", "body_mass_g", "--at-least", 4_000, "--edges", "2000,3500,4000,5000,7000"],
    "prepare": [
        "penguins.csv",
        "--step",
        "join islands.csv on=island",
        "--step",
        "shuffle",
        "--seed",
        2,
        "--type",
        "year=text",
    ],
    "cluster": ["penguins.csv", "-m", "fuzzy", "-k", 2, "--set", "m=1.5"],
    "compare": [
        "penguins.csv",
        "sample:whirl",
        "-m",
        "c45,knn",
        "--sweep",
        "n_neighbors=1,3",
        "--folds",
        3,
        "--repeats",
        1,
    ],
    "trace": ["penguins.csv", "-m", "id3"],
    "edit": ["penguins.csv", "--at", "0:island", "-o", "edited.orepan"],
}


@pytest.fixture
def inputs(cli, penguins, write):
    write("island,km2\nBiscoe,12\n", "islands.csv")
    shutil.copytree(ROOT / "tests/storage/golden", "m")
    shutil.copy("m/c45.orepan", "m/model.orepan")


@pytest.mark.parametrize("command", RUNS)
def test_a_recipe_repeats_its_run_from_anywhere(cli, inputs, timeless, monkeypatch, command):
    first = cli.json(command, *RUNS[command])
    recipe = Path(first["files"]["recipe"]).absolute()
    assert str(Path.cwd()) not in recipe.read_text()
    monkeypatch.chdir("m")
    assert json.dumps(timeless(cli.json("run", recipe))).replace("file=../", "") == json.dumps(timeless(first))


@pytest.mark.parametrize("command", RUNS)
def test_recipes_of_format_1_mean_what_they_meant(cli, inputs, command):
    written = Path(cli.json(command, *RUNS[command])["files"]["recipe"])
    stored = read_recipe(GOLDEN / f"{command}.toml", Path()).text(None)
    fresh = read_recipe(written, Path()).text(None).replace('"text"', '"nominal"')  # two names of one type
    assert stored.replace('method = "compact"\n', "") == fresh  # which is the default


def test_an_export_remembers_its_format(cli, inputs):
    cli("export", "m/model.orepan", "-o", "tree.sql", "--table", "birds")
    assert cli("run", "tree.recipe.toml") == Path("tree.sql").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('methd = "c45"', "no key 'methd'. Did you mean 'method'?"),
        ('separator = ";"', "Did you mean 'reading.separator'?"),
        ('[reading]\nseperator = ";"', "Did you mean 'reading.separator'?"),
        ('seed = "one"', "'seed' must be a whole number"),
        ("seed = -1", "seed must be from 0"),
        ("settings = 3", "'settings' must be a table"),
        ("[settings]\nmax_leafs = 3", "Did you mean 'max_leaves'?"),
        ('task = "regresion"', "classification or regression"),
        ('output = "penguins.csv"', "does not say where to write"),
        ('scheduler = "tcp://127.0.0.1:1"', "does not say where to write or to run"),
        ("method = ", "not a recipe in TOML"),
    ],
)
def test_a_mistake_is_named(cli, penguins, write, text, message):
    assert message in cli.refuses(
        "run", write(f'recipe = 1\ncommand = "mine"\nfile = "penguins.csv"\n{text}', "r.toml")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('recipe = 2\ncommand = "mine"', "Upgrade"),
        ('recipe = 1\ncomand = "mine"', "'comand' instead"),
        ('recipe = 1\ncommand = "mien"', "Did you mean 'mine'"),
        ('recipe = 1\ncommand = "mine"', "needs the key 'file'"),
    ],
)
def test_a_wrong_start_is_named(cli, write, text, message):
    assert message in cli.refuses("run", write(text, "r.toml"))


def test_a_changed_table_is_pointed_out_and_a_users_recipe_is_kept(cli, penguins, write):
    cli("profile", penguins, "-o", "out")
    with Path(penguins).open("a") as file:
        file.write("Dream,40,18,190,3700,male,2009,Adelie\n")
    assert "penguins.csv has changed" in cli._run(["run", "out/recipe.toml"], 0).stderr
    write("# mine", "out/recipe.toml")
    cli("profile", penguins, "-o", "out")
    assert Path("out/recipe.toml").read_text() == "# mine"


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/studies/*.toml")), ids=lambda path: path.stem)
@pytest.mark.no_cover
def test_a_study_runs(cli, shared, write, path):
    """On two folds, and with GAME and the forest cut short."""
    text = "folds = 2\nrepeats = 1\n" + "".join(
        line for line in path.read_text().splitlines(True) if not line.startswith(("folds", "repeats"))
    )
    text = text.replace('"forest"', '"forest n_estimators=3"')
    if path.stem == "reduction":  # Its many candidates would take minutes on all tables.
        text = re.sub(r"files = \[.*?\]", 'files = ["sample:teeth", "mandarin.txt"]', text, flags=re.DOTALL)
    short = write(text.replace('"game', '"game n_models=1 max_layers=1 n_generations=0'), "study.toml")
    found = cli.json("run", short, "--data", shared / "data", "--jobs", 1)
    assert [own["name"] for own in found["candidates"] if own["score"] is None] == []

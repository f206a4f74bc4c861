"""The manual's examples run as printed, in an empty folder."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from orepan.catalog.registry import methods
from tools import reference

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PUBLISHED_DIAMOND_COLUMNS = ["carat", "cut", "color", "clarity", "depth", "table", "price", "x", "y", "z"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def copy_public_table(name, shared):
    """Stands in for `curl -o NAME ADDRESS`, as the tests use no network."""
    if name == "diamonds.csv":  # The copy at hand is Parquet, with the price last and as a float.
        table = pd.read_parquet(shared / "data/everyday/diamonds.parquet")
        table[PUBLISHED_DIAMOND_COLUMNS].astype({"price": int}).to_csv(name, index=False)
    else:
        Path(name).write_bytes((shared / "data/raw" / name).read_bytes())


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, request):
    """A line that is shown under a command must be among those it prints. `...` stands for the rest."""
    Path("penguins.csv").write_bytes((ROOT / "src/orepan/datasets/penguins.csv").read_bytes())
    for example in "".join(blocks(page, "console")).split("$ ")[1:]:
        command, *shown = example.splitlines()
        program, *arguments = shlex.split(command)
        if program == "curl":
            copy_public_table(arguments[1], request.getfixturevalue("shared"))
            printed = ""
        elif program == "python":
            printed = subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout
        else:
            printed = cli(*arguments)
        assert not [line for line in shown if line.strip().removesuffix("...") not in printed], printed
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!http)([\w./-]+)[)#"]', page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_name_real_headings(page):
    links = re.findall(r"\]\(([\w./-]+\.md)?#([\w-]+)\)", page.read_text("utf-8"))
    assert [(file, name) for file, name in links if name not in anchors(page.parent / (file or page.name))] == []


def test_the_table_of_methods_is_the_registrys():
    rows = [f"| `{m.name}` | {', '.join(m.tasks)} | {m.help} |" for m in methods().values() if m.name != "hellinger"]
    assert "\n".join(rows) in (ROOT / "docs/mine.md").read_text("utf-8"), "\n".join(rows)


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_up_to_date(page):
    assert (reference.DOCS / page).read_text("utf-8") == reference.PAGES[page](), "Run: python -m tools.reference"


def test_the_recipe_in_the_manual_runs(cli, write):
    write((ROOT / "src/orepan/datasets/penguins.csv").read_bytes(), "penguins.csv")
    assert cli.json("run", write(blocks(ROOT / "docs/recipes.md", "toml")[0], "r.toml"))["target"] == "sex"


def test_the_notebook_runs(tmp_path):
    notebook = NotebookClient(
        nbformat.read(ROOT / "examples/tour.ipynb", 4), resources={"metadata": {"path": tmp_path}}
    ).execute()
    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert all(outputs)
    assert "<svg" in str(outputs[1])

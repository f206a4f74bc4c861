"""The commands that look at a table, prepare it, or cluster it."""

from pathlib import Path
from typing import Annotated

from orepan.cli.options import (
    File,
    Ignore,
    Jobs,
    Json,
    Seed,
    Settings,
    Steps,
    Use,
    Values,
    option,
    pairs,
    with_loose_choices,
    with_reading,
)
from orepan.cli.running import perform
from orepan.errors import OrepanError
from orepan.formatting import quote

_FIT = {"rich_help_panel": "Fitting a distribution"}


@with_reading
@with_loose_choices
def profile(
    file: File,
    reading: Values,
    choices: Values,
    output: Annotated[Path | None, option("--output", "-o", metavar="DIR", help="A folder, or a .html file.")] = None,
    column: Annotated[str | None, option(metavar="COL", help="Fit distributions to this column.", **_FIT)] = None,
    at_least: Annotated[float | None, option(metavar="X", help="What share is at least this?", **_FIT)] = None,
    at_most: Annotated[float | None, option(metavar="X", help="What share is at most this?", **_FIT)] = None,
    family: Annotated[str | None, option(metavar="NAME", help="Only this one, such as normal.", **_FIT)] = None,
    edges: Annotated[str | None, option(metavar="A,B,C", help="The edges of the bins.", **_FIT)] = None,
    width: Annotated[float | None, option(metavar="X", help="The width of the bins.", **_FIT)] = None,
    bins: Annotated[int | None, option(metavar="N", help="The number of bins.", **_FIT)] = None,
    as_json: Json = False,
) -> None:
    """Describe each column, find what is wrong with a table, or fit a distribution."""
    try:
        numbers = edges and [float(edge) for edge in edges.split(",")]
    except ValueError:
        raise OrepanError(f"--edges takes numbers with commas between, not {quote(edges)}.") from None
    question = {"column": column, "at_least": at_least, "at_most": at_most, "family": family}
    binning = {"edges": numbers or None, "width": width, "bins": bins}
    perform("profile", {"file": file, "reading": reading, **choices, **question, **binning}, as_json, output=output)


@with_reading
@with_loose_choices
def prepare(
    file: File,
    reading: Values,
    choices: Values,
    steps: Steps = None,
    output: Annotated[
        Path | None, option("--output", "-o", metavar="OUT", help="The prepared table; - prints it.")
    ] = None,
    held_out: Annotated[Path | None, option(metavar="OUT", help="The rows that a split holds out.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Clean, fill, scale, cut, select, balance or join a table, and say what each step changed."""
    values = {"file": file, "reading": reading, **choices, "steps": steps, "seed": seed}
    perform("prepare", values, as_json, output=output, held_out=held_out, n_jobs=jobs)


@with_reading
def cluster(
    file: File,
    reading: Values,
    output: Annotated[Path | None, option("--output", "-o", metavar="DIR", help="A folder, a table, or -.")] = None,
    method: Annotated[
        str, option("--method", "-m", metavar="NAME", help="kmeans, hierarchical, fuzzy, qt or som.")
    ] = "kmeans",
    clusters: Annotated[
        int | None, option("--clusters", "-k", metavar="N", help="Suggested by default.", min=1)
    ] = None,
    settings: Settings = None,
    target: Annotated[
        str | None, option("--target", "-t", metavar="COL", help="Leave this out, and compare the clusters with it.")
    ] = None,
    ignore: Ignore = None,
    use: Use = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Find groups of similar rows, and describe each in words and rules."""
    choices = {"target": target, "ignore": ignore, "use": use}
    clustering = {"method": method, "clusters": clusters, "settings": pairs(settings, "--set"), "seed": seed}
    perform("cluster", {"file": file, "reading": reading, **choices, **clustering}, as_json, output=output, n_jobs=jobs)

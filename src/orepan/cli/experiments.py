"""The commands that compare methods and repeat runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from orepan.cli.options import (
    Jobs,
    Json,
    Scheduler,
    Seed,
    Settings,
    Steps,
    Values,
    option,
    pairs,
    with_choices,
    with_reading,
)
from orepan.cli.running import perform, present, progress_bar
from orepan.formatting import printable

_SPLITS = {"rich_help_panel": "Which rows are tested"}


@with_reading
@with_choices
def compare(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="One table or several.")],
    reading: Values,
    choices: Values,
    output: Annotated[Path | None, option("--output", "-o", metavar="DIR", help="Folder for the results.")] = None,
    methods: Annotated[
        list[str] | None, option("--method", "-m", metavar="NAME", help='Repeat it: c45,cart or "knn n_neighbors=3".')
    ] = None,
    settings: Settings = None,
    sweep: Annotated[list[str] | None, option(metavar="KEY=A,B,C", help="Try each value of a setting.")] = None,
    steps: Steps = None,
    preparations: Annotated[
        list[str] | None, option("--preparation", metavar="STEPS", help='One to try: none, or "fill + scale".')
    ] = None,
    reducers: Annotated[
        list[str] | None, option("--reducer", metavar="NAME", help='One to try: none, or "enn+chen keep=5%".')
    ] = None,
    measure: Annotated[str | None, option(metavar="NAME", help="Rank by accuracy, balanced-accuracy or auc.")] = None,
    folds: Annotated[int, option(metavar="N", help="How many folds.", min=2, **_SPLITS)] = 10,
    repeats: Annotated[int | None, option(metavar="N", help="10, or 1 above 20,000 rows.", min=1, **_SPLITS)] = None,
    hold_out: Annotated[str | None, option(metavar="SHARE", help="Test on a share such as 25%.", **_SPLITS)] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Compare methods and settings on the same folds, test the differences, and recommend one."""
    from orepan._settings import Setting

    share = Setting("--hold-out", "", float, 0.01, 0.99).parse(hold_out) if hold_out else None
    grid = {
        "methods": methods,
        "settings": pairs(settings, "--set"),
        "sweep": pairs(sweep, "--sweep"),
        "preparations": preparations,
        "reducers": reducers,
    }
    resampling = {"folds": folds, "repeats": repeats, "hold_out": share, "seed": seed}
    values = {"files": files, "reading": reading, **choices, **grid, **resampling, "steps": steps, "measure": measure}
    perform("compare", values, as_json, output=output, scheduler=scheduler, n_jobs=jobs)


def run(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="A recipe.toml, as every command writes one.")],
    output: Annotated[Path | None, option("--output", "-o", metavar="OUT", help="As for the recipe's command.")] = None,
    data: Annotated[Path | None, option(metavar="DIR", help="Look for the recipe's files in this folder.")] = None,
    scheduler: Scheduler = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Repeat the run that a recipe describes."""
    with progress_bar() as progress:
        from orepan.commands import recipes
        from orepan.commands.shared.context import Context

        found = recipes.read_recipe(recipe, data)
        context = Context(output=output, scheduler=scheduler, n_jobs=jobs, progress=progress)
        result = recipes.perform(found, context, source=recipe)
    for difference in found.differences():
        print(f"orepan: {printable(difference)}", file=sys.stderr)
    present(result, as_json)

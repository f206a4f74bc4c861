"""The command that shrinks a table."""

from pathlib import Path
from typing import Annotated

from orepan.cli.options import (
    File,
    Jobs,
    Json,
    Scheduler,
    Seed,
    Settings,
    Steps,
    Test,
    Values,
    option,
    pairs,
    with_choices,
    with_reading,
)
from orepan.cli.running import perform


@with_reading
@with_choices
def reduce(
    file: File,
    reading: Values,
    choices: Values,
    output: Annotated[
        Path | None,
        option("--output", "-o", metavar="OUT", help="The reduced table, with its report beside it; - prints it."),
    ] = None,
    keep: Annotated[str | None, option(metavar="SIZE", help="A share or a count: 2%, 300. 10% by default.")] = None,
    max_loss: Annotated[
        float | None, option(metavar="POINTS", help="Find the smallest set that loses no more.", min=0, max=100)
    ] = None,
    learner: Annotated[str, option("--for", metavar="LEARNER", help="Any method; see `orepan methods`.")] = "knn",
    method: Annotated[
        str | None, option("--method", "-m", metavar="NAME", help="Just this reducer or chain: enn+chen.")
    ] = None,
    settings: Settings = None,
    steps: Steps = None,
    test: Test = None,
    model: Annotated[Path | None, option(metavar="FILE", help="Also save the learner, fitted on the result.")] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Shrink a table, or a folder of Parquet files, to the few rows that carry the same knowledge."""
    size = {"keep": keep, "max_loss": max_loss}
    reducing = {"method": method, "for": learner, "settings": pairs(settings, "--set"), "steps": steps, "seed": seed}
    values = {"file": file, "reading": reading, **choices, **size, **reducing, "test": test}
    perform("reduce", values, as_json, output=output, model=model, scheduler=scheduler, n_jobs=jobs)

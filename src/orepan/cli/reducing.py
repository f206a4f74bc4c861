"""The command that shrinks a table."""

from pathlib import Path
from typing import Annotated, Any

from orepan.cli.options import (
    File,
    Jobs,
    Json,
    Scheduler,
    Seed,
    Settings,
    Steps,
    Test,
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
    reading: Any,
    choices: Any,
    output: Annotated[
        Path | None, option("--output", "-o", metavar="OUT", help="The reduced table. Its report goes beside it.")
    ] = None,
    keep: Annotated[str | None, option(metavar="SIZE", help="A share or a count: 2%, 300. 10% by default.")] = None,
    max_loss: Annotated[
        float | None, option(metavar="POINTS", help="Find the smallest set that loses no more.", min=0, max=100)
    ] = None,
    learner: Annotated[
        str, option("--for", metavar="LEARNER", help="A method, or svm, random-forest, logistic or mlp.")
    ] = "knn",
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
    from orepan.workflows.reduce import Reducing

    reducing = Reducing(keep, max_loss, method, learner, pairs(settings, "--set"), seed, jobs, steps or ())
    arguments = {"path": file, "reading": reading, "choices": choices, "reducing": reducing, "test": test}
    perform("reduce", arguments, as_json, output=output, model=model, scheduler=scheduler)

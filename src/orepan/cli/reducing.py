"""The command that shrinks a table."""

from pathlib import Path
from typing import Annotated, Any

from orepan.cli.options import File, Jobs, Json, Seed, Settings, Steps, Test, option, pairs, with_choices, with_reading
from orepan.cli.running import progress_bar, show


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
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Shrink a table to the few rows that carry the same knowledge, and measure what is lost."""
    with progress_bar() as progress:
        from orepan.reports.reduction_text import show_reduce
        from orepan.workflows.reduce import Reducing, reduce

        reducing = Reducing(keep, max_loss, method, learner, pairs(settings, "--set"), seed, jobs, steps or ())
        summary = reduce(file, output, reading, choices, reducing, test, model, progress)
    show(summary, as_json, show_reduce)

"""The commands that train a model and use it."""

from pathlib import Path
from typing import Annotated

from orepan.cli.options import (
    File,
    Jobs,
    Json,
    Model,
    Steps,
    Test,
    Values,
    option,
    with_choices,
    with_learning,
    with_reading,
)
from orepan.cli.running import perform, present

Positive = Annotated[
    str | None,
    option("--positive", metavar="CLASS", help="The class whose risk matters; of two, the rarer by default."),
]


@with_reading
@with_choices
@with_learning
def mine(
    file: File,
    reading: Values,
    choices: Values,
    learning: Values,
    output: Annotated[
        Path | None, option("--output", "-o", metavar="DIR", help="Folder for the results; a new one by default.")
    ] = None,
    steps: Steps = None,
    test: Test = None,
    positive: Positive = None,
    miss_cost: Annotated[
        float | None,
        option("--miss-cost", metavar="N", help="A miss costs this many false alarms. It sets the cut-off."),
    ] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Learn a small tree from a table, score it honestly, and write a report and a model."""
    values = {"file": file, "reading": reading, **choices, **learning, "steps": steps, "test": test}
    values |= {"positive": positive, "miss_cost": miss_cost}
    perform("mine", values, as_json, output=output, n_jobs=jobs)


@with_reading
def predict(
    model: Model,
    file: File,
    reading: Values,
    output: Annotated[
        Path | None,
        option("--output", "-o", metavar="OUT", help="A .csv, .tsv, .xlsx, .arff or .parquet file; - prints CSV."),
    ] = None,
    top: Annotated[
        str | None, option("--top", metavar="SIZE", help="Write only the rows most at risk: 10% of them, or 500.")
    ] = None,
    positive: Positive = None,
    probabilities: Annotated[bool, option("--probabilities", help="Add a column for each class.")] = False,
    reasons: Annotated[bool, option("--reasons", help="Add each row's segment, or its main reasons.")] = False,
    as_json: Json = False,
) -> None:
    """Add a model's prediction and probability to each row of a table."""
    added = {"positive": positive, "probabilities": probabilities, "reasons": reasons}
    perform("predict", {"model": model, "file": file, "reading": reading, "top": top, **added}, as_json, output=output)


def methods(as_json: Json = False) -> None:
    """List the methods, steps and reducers, and their settings."""
    from orepan.commands.methods import work

    present(work.run(), as_json)

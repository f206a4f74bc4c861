"""The commands that train a model and use it."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from orepan.cli.options import File, Json, Model, Steps, Test, option, with_choices, with_learning, with_reading
from orepan.cli.running import perform, present


@with_reading
@with_choices
@with_learning
def mine(
    file: File,
    reading: Any,
    choices: Any,
    learning: Any,
    output: Annotated[
        Path | None, option("--output", "-o", metavar="DIR", help="Folder for the results; a new one by default.")
    ] = None,
    steps: Steps = None,
    test: Test = None,
    as_json: Json = False,
) -> None:
    """Learn a small tree from a table, score it honestly, and write a report and a model."""
    arguments = {"path": file, "reading": reading, "choices": choices, "test": test}
    perform("mine", arguments | {"learning": replace(learning, steps=steps or ())}, as_json, output=output)


@with_reading
def predict(
    model: Model,
    file: File,
    reading: Any,
    output: Annotated[
        Path | None, option("--output", "-o", metavar="OUT", help="A .csv, .tsv, .xlsx, .arff or .parquet file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Add a model's prediction and confidence to each row of a table."""
    perform("predict", {"model_path": model, "path": file, "reading": reading}, as_json, output=output)


def methods(as_json: Json = False) -> None:
    """List the methods, steps and reducers, and their settings."""
    from orepan.workflows import registry
    from orepan.workflows.reducers import describe_reducers
    from orepan.workflows.steps import describe_steps

    summary = {"command": "methods", "methods": [method.describe() for method in registry.methods().values()]}
    clusterers = [
        {"name": name, "help": text, "settings": registry.describe_settings(template)}
        for name, (text, template) in registry.CLUSTERERS.items()
    ]
    present(summary | {"clusterers": clusterers, "steps": describe_steps(), "reducers": describe_reducers()}, as_json)

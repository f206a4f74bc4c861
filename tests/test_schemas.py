"""The JSON schemas are current and strict. `cli.json` checks every result that any test gets against them."""

import copy
from dataclasses import dataclass

import pytest
from jsonschema import Draft202012Validator, ValidationError

from orepan.data.sections import Section
from orepan.datasets import PENGUINS
from tests.schemas import SCHEMAS, check_result, validator
from tools import commands, schemas

pytestmark = pytest.mark.no_cover


def test_the_schemas_are_current_and_valid():
    assert {path.stem for path in SCHEMAS.iterdir()} == set(schemas.COMMANDS)
    for command in schemas.COMMANDS:
        assert validator(command).schema == schemas.schema(command), "Run: python -m tools.reference"
    Draft202012Validator.check_schema(validator("mine").schema)  # It uses every keyword that the others do.


def test_every_command_with_json_has_a_schema():
    with_json = {
        name for name, command in commands.command_line().items() if any("--json" in o.opts for o in command.params)
    }
    assert with_json - {"run"} <= set(schemas.COMMANDS)  # `run` prints the result of its recipe's command.


def test_export_fits_its_schema(cli, write):
    """It has no `--json` of its own, but gives a result through a recipe."""
    cli("edit", PENGUINS, "-m", "c45", "-o", "tree.orepan")
    recipe = write('recipe = 1\ncommand = "export"\nmodel = "tree.orepan"\nto = "sql"', "export.toml")
    assert cli.json("run", recipe)["format"] == "sql"


def test_a_damaged_result_fails(cli):
    result = cli.json("mine", PENGUINS, "-m", "c45")
    assert len(result["columns"]) > 4
    damages = [
        lambda result: result.pop("score"),
        lambda result: result.pop("leaks"),
        lambda result: result["score"].pop("auc"),
        lambda result: result["tree"].pop("nodes"),
        lambda result: result.update(surprise=1),
        lambda result: result.update(rows=3.5),
        lambda result: result.update(used="island"),
        lambda result: result["score"]["interval"].append(0.5),
        lambda result: result["columns"][4].update(missing=None),
    ]
    for damage in damages:
        damaged = copy.deepcopy(result)
        damage(damaged)
        with pytest.raises(ValidationError):
            check_result(damaged)


def test_a_field_that_json_cannot_describe_stops_the_generator():
    @dataclass
    class WithSet:
        names: set[str]

    @dataclass(frozen=True)
    class WithOwnKeys(Section):
        def to_json(self):
            return {}

    for kind in (WithSet, WithOwnKeys):
        with pytest.raises(TypeError, match=r"no form in JSON|its own to_json"):
            schemas._Builder().of(kind)

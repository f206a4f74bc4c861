"""A model as a program: stages of named values. SQL, Python and PMML each only spell it."""

from dataclasses import replace

from orepan.additive.forms import BoostedForm, CardForm
from orepan.data.model import ExportForm
from orepan.export.programs.expressions import Program
from orepan.export.programs.formulas import formula_program
from orepan.export.programs.intervals import with_intervals
from orepan.export.programs.sums import boosted_program, card_program
from orepan.export.programs.trees import rules_program, trees_program
from orepan.networks.forms import FormulaForm
from orepan.trees.forms import RulesForm, TreesForm


def program_of(form: ExportForm, most_leaves: float) -> Program:
    """Trees of more than `most_leaves` in all are data that a `Walk` goes through. Smaller ones are spelled out."""
    match form:
        case TreesForm():
            program = trees_program(form, most_leaves)
        case RulesForm():
            program = rules_program(form)
        case CardForm():
            program = card_program(form)
        case BoostedForm():
            program = boosted_program(form, most_leaves)
        case _:
            assert isinstance(form, FormulaForm)
            program = formula_program(form)
    program = replace(program, columns=form.columns)
    return program if form.intervals is None else with_intervals(program, form.intervals)

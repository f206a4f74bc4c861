"""GMDH and GAME as exports get them."""

from collections.abc import Callable
from dataclasses import dataclass

from orepan.data.dense import DenseEncoder
from orepan.data.missing import Markers
from orepan.data.model import ExportForm
from orepan.networks.units import UnitNetwork


@dataclass(frozen=True, eq=False, kw_only=True)
class FormulaForm(ExportForm):
    """The networks' outputs are averaged. They are the number, the second class's log odds, or each class's score."""

    dense: DenseEncoder
    networks: list[UnitNetwork]
    write: Callable[[Markers], str]  # lines of Python, in which these numbers are missing

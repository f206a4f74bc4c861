"""A model as text for other programs. Each function gives what `predict` gives, or refuses and says why."""

from orepan.export.pictures import to_dot, to_svg
from orepan.export.pmml import to_pmml
from orepan.export.python import to_python
from orepan.export.rules import to_rules
from orepan.export.sql import to_sql

__all__ = ["to_dot", "to_pmml", "to_python", "to_rules", "to_sql", "to_svg"]

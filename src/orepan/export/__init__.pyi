from .pictures import to_dot, to_svg
from .pmml import to_pmml
from .python import to_python
from .rules import to_rules
from .sql import to_sql

__all__ = ["to_dot", "to_pmml", "to_python", "to_rules", "to_sql", "to_svg"]

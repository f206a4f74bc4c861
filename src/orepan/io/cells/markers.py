"""What stands for a missing cell. All are compared in lower case."""

import pandas as pd

from orepan.io.options import ReadOptions

# Missing in any column: besides `?`, a spreadsheet's errors and a database dump's null.
ALWAYS = frozenset({"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#na", "<na>", "\\n"})
# Missing among numbers and dates; among labels, only if the file's numeric columns use markers too.
SHARED = frozenset({"na", "n/a", "null", "nan"})
# Missing among numbers and dates only: as labels they have a meaning.
AMONG_NUMBERS = ALWAYS | SHARED | {"none", "nat", "n.a.", ".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}


class UserMarkers:
    """The user's changes to the usual markers."""

    def __init__(self, options: ReadOptions) -> None:
        self.missing = {marker.strip().lower() for marker in options.missing or ()}
        self.not_missing = {marker.strip().lower() for marker in options.not_missing or ()}
        as_numbers = pd.to_numeric(pd.Series([*self.missing], dtype=object), errors="coerce")
        self.missing_numbers = as_numbers.dropna().to_numpy(float)

    def mask(self, column: pd.Series) -> pd.Series:
        """Return a column that its format has typed, less the values that the user calls missing."""
        if not self.missing:
            return column
        if isinstance(column.dtype, pd.CategoricalDtype):
            marked = [category for category in column.cat.categories if str(category).lower() in self.missing]
            return column.cat.remove_categories(marked)
        if column.dtype.kind in "iuf":
            return column.mask(column.isin(self.missing_numbers))
        return column

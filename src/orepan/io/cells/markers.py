"""What stands for a missing cell. All are compared in lower case."""

# Missing in any column: besides `?`, a spreadsheet's errors and a database dump's null.
ALWAYS = frozenset({"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#na", "<na>", "\\n"})
# Missing among numbers and dates; among labels, only if the file's numeric columns use markers too.
SHARED = frozenset({"na", "n/a", "null", "nan"})
# Missing among numbers and dates only: as labels they have a meaning.
AMONG_NUMBERS = ALWAYS | SHARED | {"none", "nat", "n.a.", ".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}

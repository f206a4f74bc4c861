"""Cut the table out of a grid, name its columns, and note each row that is left out."""

import numpy as np

from orepan.errors import OrepanError
from orepan.formatting import count, quote
from orepan.io.layout.footer import refuse_second_table, remarks_start
from orepan.io.layout.grid import Grid, GridSample
from orepan.io.layout.header import find_header
from orepan.io.options import ReadOptions
from orepan.io.source import Note, Source

COMMENTS_SKIPPED = Note("Skipped the lines that start with # among the rows.")


def find_table(grid: Grid, options: ReadOptions) -> Source:
    """Return the grid's data rows as named columns of untyped cells."""
    return _TableFinder(grid, options).source()


class _TableFinder:
    """`header` is a position in `rows`, while `header_row` and the items of `body` are row numbers of the grid."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self.grid = grid
        self.options = options
        self.notes: list[Note] = []
        self.filled = (grid.cells.text != "") & ~np.strings.isspace(grid.cells.text)
        not_skipped = grid.lines > (options.skip_rows or 0)
        self.rows = np.flatnonzero(self.filled.any(axis=1) & not_skipped)
        if not len(self.rows):
            raise OrepanError("no rows are left after --skip-rows." if self.filled.any() else "the file is empty.")
        self.sample = GridSample(grid, self.filled, self.rows)

    def source(self) -> Source:
        header, first_data = find_header(self.sample, self.options)
        header_row = None if header is None else self.rows[header]
        body = self._body(header, first_data)
        self._check_fields(body, header_row)

        in_use = self.filled[body].any(axis=0)
        if header is None:
            columns = np.flatnonzero(in_use)
            if self.grid.fields is not None:  # Names go by position, so empty columns count.
                columns = np.arange(columns[-1] + 1)
            names = [""] * len(columns)
            self.notes.append(Note("No header was found, so the columns are numbered (--header)."))
        else:
            columns = np.flatnonzero(in_use | self.filled[header_row])
            names = self._names(header, columns)
        # A slice copies nothing, and the rows mostly follow each other.
        rows = slice(body[0], body[-1] + 1) if len(body) and body[-1] - body[0] + 1 == len(body) else body
        return Source(
            names,
            [self.grid.cells[:, j][rows] for j in columns],
            lines=self.grid.lines[body],
            line_word=self.grid.line_word,
            notes=self.notes,
            headerless=header is None,
        )

    def _body(self, header: int | None, first_data: int) -> np.ndarray:
        """The data rows: all but the titles, the header, its units and repeats, comments and the footer."""
        titles = self.rows[: first_data if header is None else header]
        self._note_skipped(titles, "above the table (--skip-rows)", prefix="title ")
        body = self.rows[first_data:]
        if header is not None:
            units = self.rows[header + 1 : first_data]
            self._note_skipped(units, "of units or remarks under the header (--skip-rows)")
            body = self._without_repeated_headers(body, self.rows[header])
        body = self._without_comments(self._without_footer(body))
        if not len(body):
            raise OrepanError("it has no data rows, only names.")
        return body

    def _names(self, header: int, columns: np.ndarray) -> list[str]:
        """The header's cells. One that is blank or repeated is completed from a row of group names just above it."""
        text = self.grid.cells.text
        header_row = self.rows[header]
        names = [" ".join(name.split()) for name in text[header_row, columns].tolist()]
        has_row_above = header > 0 and self.rows[header - 1] == header_row - 1
        if not has_row_above or self.sample.n_filled[header - 1] < 2:  # A single cell is a title.
            return names
        completed = []
        group = ""
        for name, above in zip(names, text[header_row - 1, columns].tolist(), strict=True):
            group = " ".join(above.split()) or group  # A group's name stands over its first column only.
            if not name or names.count(name) > 1:
                completed.append(f"{group} {name}".strip())
            else:
                completed.append(name)
        return completed

    def _without_repeated_headers(self, body: np.ndarray, header_row: int) -> np.ndarray:
        """Drop the copies of the header that come from joining files end to end."""
        named = np.flatnonzero(self.filled[header_row])
        if len(named) < 2 and not self.sample.is_value_column.any():
            return body  # A single word may be both a name and a category.
        text = self.grid.cells.text
        repeats = body
        for j in named:
            repeats = repeats[np.strings.strip(text[:, j][repeats]) == text[header_row, j].strip()]
        self._note_skipped(repeats, "that repeats the header" if len(repeats) == 1 else "that repeat the header")
        return np.setdiff1d(body, repeats, assume_unique=True)

    def _without_footer(self, body: np.ndarray) -> np.ndarray:
        """Drop the remarks, or as many last rows as the user asks."""
        if not len(body):
            return body
        if self.options.skip_last is not None:
            return body[: max(0, len(body) - self.options.skip_last)]
        body, remarks = np.split(body, [remarks_start(self.sample, body)])
        self._note_skipped(remarks, "of remarks under the table (--skip-last)")
        refuse_second_table(self.sample, body, len(remarks))
        return body

    def _without_comments(self, body: np.ndarray) -> np.ndarray:
        """Drop the lines such as `# checked in May` from among the rows. One with all its fields is data."""
        fields = self.grid.fields
        if fields is None or not len(body):
            return body
        usual = np.bincount(fields[body]).argmax()
        is_comment = np.strings.startswith(self.grid.cells.text[:, 0][body], "# ") & (fields[body] != usual)
        if is_comment.any():
            self.notes.append(COMMENTS_SKIPPED)
        return body[~is_comment]

    def _check_fields(self, body: np.ndarray, header_row: int | None) -> None:
        """Refuse a row with too few or too many fields, as its cells may be in the wrong columns."""
        if self.grid.fields is None:
            return
        n_fields = self.grid.fields[body]
        usual = int(np.bincount(n_fields).argmax())
        usual_rows = body[n_fields == usual]

        # Separators at the end of a row are harmless, so a row extends only to its last filled cell.
        extent = self.filled.shape[1] - self.filled[:, ::-1].argmax(axis=1)
        usual_extent = int(extent[usual_rows].max())
        if header_row is None:
            expected = usual
            needed = usual_extent
        else:
            expected = int(self.grid.fields[header_row])
            needed = max(int(extent[header_row]), min(expected, usual_extent))

        ragged = (n_fields < needed) | (extent[body] > needed)
        # Where the last cell can be empty, an extra empty field may be that cell, pushed along by a stray separator.
        if usual >= needed and not self.filled[usual_rows, needed - 1].all():
            ragged |= n_fields > usual
        if not ragged.any():
            return

        first = int(ragged.argmax())
        actual = int(n_fields[first])
        if actual > needed:
            advice = "Put quotes around text that holds the separator, or set --separator."
        else:
            advice = "Complete the row, or remove it."
        raise OrepanError(
            f"line {self.grid.lines[body[first]]} has {count(actual, 'field')}, "
            f"{needed if actual == expected else expected} expected. {advice}"
        )

    def _note_skipped(self, rows: np.ndarray, description: str, prefix: str = "") -> None:
        """Note that `rows` are left out, if there are any, and quote the first."""
        if not len(rows):
            return
        first = rows[0]
        line_word = self.grid.line_word
        text = " ".join(self.grid.cells.text[first][self.filled[first]].tolist())
        example = f"{line_word.capitalize()} {self.grid.lines[first]}: {quote(text)}."
        self.notes.append(Note(f"Skipped {count(len(rows), prefix + line_word)} {description}.", example))

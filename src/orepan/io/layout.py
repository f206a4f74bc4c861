"""Find the table in a grid of cells: its header, and the titles, units, totals and footnotes around it."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from orepan.errors import OrepanError
from orepan.formatting import count, quote
from orepan.io.cells import markers
from orepan.io.cells.dates import is_date
from orepan.io.cells.numbers import is_number
from orepan.io.options import ReadOptions
from orepan.io.source import TEXT, Cells, Note, Source
from orepan.io.totals import find_totals

_SAMPLE_ROWS = 300
_SAMPLE_COLUMNS = 300
_TOP_ROWS = 50  # the header is among these
_MOST_GAPS = 200
_YEAR = re.compile(r"(?:19|20)\d\d")
_REMARK = re.compile(r"[*#(].*|\W{3,}|\D+:.*", re.DOTALL)  # a sign, a rule or a label


@dataclass(frozen=True, eq=False)
class Grid:
    cells: Cells  # rows x columns, padded with empty text
    lines: np.ndarray  # where each row starts in the file
    line_word: str
    fields: np.ndarray | None = None  # in a text file, how many each row has


def find_table(grid: Grid, options: ReadOptions) -> Source:
    return _Layout(grid, options).source()


class _Layout:
    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self.grid = grid
        self.options = options
        self.notes: list[Note] = []
        self.filled = (grid.cells.text != "") & ~np.strings.isspace(grid.cells.text)
        self.rows = np.flatnonzero(self.filled.any(axis=1) & (grid.lines > (options.skip_rows or 0)))
        if not len(self.rows):
            raise OrepanError("no rows are left after --skip-rows." if self.filled.any() else "the file is empty.")

        # The top of the table. Its later half shows what the columns hold.
        top = self.rows[:_SAMPLE_ROWS]
        self.sampled = np.flatnonzero(self.filled[top].any(axis=0))[:_SAMPLE_COLUMNS]
        self.sample = self._text(top)
        self.valued, self.worded = _values_and_words(self.sample)
        later = slice(min(len(top) // 2, _TOP_ROWS), None)
        self.typed = self.valued[later].sum(axis=0) > self.worded[later].sum(axis=0)
        self.n_filled = (self.sample != "").sum(axis=1)
        self.width = int((2 * (self.sample[later] != "").sum(axis=0) >= len(top[later])).sum())

    def _text(self, rows: np.ndarray) -> np.ndarray:
        return np.strings.strip(self.grid.cells.text[np.ix_(rows, self.sampled)])

    def source(self) -> Source:
        header, first = self._top()
        self._note_skipped(self.rows[: first if header is None else header], "above the table (--skip-rows)")
        body = self.rows[first:]
        if header is not None:
            self._note_skipped(self.rows[header + 1 : first], "of units or remarks under the header (--skip-rows)")
            body = self._without_repeats(self.rows[header], body)
        body = self._without_footer(body)
        if not len(body):
            raise OrepanError("it has no data rows, only names.")

        named = np.zeros(self.filled.shape[1], bool) if header is None else self.filled[self.rows[header]]
        self._check_fields(body, None if header is None else self.rows[header])
        columns = np.flatnonzero(named | self.filled[body].any(axis=0))
        if header is None:
            if self.grid.fields is not None:  # Names go by position, so empty columns count.
                columns = np.arange(columns[-1] + 1)
            names = [""] * len(columns)
            self.notes.append(Note("No header was found, so the columns are numbered (--header)."))
        else:
            names = self._names(header, columns)
        cells: list[Cells] = [self.grid.cells[:, j][body] for j in columns]
        lines = self.grid.lines[body]
        word = self.grid.line_word
        return Source(names, list(cells), lines, word, self.notes, headerless=header is None)

    def _top(self) -> tuple[int | None, int]:
        """The places in `rows` of the header, if there is one, and of the first data row."""
        wide = (2 * self.n_filled > self.width) & (self.n_filled >= min(2, self.width))
        candidates = [int(i) for i in np.flatnonzero(wide[:_TOP_ROWS])] or [0]
        if self.options.skip_rows is not None:
            candidates = [0]
        if self.options.header is False:
            return None, candidates[0]

        header = self._best_header(candidates)
        if not self.options.header and not self._holds_names(header):
            while header and self.options.skip_rows is None and self.valued[header - 1, self.typed].any():
                header -= 1
            return None, header
        first = header + 1
        while self.options.skip_rows is None and first < len(self.sample) - 1 and self._holds_units(first, header):
            first += 1
        return header, first

    def _wordy(self, i: int) -> bool:
        return self.worded[i, self.typed].sum() > self.valued[i, self.typed].sum()

    def _best_header(self, candidates: list[int]) -> int:
        """Of the rows above the data, the one with most distinct names; on a tie, the first of the last block."""
        if self.typed.any():
            data = next((i for i in candidates if self.n_filled[i] >= self.width and not self._wordy(i)), None)
            above = [i for i in candidates if data is None or i < data]
            candidates = [i for i in above if self._wordy(i)] or candidates[:1]
        else:
            candidates = candidates[: 1 + next((k for k, i in enumerate(candidates) if self._repeats(i)), 9)]
        block = np.cumsum(np.diff(self.rows[:_TOP_ROWS], prepend=0) > 1) * self.typed.any()

        def merit(i: int) -> tuple[bool, int, int, int]:
            names = {cell for j, cell in enumerate(self.sample[i].tolist()) if cell or j == 0}
            return not self._repeats(i), len(names), block[i], -i

        return max(candidates, key=merit)

    def _recurrences(self, i: int) -> np.ndarray:
        """For each column of categories, whether row `i` has a value that other rows have too."""
        others = self.sample[i + 1 :]
        others = others[(others != self.sample[i]).any(axis=1)]
        columns = [
            j
            for j in np.flatnonzero(~self.typed & (self.sample[i] != ""))
            if 0 < 1.5 * len(set(others[:, j].tolist())) <= len(others)
        ]
        return (others[:, columns] == self.sample[i, columns]).any(axis=0)

    def _repeats(self, i: int) -> bool:
        recurs = self._recurrences(i)
        return 2 * recurs.sum() > len(recurs)

    def _holds_names(self, i: int) -> bool:
        if not self.typed.any():
            return not self._repeats(i)
        words = self.worded[i, self.typed].sum()
        values = self.sample[i, self.valued[i]].tolist()
        if words > len(values):
            return words > 1 or not self._repeats(i)
        # Names can be numbers or dates: years, wavelengths, or 0, 1, 2.
        recurs = self._recurrences(i)
        if recurs.any() or len(set(values)) < len(values):
            return False
        if all(value.isdecimal() and len(value) < 5 for value in values) and len(values) > 2:
            numbers = list(map(int, values))
            if all(b - a == 1 for a, b in pairwise(numbers)) and (numbers[0] == 0 or numbers[0] > 1800):
                return True
        below = self.sample[i + 1 :, self.valued[i]][self.valued[i + 1 :, self.valued[i]]][:_TOP_ROWS].tolist()
        for looks_so in (is_date, _YEAR.fullmatch):
            if (
                all(map(looks_so, values))
                and _ordered(values)
                and below
                and 2 * sum(map(bool, map(looks_so, below))) < len(below)
            ):
                return len(values) > 1 or is_date(values[0]) or bool(words or len(recurs))
        return bool(words or (len(recurs) and len(self.sample) > 10)) and _ordered(values)

    def _holds_units(self, i: int, header: int) -> bool:
        words = self.worded[i, self.typed].sum()
        others = self.worded[i, ~self.typed].sum()
        units = self.sample[i, self.typed & self.worded[i]].tolist()
        if others:  # Beside other text, such as a survey's questions, repeated or measured words are data.
            sure = len(set(units)) == words > 1 and not self._recurrences(i).any()
            sure &= not any(re.match(r"\W*\d", unit) for unit in units)
        else:
            sure = words > 1 or (words == 1 and units[0][0] in "([")
        sure |= bool(re.fullmatch(r"[-=_:+ ]+", "".join(self.sample[i].tolist())))
        return i <= header + 3 and sure and not self.valued[i].any() and not self._repeats(i)

    def _names(self, header: int, columns: np.ndarray) -> list[str]:
        """A name that is blank or repeated is completed from a row of group names just above it."""
        text = self.grid.cells.text
        names = [" ".join(name.split()) for name in text[self.rows[header], columns].tolist()]
        if not header or self.rows[header - 1] != self.rows[header] - 1 or self.n_filled[header - 1] < 2:
            return names
        full = []
        group = ""
        for name, above in zip(names, text[self.rows[header - 1], columns].tolist(), strict=True):
            group = " ".join(above.split()) or group
            full.append(f"{group} {name}".strip() if not name or names.count(name) > 1 else name)
        return full

    def _without_repeats(self, header: int, body: np.ndarray) -> np.ndarray:
        """Files that were joined end to end repeat their header."""
        text = self.grid.cells.text
        repeats = body
        for j in np.flatnonzero(self.filled[header]):
            repeats = repeats[np.strings.strip(text[:, j][repeats]) == text[header, j].strip()]
        if self.filled[header].sum() < 2 and not self.typed.any():
            return body
        self._note_skipped(repeats, "that repeat the header")
        return np.setdiff1d(body, repeats, assume_unique=True)

    def _without_footer(self, body: np.ndarray) -> np.ndarray:
        if self.options.skip_last is not None or not len(body):
            return body[: max(0, len(body) - (self.options.skip_last or 0))]
        n = len(body)
        while n > max(1, len(body) - _TOP_ROWS) and self._is_footer(body[:n]):
            n -= 1
        self._note_skipped(body[n:], "of remarks under the table (--skip-last)")
        self._refuse_second_table(body[:n], len(body))
        labels = [self.grid.cells.text[:, j][body[:n]] for j in self.sampled[~self.typed][:2]]
        if not labels:  # The label of a total may stand among numbers.
            labels = [self.grid.cells.text[:, self.sampled[0]][body[:n]]]
        totals = find_totals(labels, [self.grid.cells[:, j][body[:n]] for j in self.sampled[self.typed][-8:]])
        self._note_skipped(body[totals], "of totals (--skip-last 0)")
        return np.delete(body[:n], totals)

    def _refuse_second_table(self, body: np.ndarray, n_rows: int) -> None:
        """One starts with an empty row, and names where numbers should be."""
        for place in np.flatnonzero(np.diff(body) > 1)[:_MOST_GAPS] + 1:
            valued, worded = _values_and_words(self._text(body[place : place + 2]))
            for own in range(len(valued) if place + 2 < len(body) else 0):
                if worded[own].sum() > 1 and worded[own, self.typed].any() and not valued[: own + 1].any():
                    raise OrepanError(
                        f"{self.grid.line_word} {self.grid.lines[body[place]]} starts a second table. Move it, or "
                        f"leave it out with --skip-last {n_rows - place}."
                    )

    def _is_footer(self, body: np.ndarray) -> bool:
        """Whether the last row of `body` is a remark."""
        last = self._text(body[-1:])
        valued, worded = (mask[0] for mask in _values_and_words(last))
        cells = last[0][last[0] != ""].tolist()
        if not cells or not (len(self.sampled) > 1 or self.typed.all()):
            return False
        # Three words are a sentence, unless the column is full of such.
        wordy = len(cells[0].split()) > 2 and (np.strings.count(self.sample[:, 0], " ") > 0).mean() < 0.2
        remark = wordy or bool(_REMARK.fullmatch(cells[0]))
        if self.grid.fields is not None and self.grid.fields[body[-1]] != self.grid.fields[body[0]]:
            return remark and (len(cells) == 1 or not valued.any())
        if not worded[0] or 2 * len(cells) > max(self.width, 2) + self.typed[0] or self.width < 2:
            return False
        return self.typed[0] or (len(cells) == 1 and (remark or body[-1] - body[-2] > 1))

    def _check_fields(self, body: np.ndarray, header: int | None) -> None:
        """A row with too few or too many fields may have slipped. Separators at the end of a row are harmless."""
        if self.grid.fields is None:
            return
        fields = self.grid.fields[body]
        usual = int(np.bincount(fields).argmax())
        reach = self.filled.shape[1] - self.filled[:, ::-1].argmax(axis=1)
        expected = usual if header is None else int(self.grid.fields[header])
        if header is None:
            needed = int(reach[body[fields == usual]].max())
        else:
            needed = int(max(reach[header], min(expected, reach[body[fields == usual]].max())))
        bad = (fields < needed) | (reach[body] > needed)
        if not self.filled[body[fields == usual], needed - 1].all() and usual >= needed:
            bad |= fields > usual  # Where the last cell can be empty, one more field may be a slip.
        if bad.any():
            row = int(bad.argmax())
            found = int(fields[row])
            advice = "Put quotes around text that holds the separator, or set --separator."
            raise OrepanError(
                f"line {self.grid.lines[body[row]]} has {count(found, 'field')}, "
                f"{needed if found == expected else expected} expected. "
                + (advice if found > needed else "Complete the row, or remove it.")
            )

    def _note_skipped(self, rows: np.ndarray, what: str) -> None:
        if len(rows):
            word = self.grid.line_word
            line = self.grid.lines[rows[0]]
            text = " ".join(self.grid.cells.text[rows[0]][self.filled[rows[0]]].tolist())
            if len(rows) == 1:
                what = what.replace("that repeat", "that repeats")
            kind = "title " if what.startswith("above") else ""
            example = f"{word.capitalize()} {line}: {quote(text)}."
            self.notes.append(Note(f"Skipped {count(len(rows), kind + word)} {what}.", example))


def _values_and_words(text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which cells are numbers or dates, and which are other text that is no marker."""
    cells = text.ravel().tolist()
    valued = is_number(np.array(cells, TEXT))
    blank = np.array([cell.lower() in markers.AMONG_NUMBERS for cell in cells], bool)
    dates = {cell for cell in set(text.ravel()[~valued].tolist()) if is_date(cell)}
    valued |= np.array([cell in dates for cell in cells], bool)
    return valued.reshape(text.shape), (~valued & ~blank).reshape(text.shape)


def _ordered(values: list[str]) -> bool:
    try:
        numbers = [float(value.replace(",", ".")) for value in values]
    except ValueError:
        return all(map(is_date, values))
    return numbers in (sorted(numbers), sorted(numbers, reverse=True))

"""Read the rows between a large file's header and its footer."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orepan._threads import n_threads, thread_map
from orepan.io.formats.bulk.kernels.rows import DATE, IRREGULAR, NOTHING, TEXT, code_cells, split_rows
from orepan.io.formats.bulk.plain import convert_others, form_of
from orepan.io.formats.bulk.text import Block, Irregular, LargeText
from orepan.io.formats.guarding import unguard
from orepan.io.formats.plain_numbers import decimal_mark
from orepan.io.formats.splitting import is_padded, split
from orepan.io.layout.footer import places_after_gaps
from orepan.io.layout.grid import values_and_words
from orepan.io.layout.table import COMMENTS_SKIPPED
from orepan.io.source import Cells, CodedCells, PlainValues, Source, check_size

_LONGEST_CELL = 131_072
_BAR_IS_NO_SEPARATOR = ("cp932", "cp949", "gb18030")  # Its byte may end another character.


def fill_in(text: LargeText, outline: Source) -> Source:
    """Return the whole table, given the `outline` that its ends hold. Raises `Irregular` to give up."""
    separators = ",;\t" if text.codec in _BAR_IS_NO_SEPARATOR else ",;\t|"
    is_fake_game = any(name.startswith("!") for name in outline.names)
    if outline.separator not in tuple(separators) or len(outline.names) < 2 or is_fake_game:
        raise Irregular
    check_size(text.n_lines_between, len(outline.names))
    return _Body(text, outline).source()


@dataclass(frozen=True, eq=False)
class _Spans:
    """A block's cells of one column that are not plain values."""

    rows: np.ndarray | None  # in the block; None in a column of text, where they are all
    codes: np.ndarray
    offsets: np.ndarray  # of the distinct ones in `data`
    data: np.ndarray

    def distinct(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_binary(), len(self.offsets) - 1, buffers)


@dataclass(frozen=True, eq=False)
class _Parsed:
    """The whole body."""

    numbers: np.ndarray  # a row for each plain column; one of dates is to be viewed as such
    lines: np.ndarray
    first_rows: np.ndarray  # of each block
    spans: list[list[_Spans | None]]  # by block and column
    has_comments: bool


class _Body:
    """The data rows of a file. Columns are known by their positions."""

    def __init__(self, text: LargeText, outline: Source) -> None:
        assert outline.lines is not None
        assert outline.separator is not None
        self.text = text
        self.outline = outline
        self.separator = outline.separator
        self.first_line, self.last_line = outline.lines[[0, -1]].tolist()
        self.blocks = text.blocks_from(self.first_line)
        self.samples = [cells.text for cells in outline.columns if isinstance(cells, Cells)]
        self.mark = decimal_mark(self.samples, self.separator)
        self.forms = [form_of(sample, self.mark) for sample in self.samples]

        self.slots = np.cumsum(np.array(self.forms) != TEXT) - 1  # among the plain columns

        ends = text.ends()
        self.is_padded = is_padded(ends, self.separator)
        # Separators at the end of each row give fields that have no name.
        first_line = text.data[self.blocks[0].start : self.blocks[0].stop].tobytes().partition(b"\n")[0]
        is_whole_row = first_line.count(b'"') % 2 == 0
        n_fields = split(first_line.decode("latin-1"), self.separator, 0).cells.text.shape[1] if is_whole_row else 0
        self.n_unnamed = max(0, n_fields - len(self.forms))
        # If the outline has no row of the tail, the footer may start before it.
        if self.last_line <= text.head.count(b"\n"):
            raise Irregular

    def source(self) -> Source:
        parsed = self._parse(self.forms)
        columns = thread_map(partial(self._column, parsed), range(len(self.forms)), n_threads(None))
        # A column that has a cell of another form is read again, as text.
        columns = [self._checked(j, self._coded(j)) if own is None else own for j, own in enumerate(columns)]
        self.__dict__.pop("_as_text", None)
        self._check_gaps(columns, parsed.lines)
        notes = self.outline.notes
        if parsed.has_comments and COMMENTS_SKIPPED not in notes:
            notes = [*notes, COMMENTS_SKIPPED]
        return replace(self.outline, columns=columns, lines=parsed.lines, notes=notes)  # type: ignore[arg-type]

    def _parse(self, named_forms: list[int]) -> _Parsed:
        forms = np.array([*named_forms, *[NOTHING] * self.n_unnamed], np.uint8)
        is_plain = ~np.isin(forms, (TEXT, NOTHING))
        slots: np.ndarray = (np.cumsum(is_plain) - is_plain).astype(np.uint64)
        dialect = (ord(self.separator), ord(self.mark) if self.mark else -1, self.is_padded)
        # Each block has room for as many rows as it has lines.
        places = np.cumsum([0, *(block.n_lines for block in self.blocks)]).tolist()
        numbers = np.empty((is_plain.sum(), places[-1]))
        lines = np.empty(places[-1], np.int64)

        def parse(block: Block, place: int) -> tuple[int, bool, list[_Spans | None]]:
            spans = np.empty((len(forms), block.n_lines, 3), np.int64)
            n_spans = np.zeros(len(forms), np.int64)
            extent = (block.start, block.stop, self.first_line + place, self.last_line)
            n_rows, has_comments = split_rows(
                self.text.data, *extent, dialect, forms, slots, numbers, place, lines, spans, n_spans
            )
            if n_rows == IRREGULAR:
                raise Irregular
            return n_rows, has_comments, [self._spans(*own) for own in zip(spans, n_spans, forms, strict=True)]

        found = thread_map(lambda own: parse(*own), zip(self.blocks, places, strict=False), n_threads(None))
        n_rows, comments, spans = zip(*found, strict=True)
        first_rows = np.cumsum([0, *n_rows])
        for place, (start, stop) in zip(places, pairwise(first_rows), strict=False):
            if place != start:  # Close the gap that skipped lines have left.
                for values in (lines, *numbers):
                    values[start:stop] = values[place : place + stop - start]
        return _Parsed(numbers[:, : first_rows[-1]], lines[: first_rows[-1]], first_rows, list(spans), any(comments))

    def _spans(self, spans: np.ndarray, n_spans: int, form: int) -> _Spans | None:
        if not n_spans:
            return None
        rows = None if form == TEXT else spans[:n_spans, 0].copy()
        return _Spans(rows, *code_cells(self.text.data, spans[:n_spans]))

    @cached_property
    def _as_text(self) -> _Parsed:
        """Few commands need the text of numbers, so it is parsed on demand, and once for all columns."""
        return self._parse([TEXT] * len(self.forms))

    def _coded(self, j: int) -> CodedCells:
        return self._cells_in(self._as_text, j)

    def _cells_in(self, parsed: _Parsed, j: int) -> CodedCells:
        """Join the blocks' cells of a column. Only the distinct ones are decoded."""
        parts = [part for block in parsed.spans if (part := block[j])]
        merged = CodedCells.of(pa.concat_arrays([part.distinct() for part in parts]))
        starts = np.cumsum([0, *(len(part.offsets) - 1 for part in parts)])
        codes = [merged.codes[start:].take(part.codes) for part, start in zip(parts, starts, strict=False)]
        try:
            if self.text.codec == "utf-8" or all(part.data.max(initial=0) < 128 for part in parts):
                distinct = merged.distinct.cast(pa.large_string())
            else:
                cells = [cell.decode(self.text.codec) for cell in merged.distinct.to_pylist()]
                distinct = pa.array(cells, pa.large_string())
        except (UnicodeError, pa.ArrowInvalid):
            raise Irregular from None
        return CodedCells(np.concatenate(codes), distinct)

    def _column(self, parsed: _Parsed, j: int) -> PlainValues | CodedCells | None:
        """None for a column whose sample is plain, while some cell is not."""
        form = self.forms[j]
        if form == TEXT:
            return self._checked(j, self._cells_in(parsed, j))
        values = parsed.numbers[self.slots[j]]
        values = values.view("M8[us]") if form == DATE else values
        sample = self.samples[j]
        parts = zip((block[j] for block in parsed.spans), parsed.first_rows, strict=False)
        if rows := [part.rows + first_row for part, first_row in parts if part]:
            others = self._cells_in(parsed, j)
            converted = convert_others(others.distinct, form, self.mark)
            if converted is None:
                return None
            values[np.concatenate(rows)] = converted[0][others.codes]
            sample = np.append(sample, np.array(converted[1], sample.dtype))
        return PlainValues(values, "" if form == DATE else self.mark, Cells(sample), partial(self._coded, j))

    def _checked(self, j: int, cells: CodedCells) -> CodedCells:
        """Give up at a repeated header, a guarded formula, a cell over the limit, and spaces before a quote."""
        distinct = cells.distinct
        name = self.outline.names[j]
        repeats_header = name and pc.any(pc.equal(pc.ascii_trim_whitespace(distinct), name)).as_py()
        guarded = distinct.filter(pc.starts_with(distinct, "'")).to_pylist()
        is_long = pc.max(pc.binary_length(distinct)).as_py() > _LONGEST_CELL
        is_padded = pc.any(pc.starts_with(distinct, ' "')).as_py()
        if repeats_header or is_long or is_padded or any(unguard(cell) != cell for cell in guarded):
            raise Irregular
        return cells

    def _check_gaps(self, columns: list, lines: np.ndarray) -> None:
        """Give up at words among numbers after an empty line, where a second table may start."""
        if lines[-1] - lines[0] < len(lines):
            return
        after_gaps = places_after_gaps(lines)
        suspects = np.union1d(after_gaps, np.minimum(after_gaps + 1, len(lines) - 1))
        for column, sample in zip(columns, self.samples, strict=True):
            if isinstance(column, CodedCells):
                is_value, is_word = values_and_words(np.strings.strip(sample))
                if is_value.sum() > is_word.sum() and values_and_words(column[suspects].stripped())[1].any():
                    raise Irregular

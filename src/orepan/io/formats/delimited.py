"""CSV, TSV and other text with a separator."""

import csv
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from orepan.errors import OrepanError
from orepan.io.formats.csv_cells import cells_of
from orepan.io.formats.decoding import read_text
from orepan.io.formats.guarding import guard, unguard
from orepan.io.formats.separators import HEAD_LINES, NO_SEPARATOR, detect_separator
from orepan.io.formats.splitting import LINE, split
from orepan.io.formats.wide import with_plain_values
from orepan.io.layout.table import find_table
from orepan.io.layout.totals import without_totals
from orepan.io.options import SEPARATORS, ReadOptions
from orepan.io.source import MANY_COLUMNS, Cells, Note, Source, TooLarge

SMALLEST_IN_BULK = 2**21  # bytes

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's first line, as in sep=;
_SEPARATOR_NAMES = {separator: name for name, separator in SEPARATORS.items()}


def read(path: Path, options: ReadOptions) -> Source:
    """Read a text table, in bulk if it is large and regular."""
    source = None
    if path.stat().st_size >= SMALLEST_IN_BULK:
        source = _read_in_bulk(path, options)
    if source is None:
        text, encoding, notes = read_text(path, options.encoding)
        source = _parse(text, options, np.asarray)
        source = without_totals(replace(source, encoding=encoding, notes=notes + source.notes), options)
        return with_plain_values(source) if len(source.columns) > MANY_COLUMNS else source
    return without_totals(source, options)


def _read_in_bulk(path: Path, options: ReadOptions) -> Source | None:
    # Loading the compiled code takes longer than reading a small file.
    from orepan.io.formats.bulk.body import fill_in
    from orepan.io.formats.bulk.text import Irregular, LargeText

    try:
        text = LargeText.read(path, options.encoding)
        source = fill_in(text, _parse(text.ends(), options, text.true_lines))
    except TooLarge:
        raise
    except (Irregular, OrepanError):  # The general reader will show any fault, at its true line.
        return None
    return replace(source, encoding=text.encoding, notes=text.notes + source.notes)


def _parse(text: str, options: ReadOptions, true_lines: Callable[[np.ndarray], np.ndarray]) -> Source:
    """The general reader: split the text into cells, and find the table among those."""
    n_skipped = options.skip_rows or 0
    head = [line[0] for line in islice(LINE.finditer(text), n_skipped + HEAD_LINES)]
    declared = _DECLARED.fullmatch(head[0]) if head else None
    separator = options.separator
    notes = []
    if not separator:
        separator = declared[1] if declared else detect_separator(head[n_skipped:])
        if separator not in (",", "\t", NO_SEPARATOR):
            notes.append(Note(f"The separator is the {_SEPARATOR_NAMES.get(separator, separator)} (--separator)."))
    if declared:
        n_skipped = max(n_skipped, 1)
    grid = split(text, separator, n_skipped)
    source = find_table(replace(grid, lines=true_lines(grid.lines)), options)
    for column in source.columns:
        assert isinstance(column, Cells)
        for row in np.flatnonzero(np.strings.startswith(column.text, "'")):
            column.text[row] = unguard(column.text[row])
    return replace(source, names=list(map(unguard, source.names)), notes=notes + source.notes, separator=separator)


def write(
    frame: pd.DataFrame, path: Path, separator: str = ",", encoding: str = "utf-8", decimal: str = ".", mode: str = "w"
) -> None:
    """Write the frame, or with `mode="a"` append its rows."""
    cells = cells_of(frame, decimal)
    with path.open(mode, encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        if mode == "w":
            writer.writerow(map(guard, frame.columns))
        writer.writerows(zip(*cells, strict=True))

"""The files of SPSS, Stata and SAS, through pyreadstat. It makes the declared missing values missing."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from orepan.errors import OrepanError
from orepan.formatting import quote, some
from orepan.io.options import ReadOptions
from orepan.io.signatures import format_of
from orepan.io.source import Note, Source, check_size
from orepan.io.stored import Stored
from orepan.io.values import label

# From a format's signature to its program, and pyreadstat's function.
PROGRAMS = {
    "spss": ("SPSS", "read_sav"),
    "stata": ("Stata", "read_dta"),
    "sas": ("SAS", "read_sas7bdat"),
    "sas-transport": ("SAS", "read_xport"),
}
_MOST_UNLABELLED = 10  # A column with more such values holds quantities, and its labels only mark special ones.


def read(path: Path, options: ReadOptions) -> Source:
    file_format = format_of(path)
    program, function = PROGRAMS[file_format]
    try:
        import pyreadstat
    except ImportError:
        raise OrepanError(f"reading {program} files needs an extra: pip install 'orepan[stats]'") from None

    reader = partial(getattr(pyreadstat, function), path, encoding=options.encoding)
    try:
        described = reader(metadataonly=True)[1]
        check_size(described.number_rows or 0, described.number_columns)
        frame, described = reader()
        labels = described.variable_value_labels
        if file_format == "sas" and (catalog := _catalog_beside(path)):
            by_format = pyreadstat.read_sas7bcat(catalog, encoding=options.encoding)[1].value_labels
            labels = {name: by_format[own] for name, own in described.variable_to_label.items() if own in by_format}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise OrepanError(f"it cannot be read as a file of {program} ({error}). It may be cut short.") from None
    if frame.empty:
        raise OrepanError("it has no data rows, only names.")

    columns = []
    unlabelled = []
    for name, values in frame.items():
        if values.dtype.kind not in "biufM":
            values = values.mask(values == "")  # These programs have no other missing text.
        if name in labels and values[~values.isin(labels[name])].nunique() > _MOST_UNLABELLED:
            unlabelled.append(quote(name))
        elif name in labels:
            values = _labelled(values, labels[name])
        columns.append(Stored.of(values))
    notes = [Note(f"Most values have no label, so none is used, in {some(unlabelled)}.")] if unlabelled else []
    return Source(list(frame.columns), [*columns], notes=notes, exact_labels=True)


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    return next(filter(Path.is_file, (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))), None)


def _labelled(values: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Categories in the order of their codes. Two codes with one label stay apart."""
    codes, distinct = pd.factorize(values, sort=True)
    texts = [labels.get(value) or label(value) for value in distinct]
    counts = Counter(texts)
    names = [
        text if counts[text] == 1 else f"{text} ({label(value)})" for text, value in zip(texts, distinct, strict=True)
    ]
    return pd.Series(pd.Categorical.from_codes(codes, names, ordered=True))

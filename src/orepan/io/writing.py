"""From a frame to a file."""

from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from orepan._files import PathLike, at_home, replacing
from orepan.errors import OrepanError
from orepan.formatting import quote
from orepan.io.frames import as_frame
from orepan.io.reading import naming
from orepan.io.stored import Stored, is_arrow_text

_FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".xlsx": "xlsx",
    ".arff": "arff",
    ".parquet": "parquet",
    ".txt": "fakegame",
}


def is_table_name(path: Path) -> bool:
    """Whether the name ends like a format that can be written."""
    return path.suffix.lower() in _FORMATS


def format_for(path: Path) -> str:
    """Return the name of the module in `formats` that writes this file."""
    if not is_table_name(path):
        raise OrepanError(f"Cannot tell which format {path} should have. End its name in {', '.join(_FORMATS)}.")
    return _FORMATS[path.suffix.lower()]


def write_table(frame: Any, path: PathLike) -> None:
    """Write a frame as .csv, .tsv, .xlsx, .arff, .parquet or FAKE GAME .txt, by the name's ending.

    Row labels are left out unless they have a name, and outside Parquet, durations become seconds.
    The file appears whole or not at all.

    Parameters
    ----------
    frame : DataFrame
        The table.
    path : path
        The file to write. Its ending chooses the format.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"km": [1.5, 4]}), f"{folder}/trips.csv")
    ...     Path(folder, "trips.csv").read_text("utf-8-sig").split()
    ['km', '1.5', '4']
    """
    path = at_home(path)
    with replacing(path) as (temporary,):
        write_as(as_frame(frame), path, temporary, {})


def _flat(frame: pd.DataFrame, file_format: str) -> pd.DataFrame:
    """The frame with named row labels as columns, one level of text names, and types that the format has."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    frame = frame.set_axis(names, axis=1)
    for j, dtype in enumerate(frame.dtypes):
        is_written_as_it_is = file_format == "parquet" or (file_format == "delimited" and is_arrow_text(dtype))
        if not is_written_as_it_is and (dtype.kind == "m" or isinstance(dtype, pd.ArrowDtype)):
            frame.isetitem(j, _simplified(frame.iloc[:, j], file_format))
    return frame


def _simplified(values: pd.Series, file_format: str) -> Any:
    """Durations, and those of Arrow's types that only Parquet has, as numbers or text."""
    if not isinstance(values.dtype, pd.ArrowDtype):
        return values.dt.total_seconds()
    column = Stored.of(values)
    if column.holds_durations and file_format not in ("xlsx", "delimited"):
        return column.typed().array
    if file_format == "xlsx" and (column.holds_durations or column.holds_times_of_day):
        return values
    return column.simplified().array


def write_as(frame: pd.DataFrame, path: Path, temporary: Path, style: dict[str, str]) -> None:
    """Write to `temporary` in the format of `path`. `style` is CSV's `separator`, `encoding` and `decimal`."""
    file_format = format_for(path)
    frame = _flat(frame, file_format)
    options = {}
    if file_format == "arff":
        options["relation"] = path.stem
    elif file_format == "delimited":
        options.update(style)
        if path.suffix.lower() == ".tsv":
            options["separator"] = "\t"
    with naming(path):
        if not frame.shape[1]:
            raise OrepanError("the table has no columns.")
        repeated = frame.columns.duplicated()
        if repeated.any():
            raise OrepanError(f"two columns are named {quote(frame.columns[repeated.argmax()])}. Rename one.")
        writer = import_module(f"orepan.io.formats.{file_format}")
        writer.write(frame, temporary, **options)

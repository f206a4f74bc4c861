"""Numbers and dates that a frame holds as text, and durations, read as the training table's were."""

from collections.abc import Mapping

import pandas as pd

from orepan.data.schema import Schema
from orepan.io.options import ReadOptions
from orepan.io.reading import source_of, type_source


def typed_as_in_training(frame: pd.DataFrame, schema: Schema, dialect: Mapping[str, str]) -> pd.DataFrame:
    """A column with a cell that cannot be read stays as it is, so that encoding it names the row."""
    text = frame.select_dtypes(["object", "string", "timedelta"])
    known = {name: schema.by_name[name] for name in text if name in schema.by_name and not schema.by_name[name].nominal}
    if not known or frame.empty or frame.columns.has_duplicates:
        return frame
    source = source_of(text[list(known)].reset_index(drop=True))
    typed = type_source(source, ReadOptions(), known, dialect)
    has_strays = {note.column for note in typed.notes if note.places}
    return frame.assign(**{name: typed.frame[name].array for name in known if name not in has_strays})

"""A frame's cells as a CSV file has them: what `spell` and `guard` give, but for many cells at once."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orepan.formatting import number_text
from orepan.io.column import is_plain
from orepan.io.formats.guarding import guard, guard_all
from orepan.io.formats.spelling import spell
from orepan.io.stored import Stored, is_arrow_text

_CELLS_AT_ONCE = 1_000_000
_LEAST_PLAIN, _MOST_PLAIN = 1e-4, 1e9  # Between these, neither Arrow nor Python writes an exponent.


def cells_of(frame: pd.DataFrame, decimal: str) -> np.ndarray:
    """Columns x rows. The columns of passed text, and those of floats, are each spelled as one long column."""
    cells = np.empty(frame.shape[::-1], object)
    dtypes = frame.dtypes.tolist()
    are_text = np.array(list(map(is_arrow_text, dtypes)), bool)
    are_floats = np.array([is_plain(dtype) and dtype == "f8" for dtype in dtypes], bool)
    size = max(1, _CELLS_AT_ONCE // max(len(frame), 1))
    for alike, spelled in ((are_text, _spelled_text), (are_floats, partial(_spelled_floats, decimal=decimal))):
        places = np.flatnonzero(alike)
        for start in range(0, len(places), size):
            chosen = places[start : start + size]
            cells[chosen] = spelled(frame.iloc[:, chosen]).reshape(len(chosen), len(frame))
    for j in np.flatnonzero(~are_text & ~are_floats):
        cells[j] = spell(frame.iloc[:, j], "", guard, decimal)
    return cells


def _spelled_text(frame: pd.DataFrame) -> np.ndarray:
    columns = [Stored.of(values.array).values.cast(pa.large_string()) for _, values in frame.items()]
    joined = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.large_string())
    coded = joined.fill_null("").combine_chunks().dictionary_encode()  # Equal cells then share their memory.
    return guard_all(coded.dictionary)[coded.indices.to_numpy()]


def _spelled_floats(frame: pd.DataFrame, decimal: str) -> np.ndarray:
    codes, numbers = pd.factorize(frame.to_numpy().ravel("F"))
    texts = pc.replace_substring(pa.array(numbers).cast(pa.string()), ".", decimal)
    spelled = np.append(texts.to_numpy(zero_copy_only=False), "")  # The code -1 takes the last item.
    for i in np.flatnonzero((np.abs(numbers) < _LEAST_PLAIN) | (np.abs(numbers) > _MOST_PLAIN)):
        spelled[i] = number_text(float(numbers[i])).replace(".", decimal)
    return spelled[codes]

"""The user's own marks of a missing cell, such as -999, which a model remembers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Markers:
    texts: tuple[str, ...]  # in lower case
    numbers: tuple[float, ...]  # those that spell one: -999 is also -999.0

    @classmethod
    def of(cls, typed: Any) -> "Markers":
        texts = sorted({marker.strip().lower() for marker in typed})
        numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").to_numpy(float) if texts else []
        return cls(tuple(texts), tuple(float(number) for number in numbers if np.isfinite(number)))


def without_markers(frame: pd.DataFrame, markers: Markers) -> pd.DataFrame:
    if not markers.texts:
        return frame

    def unmarked(values: pd.Series) -> pd.Series:
        if values.dtype.kind in "iuf":
            return values.mask(values.isin(markers.numbers))
        texts = values.astype(str).str.strip().str.lower()
        return values.mask(texts.isin(markers.texts) | pd.to_numeric(texts, errors="coerce").isin(markers.numbers))

    return pd.concat([unmarked(values) for _, values in frame.items()], axis=1).set_axis(frame.columns, axis=1)

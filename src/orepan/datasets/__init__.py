"""Small tables to try things on. In each, the last column is the target."""

from pathlib import Path

import pandas as pd

from orepan.datasets.shapes import make_chessboard, make_gaussians, make_letters, make_teeth, make_whirl
from orepan.table.reading import read_table

__all__ = [
    "PENGUINS",
    "load_penguins",
    "load_weather",
    "make_chessboard",
    "make_gaussians",
    "make_letters",
    "make_teeth",
    "make_whirl",
]

PENGUINS = Path(__file__).with_name("penguins.csv")

_WEATHER_VALUES = {
    "outlook": ["sunny", "overcast", "rainy"],
    "temperature": ["hot", "mild", "cool"],
    "humidity": ["high", "normal"],
    "windy": ["true", "false"],
    "play": ["yes", "no"],
}
_WEATHER = """\
sunny hot high false no
sunny hot high true no
overcast hot high false yes
rainy mild high false yes
rainy cool normal false yes
rainy cool normal true no
overcast cool normal true yes
sunny mild high false no
sunny cool normal false yes
rainy mild normal false yes
sunny mild normal true yes
overcast mild high true yes
overcast hot normal false yes
rainy mild high true no"""


def load_penguins() -> pd.DataFrame:
    """344 penguins of three species, with text columns and missing cells.

    Collected by Kristen Gorman and the Palmer Station LTER, and published under CC0 by Horst, Hill and
    Gorman (2020) as *palmerpenguins*. Here `species` is moved to the end.
    """
    return read_table(PENGUINS)


def load_weather() -> pd.DataFrame:
    """The 14 mornings of Quinlan (1986), *Induction of Decision Trees*."""
    table = pd.DataFrame(map(str.split, _WEATHER.splitlines()), columns=list(_WEATHER_VALUES))
    return table.astype({name: pd.CategoricalDtype(values) for name, values in _WEATHER_VALUES.items()})

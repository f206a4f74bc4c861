"""Small tables to try things on. In each, the last column is the target."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from orepan.datasets.shapes import make_chessboard, make_gaussians, make_letters, make_teeth, make_whirl
from orepan.io.reading import read_table

__all__ = [
    "PENGUINS",
    "load_penguins",
    "load_taxi",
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


_TAXI = """\
21 22 36 56 37 69 60 29 30 31 5 41 29 30 40 35 29 22 29 32 36 56 49 22 14 51 22 28 11 47 54 2 8 9
55 62 70 41 46 56 7 10 42 46 41 41 44 48 17 21 14 39 35 15 36 15 42 3 69 55 43 48 23 58 23 65 16 54
68 36 7 2 35 28 55 15 48 55 4 52 3 43 41 21 53 29 77 42 76 48 24 14 28 56 52 26 44 68 28 83"""


def load_taxi() -> pd.DataFrame:
    """The lengths of 100 taxi trips, in km, from M. Grabowski (2009). There is no target.

    Examples
    --------
    >>> load_taxi()["km"].head(3).tolist()
    [21.0, 22.0, 36.0]
    """
    return pd.DataFrame({"km": list(map(float, _TAXI.split()))})


def load_penguins() -> pd.DataFrame:
    """344 penguins of three species, with text columns and missing cells.

    Collected by Kristen Gorman and the Palmer Station LTER, and published under CC0 by Horst, Hill and
    Gorman (2020) as *palmerpenguins*. Here `species` is moved to the end.

    Examples
    --------
    >>> load_penguins().shape
    (344, 8)
    """
    return read_table(PENGUINS)


def load_weather() -> pd.DataFrame:
    """The 14 mornings of Quinlan (1986), *Induction of Decision Trees*.

    Examples
    --------
    >>> load_weather().columns.tolist()
    ['outlook', 'temperature', 'humidity', 'windy', 'play']
    """
    table = pd.DataFrame(map(str.split, _WEATHER.splitlines()), columns=list(_WEATHER_VALUES))
    return table.astype({name: pd.CategoricalDtype(values) for name, values in _WEATHER_VALUES.items()})


SHAPES: dict[str, Callable[..., pd.DataFrame]] = {
    "teeth": make_teeth,
    "letters": make_letters,
    "whirl": make_whirl,
    "chessboard": make_chessboard,
    "gaussians": make_gaussians,
}
SAMPLES = {"penguins": load_penguins, "weather": load_weather, "taxi": load_taxi, **SHAPES}

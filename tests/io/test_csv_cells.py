import pandas as pd
import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st

from orepan.io.formats.csv_cells import cells_of
from orepan.io.formats.guarding import guard
from orepan.io.formats.spelling import spell

texts = st.none() | st.text("'=@+-.,1e% a\t\r\n", max_size=5)
numbers = st.floats() | st.floats(-2e9, 2e9) | st.floats(-1e-3, 1e-3) | st.integers(-(10**10), 10**10).map(float)


@given(st.lists(st.tuples(texts, numbers, texts, numbers), max_size=6), st.sampled_from(".,"))
@example([("=1", 1e-4, "-1", 1e9), ("'-a", -0.0, None, 1e16), ("-", 123456789.125, "+A1", 9.9e-5)], ",")
def test_cells_are_spelled_as_one_column_at_a_time_would_be(rows, decimal):
    frame = pd.DataFrame(rows, columns=list("abcd"), dtype=object)
    frame = frame.astype(
        {"a": pd.ArrowDtype(pa.string()), "b": float, "c": pd.ArrowDtype(pa.large_string()), "d": float}
    )
    assert cells_of(frame, decimal).tolist() == [spell(values, "", guard, decimal) for _, values in frame.items()]

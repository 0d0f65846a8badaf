"""Arrow's types, read through the C interface. A model that is the identity shows what was read."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import riata
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

FILL = -99.0


def model_of(column, coefficients, fills):
    saved = json.loads(riata.path(np.arange(3.0)[:, None], [0, 1, 3], lambdas=0.1).model().to_json())
    changes = {"columns": [column], "intercept": 0, "coefficients": coefficients, "fills": fills}
    return riata.Model.from_json(json.dumps(saved | changes))


def as_numbers(values, kind="number"):
    return model_of({"name": "x", "kind": kind}, {"x": 1}, {"x": FILL}).predict(pa.table({"x": values}))


def as_codes(table, levels):
    codes = {f"x={level}": code + 1 for code, level in enumerate(levels)} | {"x=(missing)": -1}
    column = {"name": "x", "kind": "text", "levels": levels, "missing_level": True}
    return model_of(column, codes, dict.fromkeys(codes, 0)).predict(table)


def in_pieces(array):
    """The same cells in chunks that start part of the way into their buffers."""
    padded = pa.concat_arrays([array] * 4)
    return pa.chunked_array([padded[3 * len(array) :][:1], padded[:0], padded[len(array) + 1 : 2 * len(array)]])


@pytest.mark.parametrize("name", [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)])
def test_integers(name):
    low, high = int(np.iinfo(name).min), int(np.iinfo(name).max)
    assert_array_equal(as_numbers(in_pieces(pa.array([low, None, high], name))), [float(low), FILL, float(high)])


@pytest.mark.parametrize("name", ["float16", "float32", "float64"])
def test_floats(name):
    values = np.array([-1.5, np.nan, 6e-8, 65504, 0.1], name)
    assert_array_equal(as_numbers(in_pieces(pa.array(values))), np.nan_to_num(values.astype(float), nan=FILL))


@pytest.mark.parametrize("width", [pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256])
def test_decimals_round_as_their_text_would(width):
    texts = ["0.07", "-1234567.89", "0.00", "-0.01"]
    found = as_numbers(in_pieces(pa.array([*map(Decimal, texts), None], width(9, 2))))
    assert_array_equal(found, [*map(float, texts), FILL])


def test_long_decimals():
    text = "-12345678901234567890123456789.123456789"
    assert as_numbers(pa.array([Decimal(text)], pa.decimal128(38, 9)))[0] == pytest.approx(float(text), rel=3e-16)


def test_booleans_and_nulls():
    cells = [True, None, False] * 5
    assert_array_equal(as_numbers(in_pieces(pa.array(cells)), "boolean"), [1, FILL, 0] * 5)
    assert_array_equal(as_numbers(pa.nulls(2)), [FILL, FILL])


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_times_are_days(unit):
    moment = dt.datetime(1969, 12, 30, 18, tzinfo=dt.UTC)
    assert_array_equal(as_numbers(pa.array([moment, None], pa.timestamp(unit, "Asia/Tokyo")), "date"), [-1.25, FILL])
    assert as_numbers(pa.array([dt.timedelta(hours=36)], pa.duration(unit)))[0] == 1.5
    assert as_numbers(pa.array([dt.time(6)], (pa.time32 if unit in ("s", "ms") else pa.time64)(unit)))[0] == 0.25


@pytest.mark.parametrize("width", [pa.date32(), pa.date64()])
def test_dates_are_days(width):
    assert as_numbers(pa.array([dt.date(2000, 3, 1)], width), "date")[0] == 11017


LEVELS = ["", "é", "twelve bytes", "more than twelve bytes"]
CELLS = [LEVELS[3], None, LEVELS[0], LEVELS[2], LEVELS[1], LEVELS[3]]
CODES = [4, -1, 1, 3, 2, 4]


@pytest.mark.parametrize("layout", [pa.string(), pa.large_string(), pa.string_view()])
def test_strings(layout):
    assert_array_equal(as_codes(pa.table({"x": in_pieces(pa.array(CELLS, layout))}), LEVELS), CODES)


def test_each_chunk_may_have_its_own_dictionary():
    chunks = [pa.array(cells).dictionary_encode(null_encoding="encode") for cells in (CELLS[:3], CELLS[3:])]
    assert_array_equal(as_codes(pa.table({"x": pa.chunked_array(chunks)}), LEVELS), CODES)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"x": CELLS}),
        pd.DataFrame({"x": pd.Categorical(CELLS)}),
        pl.DataFrame({"x": CELLS}),
        pl.DataFrame({"x": CELLS}, schema={"x": pl.Categorical}),
        pl.DataFrame({"x": CELLS}, schema={"x": pl.Enum(LEVELS)}),
    ],
)
def test_frames(frame):
    assert_array_equal(as_codes(frame, LEVELS), CODES)


def test_a_categorical_of_numbers_has_levels():
    frame = pd.DataFrame({"x": pd.Categorical([10, 2, 2, 10], categories=[10, 5, 2]), "y": [1, 2, 3, 5]})
    assert riata.path(frame, "y").names == ["x=2", "x=10"]


def test_numbers_that_a_missing_word_made_into_strings():
    assert_array_equal(as_numbers(pa.array(["1.5", "?", "2"])), [1.5, FILL, 2])
    codes = pd.DataFrame({"x": ["02", "NA", "02", "10"], "y": [1, 2, 3, 5]})
    assert riata.path(codes, "y").names == ["x=02", "x=10", "x=(missing)"]


def test_a_nested_column_is_refused_only_if_it_is_used():
    table = pa.table({"x": [1, 2, 4], "tags": [[1], [], [2, 3]], "y": [1, 2, 3]})
    with pytest.raises(ValueError, match="'tags' holds nested values"):
        riata.path(table, "y")
    assert riata.path(table, "y", drop=["tags"]).model().predict(table).shape == (3,)


def test_the_error_of_a_stream_is_passed_on():
    def batches():
        yield pa.record_batch({"x": [1], "y": [2]})
        raise OSError("the tape snapped")

    with pytest.raises(ValueError, match="the tape snapped"):
        riata.path(pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64(), "y": pa.int64()}), batches()), "y")


@pytest.mark.parametrize(
    ("cells", "noticed"),
    [
        (["2024-01-01", "2024-01-02", "2024-01-03", "soon"], True),
        ([f"2024-01-{day} 12:00 EST" for day in range(1, 13)], True),
        (["1.5", "2.5", "4", "n.d."], True),
        ([str(number) for number in range(30)], True),
        (["1", "2", "3"], False),
        (["18-24", "25-34", "35-44", "45+"], False),
        ([f"store {number}" for number in range(30)], False),
    ],
)
def test_strings_that_look_like_values_get_a_notice(cells, noticed):
    frame = pd.DataFrame({"x": cells * 4}).assign(y=lambda rows: rows.index % 5)
    notices = riata.cross_validate(frame, "y").notices
    assert any("most of which look like numbers or dates" in notice for notice in notices) == noticed
    assert riata.Accumulator().add(frame[:5], "y").add(frame[5:], "y").cross_validate().notices == notices
    assert not any("read as text" in notice for notice in riata.cross_validate(frame, "y", categorical=["x"]).notices)

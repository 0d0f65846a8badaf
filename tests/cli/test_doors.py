"""One table gives one model, whichever door it comes in by, and a model reads new rows alike at every door."""

import io
import json
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx
from riata import Accumulator, Model, Notice, cross_validate, diagnose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

N = 48
K = np.arange(N) * 7 % 24
A = np.random.default_rng(0).uniform(1, 9, N).round(2)
Y = (A + K + np.sin(np.arange(N))).round(3)
DAYS = pd.date_range("2021-01-03", periods=24, freq="9D")[K]
READERS = [pd.read_csv, pl.read_csv]


def cycle(*cells):
    return [cells[k % len(cells)] for k in K]


def csv_of(cells):
    return "x,a,y\n" + "".join(f"{cell},{a},{y}\n" for cell, a, y in zip(cells, A, Y, strict=True))


def ols(*arguments, **keywords):
    return cross_validate(*arguments, lambdas=0, folds=0, **keywords)


def terms(model):
    return dict(zip(model.names, model.coef, strict=True))


@pytest.fixture
def fit(riata, tmp_path):
    def run(contents, *flags):
        (tmp_path / "train").write_bytes(contents.encode() if isinstance(contents, str) else contents)
        riata("fit", "train", "--target=y", "--model=ols", "--folds=0", "-o", "m.json", *flags)
        return Model.load(tmp_path / "m.json")

    return run


@pytest.fixture
def predict(riata):
    return lambda rows: approx([float(x) for x in riata("predict", "m.json", "-", stdin=rows).stdout.split()[1:]])


def parquet_of(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


COLUMNS = {
    "iso dates": DAYS.strftime("%Y-%m-%d"),
    "american dates": DAYS.strftime("%m/%d/%Y"),
    "compact times": DAYS.strftime("%Y%m%dT101500"),
    "zoned times": DAYS.strftime("%Y-%m-%d 10:15:00+05:30"),
    "months": DAYS.strftime("%b %Y"),
    "money": [f'"${1000 * k + 999:,}.50"' for k in K],
    "thousands": [f'"{400 * k:,}"' for k in K],
    "decimal commas": [f'"{k},5"' for k in K],
    "per cent": [f"{k}%" if k else "0" for k in K],
    "units": [f"{k + 1}-month" for k in K],
    "accounts": [f"({k})" if k % 2 else k for k in K],
    "padded numbers": [f" {k}.5 " for k in K],
    "missing numbers": [["?", "NA", "", "."][k] if k < 4 else k for k in K],
    "letters for booleans": cycle("T", "F", "F"),
    "padded text": cycle("red", " red", "blue ", "green\u00a0", "dark\u00a0blue", "dark blue"),
    "missing text": cycle("red", "blue", "?", "NA", "", "\\N", " "),
    "accents": cycle("café", unicodedata.normalize("NFD", "café"), "tea"),
    "seasons": cycle("2011-12", "2012-13", "2013-14"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_one_csv_gives_one_model(fit, predict, name):
    text = csv_of(COLUMNS[name])
    model, expected = fit(text), predict(text)
    for read in READERS:
        frame = read(io.BytesIO(text.encode()))
        own = ols(frame, "y")
        in_batches = Accumulator(folds=0).add(frame[:30], "y").add(frame[30:], "y").cross_validate(lambdas=0)
        assert terms(own) == approx(terms(model))
        assert terms(in_batches) == approx(terms(model))
        assert model.predict(frame).tolist() == expected
        assert [own.predict(frame[row : row + 1])[0] for row in range(N)] == expected
    assert terms(fit(parquet_of(frame.to_arrow()))) == approx(terms(model))


@pytest.mark.parametrize("name", ["american dates", "thousands", "units", "missing numbers", "letters for booleans"])
def test_partitions_are_read_by_the_evidence_of_all(fit, name):
    """Two rows cannot tell the order of a date, or that their column has many values."""
    dd = pytest.importorskip("dask.dataframe")
    import riata.dask

    text = csv_of(COLUMNS[name])
    frame = dd.from_pandas(pd.read_csv(io.StringIO(text), dtype={"x": str}), npartitions=N // 2)
    assert terms(riata.dask.cross_validate(frame, "y", lambdas=0, folds=0)) == approx(terms(fit(text)))


def test_names_are_trimmed_at_every_door(fit):
    text = csv_of(K).replace("x,a,y", "x , a, y")
    frame = pd.read_csv(io.StringIO(text))
    model = fit(text)
    assert terms(ols(frame, "y")) == terms(ols(frame, " y")) == approx(terms(model))
    assert model.predict(frame) == approx(model.predict(frame.rename(columns=str.strip)))


@pytest.mark.parametrize(
    ("cells", "flag", "keywords"),
    [
        ([f"{k % 12 + 1}/{k // 12 + 1}/2023" for k in K], "--date-order=dmy", {"date_order": "dmy"}),
        ([f"1/{k % 12 + 1}/{k}" for k in K + 10], "--date-order=mdy", {"date_order": "mdy"}),
        (["n.d." if k == 3 else k for k in K], "--missing=n.d.", {"missing": "n.d."}),
        ([-999 if k == 3 else k for k in K], "--missing=-999", {"missing": [-999]}),
        ([f'"1,{k:03}"' for k in K], "--decimal=comma", {"decimal": ","}),
        (cycle("?", "-", "\\N"), "--no-usual-missing", {"usual_missing": False}),
    ],
)
def test_options_are_the_same_and_are_saved(fit, predict, tmp_path, cells, flag, keywords):
    text = "x,y\n" + "".join(f"{cell},{round(y)}\n" for cell, y in zip(cells, Y, strict=True))
    frame = pd.read_csv(io.StringIO(text))
    model, expected = fit(text, flag), predict(text)
    own = ols(frame, "y", **keywords)
    in_batches = Accumulator(folds=0).add(frame, "y", **keywords).cross_validate(lambdas=0)
    for each in model, own, in_batches:
        assert each.predict(frame).tolist() == expected
        each.save(tmp_path / "m.json")
        assert predict(text) == expected.expected


def test_what_is_ambiguous_is_refused_with_the_keyword():
    with pytest.raises(ValueError, match=r"row 2: '1/2/2023' in column 'x'.*date_order=.dmy"):
        ols(pd.DataFrame({"x": ["1/1/2023", "1/2/2023"], "y": [1, 2]}), "y")
    with pytest.raises(ValueError, match=r"row 1: 'n.d.' in column 'x'.*missing="):
        ols(pd.DataFrame({"x": [f"${k}" if k else "n.d." for k in K], "y": Y}), "y")
    rows = Accumulator().add(pd.DataFrame({"x": ["1.200 €", "3.400 €"], "y": [1, 2]}), "y")
    with pytest.raises(ValueError, match="decimal"):
        rows.add(pd.DataFrame({"x": ["0,5 €", "1,5 €"], "y": [1, 2]}), "y")


def test_a_frame_is_held_to_the_unit_of_the_model(fit):
    model = fit(csv_of(f"{k}%" for k in K))
    with pytest.raises(ValueError, match=r"as 10 or as 0\.1"):
        model.predict(pd.DataFrame({"x": ["0.1"], "a": [1]}))
    with pytest.warns(Notice, match="taken to be in '%'"):
        model.predict(pd.DataFrame({"x": [0.1], "a": [1]}))
    assert model.predict(pd.DataFrame({"x": ["0"], "a": [0]})) == approx([model.intercept])


def test_na_is_a_label_beside_real_gaps(fit, predict):
    frame = pd.DataFrame({"x": cycle("NA", "EU", None), "a": A, "y": Y})
    model = ols(frame, "y")
    assert model.names == ["x=EU", "x=NA", "x=(missing)", "a"]
    expected = model.predict(frame).tolist()
    as_r_writes = csv_of(cycle('"NA"', '"EU"', "NA"))
    for contents, first_row in (as_r_writes, 'x,a\n"NA",1\n'), (frame.to_parquet(), "x,a\nNA,1\n"):
        assert fit(contents).predict(frame).tolist() == approx(expected)
        assert predict(contents) == expected
        assert predict(first_row) == model.predict(pd.DataFrame({"x": ["NA"], "a": [1]})).tolist()


@pytest.mark.parametrize("width", ["float16", "float32"])
def test_a_missing_code_covers_its_nearest_float(fit, width):
    frame = pd.DataFrame({"x": np.where(K == 3, -999.9, K).astype(width), "y": Y})
    expected = ols(frame.assign(x=np.where(K == 3, np.nan, K)), "y").predict(
        frame.assign(x=np.where(K == 3, np.nan, K))
    )
    for model in fit(frame.to_parquet(), "--missing=-999.9"), ols(frame, "y", missing=-999.9):
        assert model.predict(frame) == approx(expected)
        if width == "float32":
            assert model.predict(frame[["x"]].to_numpy()) == approx(expected)


def test_float32_levels_are_spelt_as_in_a_file():
    frame = pd.DataFrame({"x": np.float32(cycle(0.1, 0.7)), "y": Y})
    assert ols(frame, "y", categorical=["x"]).names == ["x=0.1", "x=0.7"]


@pytest.mark.parametrize(
    ("first", "kind"),
    [
        (1_500_000_000_000_000_001, pa.int64()),
        (-(2**63) + 1, pa.int64()),
        (2**64 - 20, pa.uint64()),
        (10**17 + 1, pa.decimal64(18, 0)),
        (10**24 + 1, pa.decimal128(38, 9)),
        (-(10**30), pa.decimal256(50, 2)),
    ],
)
def test_long_ids_stay_apart(riata, fit, predict, first, kind):
    ids = [first + int(k) % 6 for k in K]
    table = pa.table({"x": pa.array([*map(Decimal, ids)] if pa.types.is_decimal(kind) else ids, kind), "a": A, "y": Y})
    short = pa.table({"x": K % 6, "a": A, "y": Y})
    expected = ols(short, "y", categorical=["x"]).predict(short).tolist()
    errors = diagnose(short, "y", groups="x").std_errors.tolist()
    own = ols(table, "y", categorical=["x"])
    assert sorted(own.names) == sorted(["a", *(f"x={first + k}" for k in range(6))])
    assert own.predict(table).tolist() == approx(expected)
    assert diagnose(table, "y", groups="x").std_errors.tolist() == approx(errors)
    for contents in csv_of(ids), parquet_of(table):
        model = fit(contents, "--categorical=x")
        assert sorted(model.names) == sorted(own.names)
        assert predict(csv_of(ids)) == predict(parquet_of(table)).expected
        assert predict(csv_of(ids)) == expected
        for read in READERS:
            assert model.predict(read(io.BytesIO(csv_of(ids).encode()))).tolist() == approx(expected)
        found = json.loads(riata("diagnose", "train", "--target=y", "--groups=x", "--json").stdout)
        assert found["coefficients"][1]["std_error"] == approx(errors[-1])


@pytest.fixture
def days(tmp_path):
    """A model that is the identity shows what was read."""
    saved = json.loads(ols(pd.DataFrame({"x": DAYS.tz_localize("UTC"), "y": Y}), "y").to_json())
    (tmp_path / "m.json").write_text(json.dumps(saved | {"intercept": 0, "coefficients": {"x": 1}}))
    return Model.load(tmp_path / "m.json")


def test_an_instant_is_one_number(riata, days):
    milliseconds = np.random.default_rng(0).integers(-(10**12), 4 * 10**12, 200)
    times = pd.to_datetime(milliseconds, unit="ms", utc=True)
    expected = days.predict(pd.DataFrame({"x": times})).tolist()
    assert expected == approx(milliseconds / 86_400_000, rel=1e-15)
    columns = [times.as_unit(unit).tz_convert(zone) for unit in ("ms", "us", "ns") for zone in (None, "Etc/GMT-9")]
    columns += [times.tz_convert("Etc/GMT+3").strftime(form) for form in ("%Y%m%dT%H%M%S.%f%z", "%F %T.%f%z")]
    for frame in (pd.DataFrame({"x": column}) for column in columns):
        assert days.predict(frame).tolist() == expected
        for contents in frame.to_csv(index=False), frame.to_parquet():
            assert [float(x) for x in riata("predict", "m.json", "-", stdin=contents).stdout.split()[1:]] == expected


def test_int96_holds_any_year(days, predict):
    stamps = pa.array(np.array(["1500-01-01", "2024-01-31T18", "9999-12-31"], "M8[us]"))
    assert predict(parquet_of({"x": stamps}, use_deprecated_int96_timestamps=True)) == [-171664, 19753.75, 2932896]


@pytest.mark.parametrize(
    "frequency",
    ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "W-SAT", "B", "D", "h", "15min", "s", "ms", "us", "ns"],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_period_is_its_start(days, predict, frequency):
    periods = pd.PeriodIndex([pd.Period(day, frequency) for day in [*DAYS - pd.Timedelta("18700D 5h"), *DAYS, None]])
    expected = days.predict(pd.DataFrame({"x": periods.start_time})).tolist()
    for column in periods, periods.astype(object), pd.Categorical(periods):
        assert days.predict(pd.DataFrame({"x": column})).tolist() == approx(expected, abs=1e-7)
    assert predict(pd.DataFrame({"x": periods}).to_parquet()) == expected


def test_times_with_a_zone_and_without_do_not_meet(riata, fit):
    local = pd.DataFrame({"x": DAYS, "y": Y})
    zoned = local.assign(x=DAYS.tz_localize("Asia/Tokyo"))
    for train, new in (local, zoned), (zoned, local):
        for model in ols(train, "y"), fit(train.to_parquet()), fit(train.to_csv(index=False)):
            with pytest.raises(ValueError, match="has a time zone in"):
                model.predict(new)
        for contents in new.to_parquet(), new.to_csv(index=False):
            assert "time zone" in riata("predict", "m.json", "-", stdin=contents, status=1).stderr
        with pytest.raises(ValueError, match="time zone"):
            Accumulator().add(train, "y").add(new, "y")
    assert model.predict(zoned.assign(x=zoned.x.dt.tz_convert("UTC"))).tolist() == model.predict(zoned).tolist()


def test_ordered_categories_keep_their_order_in_a_file(riata, tmp_path):
    seasons = ["winter", "spring", "summer", "autumn"]
    frame = pd.DataFrame({"t": pd.Categorical.from_codes(K % 4, seasons, ordered=True), "a": A, "y": Y})
    errors = []
    for table in frame, frame.assign(t=K % 4):
        table.to_parquet(tmp_path / "t")
        errors.append(json.loads(riata("fit", "t", "--target=y", "--time=t", "--folds=3", "--json").stdout)["cv_mse"])
    assert errors[0] == errors[1]


@pytest.mark.parametrize("odd", [A + 1j, [b"\xff"] * N, ["\ud800"] * N], ids=["complex", "bytes", "surrogates"])
def test_a_column_is_not_converted_unless_it_is_used(odd):
    frame = pd.DataFrame({"x": pd.Series(odd, dtype=getattr(odd, "dtype", object)), "a": A, "y": Y})
    model = ols(frame, "y", drop=["x"])
    assert model.predict(frame) == approx(ols(frame[["a", "y"]], "y").predict(frame[["a"]]))
    assert Accumulator().add(frame, "y", drop=["x"]).cross_validate().names == ["a"]
    with pytest.raises(ValueError, match="column 'x'"):
        ols(frame, "y")


def test_dropped_strings_are_not_judged(fit):
    columns = {"x": cycle("1/2/2023", "2/1/2023"), "o": pl.Series([object()] * N), "a": A, "y": Y}
    assert ols(pl.DataFrame(columns), "y", drop=["x", "o"]).names == ["a"]
    assert fit(parquet_of(columns | {"o": [[1]] * N}), "--drop=x,o").names == ["a"]


def test_a_model_of_format_1_keeps_its_decomposed_accents(riata, tmp_path):
    name, level = (unicodedata.normalize("NFD", text) for text in ("région", "Zürich"))
    plain = pd.DataFrame({"NAME": np.where(K % 2, "LEVEL", "Bern"), "y": Y})
    model = cross_validate(plain, "y", lambdas=0.01)
    expected = model.predict(plain)
    saved = json.loads(model.to_json().replace("LEVEL", level)) | {"format_version": 1}
    del saved["family"]
    (tmp_path / "m.json").write_text(json.dumps(saved))
    rows = plain.replace("LEVEL", level)
    rows.to_parquet(tmp_path / "rows.parquet")
    assert np.array(riata("predict", "m.json", "rows.parquet").stdout.split()[1:], float) == approx(expected)
    renamed = Model.from_json(json.dumps(saved).replace("NAME", name))
    assert renamed.predict(rows.rename(columns={"NAME": name})) == approx(expected)

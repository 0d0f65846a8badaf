"""The exported query predicts as the model does, in each database and whatever the types of the table's columns."""

import csv

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from riata import Model, path

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

TEXT = "note'\"` */ -- \\"


def ridge(cells, **settings):
    """A model in which each of these cells has an effect of its own."""
    frame = pd.DataFrame({"x": cells, "y": 2.0 ** np.arange(len(cells))})
    return path(frame, "y", lambdas=0.1, l1_ratio=0, keep=["x"], **settings).model()


def predicted(model, cells):
    return model.predict(pd.DataFrame({"x": cells})).tolist()


@pytest.mark.parametrize("as_text", [False, True])
def test_predictions_match(database, awkward, as_text):
    model, fresh = awkward
    types = ["TEXT", "BIGINT", "DOUBLE", "DECIMAL(18, 2)", "BOOLEAN", "TIMESTAMP", *["DOUBLE"] * 3]
    columns = {}
    for name, kind in zip(fresh, types, strict=True):
        cast = str if as_text or name == "day" else lambda cell: cell
        cells = [None if pd.isna(cell) else cast(cell) for cell in fresh[name].tolist()]
        columns[name] = ("TEXT" if as_text else kind, cells)
    for kind in "mean", "link":
        found = database.predict(model, columns, 'the "rows"', kind=kind)
        assert np.array(found) == approx(model.predict(fresh, kind=kind), rel=1e-10)
    if model.classes:
        assert database.predict(model, columns, kind="class") == model.predict(fresh, kind="class").tolist()


def test_many_classes_with_extreme_rows(database):
    y = np.arange(240) % 12
    model = path((y + np.arange(240) % 5)[:, None], 10 * y, family="multinomial", lambdas=0.01, l1_ratio=0).model()
    columns = {"x0": ("TEXT", ["-1e9", "1e9", "4", "n.d."])}
    *found, unreadable = database.predict(model, columns)
    assert np.array(found) == approx(np.vstack([np.eye(12)[[0, -1]], model.predict([[4]])]))
    assert unreadable == (None,) * 12
    assert database.predict(model, columns, kind="class") == [0, 110, *model.predict([[4]], kind="class"), None]


def test_a_row_without_its_exposure_gives_null(database):
    model = path([[1], [2], [4]], [1, 3, 4], family="poisson", exposure=[1, 2, 2], lambdas=0).model()
    with pytest.raises(ValueError, match="needs the rows' exposure"):
        model.to_sql()
    found = database.predict(model, {"x0": ("DOUBLE", [3] * 4), "t": ("DOUBLE", [2, 0, None, -1])}, exposure="t")
    assert found == approx([*model.predict([[3]], exposure=2), 0, None, None])


@pytest.mark.parametrize(
    ("training", "readable", "unreadable"),
    [
        (
            pd.to_datetime(["2023-01-13", "2023-01-14", "2023-01-20"]),
            ["2023-01-14", "2024-02-29", "2023-01-25T18:00:00Z", " 2023-01-25 06:30:15.25"],
            ["13/13/2023", "2023-02-30", "1900-02-29", "2023-01-25 late", "2023-01-25 25:00", "12:00", "now"],
        ),
        ([1.0, 2.0, 8.0], ["2", " -1.5e2 ", "0", ".5", "+8"], ["n.d.", "1,234", "12 kg", "0x10", "1e999", "inf"]),
        ([True, False, False], ["True", "no"], ["maybe"]),
    ],
    ids=["dates", "numbers", "booleans"],
)
@pytest.mark.parametrize("categorical", [[], ["x"]])
def test_an_unreadable_cell_gives_null(database, training, readable, unreadable, categorical):
    model = ridge(training, categorical=categorical)
    found = database.predict(model, {"x": ("TEXT", [*readable, None, "", "NA", *unreadable])})
    assert found == approx([*predicted(model, [*readable, None, None, None]), *[None] * len(unreadable)])


def test_times_are_in_utc_whatever_the_zone_of_the_session(database):
    model = ridge(pd.to_datetime(["2023-01-13", "2023-01-14", "2023-01-20"], utc=True))
    times = ["2023-01-15 18:00:00+05:30", "2023-01-15 18:00:00-03:30", "1969-12-31 23:00:00+00:00"]
    expected = predicted(model, pd.to_datetime(times, utc=True))
    assert database.predict(model, {"x": ("TIMESTAMPTZ", times)}) == approx(expected)
    assert database.predict(model, {"x": ("DATE", ["2023-01-15"])}) == approx([expected[0] - model.coef[0] * 12.5 / 24])


def test_levels_match_by_their_bytes_under_any_collation(database):
    levels = ["oslo", "Oslo", "OSLO", "Öslo"]
    model = ridge(levels, categorical=["x"])
    expected = predicted(model, [*levels, "oSLO"])
    assert len(set(expected)) == 5
    assert database.predict(model, {"x": ("CASELESS", [*levels, "oSLO"])}) == approx(expected)


def test_a_column_of_fixed_width_matches_without_its_padding(database):
    model = ridge(["a", "bb"], categorical=["x"])
    assert database.predict(model, {"x": ("CHAR(8)", ["a", "bb"])}) == approx(predicted(model, ["a", "bb"]))


@pytest.mark.parametrize(
    ("levels", "kind", "cells"),
    [
        (["007", "12", "x"], "INTEGER", [7, 12]),
        (["1", "2.5", "x"], "DOUBLE", [1.0, 2.5]),
        (["1", "2", "x"], "TEXT", ["1.0", "2"]),
        (["1", "2", "x"], "DECIMAL(9, 2)", [1, 2]),
        (["T", "F", "x"], "BOOLEAN", [True, False]),
        (["2024-01-01", "2024-02-01", "x"], "TIMESTAMP", ["2024-01-01 00:00:00", "2024-02-01 00:00:00"]),
        ([2**62 + 1, 2**62 + 2, 3], "BIGINT", [2**62 + 1, 2**62 + 2]),
        ([2**62 + 1, 2**62 + 2, 3], "TEXT", [f"{2**62 + 1}.0", f"{2**62 + 2}"]),
        ([2**53, 2**53 + 1, 3], "DECIMAL(20, 0)", [2**53, 2**53 + 1]),
        (["1500000000000000001", "1500000000000000002", "x"], "BIGINT", [1500000000000000001, 1500000000000000002]),
    ],
)
def test_levels_match_a_column_of_another_type(database, levels, kind, cells):
    model = ridge(levels, categorical=["x"])
    assert database.predict(model, {"x": (kind, cells)}) == approx(predicted(model, levels)[:2])


@pytest.mark.parametrize(
    ("training", "flags", "fresh"),
    [
        (["Oslo ", "Rome", "New York"], [], ["Oslo", " Oslo\t", "Rome\xa0", "New\xa0York", "rome", "NA", " ", "?"]),
        (["NA", "EU", "?"], ["--no-usual-missing"], ["NA", "?", "", "null"]),
        (["a", "b", "none"], ["--missing=none"], ["a", "none", ""]),
        (["1", "2", "4"], ["--missing=-999", "--missing=n.d."], ["3", "-999", "-999.0", "n.d.", "N/A"]),
        (["2023-01-13", "2023-01-14", "2023-01-20"], ["--missing=9999-12-31"], ["9999-12-31 00:00:00", "2023-02-01"]),
        (["1,5", "2.000,5", "4"], [], ["1,25", "1.200", "-1.234,5", "1 234,5", "(3)", "3-", "−3"]),
        (["1.5", "2,000.5", "4"], [], ["1.25", "1,200", "-1,234,567.5"]),
        (["$1.5", "$2", "$4"], [], ["$1,200.50", "$ 3", "-$3", "($3)"]),
        (["1,5 %", "2 %", "4 %"], [], ["12,5%", "3 %"]),
        (["13/01/2023", "14/01/2023", "20/01/2023"], [], ["01/02/2023", "1.2.2023", "01/02/23 6:00", "2023-02-01"]),
        (
            ["01/13/2023", "01/14/2023", "01/20/2023"],
            [],
            ["01/02/2023 6:30 PM", "1/2/99 12:15 AM", "1/2/2023 12:15 PM"],
        ),
    ],
)
def test_text_is_read_by_the_conventions_of_the_training_file(database, riata, tmp_path, training, flags, fresh):
    for name, cells in (("old.csv", training), ("new.csv", fresh)):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file, delimiter="|").writerows([("x", "y"), *((x, 2**k) for k, x in enumerate(cells))])
    riata("fit", "old.csv", "--target", "y", "--model", "ols", "--folds", 0, "--keep", "x", "-o", "m.json", *flags)
    expected = [float(line) for line in riata("predict", "m.json", "new.csv").stdout.split()[1:]]
    assert database.predict(Model.load(tmp_path / "m.json"), {"x": ("TEXT", fresh)}) == approx(expected)


def test_a_number_is_not_read_by_the_conventions_of_text(database, riata, tmp_path):
    (tmp_path / "old.csv").write_text("x;y\n1,5;3\n2.000,5;4001\n4;8\n")
    riata("fit", "old.csv", "--target", "y", "--model", "ols", "--folds", 0, "-o", "m.json")
    assert database.predict(Model.load(tmp_path / "m.json"), {"x": ("DOUBLE", [1.234])}) == approx([2.468])


def test_a_stored_number_may_stand_for_no_value(database, riata, tmp_path):
    riata("fit", "-", "--target", "y", "--model", "ols", "--missing=-9", "-o", "m.json", stdin="x,y\n1,2\n2,4\n6,12\n")
    model = Model.load(tmp_path / "m.json")
    for kind in "DOUBLE", "INTEGER", "DECIMAL(9, 2)":
        assert database.predict(model, {"x": (kind, [-9, 5, None])}) == approx([6, 10, 6])
    assert database.predict(model, {"x": ("DATE", ["2024-01-31"])}) == [None]
    if database.dialect != "mariadb":
        assert database.predict(model, {"x": ("DOUBLE", [np.nan, np.inf])}) == approx([6, None])


def test_keys_come_through_unchanged(database, riata, tmp_path):
    model = ridge([1.0, 2.0, 8.0])
    model.save(tmp_path / "m.json")
    database.store({"x": ("DOUBLE", [3.0]), TEXT: ("TEXT", [" 007 "]), "id": ("BIGINT", [2**62 + 1])})
    keys = '"' + TEXT.replace('"', '""') + '",id,x'
    query = riata("export", "m.json", "--to", "sql", "--dialect", database.dialect, "--keys", keys).stdout
    assert database.run(query) == [(" 007 ", 2**62 + 1, 3.0, approx(predicted(model, [3.0])[0]))]
    assert [column[0] for column in database.cursor.description] == [TEXT, "id", "x", "prediction"]


def test_a_wide_model_is_within_the_limits(database):
    rng = np.random.default_rng(7)
    X = rng.normal(size=(3, 1500 if database.dialect == "sqlite" else 250))
    model = path(X, rng.normal(size=3), lambdas=1, l1_ratio=0).model()
    columns = {f"x{j}": ("DOUBLE", column.tolist()) for j, column in enumerate(X.T)}
    assert database.predict(model, columns) == approx(model.predict(X), rel=1e-11)


def test_a_log_target_out_of_range_does_not_stop_the_query(database):
    model = ridge([1.0, 2.0, 3.0], log_target=True)
    assert database.predict(model, {"x": ("DOUBLE", [-1e6, 1e6, 2])}) == approx([0, None, *predicted(model, [2.0])])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"dialect": "oracle"}, "sqlite, duckdb"), ({"keys": ["Prediction"]}, "two columns"), ({"table": "a."}, "SCHEMA")],
)
def test_mistakes_are_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        ridge([1.0, 2.0, 8.0]).to_sql(**keywords)

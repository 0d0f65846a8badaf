"""Notices of data that is not what it seems, through every door, and silence on data that is."""

import json
import warnings

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import riata as package
import riata.dask as on_dask
from numpy.testing import assert_allclose

N = 300


def noticed(work):
    """The facts of each notice, by its code."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        work()
    return {each.message.code: each.message.facts for each in caught if isinstance(each.message, package.Notice)}


@pytest.fixture
def frame(rng):
    rows = pd.DataFrame(rng.uniform(1, 9, (N, 3)).round(2), columns=["a", "b", "c"])
    return rows.assign(y=(20 + 2 * rows.a - rows.b + rng.normal(size=N)).round(2))


def in_batches(frame):
    accumulator = package.Accumulator()
    for begin in range(0, len(frame), 70):
        accumulator.merge(package.Accumulator().add(frame[begin : begin + 70], "y"))
    return accumulator.cross_validate()


DOORS = {
    "cross_validate": lambda frame: package.cross_validate(frame, "y"),
    "diagnose": lambda frame: package.diagnose(frame, "y"),
    "batches": in_batches,
    "dask": lambda frame: on_dask.cross_validate(dd.from_pandas(frame, 4), "y", client="sync"),
    "estimator": lambda frame: package.Lasso().fit(frame.drop(columns="y"), frame.y),
}

TRAPS = {
    "none": (lambda f: f, {}),
    "sentinel": (
        lambda f: f.assign(a=f.a.mask(f.index % 50 == 49, -999)),
        {"sentinel": {"columns": ["a"], "value": -999}},
    ),
    "sum": (lambda f: f.assign(y=(f.a + 1.19 * f.c).round(3)), {"target_leak": {"columns": ["a", "c"]}}),
    "difference": (lambda f: f.assign(b=1e4 * f.b, c=1e4 * f.b + f.y), {"target_leak": {"columns": ["b", "c"]}}),
    "logarithm": (lambda f: f.assign(c=np.log(f.y)), {"target_leak": {"columns": ["c"]}}),
    "copies": (lambda f: pd.concat([f, f], ignore_index=True), {"repeated_rows": {"share": 0.5}}),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
@pytest.mark.parametrize(("change", "expected"), TRAPS.values(), ids=TRAPS)
def test_each_door_points_out_each_trap(frame, door, change, expected):
    assert noticed(lambda: door(change(frame))) == expected


@pytest.mark.parametrize("stream", ["never", "always"])
def test_so_does_the_command(frame, riata, tmp_path, stream):
    frame.to_csv(tmp_path / "clean.csv", index=False)
    assert riata("fit", "clean.csv", "--target", "y", "--stream", stream, "-o", "m.json").stderr == ""
    frame.assign(a=frame.a.mask(frame.index == 200, 900)).to_csv(tmp_path / "new.csv", index=False)
    assert "Row 201 is predicted at" in riata("predict", "m.json", "new.csv").stderr
    assert riata("predict", "m.json", "clean.csv").stderr == ""
    for trap, words in (
        ("sentinel", "--missing=-999"),
        ("sum", "exactly from columns 'a', 'c'"),
        ("copies", "About 50%"),
    ):
        TRAPS[trap][0](frame).to_csv(tmp_path / "t.csv", index=False)
        assert words in riata("fit", "t.csv", "--target", "y", "--stream", stream).stderr


@pytest.mark.parametrize("column", ["a", "y"])
@pytest.mark.parametrize("codes", [[-9999], [-999.9], [-200], [-99], [999], [99999], [9998, 9999], [65535], [-1]])
def test_codes_for_no_value(frame, column, codes):
    frame.loc[::30, column] = np.resize(codes, 10)
    assert noticed(lambda: in_batches(frame))["sentinel"] == {"columns": [column], "value": codes[-1]}


@pytest.mark.parametrize(
    "values",
    [
        range(100),
        range(-99, 100),
        range(-1, 6),
        [-100, 0, 100],
        [-1, 1],
        [0, 0, 0, 500],
        [1, 10, 100, 1000],
        [5, 599, 999],
        [-99, *range(28, 28 + N)],
    ],
)
def test_ordinary_values_are_no_codes(frame, values):
    assert noticed(lambda: package.path(frame.assign(c=np.resize(values, N)), "y", keep=["c"])) == {}


def test_a_label_or_a_column_with_gaps_may_leak(frame):
    by_shop = frame.assign(shop=[f"s{row % 20}" for row in range(N)], y=np.resize(frame.y[:20], N))
    assert noticed(lambda: package.path(by_shop, "y")) == {"target_leak": {"columns": ["shop"]}}
    gaps = frame.assign(y=frame.a + frame.b, a=frame.a.mask(frame.index % 7 == 0))
    assert noticed(lambda: package.path(gaps, "y", log_target=True))["target_leak"] == {"columns": ["a", "b"]}


def test_an_array_that_holds_the_target(frame):
    X = frame.to_numpy()
    for door in package.path, package.Ridge().fit, lambda X, y: on_dask.path(da.from_array(X, (100, 4)), y):
        assert noticed(lambda door=door: door(X, X[:, 3])) == {"target_leak": {"columns": ["x3"]}}
        assert noticed(lambda door=door: door(X[:, :3], X[:, 3])) == {}


def test_chance_is_no_leak_and_no_repeat(rng):
    wide = pd.DataFrame(rng.normal(size=(30, 400)))
    assert noticed(lambda: package.path(wide, wide[0].to_numpy() + 0.1 * rng.normal(size=30), n_lambdas=2)) == {}
    coarse = pd.DataFrame(rng.integers(3, size=(2000, 4)), columns=list("abcy"))
    assert noticed(lambda: package.path(coarse, "y")) == {}
    growing = pd.DataFrame({"day": 7 * np.arange(N), "y": rng.uniform(size=N).cumsum()})
    assert noticed(lambda: package.path(growing, "y")) == {}


def test_copies_with_their_own_ids_are_copies_unless_they_share_a_fold(frame):
    twice = pd.concat([frame, frame], ignore_index=True).assign(id=range(2 * N))
    assert noticed(lambda: package.path(twice, "y"))["repeated_rows"] == {"share": 0.5}
    assert "repeated_rows" not in noticed(lambda: package.cross_validate(twice, "y", groups=twice.index % N))


def test_predictions_far_outside_the_training_data(frame):
    new = pd.DataFrame({"a": [9.5, 900, 5, -999], "b": 5, "c": [5, 5, 30, 5]})
    X = frame.drop(columns="y")
    for model in package.cross_validate(frame, "y", lambdas=0), in_batches(frame):
        loaded = package.Model.from_json(model.to_json())
        expected = {"far_outside": {"rows": 2, "first_row": 2, "columns": ["a"]}}
        assert noticed(lambda loaded=loaded: loaded.predict(new)) == expected
        assert noticed(lambda loaded=loaded: loaded.predict(frame)) == {}
    batches = package.Accumulator().add(X.values[:9], frame.y[:9]).add(X.values[9:], frame.y[9:]).cross_validate()
    for model in package.cross_validate(X.values, frame.y), batches, package.Ridge().fit(X.values, frame.y):
        assert noticed(lambda model=model: model.predict(new.values))["far_outside"]["rows"] == 2
        assert noticed(lambda model=model: model.predict(X.values)) == {}


def test_a_log_target_is_judged_in_its_own_units(frame):
    frame["y"] = np.exp(frame.y / 3)
    model = package.path(frame, "y", lambdas=0, log_target=True).model()
    saved = json.loads(model.to_json())
    assert saved["target_range"] == [frame.y.min(), frame.y.max()]
    assert saved["columns"][0]["range"] == [frame.a.min(), frame.a.max()]
    assert noticed(lambda: model.predict(pd.DataFrame({"a": [12], "b": 1, "c": 5})))["far_outside"]["columns"] == []


@pytest.mark.filterwarnings("ignore::riata.Notice")
class TestCompleteRows:
    @pytest.fixture
    def gaps(self, frame):
        return frame.assign(a=frame.a.mask(frame.index % 3 == 0), y=frame.y.mask(frame.index == 0))

    @pytest.mark.parametrize("keywords", [{}, {"covariance": "HC3", "sample_weight": "c"}, {"squares": True}])
    def test_standard_errors_rest_on_them_alone(self, gaps, keywords):
        found, expected = package.diagnose(gaps, "y", **keywords), package.diagnose(gaps.dropna(), "y", **keywords)
        assert (found.rows, found.rows_incomplete, found.rows_without_target) == (200, 99, 1)
        for name in "coef", "std_errors", "p_values", "vif", "r2", "durbin_watson", "breusch_pagan", "white":
            assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-7)
        assert_allclose(found.residuals[gaps.a.notna()], expected.residuals, atol=1e-9)
        assert np.isnan(found.residuals[::3]).all()
        assert [(note.code, note.facts) for note in found.notices] == [
            ("incomplete_rows", {"rows": 99, "columns": ["a"]})
        ]

    def test_every_output_counts_the_others(self, gaps, riata, tmp_path):
        gaps.to_csv(tmp_path / "t.csv", index=False)
        done = riata("diagnose", "t.csv", "--target", "y", "--report", "r.html")
        assert "99 (missing cells)" in " ".join(done.stdout.split())
        assert "Left out 99 of 299 rows" in done.stderr
        assert "Left out 99 of 299 rows" in (tmp_path / "r.html").read_text()
        assert json.loads(riata("diagnose", "t.csv", "--target", "y", "--json").stdout)["rows_incomplete"] == 99

    def test_a_model_has_p_values_only_if_it_was_fitted_to_them(self, gaps):
        filled, complete = (package.path(rows, "y", lambdas=0).model() for rows in (gaps, gaps.dropna()))
        found = package.diagnose(gaps, "y", model=filled)
        assert np.isnan(found.p_values).all()
        assert "filled_cells" in [finding.kind for finding in found.findings]
        found = package.diagnose(gaps, "y", model=complete)
        assert found.rows_incomplete == 99
        assert_allclose(found.std_errors, package.diagnose(gaps, "y").std_errors)

    def test_there_must_be_some(self, gaps):
        with pytest.raises(ValueError, match=r"no row is complete.*'a', 'b'"):
            package.diagnose(gaps.assign(b=gaps.b.where(gaps.a.isna())), "y")

"""New rows are read as the training rows were, and a column means the same in every file."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from riata import Model

SENTINEL = "x,y\n1,10\n2,20\n3,30\n4,40\n-999,25\n"
EUROPEAN = "a;y\n1.200;2400,5\n3.400;6800,5\n900;1800,5\n2.000;4000,5\n"
DAY_FIRST = "d,y\n13/01/2023,13\n20/01/2023,20\n05/02/2023,36\n"


def amounts(unit, scale=1):
    return "w,y\n" + "".join(f"{i * scale}{unit},{2 * i}\n" for i in range(1, 21))


@pytest.fixture
def write(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return name

    return save


@pytest.fixture
def fit(riata, write):
    def run(text, *flags, **options):
        arguments = write("train.csv", text), "--target=y", "--model=ols", "-o", "m.json", "--json"
        return riata("fit", *arguments, *flags, **options)

    return run


@pytest.fixture
def predict(riata):
    def run(rows, *flags):
        return pytest.approx([float(x) for x in riata("predict", "m.json", "-", *flags, stdin=rows).stdout.split()[1:]])

    return run


@pytest.mark.parametrize("how", ["--stream=always", "--stream=never", "--path"])
def test_missing_spellings_are_kept(fit, predict, how):
    fit(SENTINEL, "--missing=-999", how)
    assert predict("x\n-999\n2\n") == [25, 20]
    assert predict("x\n-999\nn.d.\n", "--missing=n.d.") == [25, 25]
    assert predict(pd.DataFrame({"x": [-999, 2]}).to_parquet()) == [25, 20]


def test_a_level_named_na_is_kept(fit, predict):
    fit("r,y\nNA,1\nNA,1\nEU,3\nEU,3\n", "--no-usual-missing")
    assert predict("r\nNA\n") == [1]


@pytest.mark.parametrize("stream", ["always", "never"])
def test_the_decimal_mark_settles_only_what_is_open(riata, fit, predict, stream):
    fit(EUROPEAN, "--stream", stream)
    assert predict("a\n1.200\n3.400\n") == [2400.5, 6800.5]
    assert "--decimal overrides" in riata("predict", "m.json", "-", stdin="a\n1.200\n").stderr
    assert predict("a\n1,5\n1.200\n") == [3.5, 2400.5]
    assert predict("a\n1.200\n3.5\n") == [2.9, 7.5]
    assert predict("a\n1.200\n", "--decimal=point") == [2.9]


def test_each_column_keeps_its_own_mark(fit, predict):
    fit("a;b;y\n0.5;0,5;1\n1.5;0,5;2\n0.5;2,5;3\n3.5;1,5;5\n")
    assert predict("a;b\n0.5;1.000\n") == [1000.5]


def test_the_date_order_settles_only_what_is_open(riata, fit, predict):
    fit(DAY_FIRST)
    assert predict("d\n01/02/2023\n") == [32]
    assert predict("d\n01/02/23\n") == [32]
    assert predict("d\n01/02/2023\n01/13/2023\n") == [2, 13]
    assert predict("d\n01/02/2023\n", "--date-order=mdy") == [2]
    assert "--date-order" in riata("predict", "m.json", "-", stdin="d\n01/13/23\n", status=1).stderr
    fit("d,y\n01.03.2023,3\n01.05.2023,5\n02.01.2023,32\n", "--date-order=mdy")
    assert predict("d\n01.04.2023\n") == [4]


def test_conventions_reach_the_test_set_and_diagnose(riata, fit, write, tmp_path):
    write("new.csv", "a,y\n1.200,2400\n3.400,6800\n2.000,4000\n1.000,2000\n")
    assert json.loads(fit(EUROPEAN, "--test=new.csv").stdout)["test_mse"] == pytest.approx(0.25)
    riata("diagnose", "new.csv", "--from=m.json", "--rows=rows.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "rows.csv")["residual"], -0.5)


def test_conventions_survive_python(fit, tmp_path):
    text = "a;d;w;y\n1,5 €;13/01/2023;1;1\n2 €;14/01/2023;2;3\n4 €;19/01/2023;1;2\n3 €;29/01/2023;1;7\n"
    fit(text, "--missing=-9", "--no-usual-missing", "--weights=w")
    saved = json.loads(Model.load(tmp_path / "m.json").to_json())
    assert (saved["missing"], saved["usual_missing"], saved["weights_column"]) == (["-9"], False, "w")
    assert saved["notations"]["a"] == {"unit": "€", "decimal": ","}
    assert saved["notations"]["d"] == {"date_order": "dmy"}


@pytest.mark.parametrize(
    "damage", [{"missing": [1]}, {"notations": {"x": 1}}, {"notations": {"x": {"decimal": ""}}}, {"weights_column": 1}]
)
def test_damaged_conventions_are_refused(riata, fit, write, tmp_path, damage):
    fit(SENTINEL)
    write("m.json", json.dumps(json.loads((tmp_path / "m.json").read_text()) | damage))
    assert "damaged" in riata("predict", "m.json", "train.csv", status=1).stderr


def test_another_unit_is_refused(riata, fit, write):
    write("grams.csv", amounts(" g", 1000))
    fit(amounts(" kg"))
    for done in (
        riata("fit", "train.csv", "grams.csv", "--target=y", status=1),
        riata("fit", "train.csv", "--target=y", "--test=grams.csv", status=1),
        riata("predict", "m.json", "grams.csv", status=1),
        riata("diagnose", "grams.csv", "--from=m.json", status=1),
    ):
        assert "column 'w' has the unit 'g' in 'grams.csv', but the unit 'kg' in" in done.stderr


def test_a_unit_on_one_side_only(riata, fit, predict):
    fit(amounts(" kg"))
    assert predict("w\n2 kg\n3 kg\n4 kg\n") == [4, 6, 8]
    assert "taken to be in 'kg'" in riata("predict", "m.json", "-", stdin="w\n2\n").stderr
    fit(amounts("%"))
    assert "as 10 or as 0.1" in riata("predict", "m.json", "-", stdin="w\n0.10\n", status=1).stderr
    assert predict("w,z\n,1\n") == [21]
    fit(amounts(""))
    assert "as 10 or as 0.1" in riata("predict", "m.json", "-", stdin="w\n10%\n", status=1).stderr


@pytest.mark.parametrize("save", ["to_parquet", "to_feather"])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%a, %d %b %Y"])
def test_stored_strings_give_the_model_of_the_csv(riata, fit, predict, tmp_path, save, spelling):
    days = pd.date_range("2015-01-01", periods=40, freq="3D").strftime(spelling)
    cost = [f"${i * i % 17},000.50" for i in range(1, 41)]
    frame = pd.DataFrame({"d": days, "cost": [text.replace("$0,", "$1,") for text in cost], "y": np.sin(range(40))})
    frame.loc[3, "d"] = None
    fit(frame.to_csv(index=False))
    expected = json.loads((tmp_path / "m.json").read_text())["coefficients"]
    getattr(frame, save)(tmp_path / "stored")
    riata("fit", "stored", "--target=y", "--model=ols", "-o", "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["coefficients"] == pytest.approx(expected)
    assert list(expected) == ["d", "cost"]
    from_csv = riata("predict", "m.json", "train.csv").stdout.split()[1:]
    assert predict((tmp_path / "stored").read_bytes()) == [float(x) for x in from_csv]


@pytest.mark.parametrize("files", [("k.csv", "k.parquet"), ("k.parquet", "k.csv")])
@pytest.mark.parametrize("flags", [[], ["--categorical=z,f,b,d"]])
def test_csv_and_parquet_of_one_frame_go_together(riata, tmp_path, files, flags):
    rng = np.random.default_rng(0)
    values = {"z": ["02134", "10001"], "f": [1.5, 2.0], "b": [True, False], "d": pd.to_datetime(["2024", "2025"])}
    frame = pd.DataFrame({name: rng.choice(pair, 30) for name, pair in values.items()})
    frame["y"] = 1.0 * (frame["z"] == "02134") + 4 * frame["f"] + 3 * frame["b"] + frame["d"].dt.year
    frame.to_csv(tmp_path / "k.csv", index=False)
    frame.to_parquet(tmp_path / "k.parquet")
    riata("fit", *files, "--target=y", "--model=ols", "-o", "m.json", *flags)
    found = np.array(riata("predict", "m.json", *files).stdout.split()[1:], float)
    np.testing.assert_allclose(found, np.tile(frame["y"], 2))
    assert json.loads((tmp_path / "m.json").read_text())["columns"][0]["levels"] == values["z"]


def test_stored_dates_over_several_batches(riata, tmp_path):
    days = np.arange(600_000) % 5000
    text = pd.date_range("1970-01-01", periods=5000).strftime("%d/%m/%Y")[days]
    pd.DataFrame({"d": text, "y": 2.0 * days}).to_parquet(tmp_path / "long")
    riata("fit", "long", "--target=y", "--model=ols", "--stream=always", "-o", "m.json")
    saved = json.loads((tmp_path / "m.json").read_text())
    assert saved["coefficients"] == pytest.approx({"d": 2})
    assert saved["notations"] == {"d": {"date_order": "dmy"}}


def test_two_stored_kinds_are_named(riata, tmp_path):
    pd.DataFrame({"f": [1, 2], "y": [1, 2]}).to_parquet(tmp_path / "a")
    pd.DataFrame({"f": ["u", "v"], "y": [1, 2]}).to_parquet(tmp_path / "b")
    message = riata("fit", "a", "b", "--target=y", status=1).stderr
    assert all(part in message for part in ("text in 'b'", "number in earlier rows of 'a'", "--drop f"))


def test_a_boolean_may_be_yes_or_no(fit, predict):
    fit("b,y\nT,1\nF,0\ntrue,1\n")
    assert predict("b\nyes\nNo\nY\ntrue\n") == [1, 0, 1, 1]


@pytest.mark.parametrize("cell", ["Don't know", "--"])
def test_advice_can_be_pasted(fit, cell):
    text = SENTINEL + f"{cell},1\n"
    advice = fit(text, status=1).stderr.split("or pass ")[1].split(" if it means")[0]
    fit(text, *shlex.split(advice))


def test_diagnose_follows_the_models_roles(riata, fit, write):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 4)), columns=["x", "z", "w", "y"])
    fit(frame.to_csv(index=False), "--weights=w", "--drop=z")
    check = ["diagnose", "train.csv", "--from=m.json", "--json"]
    implied, given, dropped = (
        json.loads(riata(*check, *flags).stdout) for flags in ([], ["--weights=w"], ["--drop=w"])
    )
    assert [notice["code"] for notice in implied["notices"]] == ["model_weights"]
    assert implied | {"notices": []} == given != dropped | {"notices": []}
    assert "predicts 'y', but is checked against 'z'" in riata(*check, "--target=z").stderr
    write("train.csv", frame.drop(columns="w").to_csv(index=False))
    assert "not weighted" in riata(*check).stderr


def test_rows_do_not_count_twice_unnoticed(riata, fit, tmp_path):
    notes = fit(SENTINEL, "--missing=-999", "--test=./train.csv").stderr
    assert "which the model was fitted to" in notes
    assert (notes.count("Filled 1"), notes.count("in the test set: Filled 1")) == (2, 1)
    (tmp_path / "link.csv").symlink_to("train.csv")
    for command in "fit", "compare", "diagnose":
        assert "same file" in riata(command, "train.csv", "link.csv", "--target=y", status=2).stderr
    assert len(riata("predict", "m.json", "train.csv", "link.csv").stdout.split()) == 11


def test_totals_are_predicted_but_not_scored(fit, predict, write):
    totals = "who,x,y\na,1,10\nb,2,20\nTotal,3,30\n"
    assert "row of totals" in fit(SENTINEL, "--test", write("test.csv", totals), status=1).stderr
    fit(SENTINEL, "--missing=-999")
    assert predict(totals) == [10, 20, 30]


@pytest.mark.parametrize("flag", ["--solver=gd", "--time=x", "--fold-scheme=contiguous"])
def test_the_obstacle_to_streaming_is_named(riata, flag):
    done = riata("fit", "-", "--target=y", "--stream=always", flag, stdin=SENTINEL, status=2)
    assert f"{flag.split('=')[0]} needs all rows" in done.stderr

"""The command predicts and scores each family as Python does."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import riata as package
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


@pytest.fixture
def rows(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=120), "years": rng.uniform(0.5, 3, 120)})
    table["claims"] = rng.poisson(table.years * np.exp(table.a / 2))
    table["kind"] = np.array(["low", 'mid, "so-so"', "top"])[np.digitize(table.a + rng.normal(size=120), [-1, 1])]
    table["days"] = np.ceil(8 * rng.exponential(np.exp(-table.a)))
    table["status"] = rng.choice([1, 2], 120)
    table["ward"] = rng.choice(["east", "west"], 120)
    table.to_csv(tmp_path / "rows.csv", index=False)
    return table


@pytest.fixture
def fit(riata, rows, tmp_path):
    """Checks the scores on the way."""

    def run(target, family, *flags):
        options = ("--family", family, "--lambda", 0.02, "--folds", 0, "--test", "rows.csv", "-o", "m.json", "--json")
        facts = json.loads(riata("fit", "rows.csv", "--target", target, *options, *flags).stdout)
        model = package.Model.load(tmp_path / "m.json")
        scores = package.evaluate(model, rows, target).to_dict()
        assert {key: value for key, value in facts.items() if key.startswith("test_")} == pytest.approx(scores)
        assert facts["test_deviance"] == pytest.approx(facts["training_deviance"])
        return model

    return run


@pytest.fixture
def predict(riata):
    return lambda *flags: pd.read_csv(io.StringIO(riata("predict", "m.json", "rows.csv", *flags).stdout))


def test_classes(fit, predict, rows):
    model = fit("kind", "multinomial")
    found = predict("--keys", "ward")
    assert list(found) == ["ward", *(f"prediction_{label}" for label in model.classes)]
    assert_allclose(found.iloc[:, 1:], model.predict(rows))
    assert_allclose(predict("--kind", "link"), model.predict(rows, kind="link"))
    assert predict("--kind", "class").prediction.tolist() == model.predict(rows, kind="class").tolist()


def test_exposure(fit, predict, riata, rows):
    model = fit("claims", "poisson", "--exposure", "years")
    assert_allclose(predict().prediction, model.predict(rows))
    assert_allclose(predict("--exposure", 1).prediction, model.predict(rows) / rows.years)
    assert_allclose(predict("--exposure", "days").prediction, model.predict(rows, exposure="days"))
    done = riata("predict", "m.json", "-", stdin=rows.drop(columns="years").to_csv(index=False), status=None)
    assert done.returncode != 0 and not done.stdout and "no column 'years'; add it, or give --exposure" in done.stderr


def test_survival(fit, predict, rows):
    model = fit("days", "cox", "--event", "status=2", "--strata", "ward")
    found = predict("--survival", "2,7.5")
    assert list(found) == ["survival_2", "survival_7.5"]
    assert_allclose(found, model.survival(rows, [2, 7.5]))
    assert_allclose(predict().prediction, model.predict(rows))


@pytest.mark.parametrize("family", ["gamma", "tweedie", "huber"])
def test_amounts(fit, predict, rows, family):
    model = fit("days", family, "--offset", "a")
    assert_allclose(predict().prediction, model.predict(rows))

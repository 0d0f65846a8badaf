"""The command and Python fit the same model, and each reads the other's file."""

import io
from pathlib import Path

import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from riata import Model, cross_validate

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


def test_python_loads_the_commands_model(riata, tmp_path):
    riata("fit", EXAMPLES / "houses.csv", "--target", "price", "--output", "model.json")
    expected = pl.read_csv(io.StringIO(riata("predict", "model.json", EXAMPLES / "new_houses.csv").stdout))[
        "prediction"
    ]
    new_houses = pl.read_csv(EXAMPLES / "new_houses.csv")
    assert_array_equal(Model.load(tmp_path / "model.json").predict(new_houses), expected)
    assert_allclose(
        cross_validate(pl.read_csv(EXAMPLES / "houses.csv"), "price").predict(new_houses), expected, rtol=1e-10
    )


def test_the_command_loads_pythons_model(riata, tmp_path):
    fit = cross_validate(pl.read_csv(EXAMPLES / "houses.csv"), "price", l1_ratio=0.5, log_target=True)
    fit.save(tmp_path / "model.json")
    found = pl.read_csv(io.StringIO(riata("predict", "model.json", EXAMPLES / "new_houses.csv").stdout))["prediction"]
    assert_array_equal(found, fit.predict(pl.read_csv(EXAMPLES / "new_houses.csv")))

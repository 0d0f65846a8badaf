"""The command and Python fit the same model, and each reads the other's file."""

import io
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from riata import Model, cross_validate

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


def read(source):
    return pd.read_csv(source, float_precision="round_trip")


def test_python_loads_the_commands_model(riata, tmp_path):
    riata("fit", EXAMPLES / "houses.csv", "--target", "price", "--output", "model.json")
    expected = read(io.StringIO(riata("predict", "model.json", EXAMPLES / "new_houses.csv").stdout)).prediction
    new_houses = read(EXAMPLES / "new_houses.csv")
    assert_array_equal(Model.load(tmp_path / "model.json").predict(new_houses), expected)
    assert_allclose(cross_validate(read(EXAMPLES / "houses.csv"), "price").predict(new_houses), expected, rtol=1e-10)


def test_the_command_loads_pythons_model(riata, tmp_path):
    fit = cross_validate(read(EXAMPLES / "houses.csv"), "price", l1_ratio=0.5, log_target=True)
    fit.save(tmp_path / "model.json")
    found = read(io.StringIO(riata("predict", "model.json", EXAMPLES / "new_houses.csv").stdout)).prediction
    assert_array_equal(found, fit.predict(read(EXAMPLES / "new_houses.csv")))

"""A notice has one code and one set of facts, and its advice can be pasted into the door that gave it."""

import json
import pickle
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import riata as package


@pytest.mark.parametrize("name", ["zip", "lot size", "city, state", "it's", '"id"', "-x", "$HOME"])
def test_the_commands_advice_can_be_pasted(name, rng, riata, tmp_path):
    frame = pd.DataFrame({name: [*rng.normal(size=59), "oops"], "a": rng.normal(size=60), "y": rng.normal(size=60)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    flags = ["fit", "t.csv", "--target", "y", "--model", "ols", "--json"]
    advice = re.search(r"--drop[ =](?:'[^']*'|\\'|[\w-])+", riata(*flags, status=1).stderr)[0]
    assert json.loads(riata(*flags, *shlex.split(advice)).stdout)["terms"] == 1


@pytest.fixture
def gaps(rng):
    return pd.DataFrame({"id": range(30), "a": np.r_[np.nan, rng.normal(size=29)], "y": rng.normal(size=30)})


def test_both_doors_give_the_same_codes_and_facts(gaps, riata, tmp_path):
    gaps.to_csv(tmp_path / "t.csv", index=False)
    by_command = json.loads(riata("fit", "t.csv", "--target", "y", "--json").stdout)["notices"]
    with pytest.warns(package.Notice) as caught:
        fit = package.cross_validate(gaps, "y")
    expected = {each["code"]: each["facts"] for each in by_command}
    assert expected["filled_cells"] == {"columns": ["a"], "cells": 1}
    for notices in fit.notices, pickle.loads(pickle.dumps(fit)).notices, [each.message for each in caught]:
        assert {each.code: each.facts for each in notices} == expected
    assert {each["code"]: each["facts"] for each in fit.to_dict()["notices"]} == expected
    assert any("--keep" in each["message"] for each in by_command)
    assert any("keep=" in note for note in fit.notices)
    assert not any("--" in note for note in fit.notices)


def test_notices_are_still_text(gaps):
    with pytest.warns(package.Notice) as caught:
        fit = package.Accumulator().add(gaps.drop(columns="id"), "y").cross_validate()
    assert json.loads(json.dumps(fit.notices)) == [str(each.message) for each in caught] != []
    assert pickle.loads(pickle.dumps(caught[0].message)).code == "filled_cells"

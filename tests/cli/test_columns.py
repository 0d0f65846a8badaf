"""Columns that are not what they seem: row numbers, text that is nearly numbers, and one level spelt in two ways."""

import json

import numpy as np
import pandas as pd
import pytest

ROWS = 97


@pytest.fixture
def rows():
    """Sorted by the target, so that row numbers would predict it."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    return pd.DataFrame({"size": x, "y": x + rng.normal(size=ROWS)}).sort_values("y", ignore_index=True)


@pytest.fixture(params=["never", "always"])
def fit(request, riata, tmp_path):
    """Fits a file for each frame, in memory or streamed. Returns the model's columns and all that was printed."""

    def run(*frames, flags=(), index=False):
        names = [f"{k}.csv" for k in range(len(frames))]
        for name, frame in zip(names, frames, strict=True):
            frame.to_csv(tmp_path / name, index=index)
        done = riata(
            "fit", *names, "--target", "y", "--model", "ridge", "--stream", request.param, "-o", "m.json", *flags
        )
        columns = json.loads((tmp_path / "m.json").read_text())["columns"]
        return {column["name"]: column for column in columns}, " ".join((done.stdout + done.stderr).split())

    return run


def halves(rows):
    return [rows[start::2].reset_index(drop=True) for start in (0, 1)]


@pytest.mark.parametrize("name", [None, "Unnamed: 0", "Unnamed: 0.1", "level_0", "...1"])
def test_an_index_is_left_out_although_it_repeats(fit, rows, name):
    columns, said = fit(*(half.rename_axis(name) for half in halves(rows)), index=True)
    assert list(columns) == ["size"]
    assert "pass --keep." in said


@pytest.mark.parametrize("name", ["id", "X.1"])
@pytest.mark.parametrize("spelling", ["{}", "P{:03}"])
def test_a_key_is_left_out_although_a_row_is_repeated(fit, rows, name, spelling):
    rows[name] = [spelling.format(row + 1) for row in range(ROWS)]
    assert list(fit(rows, rows[-1:])[0]) == ["size"]
    assert name in fit(rows, rows[-1:], flags=["--keep", name])[0]


@pytest.mark.parametrize("name", ["X", "V1", "x"])
def test_a_column_that_counts_the_rows_stays_with_a_notice(fit, rows, name):
    rows[name] = np.arange(ROWS) + 1
    rows.loc[[0, 5, 6, 40], "y"] = np.nan
    columns, said = fit(rows[:50], rows[50:])
    assert name in columns
    assert f"Column '{name}' counts the rows" in said
    assert "--drop" in said
    assert "counts the rows" not in fit(rows, flags=["--keep", name])[1]
    assert "counts the rows" not in fit(rows[[name, "y"]])[1]


def test_a_count_may_start_again_in_each_file(fit, rows):
    assert "'id' counts the rows" in fit(*(half.rename_axis("id") for half in halves(rows)), index=True)[1]


def test_years_and_cycles_do_not_count_the_rows(fit, rows):
    count = np.arange(ROWS)
    columns, said = fit(rows.assign(year=1900 + count, month=count % 12 + 1, hour=count % 24, shop_id=count // 2))
    assert len(columns) == 5
    assert "counts the rows" not in said


@pytest.mark.parametrize(
    ("cells", "levels", "example"),
    [
        (
            [f"2015-01-{k % 20 + 1:02} {k % 80 // 20:02}:00:00 XST" for k in range(ROWS)],
            80,
            "'2015-01-01 00:00:00 XST'",
        ),
        ([k / 8 for k in range(45)] + ["-", "n.d.", "<0.1", "none"] * 13, 49, "'0.0', unlike '-'"),
        ([*range(12)] * 3 + ["-"] * 61, 13, "'0', unlike '-'"),
    ],
)
def test_text_that_is_nearly_numbers_or_dates(fit, rows, cells, levels, example):
    rows["v"] = cells
    said = fit(rows)[1]
    assert f"'v' is read as text with {levels} levels, most of which look like numbers or dates" in said
    assert f"such as {example}" in said
    assert "read as text" not in fit(rows, flags=["--categorical", "v"])[1]


def test_amounts_that_all_differ_are_not_just_an_identifier(fit, rows):
    columns, said = fit(rows.assign(cost=[f"XAU {1.37 + k:.2f}" for k in range(ROWS)]))
    assert "cost" not in columns
    assert "such as 'XAU 1.37' look like numbers" in said
    assert "--keep" not in said


def test_an_integer_is_one_level_however_pandas_wrote_it(fit, riata, rows):
    whole = rows.assign(k=np.arange(ROWS) % 3 - 1, code=["007", "7"] * 48 + ["7.5"])
    with_gap = whole.assign(k=whole["k"].where(whole.index > 0))
    columns, _ = fit(whole, with_gap, flags=["--categorical", "k,code"])
    assert columns["k"]["levels"] == ["-1", "0", "1"]
    assert columns["code"]["levels"] == ["007", "7", "7.5"]
    first, second = (riata("predict", "m.json", name).stdout.splitlines() for name in ("0.csv", "1.csv"))
    assert first[2:] == second[2:]


def test_a_term_without_a_name_is_shown(fit, riata, rows):
    said = fit(rows.set_axis(rows.index / 8), index=True, flags=["--interactions"])[1]
    assert " (unnamed) " in said
    assert "(unnamed)*size" in said
    assert len(riata("predict", "m.json", "0.csv").stdout.splitlines()) == ROWS + 1

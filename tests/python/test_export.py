"""Exported C is compiled, and exported SQL is run in SQLite. Both must predict as the model does."""

import re
import sqlite3
import subprocess

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")

LEVELS = ["it's", 'say "hi"', "*/ exit(1); /*", "-- rest", "back\\", "??/", "new\nline", "größe 1", "%s"]
TEXT = "note'\" */ -- \\"


def awkward(rng, rows):
    frame = pd.DataFrame(
        {
            TEXT: rng.choice(np.array([*LEVELS, None]), rows),
            "int": rng.integers(3 * 10**9, 4 * 10**9, rows),
            "2 b": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "2-b": rng.normal(size=rows),
            "on": rng.random(rows) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(4000, size=rows) * 6, "h"),
            "grade": rng.choice([1.5, 2, 10], rows),
        }
    )
    effect = frame[TEXT].map({level: k % 3 for k, level in enumerate(LEVELS)}).fillna(4).astype(float)
    signal = effect + frame["int"] / 1e9 + frame["2 b"].fillna(0) + frame["on"] + (frame["grade"] == 2)
    return frame.assign(y=np.exp(0.1 * (signal + frame["day"].dt.year - 2020 + rng.normal(size=rows))))


def in_sqlite(model, frame):
    with sqlite3.connect(":memory:") as database:
        frame.to_sql('the "rows"', database, index=False)
        found = pd.read_sql(model.to_sql('main.the "rows"'), database)["prediction"].to_numpy()
    database.close()
    return found


def c_literal(cell, is_text):
    if pd.isna(cell):
        return "NULL" if is_text else "NAN"
    if is_text:
        return '"' + "".join(f"\\{byte:03o}" for byte in cell.encode()) + '"'
    return float(cell.value / 86400e9 if isinstance(cell, pd.Timestamp) else cell).hex()


def run_c(folder, header, rows, row_type):
    (folder / "price.h").write_text(header)
    (folder / "main.c").write_text(
        '#include <stdio.h>\n#include "price.h"\n#include "price.h"\n'
        f"int main(void) {{ const {row_type} = {{{', '.join('{' + ', '.join(row) + '}' for row in rows)}}};\n"
        f'for (int i = 0; i < {len(rows)}; ++i) printf("%a\\n", price_predict(ROW(i))); }}\n'
    )
    row = "-DROW(i)=&rows[i]" if "struct" in row_type else "-DROW(i)=rows[i]"
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic", row]
    subprocess.run(["c++", "-std=c++17", "-fsyntax-only", "-x", "c++", *strict, "main.c"], cwd=folder, check=True)
    subprocess.run(["cc", "-std=c99", *strict, "main.c", "-o", "main", "-lm"], cwd=folder, check=True)
    return [float.fromhex(line) for line in subprocess.check_output([folder / "main"], text=True).split()]


def in_c(model, frame, folder):
    header = model.to_c("price")
    spelt = re.findall(r'^  (?:double |const char \*)\w+; /\* "(.*?)"', header, re.MULTILINE)
    names = [name.encode().decode("unicode_escape") for name in spelt]
    rows = [[c_literal(row[name], name == TEXT) for name in names] or ["0"] for _, row in frame.iterrows()]
    return run_c(folder, header, rows, "struct price_row rows[]")


@pytest.mark.parametrize(
    "settings",
    [
        {"lambdas": 0},
        {"lambdas": 0.01},
        {"lambdas": 100},
        {"lambdas": 0.01, "l1_ratio": 0, "log_target": True, "squares": True, "interactions": True},
    ],
)
def test_predictions_match(rng, tmp_path, settings):
    model = riata.path(awkward(rng, 300), "y", categorical=["grade"], **settings).model()
    fresh = awkward(rng, 60).astype({"on": "boolean"})
    fresh.loc[0, [TEXT, "grade"]] = "unseen", 7
    fresh.loc[1, ["grade", "2-b", "day", "on"]] = np.nan, np.nan, pd.NaT, pd.NA
    expected = model.predict(fresh)
    assert_allclose(in_sqlite(model, fresh), expected, rtol=1e-11)
    assert_allclose(in_c(model, fresh, tmp_path), expected, rtol=1e-12)


def test_a_level_matches_as_a_float_too(tmp_path):
    frame = pd.DataFrame({TEXT: ["1", "2.0", "2", "x"], "y": [1, 2, 4, 8]})
    model = riata.path(frame, "y", lambdas=0.1, l1_ratio=0, categorical=[TEXT]).model()
    fresh = pd.DataFrame({TEXT: ["1.0", "2.0", "x.0"]})
    expected = model.predict(pd.DataFrame({TEXT: ["1", "2", "unseen"]}))
    assert_allclose(model.predict(fresh), expected)
    assert_allclose(in_sqlite(model, fresh), expected)
    assert_allclose(in_c(model, fresh, tmp_path), expected)


def test_padding_is_no_part_of_a_level(tmp_path):
    frame = pd.DataFrame({TEXT: ["a", "ab", "b"], "y": [1, 2, 4]})
    model = riata.path(frame, "y", lambdas=0.1, l1_ratio=0, keep=[TEXT]).model()
    expected = model.predict(pd.DataFrame({TEXT: ["a", "ab", "unseen", None]}))
    assert_allclose(in_c(model, pd.DataFrame({TEXT: ["a ", "\tab ", "a b", " "]}), tmp_path), expected)


def test_only_terms_in_use_are_read(rng):
    frame = pd.DataFrame({"used": rng.normal(size=50), "spare": rng.normal(size=50)})
    model = riata.path(frame, frame["used"].to_numpy() + rng.normal(size=50) / 100, lambdas=0.1).model()
    assert "spare" not in model.to_c()
    assert_allclose(in_sqlite(model, frame[["used"]]), model.predict(frame))
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        in_sqlite(model, frame[["spare"]])


def test_c_takes_an_array_where_columns_have_no_names(rng, tmp_path):
    X = rng.normal(size=(5, 1500))
    model = riata.path(X, rng.normal(size=5), lambdas=1, l1_ratio=0).model()
    rows = [[cell.hex() for cell in row] for row in X]
    assert_allclose(run_c(tmp_path, model.to_c("price"), rows, "double rows[][1500]"), model.predict(X), rtol=1e-11)


def test_a_name_that_is_not_one_is_refused(regression):
    with pytest.raises(ValueError, match="for C it must be a letter"):
        riata.path(*regression).model().to_c("my model")

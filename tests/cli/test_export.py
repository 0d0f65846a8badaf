import sqlite3
import subprocess

import pandas as pd
import pytest
from riata import Model, Notice


@pytest.fixture
def model(riata, tmp_path):
    (tmp_path / "line.csv").write_text("x,y\n1,5\n2,7\n3,9\n4,11\n")
    riata("fit", "line.csv", "--target", "y", "--model", "ols", "--output", "model.json")
    return "model.json"


def test_sql_goes_to_standard_output(riata, model):
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE points (x); INSERT INTO points VALUES (10)")
    query = riata("export", model, "--to", "sql", "--table", "points").stdout
    assert database.execute(query).fetchall() == [(pytest.approx(23),)]
    database.close()


@pytest.mark.parametrize("as_text", [False, True])
def test_levels_from_csv_match_what_pandas_stores(riata, tmp_path, as_text):
    frame = pd.DataFrame(
        {
            "on": [True, False, True, False, False, True],
            "day": pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01"] * 2),
            "k": [1, 1, 2, 2, None, 1],
            "y": [1, 2, 4, 8, 16, 32],
        }
    )
    frame.to_csv(tmp_path / "rows.csv", index=False)
    riata("fit", "rows.csv", "--target", "y", "--model", "ols", "--categorical", "on,day,k", "-o", "model.json")
    expected = [float(line) for line in riata("predict", "model.json", "rows.csv").stdout.split()[1:]]
    database = sqlite3.connect(":memory:")
    (pd.read_csv(tmp_path / "rows.csv", dtype=str, na_filter=False) if as_text else frame).to_sql("data", database)
    found = database.execute(riata("export", "model.json", "--to", "sql").stdout).fetchall()
    database.close()
    assert [value for (value,) in found] == pytest.approx(expected)


def test_c_goes_to_a_file(riata, model, tmp_path):
    riata("export", model, "--to", "c", "--name", "line", "--output", "line.h")
    assert "double line_predict(const struct line_row *row)" in (tmp_path / "line.h").read_text()


def test_mistakes_are_named(riata, model):
    assert "no effect with --to c" in riata("export", model, "--to", "c", "--table", "t", status=2).stderr
    assert "not a riata model" in riata("export", "line.csv", "--to", "c", status=1).stderr


def test_a_code_for_missing_holds_wherever_the_model_goes(riata, tmp_path):
    (tmp_path / "coded.csv").write_text("x,k,y\n1,a,11\n2,b,22\n3,a,31\n4,?!,45\n-999,b,27\n5,?!,55\n")
    riata("fit", "coded.csv", "--target", "y", "--model", "ols", "--missing=-999", "--missing=?!", "-o", "model.json")
    expected = [float(line) for line in riata("predict", "model.json", "coded.csv").stdout.split()[1:]]
    assert min(expected) > 0

    frame = pd.read_csv(tmp_path / "coded.csv")
    with pytest.warns(Notice, match="1 missing cell"):
        assert Model.load(tmp_path / "model.json").predict(frame) == pytest.approx(expected)

    database = sqlite3.connect(":memory:")
    frame.to_sql("data", database)
    found = database.execute(riata("export", "model.json", "--to", "sql").stdout).fetchall()
    database.close()
    assert [value for (value,) in found] == pytest.approx(expected)

    riata("export", "model.json", "--to", "c", "--name", "m", "--output", "m.h")
    calls = "".join(f'printf("%.17g ", m_predict(&(struct m_row){{{x}, "{k}"}}));' for x, k in frame[["x", "k"]].values)
    (tmp_path / "main.c").write_text(f'#include <stdio.h>\n#include "m.h"\nint main(void) {{ {calls} }}')
    output = subprocess.check_output("cc main.c -lm -o main && ./main", shell=True, cwd=tmp_path)
    assert [float(value) for value in output.split()] == pytest.approx(expected)

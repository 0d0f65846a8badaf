import sqlite3

import pytest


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


def test_c_goes_to_a_file(riata, model, tmp_path):
    riata("export", model, "--to", "c", "--name", "line", "--output", "line.h")
    assert "double line_predict(const struct line_row *row)" in (tmp_path / "line.h").read_text()


def test_mistakes_are_named(riata, model):
    assert "no effect with --to c" in riata("export", model, "--to", "c", "--table", "t", status=2).stderr
    assert "not a riata model" in riata("export", "line.csv", "--to", "c", status=1).stderr

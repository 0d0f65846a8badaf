"""One table in every container gives the model that NumPy finds, and predictions line up with their rows."""

import bz2
import gzip
import io
import json
import os
import resource
import subprocess

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest


def make_frame(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "größe": rng.normal(1500, 300, rows).round(2),
            "garden": rng.random(rows) < 0.5,
            "town": rng.choice(["Old Town", "Besançon", "the bay, east"], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )
    frame["y"] = (predictors(frame) @ [5, 0.01, 2, 0.003, -1, 1] + rng.normal(size=rows)).round(4)
    return frame


def predictors(frame):
    days = (frame["sold"] - pd.Timestamp("1970-01-01")).dt.days
    towns = [frame["town"] == town for town in ("Old Town", "Besançon")]
    return np.column_stack([np.ones(len(frame)), frame["größe"], frame["garden"], days, *towns]).astype(float)


def least_squares(frame):
    x = predictors(frame)
    return x @ np.linalg.lstsq(x, frame["y"], rcond=None)[0]


def as_csv(frame, encoding="utf-8", **options):
    return frame.to_csv(index=False, **options).encode(encoding)


def through_arrow(write, **options):
    def save(frame):
        sink = io.BytesIO()
        write(pa.Table.from_pandas(frame), sink, **options)
        return sink.getvalue()

    return save


def write_stream(table, sink):
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)


def predictions(done):
    header, *rows = done.stdout.splitlines()
    assert header == "prediction"
    return np.array(rows, dtype=float)


CONTAINERS = {
    "csv": as_csv,
    "european": lambda frame: as_csv(frame, "cp1252", sep=";", decimal=",", date_format="%d.%m.%Y"),
    "excel-unicode": lambda frame: as_csv(frame, "utf-16", sep="\t", lineterminator="\r\n", date_format="%m/%d/%Y"),
    "row-labels": lambda frame: frame.to_csv().encode(),
    "gzip": lambda frame: gzip.compress(as_csv(frame)),
    "gzip-members": lambda frame: gzip.compress(as_csv(frame)[:99]) + gzip.compress(as_csv(frame)[99:]),
    "bzip2": lambda frame: bz2.compress(as_csv(frame)),
    "zstd": lambda frame: pa.compress(as_csv(frame), "zstd", asbytes=True),
    "lz4": lambda frame: pa.compress(as_csv(frame), "lz4", asbytes=True),
    "parquet": through_arrow(pyarrow.parquet.write_table, row_group_size=17),
    "parquet-labels": lambda frame: frame.set_axis(frame["y"].rank().astype(int).to_numpy()).to_parquet(),
    "feather": through_arrow(pyarrow.feather.write_feather, chunksize=17),
    "arrow-stream": through_arrow(write_stream),
}


@pytest.fixture
def frame():
    return make_frame(60)


@pytest.fixture
def model(riata, frame):
    riata("fit", "-", "--target", "y", "--model", "ols", "--output", "model.json", stdin=as_csv(frame))
    return "model.json"


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_least_squares(riata, tmp_path, frame, container):
    saved = CONTAINERS[container](frame)
    (tmp_path / "data").write_bytes(saved)
    riata("fit", "data", "--target", "y", "--model", "ols", "--output", "model.json")
    for done in (
        riata("predict", "model.json", "-", stdin=saved),
        riata("predict", "model.json", "-", stdin=as_csv(frame)),
    ):
        np.testing.assert_allclose(predictions(done), least_squares(frame), rtol=1e-9)


def test_files_of_different_formats_make_one_table(riata, tmp_path, frame):
    (tmp_path / "a").write_bytes(CONTAINERS["parquet"](frame[:20]))
    (tmp_path / "b").write_bytes(CONTAINERS["european"](frame[20:40].iloc[:, ::-1]))
    last = CONTAINERS["gzip"](frame[40:])
    riata("fit", "a", "b", "-", "--target", "y", "--model", "ols", "--output", "model.json", stdin=last)
    done = riata("predict", "model.json", "a", "b", "-", stdin=last)
    np.testing.assert_allclose(predictions(done), least_squares(frame), rtol=1e-9)


@pytest.mark.parametrize("container", ["gzip", "parquet"])
def test_large_input_through_a_pipe(riata, container):
    frame = make_frame(50_000 if container == "gzip" else 150_000)
    saved = gzip.compress(as_csv(frame), 0) if container == "gzip" else frame.to_parquet(compression=None)
    assert len(saved) > 2**21
    riata("fit", "-", "--target", "y", "--model", "ols", "--output", "model.json", stdin=saved)
    done = riata("predict", "model.json", "-", stdin=saved)
    np.testing.assert_allclose(predictions(done), least_squares(frame), rtol=1e-9)


@pytest.mark.parametrize("container", ["gzip", "zstd", "parquet", "feather"])
def test_a_file_cut_short_is_refused(riata, tmp_path, frame, container):
    (tmp_path / "cut").write_bytes(CONTAINERS[container](frame)[:-30])
    assert "cannot read 'cut'" in riata("fit", "cut", "--target", "y", status=1).stderr


def test_a_dropped_column_may_hold_anything(riata, tmp_path, frame):
    frame.insert(0, "junk", [{"a": 1, "b": [2]}] * len(frame))
    frame.to_parquet(tmp_path / "nested")
    frame.assign(junk=["oops", *range(1, len(frame))]).to_csv(tmp_path / "stray", index=False)
    for name in "nested", "stray":
        assert "'junk'" in riata("fit", name, "--target", "y", status=1).stderr
        riata("fit", name, "--target", "y", "--drop", "junk", "--model", "ols", "--output", "model.json")
        np.testing.assert_allclose(predictions(riata("predict", "model.json", name)), least_squares(frame), rtol=1e-9)


def test_reading_flags(riata, tmp_path):
    text = "a:b:c\nzip:x:y\n-:-:-\n01:1,000:2\n01:2,000:4\n02:3,000:7\n02:5,000:11\n02:9:n.d.\nthe end\n"
    flags = ["--separator=:", "--decimal=point", "--skip-lines=1", "--header-rows=2", "--skip-footer=1"]
    flags += ["--missing", "n.d."]
    riata("fit", "-", "--target", "y", "--model", "ols", "--categorical", "zip", "-o", "m.json", *flags, stdin=text)
    assert json.loads((tmp_path / "m.json").read_text())["coefficients"]["x"] == pytest.approx(0.002)
    assert predictions(riata("predict", "m.json", "-", *flags, stdin=text)) == pytest.approx([2, 4, 7, 11, 1.018])


@pytest.mark.parametrize("first", [0, 1])
def test_svmlight_keeps_its_indices(riata, tmp_path, first):
    x = np.random.default_rng(1).normal(size=(30, 3))
    line = f"%.17g {first}:%.17g {first + 1}:%.17g {first + 2}:%.17g"
    np.savetxt(tmp_path / "train", np.column_stack([1 + x @ [2, 3, 4], x]), fmt=line)
    riata("fit", "train", "--model", "ols", "--output", "model.json")
    found = json.loads((tmp_path / "model.json").read_text())["coefficients"]
    assert found == pytest.approx({f"x{first + j}": 2 + j for j in range(3)})
    done = riata("predict", "model.json", "-", stdin=f"0 {first + 1}:10\n0\n{first + 2}:1 99:5\n")
    assert predictions(done) == pytest.approx([31, 1, 5])
    assert "past the model's last column" in done.stderr


def test_predict_gives_a_row_for_each_row(riata, frame, model):
    lines = as_csv(frame.iloc[:2, ::-1]).decode().splitlines()
    done = riata("predict", model, "-", stdin="\n".join([*lines[:2], ",,,,", "", lines[2]]))
    assert predictions(done)[[0, 2]] == pytest.approx(least_squares(frame)[:2])
    assert len(predictions(done)) == 3
    assert riata("predict", model, "-", stdin=lines[0]).stdout == "prediction\n"


def test_predict_reads_columns_by_the_kinds_of_the_model(riata):
    riata("fit", "-", "--target", "y", "--model", "ols", "-o", "m.json", stdin="c,y\nA,1\nA,1\nB,2\nB,2\n07,5\n07,5\n")
    assert predictions(riata("predict", "m.json", "-", stdin="c\n07\n")) == pytest.approx([5])


def test_a_failed_prediction_keeps_the_old_file(riata, tmp_path, frame, model):
    (tmp_path / "out.csv").write_text("old")
    rows = as_csv(frame, header=False) * 5000
    done = riata(
        "predict", model, "-", "-o", "out.csv", stdin=as_csv(frame) + rows + b"big,True,a,2020-01-01,1", status=1
    )
    assert "line 300062: 'big' in column 'größe'" in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.name != model} == {"out.csv": "old"}
    assert "no column 'town'" in riata("predict", model, "-", stdin=as_csv(frame.drop(columns="town")), status=1).stderr


def test_predict_ends_quietly_when_its_reader_does(command, tmp_path, frame, model):
    (tmp_path / "long.csv").write_bytes(as_csv(frame) + as_csv(frame, header=False) * 1000)
    done = subprocess.run(
        f"'{command}' predict {model} long.csv | head -n 1", shell=True, cwd=tmp_path, capture_output=True, check=True
    )
    assert (done.stdout, done.stderr) == (b"prediction\n", b"")


def test_streaming_starts_again_when_a_late_cell_changes_a_column(riata, tmp_path):
    def rows(sex, y, count):
        return f"{sex},{' ' * 200}{y}\n" * count

    (tmp_path / "data.csv").write_text("sex,y\n" + rows("F", 1, 45_000) + rows("M", 3, 100))
    riata("fit", "data.csv", "--target", "y", "--model", "ols", "--stream", "always", "-o", "m.json")
    assert predictions(riata("predict", "m.json", "-", stdin="sex\nF\nM\n")) == pytest.approx([1, 3])


def test_rows_that_exceed_a_memory_cap_are_streamed_or_refused(riata, tmp_path):
    """The rows take 280 MB as numbers, and the process may have 260 MB."""
    x = np.random.default_rng(2).integers(0, 5, (1000, 50))
    block = as_csv(pd.DataFrame(x), header=False)
    header = ",".join([*(f"x{j}" for j in range(49)), "y\n"]).encode()
    (tmp_path / "big.gz").write_bytes(gzip.compress(header) + gzip.compress(block, 1) * 700)
    # OpenBLAS reserves memory for each core as it loads, unless told otherwise.
    capped = {"env": {**os.environ, "OPENBLAS_NUM_THREADS": "1"}}
    capped |= {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (260_000_000, 260_000_000))}
    arguments = ["fit", "big.gz", "--target", "y", "--model", "ols", "--threads", 2, "-o", "m.json"]
    riata(*arguments, **capped)
    found = json.loads((tmp_path / "m.json").read_text())["coefficients"]
    expected = np.linalg.lstsq(np.column_stack([x[:, :-1], np.ones(len(x))]), x[:, -1], rcond=None)[0]
    assert list(found.values()) == pytest.approx(expected[:-1])
    assert "MB of memory is free" in riata(*arguments, "--stream", "never", status=1, **capped).stderr


@pytest.mark.parametrize("container", ["csv", "parquet", "feather"])
def test_keys_come_through_unchanged(riata, frame, model, container):
    codes = ["007", "NA", " padded ", 'a "b", c', "two\nlines", "e\u0301", "1,5", ""]
    rows = frame[:8].assign(code=codes, id=2**62 + np.arange(8))
    saved = CONTAINERS[container](rows)
    done = riata("predict", model, "-", "--keys", "id,town,code", stdin=saved)
    found = pd.read_csv(io.StringIO(done.stdout), dtype={"code": str}, na_filter=False)
    assert found.drop(columns="prediction").equals(rows[["id", "town", "code"]])
    assert found["prediction"].tolist() == pytest.approx(least_squares(frame)[:8])
    assert "no column 'idd'" in riata("predict", model, "-", "--keys", "idd", stdin=saved, status=1).stderr


@pytest.mark.parametrize("target", [0, 1, 2, 3])
def test_new_rows_without_a_header_may_lack_the_target(riata, target):
    """The last of the other columns is dropped, so the model's own columns do not tell how wide a row was."""

    def lines(rows):
        return "".join(",".join(map(str, row)) + "\n" for row in rows)

    x = np.random.default_rng(0).normal(size=(9, 3))
    flags = ["--target", f"V{target + 1}", "--drop", "V3" if target == 3 else "V4", "--model", "ols", "-o", "m.json"]
    riata("fit", "-", *flags, stdin=lines(np.insert(x, target, x @ [2, 3, 0], axis=1)))
    new = np.array([[1, 20, 300], [2, 10, 400]])
    for rows in new, np.insert(new, target, 7, axis=1), new[:1]:
        assert predictions(riata("predict", "m.json", "-", stdin=lines(rows))) == pytest.approx([62, 34][: len(rows)])
    for rows in new[:, :2], np.c_[new, new]:
        assert "cannot be paired" in riata("predict", "m.json", "-", stdin=lines(rows), status=1).stderr

"""What all subcommands share: messages for wrong arguments, help, and care of the output files."""

import json
import os
import pty
import re
import resource
import select
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
FIT = ["fit", "houses.csv", "--target", "price"]


@pytest.fixture(autouse=True)
def houses(tmp_path):
    return Path(shutil.copy(ROOT / "examples/houses.csv", tmp_path))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--fols 5", "'--fols' is not an option; did you mean '--folds'?"),
        ("--lamda=1", "did you mean '--lambda'?"),
        ("--model laso", "did you mean 'lasso'?"),
        ("--folds 2.5", "--folds: '2.5' is not a whole number"),
        ("--folds 99999999999", "out of range"),
        ("--seed -1", "--seed is -1; it must be at least 0"),
        ("--lambda nan", "'nan' is not a number"),
        ("--lambda -1", "-1"),
        ("--l1-ratio 2", "--l1-ratio is 2"),
        ("--folds", "--folds needs a value"),
        ("--output --json", "--output needs a value"),
        ("--folds 3 --folds 4", "--folds is given more than once"),
        ("--model ols --lambda 1", "--lambda has no effect on OLS"),
        ("--model ridge --l1-ratio 0.5", "--model enet"),
        ("--criterion loo", "--model ridge"),
        ("--criterion bic --groups district", "--groups has no effect"),
        ("--lower 0,1", "COLUMN=VALUE"),
        ("--lower area=0,5", "decimals with a point"),
        ("--lambda 0,05", "write 0.05 for one value"),
    ],
)
def test_wrong_flag_is_named(riata, flags, message):
    done = riata(*FIT, *flags.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "riata --help"),
        (["fitt"], "did you mean 'fit'?"),
        (["fit"], "DATA is required"),
        (["fit", "houses.csv", "--target", "prize"], "'price'"),
        ([*FIT, "--lower", "aera=0"], "'area'"),
        ([*FIT, "--weights", ""], "--weights needs a value"),
        ([*FIT, "--splits", "houses.csv"], "is not JSON of the form"),
        ([*FIT, "--\x1b[2J"], r"\x1b[2J"),
    ],
)
def test_wrong_command_or_column_is_named(riata, arguments, message):
    done = riata(*arguments, status=None)
    assert done.returncode in (1, 2)
    assert message in done.stderr


def test_every_command_has_help_with_examples_that_fits_the_page(riata):
    names = re.findall(r"^  (\w+)  ", riata("--help").stdout, re.MULTILINE)
    assert "fit" in names
    for name in names:
        text = riata(name, "--help").stdout
        assert f"Examples:\n  riata {name} " in text
        assert max(map(len, text.splitlines())) <= 100


def test_every_flag_of_fit_is_in_the_manual(riata):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", riata("fit", "--help").stdout, re.MULTILINE)
    assert "--folds" in flags
    assert [flag for flag in flags if flag not in manual] == []


@pytest.mark.parametrize("output", ["houses.csv", "./folder/../houses.csv", "soft.csv", "hard.csv"])
def test_output_that_is_an_input_is_refused(riata, houses, tmp_path, output):
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft.csv").symlink_to(houses)
    (tmp_path / "hard.csv").hardlink_to(houses)
    before = houses.read_bytes()
    assert "same file" in riata(*FIT, "--output", output, status=2).stderr
    assert houses.read_bytes() == before


@pytest.mark.parametrize(
    "line", ["fit - --target price -o houses.csv < houses.csv", "fit houses.csv --target price >> houses.csv"]
)
def test_redirected_input_is_guarded_too(command, houses, line):
    before = houses.read_bytes()
    done = subprocess.run(["bash", "-c", f'"$0" {line}', command], cwd=houses.parent, capture_output=True)
    assert (done.returncode, houses.read_bytes()) == (2, before)


@pytest.mark.parametrize(("flag", "path"), [("-o", "absent/model.json"), ("-o", "folder"), ("--test", "absent.csv")])
def test_unusable_file_is_found_before_the_data_is_read(riata, tmp_path, flag, path):
    (tmp_path / "folder").mkdir()
    assert path in riata("fit", "houses.csv", "--target", "nonsense", flag, path, status=1).stderr


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def test_failed_write_leaves_the_old_model(riata, tmp_path):
    (tmp_path / "model.json").write_text("old")
    done = riata(*FIT, "-o", "model.json", status=1, preexec_fn=limit(resource.RLIMIT_FSIZE, 100))
    assert "model.json" in done.stderr
    assert (tmp_path / "model.json").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["houses.csv", "model.json"]


def test_full_standard_output_is_an_error(riata):
    with Path("/dev/full").open("w") as full:
        assert "No space left" in riata(*FIT, stdout=full, status=1).stderr


def test_closed_pipe_ends_quietly_with_the_model_saved(riata, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = riata(*FIT, "-o", "model.json", stdout=writer, status=-signal.SIGPIPE)
    os.close(writer)
    assert "error" not in done.stderr
    assert "area" in json.loads((tmp_path / "model.json").read_text())["coefficients"]


def test_model_alone_goes_to_standard_output(riata):
    assert "format_version" in json.loads(riata(*FIT, "-o", "-").stdout)


def test_out_of_memory_is_a_message(riata, tmp_path):
    with (tmp_path / "huge.json").open("w") as file:
        file.truncate(1 << 32)
    done = riata(*FIT, "--splits", "huge.json", status=1, preexec_fn=limit(resource.RLIMIT_DATA, 1 << 28))
    assert "out of memory" in done.stderr


def test_terminal_shows_a_bar_and_ctrl_c_ends_the_run(command, tmp_path):
    values = np.random.default_rng(0).normal(size=(100, 300))
    header = ",".join(f"c{j}" for j in range(300))
    np.savetxt(tmp_path / "wide.csv", values, "%.3f", ",", header=header, comments="")
    (tmp_path / "model.json").write_text("old")
    screen, terminal = pty.openpty()
    arguments = [command, "fit", "wide.csv", "--target", "c0", "--repeats", "1000", "-o", "model.json"]
    with subprocess.Popen(
        arguments, cwd=tmp_path, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        shown = b""
        while b"%" not in shown and select.select([screen], [], [], 30)[0]:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
    while select.select([screen], [], [], 0.1)[0]:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == -signal.SIGINT
    assert re.search(rb"\[[#.]+\] +\d+%", shown)
    assert shown.endswith(b"\r\x1b[K")
    assert (tmp_path / "model.json").read_text() == "old"

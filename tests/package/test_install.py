"""The installed command and library work once moved, with nothing of the checkout."""

import re
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", command.parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_command_needs_only_its_own_folder_and_the_language_runtimes(prefix):
    libraries = dict(re.findall(r"(\S+)\.so\S* => (.+)", run("ldd", prefix / "bin/riata")))
    outside = {name for name, path in libraries.items() if not path.startswith(str(prefix))}
    assert "libriata" in libraries
    assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++"}
    assert "Lasso model of price" in run(prefix / "bin/riata", "fit", EXAMPLES / "houses.csv", "--target", "price")


def test_example_program_finds_the_package_and_recovers_its_coefficients(prefix, tmp_path):
    run("cmake", "-S", EXAMPLES / "library", "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    coefficients = dict(re.findall(r"^  (x\d+) +(\S+)", run(tmp_path / "example"), re.MULTILINE))
    assert float(coefficients["x0"]) == pytest.approx(3, abs=0.1)
    assert float(coefficients["x1"]) == pytest.approx(-2, abs=0.1)

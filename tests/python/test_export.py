"""Exported C is compiled, and must predict as the model does."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::riata.Notice")


def c_literal(cell, is_text):
    if pd.isna(cell):
        return "NULL" if is_text else "NAN"
    if is_text:
        return '"' + "".join(f"\\{byte:03o}" for byte in str(cell).encode()) + '"'
    return float(cell.value / 86400e9 if isinstance(cell, pd.Timestamp) else cell).hex()


def run_c(folder, header, statements):
    """The numbers that the statements pass to `show`."""
    (folder / "price.h").write_text(header)
    (folder / "main.c").write_text(
        '#include <stdio.h>\n#include "price.h"\n#include "price.h"\n'
        'static void show(double value) { printf("%a\\n", value); }\n'
        f"int main(void) {{\n{''.join('{' + each + '}' for each in statements)}\n}}\n"
    )
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
    subprocess.run(["c++", "-std=c++17", "-fsyntax-only", "-x", "c++", *strict, "main.c"], cwd=folder, check=True)
    subprocess.run(["cc", "-std=c99", *strict, "main.c", "-o", "main", "-lm"], cwd=folder, check=True)
    return np.array([float.fromhex(line) for line in subprocess.check_output([folder / "main"], text=True).split()])


def in_c(model, frame, folder, call="show(price_predict({}));"):
    header, facts = model.to_c("price"), model.to_dict()
    fields = re.findall(r'^  (double |const char \*)\w+; /\* "(.*?)"', header, re.MULTILINE)
    statements = []
    for row in frame.astype(object).to_dict("records"):
        cells = [c_literal(row[name.encode().decode("unicode_escape")], "char" in kind) for kind, name in fields]
        arguments = ["&row", *(row[facts[role]].hex() for role in ("offset", "exposure") if role in facts)]
        statements.append(
            f"const struct price_row row = {{{', '.join(cells or '0')}}};" + call.format(", ".join(arguments))
        )
    return run_c(folder, header, statements)


def test_predictions_match(awkward, tmp_path):
    model, fresh = awkward
    call = "show(price_predict({0})); show(price_link({0}));"
    if model.family == "multinomial":
        each = "for (int k = 0; k < price_classes; ++k) show(v[k]);"
        call = f"double v[price_classes]; price_predict({{0}}, v); {each} price_link({{0}}, v); {each}"
    expected = [model.predict(fresh), model.predict(fresh, kind="link")]
    if model.classes:
        call += "show(price_class({0})); show((double)strlen(price_label(price_class({0}))));"
        labels = model.predict(fresh, kind="class")
        expected += [[model.classes.index(label) for label in labels], [len(label) for label in labels]]
    assert_allclose(in_c(model, fresh, tmp_path, call), np.column_stack(expected).ravel(), rtol=1e-11)


def test_softmax_does_not_overflow(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 1, 2, 3, 4, 5], "y": list("aabbcc")})
    model = riata.path(frame, "y", family="multinomial", lambdas=0.01).model()
    far = pd.DataFrame({"x": [-1e9, 1e9]})
    call = "double p[3]; price_predict({}, p); show(p[0]); show(p[1]); show(p[2]);"
    assert_allclose(in_c(model, far, tmp_path, call), [1, 0, 0, 0, 0, 1], atol=1e-300)
    assert_allclose(model.predict(far).ravel(), [1, 0, 0, 0, 0, 1], atol=1e-300)


def test_whole_numbers_past_a_double_stay_apart(tmp_path):
    frame = pd.DataFrame({"id": [2**53, 2**53 + 1, 2**62 + 1, 2**62 + 2, 3, 20], "y": 2.0 ** np.arange(6)})
    model = riata.path(frame, "y", lambdas=0.1, l1_ratio=0, categorical=["id"], keep=["id"]).model()
    fresh = pd.DataFrame({"id": [*frame["id"], 2**62 + 3]})
    assert len(set(model.predict(fresh))) == 7
    assert_allclose(in_c(model, fresh, tmp_path), model.predict(fresh))


def test_a_level_matches_as_a_float_too(tmp_path):
    frame = pd.DataFrame({"x": ["1", "2.0", "2", "x"], "y": [1, 2, 4, 8]})
    model = riata.path(frame, "y", lambdas=0.1, l1_ratio=0, categorical=["x"]).model()
    fresh = pd.DataFrame({"x": ["1.0", "2.0", "x.0"]})
    expected = model.predict(pd.DataFrame({"x": ["1", "2", "unseen"]}))
    assert_allclose(model.predict(fresh), expected)
    assert_allclose(in_c(model, fresh, tmp_path), expected)


def test_padding_is_no_part_of_a_level(tmp_path):
    frame = pd.DataFrame({"x": ["a", "ab", "b"], "y": [1, 2, 4]})
    model = riata.path(frame, "y", lambdas=0.1, l1_ratio=0, keep=["x"]).model()
    expected = model.predict(pd.DataFrame({"x": ["a", "ab", "unseen", None]}))
    assert_allclose(in_c(model, pd.DataFrame({"x": ["a ", "\tab ", "a b", " "]}), tmp_path), expected)


def test_only_terms_in_use_are_read(rng):
    frame = pd.DataFrame({"used": rng.normal(size=50), "spare": rng.normal(size=50)})
    model = riata.path(frame, frame["used"].to_numpy() + rng.normal(size=50) / 100, lambdas=0.1).model()
    assert "spare" not in model.to_c()
    assert "spare" not in model.to_sql()


def test_c_takes_an_array_where_columns_have_no_names(rng, tmp_path):
    X = rng.normal(size=(5, 1500))
    model = riata.path(X, rng.normal(size=5), lambdas=1, l1_ratio=0).model()
    calls = [f"const double row[] = {{{', '.join(map(float.hex, row))}}}; show(price_predict(row));" for row in X]
    assert_allclose(run_c(tmp_path, model.to_c("price"), calls), model.predict(X), rtol=1e-11)


def test_a_name_that_is_not_one_is_refused(regression):
    with pytest.raises(ValueError, match="for C it must be a letter"):
        riata.path(*regression).model().to_c("my model")

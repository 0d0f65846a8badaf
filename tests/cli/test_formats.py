"""Workbooks, the files of statistical packages, and folders give what the same table gives as CSV."""

import datetime
import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from pytest import approx

ROWS = 24
DAY = datetime.datetime(2021, 3, 1)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": rng.uniform(1, 9, ROWS).round(3),
            "town": rng.choice(["Old Town", "Besancon", 'the "bay", east'], ROWS),
            "sold": DAY + pd.to_timedelta(rng.integers(0, 900, ROWS) * 6, "h"),
            "y": rng.normal(size=ROWS).round(4),
        }
    )
    frame.loc[3, "x"] = np.nan
    return frame


@pytest.fixture
def fit(riata, tmp_path):
    """Gives the coefficients by term. The notices are then in its `notes`."""

    def run(*arguments, **options):
        done = riata("fit", *arguments, "--target", "y", "--model", "ols", "--folds", 0, "-o", "m.json", **options)
        run.notes = done.stderr
        saved = json.loads((tmp_path / "m.json").read_text())
        return saved["coefficients"] | {"": saved["intercept"]}

    return run


@pytest.fixture
def expected(fit, frame):
    return approx(fit("-", stdin=frame.to_csv(index=False)), rel=1e-7)


def predictions(done):
    return pd.read_csv(io.StringIO(done.stdout))["prediction"].tolist()


def rows_of(frame):
    return [list(frame), *([None if pd.isna(cell) else cell for cell in row] for row in frame.values.tolist())]


def save_xlsx(file, from_1904=False, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    if from_1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file)


def save_xls(file, from_1904=False, **sheets):
    book = xlwt.Workbook()
    book.dates_1904 = from_1904
    dates = xlwt.easyxf(num_format_str="dd.mm.yyyy hh:mm")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if isinstance(cell, datetime.datetime):
                    sheet.write(i, j, cell, dates)
                elif cell is not None:
                    sheet.write(i, j, xlwt.Formula(cell[1:]) if str(cell).startswith("=") else cell)
    book.save(file)


def edit_xlsx(file, part, *replacements, added=()):
    with zipfile.ZipFile(file) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()} | dict(added)
    for old, new in replacements:
        assert old in parts[part]
        parts[part] = parts[part].replace(old, new)
    with zipfile.ZipFile(file, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)


WRITERS = {
    "xlsx": lambda frame, file: save_xlsx(file, data=rows_of(frame)),
    "xlsx-1904": lambda frame, file: save_xlsx(file, True, data=rows_of(frame)),
    "xls": lambda frame, file: save_xls(file, data=rows_of(frame)),
    "xls-1904": lambda frame, file: save_xls(file, True, data=rows_of(frame)),
    "stata-114": lambda frame, file: frame.to_stata(file, write_index=False),
    "stata-118": lambda frame, file: frame.to_stata(file, write_index=False, version=118, convert_strl=["town"]),
    "spss": lambda frame, file: pyreadstat.write_sav(frame, str(file), row_compress=True),
    "spss-zlib": lambda frame, file: pyreadstat.write_sav(frame, str(file), compress=True),
    "sas-transport": lambda frame, file: pyreadstat.write_xport(frame, str(file)),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_gives_the_model_of_the_csv_file(riata, tmp_path, frame, fit, expected, kind):
    WRITERS[kind](frame, tmp_path / "data")
    assert fit("data") == expected
    from_csv = predictions(riata("predict", "m.json", "-", stdin=frame.to_csv(index=False)))
    piped = gzip.compress((tmp_path / "data").read_bytes())
    assert predictions(riata("predict", "m.json", "-", stdin=piped)) == approx(from_csv)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_cut_short_is_refused(riata, tmp_path, frame, kind):
    WRITERS[kind](frame, tmp_path / "data")
    whole = (tmp_path / "data").read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) * 4 // 5 + 3])
    assert "'cut'" in riata("fit", "cut", "--target", "y", status=1).stderr


@pytest.mark.parametrize("save", [save_xlsx, save_xls])
def test_a_sheet_may_be_laid_out_as_people_do(riata, tmp_path, frame, fit, expected, save):
    header, *rows = rows_of(frame)
    laid_out = [
        ["Sales, 2021"],
        [],
        header,
        *rows[:5],
        [],
        *rows[5:],
        ["Total", None, None, 1.5],
        ["Source: the shops"],
    ]
    save(
        tmp_path / "book",
        empty=[],
        cover=[["Our sales"]],
        data=laid_out,
        other=[["x", "y"], [1.5, 3], [2, 4]],
        blank=[],
    )
    assert f"line {ROWS + 5}: the row 'Total'" in riata("fit", "book", "--target", "y", status=1).stderr
    assert fit("book", "--skip-footer", 2) == expected
    assert "sheet 'data', not from 'cover', 'other' (--sheet" in fit.notes
    assert fit("book", "--sheet", "Other")["x"] == approx(2)
    assert "'empty', 'cover', 'data'" in riata("fit", "book", "--sheet", "none", "--target", "y", status=1).stderr


@pytest.mark.parametrize("flags", [[], ["--decimal", "comma"]])
def test_a_stored_number_keeps_its_value_beside_text_with_decimal_commas(tmp_path, fit, flags):
    rows = [[1.234, "0,5", 1.734], [2.345, "1,5", 3.845], [5.678, "0,25", 5.928], [1.001, 2, 3.001]]
    save_xlsx(tmp_path / "book", hidden=[["notes"]], data=[["a", "b", "y"], *rows])
    found = fit("book", *flags)
    assert (found["a"], found["b"]) == approx((1, 1))


@pytest.mark.parametrize("save", [save_xlsx, save_xls])
def test_a_formula_without_a_result_is_no_missing_cell(riata, tmp_path, save):
    save(tmp_path / "book", data=[["x", "y"], [1, 2], [2, "=A3*2"], [3, 7]])
    assert "row 3, column 2" in riata("fit", "book", "--target", "y", status=1).stderr


def test_cells_as_excel_itself_stores_them(riata, tmp_path, fit):
    save_xlsx(tmp_path / "book", data=[["x", "y"], [1, 2], [2, "=A3*2"], [3, 6], [4, "#N/A"]])
    runs = "<sst><si><r><t>si</t></r><r><t>ze</t></r><rPh><t>saizu</t></rPh></si></sst>"
    link = '<Relationship Id="s" Type="relationships/sharedStrings" Target="texts.xml"/></Relationships>'
    edit_xlsx(tmp_path / "book", "xl/_rels/workbook.xml.rels", ("</Relationships>", link), added={"xl/texts.xml": runs})
    shared = ('t="inlineStr"><is><t>x</t></is>', 't="s"><v>0</v>')
    edit_xlsx(tmp_path / "book", "xl/worksheets/sheet1.xml", shared, ("<v />", "<v>4</v>"), (' r="B2"', ""))
    assert fit("book")["size"] == approx(2)
    edit_xlsx(tmp_path / "book", "xl/worksheets/sheet1.xml", ("#N/A", "#DIV/0!"))
    assert "line 5: '#DIV/0!'" in riata("fit", "book", "--target", "y", status=1).stderr


@pytest.mark.parametrize(
    ("style", "is_date"),
    [("d-mmm-yy", True), ("[$-F800]dddd", True), ("mmmm", True), ('0 "days"', False), ("[Red]0\\d", False)],
)
def test_the_format_of_a_number_tells_a_date(riata, tmp_path, fit, style, is_date):
    fit("-", stdin="x,y\n1,2\n3,4\n4,4\n")
    book = openpyxl.Workbook()
    for row in ["x", "when"], [1, 45000]:
        book.active.append(row)
    book.active["B2"].number_format = style
    book.save(tmp_path / "book")
    found = riata("predict", "m.json", "book", "--keys", "when").stdout
    assert found.split()[1].split(",")[0] == ("2023-03-15" if is_date else "45000")


def test_another_zip_archive_is_named(riata, tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", "x,y\n1,2\n")
    assert "zip archive, but no Excel workbook" in riata("fit", "data.zip", "--target", "y", status=1).stderr


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels(riata, tmp_path, fit, write):
    region, agree = np.tile([1, 2, 5], 4), np.arange(12) % 5 + 1
    frame = pd.DataFrame({"region": region, "agree": agree, "y": agree + 3 * (region == 2)})
    labels = {"region": {1: "North", 2: "South", 5: "5"}, "agree": {1: "not at all", 5: "fully"}}
    write(frame, str(tmp_path / "data"), variable_value_labels=labels | {"y": {k: f"grade {k}" for k in range(9)}})
    assert set(fit("data", "--no-value-labels")) <= {"", "region", "agree"}
    found = fit("data")
    assert (found["region=South"] - found["region=North"], found["agree"]) == approx((3, 1))
    assert "only some values have labels in 'agree'" in fit.notes
    # Alone, these rows would suggest the reverse for both columns.
    new = pd.DataFrame({"region": [2, 9], "agree": [1, 5]})
    write(new, str(tmp_path / "new"), variable_value_labels=labels)
    assert predictions(riata("predict", "m.json", "new")) == approx([4, 6])


def test_values_that_are_declared_missing(tmp_path, fit):
    frame = pd.DataFrame({"x": [1, 2, 3, 99, -7.0], "y": [2, 4, 6, 4, 4.0]})
    pyreadstat.write_sav(frame, str(tmp_path / "spss"), missing_ranges={"x": [99, {"lo": -9, "hi": -1}]})
    frame["x"] = [1, 2, 3, "a", "z"]
    pyreadstat.write_dta(frame, str(tmp_path / "stata"), missing_user_values={"x": ["a", "z"]})
    for name in "spss", "stata":
        assert fit(name)["x"] == approx(2)
        assert "2 missing cells" in fit.notes


@pytest.mark.parametrize(
    ("write", "style", "stored", "date"),
    [
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", 21915, "2020-01-01"),
        (pyreadstat.write_dta, "%tw", 3121, "2020-01-08"),
        (pyreadstat.write_dta, "%tm", -1, "1959-12-01"),
        (pyreadstat.write_dta, "%tq", 241, "2020-04-01"),
        (pyreadstat.write_dta, "%th", 121, "2020-07-01"),
        (pyreadstat.write_dta, "%ty", 2020, "2020"),
        (pyreadstat.write_sav, "EDATE10", 13797216000, "2020-01-01"),
        (pyreadstat.write_sav, "TIME8", 3600, "3600"),
        (pyreadstat.write_xport, "YYMMDDS10.", 21915, "2020-01-01"),
        (pyreadstat.write_xport, "DATE9.", 21915, "2020-01-01"),
        (pyreadstat.write_xport, "DOLLAR9.2", 21915, "21915"),
    ],
)
def test_dates_of_statistical_packages(riata, tmp_path, fit, write, style, stored, date):
    fit("-", stdin="x,y\n1,2\n3,4\n4,4\n")
    write(pd.DataFrame({"x": [1.0], "at": [float(stored)]}), str(tmp_path / "new"), variable_format={"at": style})
    assert riata("predict", "m.json", "new", "--keys", "at").stdout.split()[1].split(",")[0] == date


def test_a_portable_spss_file(tmp_path, fit):
    pyreadstat.write_por(pd.DataFrame({"X": [1, 2, 4.5], "Y": [2, 4, 9.0]}), str(tmp_path / "data"))
    assert fit("data")["X"] == approx(2)


@pytest.mark.parametrize("named", ["sales", "sales/*", "sales/*/*/*"])
def test_a_folder_is_read_with_its_partition_columns(riata, tmp_path, frame, fit, named):
    frame = frame.assign(year=np.arange(ROWS) % 3 + 2020, town=frame["town"].replace("Besancon", None))
    expected = fit("-", stdin=frame.to_csv(index=False))
    frame.to_parquet(tmp_path / "sales", partition_cols=["year", "town"])
    for folder in tmp_path / "sales", next((tmp_path / "sales").glob("*/*")):
        for marker in "_SUCCESS", "_committed_12", ".part-0.parquet.crc":
            (folder / marker).write_text("{}")
    assert fit(*sorted(tmp_path.glob(named))) == approx(expected, rel=1e-7)
    one = next(tmp_path.glob("sales/year=2022/town=Old*/*.parquet"))
    rows = frame[(frame["year"] == 2022) & (frame["town"] == "Old Town")]
    assert predictions(riata("predict", "m.json", one)) == approx(
        predictions(riata("predict", "m.json", "-", stdin=rows.to_csv(index=False)))
    )


def test_a_folder_of_text_files_and_a_model_of_its_partition_alone(riata, tmp_path, fit):
    for shop, y in ("a", 1), ("b", 5):
        (tmp_path / f"sales/shop={shop}").mkdir(parents=True)
        (tmp_path / f"sales/shop={shop}/part-0.csv").write_text(f"y\n{y}\n{y}\n")
        (tmp_path / f"sales/shop={shop}/part-1.csv").touch()
    fit("sales")
    found = pd.read_csv(io.StringIO(riata("predict", "m.json", "sales", "--keys", "shop").stdout))
    assert (list(found["shop"]), list(found["prediction"])) == (list("aabb"), approx([1, 1, 5, 5]))
    part = "sales/shop=a/part-0.csv"
    assert "count twice" in riata("fit", "sales", part, "--target", "y", status=2).stderr
    assert "same file" in riata("predict", "m.json", "sales", "-o", part, status=2).stderr
    (tmp_path / "sales/_delta_log").mkdir()
    assert "deleted rows" in riata("fit", "sales", "--target", "y", status=1).stderr


def test_the_folder_of_a_single_file_adds_no_column(riata, tmp_path):
    (tmp_path / "rate=0.1").mkdir()
    (tmp_path / "rate=0.1/data.csv").write_text("x,y\n1,2\n3,4\n4,4\n")
    assert "the columns are 'x', 'y'\n" in riata("fit", "rate=0.1/data.csv", status=2).stderr

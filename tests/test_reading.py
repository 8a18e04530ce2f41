"""Files as people save them."""

import gzip
import zipfile

import openpyxl
import pandas as pd
import pytest

import calibridge as cb
from calibridge._tables import limits
from tests.reference import FOLDER

CLEAN = "y,p,Straße\n1,0.125,a\n0,0.5,é\n1,1,c\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "write.csv2": '"";"y";"p";"Straße"\n"1";1;0,125;"a"\n"2";0;0,5;"é"\n"3";1;1;"c"\n',
    "write.table": '"y" "p" "Straße"\n"1" 1 0.125 "a"\n"2" 0 0.5 "é"\n"3" 1 1 "c"\n',
    "quoted decimal commas": 'y,p,Straße\n1,"0,125",a\n0,"0,5",é\n1,1,c\n',
    "percentages": "y;p;Straße\n1;12.5%;a\n0;50 %;é\n1;100,0%;c\n",
    "exponents": "y,p,Straße\n1.0,1.25E-01,a\n0.0,.5,é\n1.0,+1,c\n",
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Scores, 2024\n\n" + CLEAN,
    "title of two lines": '"Scores\nfor 2024",,\n' + CLEAN,
    "codes above the header": ";X1;X2\n" + GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("a\n", "a\n\n,,\n  \n") + ",,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "other case": CLEAN.replace("y,p", " Y ,P"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": GERMAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(saved, form):
    found = cb.read_table(saved(FORMS[form]), columns=["y", "p"], text="straße")
    assert found.to_numpy().tolist() == [[1, 0.125, "a"], [0, 0.5, "é"], [1, 1, "c"]]


def test_a_label_that_equals_its_columns_name_is_no_header(saved):
    found = cb.read_table(saved('"",churn,x\n1,stay,5\n2,churn,6\n'), columns="churn")
    assert found.churn.tolist() == ["stay", "churn"]


def test_an_accent_far_down_a_windows_file(saved):
    path = saved(("y,site\n" + "1,a\n" * 200_000 + "0,Zürich\n").encode("cp1252"))
    assert cb.read_table(path).site.iloc[-1] == "Zürich"


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("p;w\n0,5;1.234\n0,25;12\n", [1234, 12]),
        ("p;w\n0.5;1,234\n0.25;12\n", [1234, 12]),
        ("p;w\n0,5;1,234\n0,25;12\n", [1.234, 12]),
        ("p;w\n1;1 234,5\n0;1.234.567\n", [1234.5, 1234567]),
    ],
)
def test_thousands(saved, text, weights):
    assert cb.read_table(saved(text)).w.tolist() == weights


def test_a_doubtful_mark_is_not_guessed(saved):
    path = saved("p;w\n1;1,234\n0;12\n")
    with pytest.raises(ValueError, match=r"'1,234'.*--decimal"):
        cb.read_table(path)
    assert cb.read_table(path, decimal=".").w[0] == 1234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("y,p\n", "no rows"),
        ("y,prob\n1,0.5\n", "no column 'p'"),
        ("y,pp\n1,0.5\n", "nearest names are: 'pp'"),
        ("y,p,p\n1,0.5,0.6\n", "2 columns could be 'p'"),
        ("y,p\n1,0.5\n0,0,25\n1,0.5\n", "Line 3 has 3 cells"),
        ("y,p\n1,0,5\n0,0,25\n", "Line 2 has 3 cells"),
        ('y,p,note\n1,0.5,a\n1,0.5,"5 inch\n0,0.25,b\n', "Line 3 has a quote"),
        ("y;p\n1;0.5;\n0;0.5;note\n1;0.5;\n", "Line 2 has 3 cells"),
        ("y,p\n1,0.5\n0,high\n", "1 other value, such as 'high'"),
        ("y,p,id\n1,0.5,a\n,,b\n", "'y' has 1 missing value"),
        ("y,p\nyes,0.5\nNA,#N/A\n", "'p' has 1 missing value"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a? ?text"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(ValueError, match=message):
        cb.diagnose(saved(content), outcome="y", score="p")


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "rds", "rda"])
def test_a_damaged_file_is_refused_by_name(saved, ending):
    with pytest.raises(ValueError, match=rf"bad\.{ending}: It cannot be read as"):
        cb.read_table(saved("not what it claims", f"bad.{ending}"))


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me"])
    for name in ("first", "second"):
        sheet = book.create_sheet(name)
        for row in (["Title"], [], ["Y", "p", name], [True, 0.125, 1], [], [False, "50%", 2]):
            sheet.append(row)
    book.save(path)
    found = cb.read_table(path, columns=["y", "p", "second"])
    assert found.to_numpy().tolist() == [[True, 0.125, 1], [False, 0.5, 2]]
    with pytest.raises(ValueError, match="several sheets: 'first', 'second'"):
        cb.read_table(path, columns="p")
    assert list(cb.read_table(path, table="First")) == ["Y", "p", "first"]


@pytest.mark.parametrize("name", ["small.rds", "small.rda"])
def test_r_data(name):
    found = cb.read_table(FOLDER / name, columns="truth", text="id", keep_others=True)
    assert found.iloc[0].tolist() == ["00007", "yes", 0.125, 1, True, pd.Timestamp("2024-01-31")]
    assert found.isna().sum().tolist() == [0, 0, 0, 1, 1, 1]


def test_parquet(tmp_path, table):
    table.astype({"site": "category"}).to_parquet(tmp_path / "t.parquet")
    found = cb.read_table(tmp_path / "t.parquet", text="site")
    pd.testing.assert_frame_equal(found, table, check_dtype=False)


def test_limits(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(limits, "FILE_BYTES", 2**21)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2**22))
    pd.DataFrame({"p": [0.5] * 2**19}).to_parquet(tmp_path / "bomb.parquet")
    for path in (
        tmp_path / "bomb.xlsx",
        tmp_path / "bomb.parquet",
        saved(gzip.compress(bytes(2**22)), "bomb.rds"),
    ):
        with pytest.raises(ValueError, match="unpacked size is beyond the limit"):
            cb.read_table(path)
    with pytest.raises(ValueError, match="size is beyond the limit of 2 MiB"):
        cb.read_table(saved(bytes(2**22)))


YEARS = "region,2019,2020\nnorth,1,2\neast,3,4\nwest,,\nsouth,5,6\n"


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (YEARS, ["region", "2019", "2020"], 4),
        ("Sales\n\n" + YEARS, ["region", "2019", "2020"], 4),
        (",a,b\nr1,x,y\nr2,u,v\n", ["", "a", "b"], 2),
        (",a,b\nr1,1,2\nr2,x,y\nr3,3,4\n", ["", "a", "b"], 3),
    ],
)
def test_a_row_of_words_among_the_data_is_no_header(saved, text, names, rows):
    found = cb.read_table(saved(text))
    assert (list(found), len(found)) == (names, rows)


@pytest.mark.parametrize(("text", "rows"), [(YEARS.replace(",,", ",x,y"), 4), ("1,2\n3,4\n", 1)])
def test_a_doubtful_header_warns_unless_it_is_given(saved, text, rows):
    with pytest.warns(cb.CalibrationWarning, match="--header-row"):
        cb.read_table(saved(text))
    assert len(cb.read_table(saved(text), header_row=1)) == rows


def test_header_row_and_separator(saved, tmp_path):
    path = saved("note,x\n\n" * 100 + "a,b:p\n1,2:0.5\n")
    found = cb.read_table(path, header_row=201, separator=":", text="a,b")
    assert found.to_dict("list") == {"a,b": ["1,2"], "p": [0.5]}
    book = openpyxl.Workbook()
    for row in (["a", "b"], [], [2019, 2020], [1, 2]):
        book.active.append(row)
    book.save(sheet := tmp_path / "t.xlsx")
    assert cb.read_table(sheet, header_row=3).to_dict("list") == {"2019": [1], "2020": [2]}
    for file, options, message in [
        (path, {"header_row": 2}, "Line 2 .* has no names"),
        (path, {"header_row": 999}, "Line 999 .* has no names"),
        (path, {"header_row": 0}, "from 1"),
        (path, {"separator": "::"}, "one ASCII character"),
        (sheet, {"header_row": 2}, "Row 2 .* has no names"),
        (sheet, {"separator": ";"}, "only to delimited text"),
        (FOLDER / "small.rds", {"header_row": 1}, "only to delimited text and sheets"),
    ]:
        with pytest.raises(cb.InputError, match=message):
            cb.read_table(file, **options)


def test_stray_quotes_that_merge_rows_warn(saved):
    with pytest.warns(cb.CalibrationWarning, match="Line 3 opens a quote that closes on line 5"):
        cb.read_table(saved('y\tname\tp\n1\ta\t0.5\n0\t"Big\t0.1\n1\tb\t0.2\n0\tJim"\t0.3\n'))
    found = cb.read_table(saved('y,"the\nnote",p\n1,"two, or\n""three"" lines",0.5\n0,b,0.1\n'))
    assert found["the\nnote"].tolist() == ['two, or\n"three" lines', "b"]


@pytest.mark.parametrize("row", [0, 399])
def test_long_cells(saved, row):
    def table(cell):
        return saved("p,note\n" + "0.5,a\n" * row + f"0.5,{cell}\n" + "0.5,a\n" * 3)

    found = cb.read_table(table('"' + "ab, c" * 40_000 + '"'))
    assert (len(found), len(found.note[row])) == (row + 4, 200_000)
    with pytest.raises(cb.InputError, match=f"Line {row + 2} is longer than the limit"):
        cb.read_table(table("x" * 3 * 2**20))


@pytest.mark.parametrize("code", ["007", "12345678901234567891"])
def test_codes_that_lose_digits_as_numbers_warn(saved, code):
    path = saved(f"id,p\n1,0.5\n{code},0.25\n")
    with pytest.warns(cb.CalibrationWarning, match=code):
        cb.read_table(path)
    assert cb.read_table(path, text="id").id[1] == code

import bz2
import gzip
import lzma
import os
import subprocess
import sys

import openpyxl
import pytest

import calibridge as cb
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
    "joined gzip files": b"".join(
        gzip.compress(x.encode(), mtime=0) for x in CLEAN.partition("a\n")
    ),
    "joined bzip2 files": b"".join(bz2.compress(x.encode()) for x in CLEAN.partition("a\n")),
    "xz": lzma.compress(CLEAN.encode()),
    "gzip of UTF-16": gzip.compress(CLEAN.encode("utf-16"), mtime=0),
    "title after a byte-order mark": ("Scores\n" + CLEAN).encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(saved, form):
    found = cb.read_table(saved(FORMS[form]), columns=["y", "p"], text="straße")
    assert found.to_numpy().tolist() == [[1, 0.125, "a"], [0, 0.5, "é"], [1, 1, "c"]]


def test_an_accent_far_down_a_windows_file(saved):
    path = saved(("y,site\n" + "1,a\n" * 200_000 + "0,Zürich\n").encode("cp1252"))
    assert cb.read_table(path).site.iloc[-1] == "Zürich"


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


@pytest.mark.parametrize("row", [0, 399])
def test_long_cells(saved, row):
    def table(cell):
        return saved("p,note\n" + "0.5,a\n" * row + f"0.5,{cell}\n" + "0.5,a\n" * 3)

    found = cb.read_table(table('"' + "ab, c" * 40_000 + '"'))
    assert (len(found), len(found.note[row])) == (row + 4, 200_000)
    for mebibytes in (3, 5):
        with pytest.raises(cb.InputError, match=f"Line {row + 2} is longer than the limit"):
            cb.read_table(table("x" * mebibytes * 2**20))


def test_stray_quotes_that_merge_rows_warn(saved):
    with pytest.warns(cb.CalibrationWarning, match="Line 3 opens a quote that closes on line 5"):
        cb.read_table(saved('y\tname\tp\n1\ta\t0.5\n0\t"Big\t0.1\n1\tb\t0.2\n0\tJim"\t0.3\n'))
    found = cb.read_table(saved('y,"the\nnote",p\n1,"two, or\n""three"" lines",0.5\n0,b,0.1\n'))
    assert found["the\nnote"].tolist() == ['two, or\n"three" lines', "b"]


def test_text_after_a_closing_quote_is_kept(saved):
    found = cb.read_table(saved('y,name\n1,"Big" Jim\n\n0,"two\nlines"\n1,5" nail\n'))
    assert found.name.tolist() == ["Big Jim", "two\nlines", '5" nail']


@pytest.mark.parametrize(
    "rest",
    [
        'a,"5 inch\n0,b,c\n',
        'a,"5 inch\n0,b,"6" inch\n',
        '"Big" Jim,"5 inch\n0,b,c\n',
        '"5 inch,a\n',
        'a,"5 inch\n' + "0,b,c\n" * 10**6,
    ],
    ids=["to the end", "to another quote", "after a stray one", "last line", "past the limit"],
)
def test_a_quote_that_swallows_rows_is_refused(saved, rest):
    with pytest.raises(cb.InputError, match="Line 202 has a quote that does not close"):
        cb.read_table(saved("y,name,note\n" + "1,a,b\n" * 200 + "1," + rest))


def test_a_refused_file_leaves_arrows_only_thread_free(saved):
    file = saved("p,note\n" + "0.5,a\n" * 399 + f"0.5,{'x' * 3 * 2**20}\n")
    program = f"""
import contextlib, pyarrow, calibridge as cb
pyarrow.set_cpu_count(1)
for _ in range(20):
    with contextlib.suppress(cb.InputError):
        print(cb.read_table({str(file)!r}))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=100)
    assert (done.returncode, done.stdout) == (0, b"")


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="each exit would need the imports again")
def test_python_exits_cleanly_while_arrow_still_reads_ahead(saved):
    text = "y,é\n" + "1,0.5\n" * 300 + '1,"a\n1,"b"\n0,0,25\n' + f"1,0.5{'0' * 200}\n" * 60_000
    files = saved(gzip.compress(text.encode(), 1), "t.gz"), saved(text.encode("cp1252"))
    program = """
import gc, os, sys, calibridge as cb, calibridge._tables.delimited, calibridge._tables.reader
gc.freeze()
for file in sys.argv[1:] * 3:
    if not os.fork():
        try:
            cb.read_table(file)
        except cb.InputError:
            sys.exit(2)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
    done = subprocess.run([sys.executable, "-c", program, *files], capture_output=True, timeout=100)
    assert done.stdout.split() == [b"2"] * 6


def test_a_few_rare_letters_are_still_utf_8(tmp_path):
    text = "grade,pd,borrowers,defaults\n急浮闯窘,0.002,1500,4\nB,0.01,1200,15\nC,0.05,400,31\n"
    (tmp_path / "t.csv").write_text(text + "D,0.125,2300,280\nE,0.3,90,25\n", encoding="utf-8")
    assert cb.read_table(tmp_path / "t.csv").grade[0] == "急浮闯窘"

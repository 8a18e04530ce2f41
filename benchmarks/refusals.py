"""How soon input past a limit is refused: python -m benchmarks.refusals"""

import tempfile
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

import calibridge as cb
from benchmarks.timing import cpu_seconds

ROWS = 2_000_000


def refusing(call: Callable[[], object]) -> float:
    def refused() -> None:
        with suppress(cb.InputError):
            call()
            raise AssertionError("It was not refused.")

    return cpu_seconds(refused)


def sheet(path: Path, columns: Iterable[list[str]]) -> Path:
    """Each row has a 1 in each of its columns. openpyxl would take an hour to write the largest."""
    openpyxl.Workbook().save(empty := path.with_name("empty.xlsx"))
    name = "xl/worksheets/sheet1.xml"
    with (
        zipfile.ZipFile(empty) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for other in set(old.namelist()) - {name}:
            new.writestr(other, old.read(other))
        start, end = old.read(name).split(b"<sheetData></sheetData>")
        with new.open(name, "w", force_zip64=True) as xml:
            xml.write(start + b"<sheetData>")
            for row, letters in enumerate(columns, start=1):
                cells = "".join(f'<c r="{letter}{row}"><v>1</v></c>' for letter in letters)
                xml.write(f'<row r="{row}">{cells}</row>'.encode())
            xml.write(b"</sheetData>" + end)
    return path


def main() -> None:
    draw = np.random.default_rng(0)
    p = draw.random(ROWS)
    table = pd.DataFrame({"y": 1 * (draw.random(ROWS) < p), "p": p, "q": 1 - p})
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "t.csv"), index=False)
        diagnose = partial(cb.diagnose, path, outcome="y")
        usual = cpu_seconds(partial(diagnose, score="p"))
        print(f"A diagnosis of {ROWS:,} rows takes {usual:.1f} s. As a share of that, to refuse:")
        for kind, y in [
            ("numbers", p),
            ("words", np.char.add("id", draw.permutation(ROWS).astype(str))),
        ]:
            table.assign(y=y).to_csv(path, index=False)
            for name, call in {
                "diagnose": partial(diagnose, score="p"),
                "with classes": partial(diagnose, score=["q", "p"], classes=[0, 1]),
                "CalibratedClassifier": partial(cb.CalibratedClassifier().fit, p[:, None], y),
            }.items():
                ratio = refusing(call) / usual
                print(f"  as many different {kind} as the outcome, {name}: {ratio:.2f}")
        wide = [openpyxl.utils.get_column_letter(i) for i in range(1, 52)]
        read = partial(cb.read_table, header_row=1)
        usual = 50 * cpu_seconds(partial(read, sheet(Path(folder, "t.xlsx"), [wide] * 19_600)))
        print(f"A sheet at the limit would take {usual:.0f} s. As a share of that, to refuse:")
        for name, columns in {
            "51 full columns": [wide] * 10**6,
            "3 columns and a stray cell at the end": [wide[:3]] * 10**6 + [["ZZ"]],
        }.items():
            taken = refusing(partial(read, sheet(Path(folder, "t.xlsx"), columns)))
            print(f"  a million rows of {name}: {taken / usual:.3f} ({taken:.1f} s)")


if __name__ == "__main__":
    main()

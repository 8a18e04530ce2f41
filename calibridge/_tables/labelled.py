"""Stata, SPSS and SAS files, whose codes may have labels or stand for missing values."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from calibridge._cautions import caution
from calibridge._errors import InputError, parsing
from calibridge._rows.checks import count
from calibridge._tables.ids import FIRST_ROWS
from calibridge._tables.names import find_name
from calibridge._tables.source import Source

#: The program, and pyreadstat's function.
ENDINGS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
_PLAIN_LABELS = {(0, "no"), (1, "yes"), (0, "false"), (1, "true")}


#: Stata's formats of days and of times, of which pyreadstat knows a few; and SAS's of days.
_DAYS, _TIMES = r"%-?t?d.*|(MONYY|YYQ|YYMM|YYMON|WORDDAT|E8601DA).*", r"%-?t[cC].*"
#: Stata counts these from 1960, and has so many in a year.
_IN_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


class LabelledSource(Source):
    has_nulls = False

    def __init__(self, path: Path, wanted: Sequence[str], encoding: str | None) -> None:
        program, function = ENDINGS[path.suffix.lower()]
        try:
            import pyreadstat
        except ImportError:
            raise InputError(
                f'{program} files need an extra: pip install "calibridge[readstat]".'
            ) from None
        # Only in SPSS is a missing code also a value, which a copy of the column must keep.
        options = {"user_missing": True} if program == "SPSS" else {}
        with parsing(f"a file of {program}"):
            read = partial(getattr(pyreadstat, function), str(path), encoding=encoding, **options)
            shown = {
                n: f or "" for n, f in read(metadataonly=True)[1].original_variable_types.items()
            }
            self._frame, self._about = read(
                extra_date_formats=[f for f in shown.values() if re.fullmatch(_DAYS, f)],
                extra_datetime_formats=[f for f in shown.values() if re.fullmatch(_TIMES, f)],
            )
            self.names = list(self._frame.columns)
            self._used = [find_name(name, self.names) for name in wanted]
            for i, name in enumerate(self.names):
                if found := re.match("%-?t([wmqh])", shown[name]):
                    days = _first_days(self._frame[name].astype(float), _IN_A_YEAR[found[1]])
                    # Where it is named, say how long each is. A contest's features need dates.
                    is_period = i in self._used and found[1] in "mq"
                    self._frame[name] = days.dt.to_period(found[1].upper()) if is_period else days

    def first_cells(self, positions: list[int]) -> list[list[Any]]:
        """A column of codes is no ID, and reading it would warn."""
        coded = {*self._about.variable_value_labels, *self._about.missing_ranges}
        names, head = (self.names[i] for i in positions), self._frame.head(FIRST_ROWS)
        return [[] if name in coded else head[name].tolist() for name in names]

    def batches(self, positions: Sequence[int]) -> Iterator[pa.Table]:
        yield self._columns(positions, self._used)

    def read(self, positions: Sequence[int]) -> pa.Table:
        return self._columns(positions, positions)

    def _columns(self, positions: Sequence[int], used: Sequence[int]) -> pa.Table:
        frame = self._frame.iloc[:, list(positions)].copy()
        labelled = []
        for name in dict.fromkeys(self.names[i] for i in (*self._used, *used)):
            for codes in self._about.missing_ranges.get(name, ()):
                if (missing := frame[name].between(codes["lo"], codes["hi"])).any():
                    caution(
                        "missing_codes",
                        f"Column {name!r} has {count(missing.sum(), 'value')} that the file "
                        f"declares missing, such as {frame[name][missing].iloc[0]}.",
                    )
                    frame[name] = frame[name].mask(missing)
            labels = self._about.variable_value_labels.get(name, {})
            present = set(frame[name].dropna().unique()) if labels else set()
            met = {code: label for code, label in labels.items() if code in present}
            if not {(code, label.casefold()) for code, label in met.items()} <= _PLAIN_LABELS:
                pairs = [f"{str(code).removesuffix('.0')} = {met[code]!r}" for code in met]
                labelled.append(f"{name!r} ({', '.join(pairs[:4])}{', ...' * (len(pairs) > 4)})")
        if labelled:
            others = f" and {len(labelled) - 5:,} more" * (len(labelled) > 5)
            caution(
                "value_labels",
                f"Codes are read, not their labels, in {', '.join(labelled[:5])}{others}. An "
                "outcome's event is the code 1, unless pos_label (--positive) names another code.",
            )
        stored = self._about.readstat_variable_types
        frame = frame.astype(
            {name: "float32" for name in frame.select_dtypes(float) if stored[name] == "float"}
        )
        return pa.table([pa.array(frame[name]) for name in frame], names=list(frame))


def _first_days(counts: pd.Series, in_a_year: int) -> pd.Series:
    years, rest = divmod(counts, in_a_year)
    months, weeks = (0, rest) if in_a_year == 52 else (rest * 12 // in_a_year, 0)
    starts = pd.to_datetime({"year": 1960 + years, "month": 1 + months, "day": 1}, errors="coerce")
    return starts + pd.to_timedelta(7 * weeks, "D")

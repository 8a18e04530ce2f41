"""Stata, SPSS and SAS files, whose codes may have labels or stand for missing values."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from calibridge._cautions import caution
from calibridge._errors import InputError, parsing
from calibridge._rows.checks import count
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


class LabelledSource(Source):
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
            self._frame, self._about = getattr(pyreadstat, function)(
                str(path), encoding=encoding, **options
            )
        self.names = list(self._frame.columns)
        self._used = [find_name(name, self.names) for name in wanted]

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
        frame = frame.astype({name: "float32" for name in frame if stored[name] == "float"})
        return pa.table([pa.array(frame[name]) for name in frame], names=list(frame))

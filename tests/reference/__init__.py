"""Stored answers; README.md gives their sources."""

import json
from fractions import Fraction
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent


def read_json(name):
    return json.loads((FOLDER / name).read_text(encoding="utf-8"))


def read_csv(name):
    return pd.read_csv(FOLDER / name, converters={"scale": lambda text: float(Fraction(text))})

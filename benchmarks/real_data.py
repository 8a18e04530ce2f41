"""Public tables with a two-class `event`, read from the R packages that ship them."""

import io
import subprocess

import pandas as pd
from statsmodels.datasets import randhie

#: By name: the package, R's expression for the event, and any columns that would give it away.
_FROM_R = {
    "mlc_churn": ("modeldata", "churn == 'yes'"),
    "stackoverflow": ("modeldata", "Remote == 'Remote'"),
    "ticdata": ("kernlab", "CARAVAN == 'insurance'"),
    "LetterRecognition": ("mlbench", "lettr %in% c('A', 'E', 'I', 'O', 'U')"),
    "Shuttle": ("mlbench", "Class == 'High'"),
    "spam": ("kernlab", "type == 'spam'"),
    "lending_club": ("modeldata", "Class == 'bad'"),
    "Satellite": ("mlbench", "classes == 'damp grey soil'"),
    "AdultUCI": ("arules", "income == 'large'"),
    "diamonds": ("ggplot2", "cut == 'Ideal'"),
    "Fertility": ("AER", "morekids == 'yes'"),
    "CPS1988": ("AER", "wage > 1000"),
    "flights": ("nycflights13", "arr_delay > 15", "dep_time", "dep_delay", "arr_time", "air_time"),
}


def data_set(name: str) -> pd.DataFrame:
    if name == "randhie":
        visits = randhie.load_pandas().data
        return visits.assign(event=visits.pop("mdvis") == 0)
    package, event, *telling = _FROM_R[name]
    code = (
        f"data({name}, package = '{package}'); rows <- transform({name}, event = {event}); "
        "write.csv(rows[!is.na(rows$event), ], row.names = FALSE)"
    )
    text = subprocess.run(["Rscript", "-e", code], capture_output=True, check=True).stdout
    return pd.read_csv(io.BytesIO(text)).drop(columns=[event.split()[0], *telling])

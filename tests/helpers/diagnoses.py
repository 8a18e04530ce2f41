from dataclasses import replace

import calibridge as cb


def diagnose(table, **options):
    return cb.diagnose(table, **{"outcome": "y", "score": ["good", "bold"]} | options)


def diagnosis(table, **options):
    metrics = ["observed_expected", "calibration_slope", "ici"]
    return cb.diagnose(table, **{"outcome": "y", "score": "p", "metrics": metrics} | options)


def changed(result, frame, **columns):
    return replace(result, **{frame: getattr(result, frame).assign(**columns)})


def diagnosed(table, **options):
    return cb.diagnose(table, outcome="y", metrics="brier", **options)

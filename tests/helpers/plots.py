import numpy as np

import calibridge as cb


def diagnosis(table, **options):
    metrics = ["observed_expected", "calibration_slope"]
    return cb.diagnose(table, **{"outcome": "y", "score": "p", "metrics": metrics} | options)


def marked(ax, marker):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == marker])

"""my_analysis.R in Python, and the pairs that prove it."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats

import calibridge as cb


def level_model(data):
    people = data.assign(level=np.log(data["kappa"] + data["lambda"]))
    fit = smf.ols("level ~ age + sex", people).fit()
    return fit.params.rename({"Intercept": "(Intercept)", "sex[T.M]": "sexM"})


def by_sex(data):
    groups = data.groupby("sex", dropna=False, as_index=False)
    return groups.agg(n=("age", "size"), creatinine=("creatinine", "median"))


def death_test(data):
    counts = pd.crosstab(data["flc.grp"], data["death"])
    return stats.chi2_contingency(counts, correction=False).pvalue


PAIRS = {
    "level_model(data)": cb.Pair(level_model, name="model"),
    "by_sex(data)": cb.Pair(by_sex, name="table"),
    "death_test(data)": cb.Pair(death_test, name="p-value"),
}

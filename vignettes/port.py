"""my_analysis.R in Python, and the pairs that prove it."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats

import calibridge as cb


def cohort(data, visits):
    first = visits.loc[visits.day == 0, ["id", "bili", "albumin"]]
    died = data.status.eq(2).astype(float).where(data.status.notna())
    return data[["id", "age", "sex", "time"]].assign(died=died).merge(first, on="id")


def albumin_test(data, visits):
    people = cohort(data, visits)
    lived, died = (people.albumin[people.died == end].dropna() for end in (0, 1))
    return stats.ttest_ind(lived, died, equal_var=False)


def sex_test(data, visits):
    people = cohort(data, visits)
    return stats.chi2_contingency(pd.crosstab(people.sex, people.died))


def logistic(data, visits):
    return smf.logit("died ~ age + sex + np.log(bili)", cohort(data, visits)).fit(disp=False)


def cox(data, visits):
    people = cohort(data, visits).dropna(subset=["time", "died", "age", "sex", "bili"])
    model = smf.phreg("time ~ age + sex + np.log(bili)", people, status="died", ties="efron")
    # From 0, Newton's steps can run away. R halves them, and statsmodels does not.
    return model.fit(start_params=model.fit(method="bfgs", disp=False).params)


def bootstrap(data, visits, draws):
    bili, r = cohort(data, visits).bili.dropna(), cb.RRandom(42)
    means = [r.sample(bili, replace=True).mean() for _ in range(draws)]
    return np.quantile(means, [0.025, 0.975])


INPUTS = {"visits": "visits.csv", "draws": 200}
PAIRS = {
    "cohort(data, visits)": cb.Pair(cohort, keys="id"),
    "albumin_test(data, visits)": albumin_test,
    "sex_test(data, visits)": sex_test,
    "logistic(data, visits)": logistic,
    "cox(data, visits)": cox,
    "bootstrap(data, visits, draws = draws)": bootstrap,
}

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import calibridge as cb
from tests._validation.analyses import ANALYSES, by_sex, cox, trial
from tests.helpers.validation import checks_of

pytestmark = pytest.mark.r
TRIAL = trial()


def prove(port, table=TRIAL, **options):
    pairs = {sides[0]: cb.Pair(sides[port], name=name) for name, sides in ANALYSES.items()}
    return cb.validate(table, r_library="survival", pairs=pairs, **options)


def test_right_ports_pass_on_generated_cases_too():
    result = prove(1, cases=7)  # one of each kind
    assert result.passed, str(result)
    assert result.cases.agreed.min() >= 3


@pytest.mark.simulation
@pytest.mark.parametrize("seed", [1, 2])
def test_right_ports_pass_on_many_generated_cases(seed):
    result = prove(1, trial(seed=seed), cases=280)
    assert result.passed, str(result)
    assert result.cases.agreed.min() > 140


def test_each_trap_fails_and_only_its_own_cause_is_named():
    found = prove(2).checks
    assert set(found.status) == {"mismatch"}
    causes = {sides[3] for sides in ANALYSES.values()} - {"", "continuity correction"}
    for detail, (*_, cause) in zip(found.detail, ANALYSES.values(), strict=True):
        assert cause in detail
        assert {other for other in causes if other in detail} <= {cause}


def test_terms_are_matched_however_python_spells_them():
    table = TRIAL.assign(old=TRIAL.age > 60, dose=np.arange(300) % 3 * 1.0)
    table["stage"] = pd.Categorical(table.arm, ["none", "low", "high"], ordered=True)
    table["band"] = pd.cut(table.age, [0, 55, 65, 120]).cat.as_unordered()
    table["sick.days"] = table.visits

    def ols(terms):
        return lambda data: smf.ols(f"bmi ~ {terms}", data).fit()

    def dummies(data):
        design = sm.add_constant(pd.get_dummies(data[["age", "sex"]], drop_first=True, dtype=float))
        return sm.OLS(data.bmi, design).fit()

    right = {
        "factor(dose) * old": ols("old * C(dose)"),
        "I(age^2) + sick.days + band": ols("I(age ** 2) + Q('sick.days') + band"),
        "relevel(factor(arm), ref = 'none')": ols("C(arm, Treatment('none'))"),
        "stage": ols("C(stage, Poly)"),
        "log(age + months)": lambda data: ols("z")(data.assign(z=np.log(data.age + data.months))),
        "age + sex": dummies,
        "age + months": lambda data: sm.OLS(
            data.bmi.to_numpy(), sm.add_constant(data[["age", "months"]].to_numpy())
        ).fit(),
    }
    wrong = {
        "age": lambda data: ols("height")(data.rename(columns={"age": "height"})),
        "arm": lambda data: ols("arm")(data.replace({"arm": {"low": "mid"}})),
        "months + age": ols("months"),
        "(stage)": ols("stage"),
    }
    found = checks_of(table, {f"lm(bmi ~ {r}, data)": f for r, f in (right | wrong).items()})
    assert found.status.tolist() == ["pass"] * len(right) + ["mismatch"] * len(wrong)
    assert '"age" only in R' in found.detail.iloc[-2]
    assert "polynomial contrasts" in found.detail.iloc[-1]


def test_results_are_found_inside_lists_and_summaries():
    def logit(data):
        return smf.logit("died ~ age", data).fit(disp=0)

    def welch(data):
        return stats.ttest_ind(*by_sex(data), equal_var=False)

    pairs = {
        "list(a = t.test(bmi ~ sex, data), n = 300)": lambda data: {"n": 300, "a": welch(data)},
        "lapply(split(data, data$arm), function(d) glm(died ~ age, binomial, d))": lambda data: (
            data.groupby("arm")[["died", "age"]].apply(logit)
        ),
        "summary(lm(bmi ~ age, data))": lambda data: smf.ols("bmi ~ age", data).fit(),
        "summary(coxph(Surv(months, died) ~ age + sex, data))": lambda data: cox(
            data, ties="efron"
        ),
        "survfit(Surv(months, died) ~ 1, data)": lambda data: sm.SurvfuncRight(
            data.months, data.died
        ),
        "confint(lm(bmi ~ sex, data))": lambda data: smf.ols("bmi ~ sex", data).fit().conf_int(),
        "with(t.test(bmi ~ sex, data), c(statistic[[1]], p.value))": welch,
    }
    found = checks_of(TRIAL, pairs, r_library="survival")
    assert set(found.status) == {"pass"}
    assert found.detail.iloc[0] == "Only R gives estimate and stderr."
    assert found.tolerance.tolist() == [1e-8, 1e-4, 1e-8, 1e-5, 1e-8, 1e-8, 1e-8]


def test_fields_serve_any_other_result():
    def pair(fields):
        return cb.Pair(lambda data: stats.linregress(data.age, data.bmi), fields=fields)

    fit = "nls(bmi ~ a + b * age, data, list(a = 0, b = 0))"
    both = {"m$getPars": "slope"}
    pairs = {
        "cor.test(data$age, data$bmi)": pair({"p.value": "pvalue", "estimate": 2}),
        "lm(bmi ~ age, data)": pair({"estimate": lambda fit: [fit.intercept, fit.slope]}),
        "list(a = list(b = cor(data$age, data$bmi)), f = mean)": pair({"a$b": "rvalue"}),
        "(cor.test(data$age, data$bmi))": pair({"p.value": "stderr"}),
        "cor.test(data$bmi, data$age)": pair({"pvalue": "pvalue"}),
        "cor.test(data$age, data$bmi, 'two')": pair({"p.value": "p_value"}),
        fit: pair(both),
        "lm(bmi ~ age + 1, data)": pair(None),
    }
    found = checks_of(TRIAL, pairs)
    expected = ["pass"] * 3 + ["mismatch", "r_error", "python_error", "r_error", "mismatch"]
    assert found.status.tolist() == expected
    assert "Not among the pair's fields: statistic, parameter" in found.detail.iloc[0]
    assert "no field pvalue. It has: statistic" in found.detail.iloc[4]
    assert "fields=" in found.detail.iloc[-1]


def test_what_has_no_estimate_is_no_pass():
    table = TRIAL.assign(twice=2 * TRIAL.age, old=(TRIAL.age > 70) * TRIAL.died, one=1)
    pairs = {
        "lm(bmi ~ age + twice, data)": lambda data: smf.ols("bmi ~ age + twice", data).fit(),
        "glm(died ~ old, binomial, data)": lambda data: smf.glm(
            "died ~ old", data, family=sm.families.Binomial()
        ).fit(),
        "chisq.test(table(data$one, data$sex))": lambda data: stats.chi2_contingency(
            pd.crosstab(data.one, data.sex)
        ),
    }
    with warnings.catch_warnings(action="ignore"):
        found = checks_of(table, pairs)
    assert set(found.status) == {"not_compared"}
    assert found.detail.str.contains("nothing to estimate").all()


def test_rs_early_stop_is_not_held_against_the_port_but_a_short_fit_is_no_pass():
    table = pd.DataFrame({"x": [0] * 20_000 + [1] * 30, "y": [0, 1] * 10_000 + [0] * 29 + [1]})

    def logit(data):
        return smf.logit("y ~ x", data).fit(disp=0)

    fit = "glm(y ~ x, binomial, data)"
    pairs = {
        fit: logit,
        f"sqrt(diag(vcov({fit})))": cb.Pair(lambda data: logit(data).bse, tolerance=1e-4),
        "glm(y ~ x, binomial, data, epsilon = 1e-4)": logit,
        # A row of no weight changes nothing but the degrees of freedom.
        "glm(y ~ x, binomial, data, as.numeric(seq_along(x) > 1))": lambda data: smf.glm(
            "y ~ x", data, family=sm.families.Binomial(), var_weights=1e-9 ** (data.index == 0)
        ).fit(),
    }
    assert checks_of(table, pairs).status.tolist() == ["pass"] + ["mismatch"] * 3


def test_coefficients_that_were_changed_in_r_are_compared_as_they_stand():
    fit = "f <- glm(died ~ age, binomial, data); f$coefficients <- 0.999 * f$coefficients; "
    both = f"{fit}f$linear.predictors <- f$linear.predictors * 0.999; "
    codes = [f"{fit}f", both.replace("0.999", "0.8") + "f"]
    pairs = dict.fromkeys(codes, lambda data: smf.logit("died ~ age", data).fit(disp=0))
    assert checks_of(TRIAL, pairs).status.tolist() == ["mismatch"] * 2


def test_a_model_with_no_estimate_excuses_only_itself():
    def port(data):
        with warnings.catch_warnings(action="ignore"):
            return {"fit": smf.ols("bmi ~ age + I(2 * age)", data).fit(), "n": 1}

    code = "list(fit = lm(bmi ~ age + I(2 * age), data), n = {})"
    found = checks_of(TRIAL, {code.format(n): port for n in (1, 2)})
    assert found.status.tolist() == ["not_compared", "mismatch"]
    assert (found.worst[1], found.detail[1]) == ("result$n", "")


def test_a_cox_fit_that_runs_away_is_named_and_the_advice_mends_it():
    table = pd.DataFrame({"months": range(2000), "died": np.arange(2000) < 9})
    table["rare"] = table.months == 1
    model = smf.phreg("months ~ rare", table, status="died", ties="efron")
    with warnings.catch_warnings(action="ignore"):
        lost = model.fit()
    mended = model.fit(start_params=model.fit(method="bfgs", disp=False).params)
    code = "survival::coxph(survival::Surv(months, died) ~ rare, data)"
    pairs = {code: lambda data: lost, f"({code})": lambda data: mended}
    found = checks_of(table, pairs)
    assert found.status.tolist() == ["mismatch", "pass"]
    assert "Newton steps ran away" in found.detail[0]


def test_rarer_causes_are_named():
    table = TRIAL.assign(start=TRIAL.months // 2, w=1 + TRIAL.ill)
    causes = {
        "var_weights": (
            "glm(died ~ age, binomial, data, w)",
            lambda data: smf.glm(
                "died ~ age", data, family=sm.families.Binomial(), freq_weights=data.w
            ).fit(),
        ),
        "observed information": (
            "glm(died ~ age, binomial('probit'), data)",
            lambda data: smf.probit("died ~ age", data).fit(disp=0),
        ),
        "no intercept": (
            "lm(bmi ~ 0 + sex, data)",
            lambda data: smf.ols("bmi ~ 0 + sex", data).fit(),
        ),
        "R's model has Breslow's": (
            "coxph(Surv(months, died) ~ age + sex, data, ties = 'breslow')",
            lambda data: cox(data, ties="efron"),
        ),
        "entry time": (
            "coxph(Surv(start, months, died) ~ age + sex, data)",
            lambda data: cox(data, ties="efron", entry=data.start),
        ),
        "missing value": (
            "t.test(c(data$bmi, NA))",
            lambda data: stats.ttest_1samp([*data.bmi, np.nan], 0),
        ),
        '"f" only in Python': (
            "survfit(Surv(months, died) ~ sex, data)",
            lambda data: dict.fromkeys("fM", sm.SurvfuncRight(data.months, data.died)),
        ),
    }
    for detail, own in zip(
        checks_of(table, dict(causes.values()), r_library="survival").detail, causes, strict=True
    ):
        assert [cause for cause in causes if cause in detail] == [own]

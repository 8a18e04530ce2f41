"""Standard analyses: R's call, its right port, a port with the usual trap, and the cause named."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

import calibridge as cb


def trial(rows=300, seed=0):
    draw = np.random.RandomState(seed)
    table = pd.DataFrame({"age": draw.normal(60, 9, rows), "sex": draw.choice(["F", "M"], rows)})
    table["arm"] = draw.choice(["high", "low", "none"], rows)
    is_male = table.sex == "M"
    table["bmi"] = 20 + table.age / 10 + is_male + draw.normal(0, 2 + is_male)
    table["later"] = table.bmi + draw.normal(0.2, 1, rows)
    table["died"] = draw.binomial(1, 1 / (1 + np.exp(4 - table.age / 15 - is_male / 2)))
    table["ill"] = draw.binomial(1, 0.3 + table.died / 4)
    table["months"] = np.ceil(draw.exponential(30 - 8 * is_male))
    table["visits"] = draw.poisson(table.months / 8)
    return table


def by_sex(data, column="bmi"):
    return [data[column][data.sex == sex].dropna() for sex in "FM"]


def by_arm(data):
    return [rows.bmi for _, rows in data.dropna(subset="bmi").groupby("arm")]


def both(data, first, second):
    rows = data.dropna(subset=[first, second])
    return rows[first], rows[second]


def complete(data, names):
    """Patsy would keep a level whose rows all have a value missing, where R drops it."""
    return data.dropna(subset=names.split())


def cox(data, **options):
    rows = complete(data, "months died age sex")
    return smf.phreg("months ~ age + sex", rows, status=rows.died, **options).fit()


def curves(data, status):
    groups = complete(data, "months died").groupby("sex")
    return {sex: sm.SurvfuncRight(rows.months, status(rows.died)) for sex, rows in groups}


def log_rank(data, **options):
    rows = complete(data, "months died sex")
    return sm.duration.survdiff(rows.months, rows.died, rows.sex, **options)


def ols(formula, data):
    return smf.ols(formula, complete(data, "bmi age sex arm")).fit()


def bootstrap(data, seed):
    r = cb.RRandom(seed)
    return [r.sample(data.age.to_numpy(), replace=True).mean() for _ in range(20)]


ROWS = "na.omit(data[c('bmi', 'age', 'sex', 'arm')])"
POISSON, GAMMA = sm.families.Poisson(), sm.families.Gamma(sm.families.links.Log())
ANALYSES = {
    "Welch's test": (
        "t.test(bmi ~ sex, data)",
        lambda data: stats.ttest_ind(*by_sex(data), equal_var=False),
        lambda data: stats.ttest_ind(*by_sex(data)),
        "R's default is Welch's",
    ),
    "pooled t-test": (
        "t.test(bmi ~ sex, data, var.equal = TRUE, conf.level = 0.9)",
        lambda data: stats.ttest_ind(*by_sex(data)),
        lambda data: stats.ttest_ind(*by_sex(data), equal_var=False),
        "Python's test is Welch's",
    ),
    "paired t-test": (
        "t.test(data$later, data$bmi, paired = TRUE, alternative = 'greater')",
        lambda data: stats.ttest_rel(*both(data, "later", "bmi"), alternative="greater"),
        lambda data: stats.ttest_rel(*both(data, "bmi", "later"), alternative="greater"),
        "effects are opposite",
    ),
    "chi-square": (
        "chisq.test(table(data$sex, data$died), correct = FALSE)",
        lambda data: stats.chi2_contingency(pd.crosstab(data.sex, data.died), correction=False),
        lambda data: stats.chi2_contingency(pd.crosstab(data.sex, data.died)),
        "Yates's continuity correction",
    ),
    "Fisher's test": (
        "fisher.test(data$sex, data$died)",
        lambda data: stats.fisher_exact(pd.crosstab(data.sex, data.died)),
        lambda data: stats.fisher_exact(pd.crosstab(data.sex, 1 - data.died)),
        "effects are opposite",
    ),
    "McNemar's test": (
        "mcnemar.test(data$ill, data$died, correct = FALSE)",
        lambda data: mcnemar(pd.crosstab(data.ill, data.died), exact=False, correction=False),
        lambda data: mcnemar(pd.crosstab(data.ill, data.died)),
        "",
    ),
    "binomial test": (
        "binom.test(sum(data$died), nrow(data), 0.4)",
        lambda data: stats.binomtest(int(data.died.sum()), len(data), 0.4),
        lambda data: stats.binomtest(int(data.died.sum()), len(data)),
        "",
    ),
    "rank-sum test": (
        "wilcox.test(bmi ~ sex, data, exact = FALSE)",
        lambda data: stats.mannwhitneyu(*by_sex(data), method="asymptotic"),
        lambda data: stats.mannwhitneyu(*by_sex(data), method="asymptotic", use_continuity=False),
        "continuity correction",
    ),
    "signed-rank test": (
        "wilcox.test(data$later, data$bmi, paired = TRUE, exact = FALSE, digits.rank = Inf)",
        lambda data: stats.wilcoxon(*both(data, "later", "bmi"), correction=True, method="approx"),
        lambda data: stats.wilcoxon(*both(data, "later", "bmi")),
        "continuity correction",
    ),
    "Kruskal and Wallis's test": (
        "kruskal.test(bmi ~ arm, data)",
        lambda data: stats.kruskal(*by_arm(data)),
        lambda data: stats.f_oneway(*by_arm(data)),
        "",
    ),
    "correlation": (
        "cor.test(data$age, data$bmi)",
        lambda data: stats.pearsonr(*both(data, "age", "bmi")),
        lambda data: stats.spearmanr(*both(data, "age", "bmi")),
        "",
    ),
    "linear model": (
        f"lm(bmi ~ log(age) * sex + arm, {ROWS})",
        lambda data: ols("bmi ~ np.log(age) * sex + arm", data),
        lambda data: ols("bmi ~ np.log(age) * sex + C(arm, Treatment('none'))", data),
        "reference level",
    ),
    "weighted least squares": (
        "lm(bmi ~ age, data, weights = 1 / months)",
        lambda data: smf.wls("bmi ~ age", data, weights=1 / data.months).fit(),
        lambda data: smf.wls("bmi ~ age", data, weights=data.months**-0.5).fit(),
        "",
    ),
    "sequential anova": (
        f"anova(lm(bmi ~ sex + arm + age, {ROWS}))",
        lambda data: sm.stats.anova_lm(ols("bmi ~ sex + arm + age", data)),
        lambda data: sm.stats.anova_lm(ols("bmi ~ sex + arm + age", data), typ=2),
        "type of sums of squares",
    ),
    "aov": (
        f"summary(aov(bmi ~ sex + age, {ROWS}))",
        lambda data: ols("bmi ~ sex + age", data),
        lambda data: sm.stats.anova_lm(ols("bmi ~ sex + age", data), typ=2),
        "type of sums of squares",
    ),
    "one-way anova": (
        "aov(bmi ~ arm, data)",
        lambda data: stats.f_oneway(*by_arm(data)),
        lambda data: stats.kruskal(*by_arm(data)),
        "",
    ),
    "nested models": (
        f"anova(lm(bmi ~ age, {ROWS}), lm(bmi ~ age + arm, {ROWS}))",
        lambda data: sm.stats.anova_lm(ols("bmi ~ age", data), ols("bmi ~ age + arm", data)),
        lambda data: sm.stats.anova_lm(ols("bmi ~ 1", data), ols("bmi ~ age + arm", data)),
        "",
    ),
    "logistic model": (
        "glm(died ~ age + sex, binomial, data)",
        lambda data: smf.logit("died ~ age + sex", data).fit(disp=0),
        lambda data: smf.logit("I(1 - died) ~ age + sex", data).fit(disp=0),
        "effects are opposite",
    ),
    "Poisson model": (
        "glm(visits ~ age + offset(log(months)), poisson, data)",
        lambda data: smf.glm("visits ~ age", data, family=POISSON, exposure=data.months).fit(),
        lambda data: smf.poisson("visits ~ age", data).fit(disp=0),
        "",
    ),
    "gamma model": (
        "glm(months ~ age + sex, Gamma('log'), data)",
        lambda data: smf.glm("months ~ age + sex", data, family=GAMMA).fit(use_t=True),
        lambda data: smf.glm("months ~ age + sex", data, family=GAMMA).fit(),
        "use_t=True",
    ),
    "Kaplan and Meier's curves": (
        "survfit(Surv(months, died) ~ sex, data)",
        lambda data: curves(data, lambda died: died),
        lambda data: curves(data, lambda died: 1 - died),
        "",
    ),
    "log-rank test": (
        "survdiff(Surv(months, died) ~ sex, data)",
        log_rank,
        lambda data: log_rank(data, weight_type="gb"),
        "",
    ),
    "Cox model": (
        "coxph(Surv(months, died) ~ age + sex, data)",
        lambda data: cox(data, ties="efron"),
        cox,
        "Efron's",
    ),
    "bootstrap": (
        "set.seed(42); replicate(20, mean(data$age[sample(nrow(data), replace = TRUE)]))",
        lambda data: bootstrap(data, 42),
        lambda data: bootstrap(data, 43),
        "",
    ),
}

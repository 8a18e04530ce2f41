"""SciPy's and statsmodels' results as fields, named as ``bridge_results.R`` names R's."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from calibridge._numerics.arrays import Floats

Fields = dict[str, Any]
#: The default tolerance for R's kinds of result that iterate. statsmodels stops a GLM when its
#: deviance moves by under 1e-8, which leaves up to this much in a standard error.
ITERATED = {"glm": 1e-4, "coxph": 1e-5}


class NothingToEstimateError(Exception):
    """The quantity does not exist on these rows."""


@dataclass(frozen=True)
class InR:
    """What an adapter is told of R's result."""

    kind: str
    method: str
    #: Of a test's interval.
    level: float | None
    numbers: Mapping[str, Floats]


@dataclass(frozen=True)
class Adapter:
    #: R's kinds of result that it can meet.
    kinds: tuple[str, ...]
    takes: Callable[[Any], bool]
    fields: Callable[[Any, InR], Fields]


def fields_of(result: Any, in_r: InR) -> Fields | None:
    """None if no adapter sets this kind of result against R's."""
    adapters = (one for one in ADAPTERS if in_r.kind in one.kinds and one.takes(result))
    return adapter.fields(result, in_r) if (adapter := next(adapters, None)) else None


def picked(result: Any, fields: Mapping[str, Any]) -> Fields:
    """What a pair's `fields` name: attributes, keys, methods, or functions of the result."""

    def part(whole: Any, name: Any) -> Any:
        is_item = isinstance(whole, Mapping | pd.Series | pd.DataFrame) and name in whole
        found = whole[name] if is_item or isinstance(name, int) else getattr(whole, name)
        return found() if callable(found) else found

    return {
        name: ours(result) if callable(ours) else part(result, ours)
        for name, ours in fields.items()
    }


def _has(*names: str) -> Callable[[Any], bool]:
    is_table = (Mapping, pd.Series, pd.DataFrame)
    return lambda found: not isinstance(found, is_table) and all(hasattr(found, n) for n in names)


def _is_fit_of(model: str) -> Callable[[Any], bool]:
    return lambda fit: model in (cls.__name__ for cls in type(getattr(fit, "model", 0)).__mro__)


_OF_TESTS = (("df", "parameter"), ("dof", "parameter"), ("n", "parameter"), ("k", "statistic"))
_ODDS_RATIO = "the sample odds ratio"
#: By a pattern in the name of R's test: what SciPy's ``statistic`` is, where it is not R's.
_STATISTIC_IS = {
    "rank correlation|product-moment|Exact binomial": "estimate",
    "Fisher's Exact": _ODDS_RATIO,
    "signed rank": "SciPy's rank sum",
}


def _of_test(test: Any, in_r: InR) -> Fields:
    names = (name for pattern, name in _STATISTIC_IS.items() if re.search(pattern, in_r.method))
    fields = {next(names, "statistic"): test.statistic, "p.value": test.pvalue}
    if _ODDS_RATIO in fields and "estimate" in in_r.numbers:
        # R's is the conditional estimate. The two differ, but never lie on either side of 1.
        ratios = np.append(in_r.numbers["estimate"], test.statistic)
        if ratios.min() < 0.999 and ratios.max() > 1.001:
            fields["estimate"] = test.statistic
    if getattr(test, "dof", None) == 0:  # R turns to a test of equal shares
        raise NothingToEstimateError("a table of one row or column has no test of independence")
    fields |= {theirs: getattr(test, ours) for ours, theirs in _OF_TESTS if hasattr(test, ours)}
    for method in ("confidence_interval", "proportion_ci") if in_r.level else ():
        if hasattr(test, method):
            fields["conf.int"] = list(getattr(test, method)(in_r.level))
    return fields


def _by_term(fit: Any) -> Fields:
    low, high = np.asarray(fit.conf_int(0.05)).T
    columns = {"estimate": fit.params, "std.error": fit.bse, "statistic": fit.tvalues}
    columns |= {"p.value": fit.pvalues, "conf.low": low, "conf.high": high}
    kept = np.flatnonzero(fit.model.exog.any(axis=0))  # R drops a level with no rows
    terms = [fit.model.exog_names[i] for i in kept]
    return {name: pd.Series(np.asarray(values)[kept], terms) for name, values in columns.items()}


def _of_linear(fit: Any, _: InR) -> Fields:
    overall = {"df.residual": fit.df_resid, "sigma": np.sqrt(fit.scale), "logLik": fit.llf}
    overall |= {"r.squared": fit.rsquared, "adj.r.squared": fit.rsquared_adj}
    return _by_term(fit) | overall | ({"fstatistic": fit.fvalue} if fit.df_model else {})


def _of_glm(fit: Any, _: InR) -> Fields:
    # With no intercept, the two have different null models.
    null = {"null.deviance": fit.null_deviance} if "Intercept" in fit.model.exog_names else {}
    return _by_term(fit) | {"df.residual": fit.df_resid, "deviance": fit.deviance} | null


#: The columns of ``anova_lm``: for the terms of one model, and for nested models.
_OF_TERMS = {
    "df": "Df",
    "sum_sq": "Sum Sq",
    "mean_sq": "Mean Sq",
    "F": "F value",
    "PR(>F)": "Pr(>F)",
}
_OF_MODELS = {"df_resid": "Res.Df", "ssr": "RSS", "df_diff": "Df", "ss_diff": "Sum of Sq"}


def _is_anova(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) and bool({"sum_sq", "ss_diff"} & set(table))


def _of_anova(table: pd.DataFrame, _: InR) -> Fields:
    if "ss_diff" in table:  # the first model differs from none
        table = table.assign(df_diff=table["df_diff"].iloc[1:])
    renamed = table.rename(columns=_OF_TERMS if "sum_sq" in table else _OF_MODELS)
    return {str(name): column for name, column in renamed.items()}


def _anova_of_fit(fit: Any, in_r: InR) -> Fields:
    from statsmodels.stats.anova import anova_lm

    return _of_anova(anova_lm(fit), in_r)


def _of_curve(curve: Any, _: InR) -> Fields:
    counts = {"time": curve.surv_times, "n.risk": curve.n_risk, "n.event": curve.n_events}
    return counts | {"surv": curve.surv_prob, "std.err": curve.surv_prob_se}


ADAPTERS = (
    Adapter(("test",), _has("statistic", "pvalue"), _of_test),
    Adapter(("lm", "glm"), _is_fit_of("RegressionModel"), _of_linear),
    Adapter(("lm", "glm"), _is_fit_of("GLM"), _of_glm),
    Adapter(
        ("glm",),
        _is_fit_of("DiscreteModel"),
        lambda fit, _: _by_term(fit) | {"df.residual": fit.df_resid, "logLik": fit.llf},
    ),
    Adapter(("anova",), _is_anova, _of_anova),
    Adapter(("anova",), _is_fit_of("RegressionModel"), _anova_of_fit),
    Adapter(
        ("anova",),
        _has("statistic", "pvalue"),  # f_oneway, with no row for the residuals
        lambda test, _: {"F value": [test.statistic, None], "Pr(>F)": [test.pvalue, None]},
    ),
    Adapter(("survfit",), _has("surv_prob", "surv_times"), _of_curve),
    Adapter(
        ("survdiff",),
        lambda test: isinstance(test, tuple) and len(test) == 2,
        lambda test, _: {"chisq": test[0], "pvalue": test[1]},
    ),
    Adapter(("coxph",), _is_fit_of("PHReg"), lambda fit, _: _by_term(fit) | {"logLik": fit.llf}),
)


_WITHOUT_UNITS = (
    *("statistic", "fstatistic", "F", "F value", "chisq"),
    *("r.squared", "adj.r.squared", "logLik", "deviance", "null.deviance"),
)


def least_sizes(in_r: Mapping[str, Floats]) -> dict[str, Any]:
    """By field, the size that a smaller value's gap is taken against.

    An estimate near 0 is known no better than its standard error allows. A p-value far in the tail
    is about exp(-z^2 / 2), so its relative error is z^2 times that of its statistic.
    """
    sizes: dict[str, Any] = dict.fromkeys(_WITHOUT_UNITS, 1.0)
    for name in in_r.keys() & {"p.value", "pvalue", "Pr(>F)"}:
        sizes[name] = np.fmax(-2 * xlogy(in_r[name], in_r[name]), 0)
    for name in in_r.keys() & {"Sum Sq", "Mean Sq", "Sum of Sq", "conf.int"}:
        values = np.append(in_r[name], in_r.get("RSS", []))
        sizes[name] = abs(values[np.isfinite(values)]).max(initial=0) * 1e-4
    if "std.error" in in_r:
        return sizes | dict.fromkeys(["estimate", "conf.low", "conf.high"], in_r["std.error"])
    return sizes | {"estimate": 1e-4}  # a correlation, or a share

"""The well-known reasons for which a test or a model differs between R and Python."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibridge._numerics.arrays import Floats
from calibridge._validation.answers import Answer
from calibridge._validation.model_terms import in_rs_names


@dataclass(frozen=True)
class _Evidence:
    ours: Answer
    theirs: Answer
    #: The fields that differ.
    differing: set[str]

    @property
    def method(self) -> str:
        return self.theirs.whole.method

    @property
    def model(self) -> Any:
        return getattr(self.ours.whole, "model", None)

    def both(self, name: str) -> tuple[Floats, Floats]:
        """A field's numbers, or one NaN where a side has none."""
        found = (side.fields.get(name) for side in (self.ours, self.theirs))
        ours, theirs = (np.full(1, np.nan) if part is None else part.numbers() for part in found)
        return ours, theirs

    def unmatched_terms(self) -> tuple[list[str], list[str]]:
        ours, theirs = (side.fields["estimate"].names for side in (self.ours, self.theirs))
        ours = in_rs_names(ours, theirs)
        return [t for t in ours if t not in theirs], [t for t in theirs if t not in ours]


def _is_welch_against_pooled(found: _Evidence) -> bool:
    if "not assuming equal" in found.method:
        return type(found.ours.whole).__name__ == "F_onewayResult"
    is_pooled = found.both("parameter")[0][0] % 1 == 0
    return "Welch" in found.method and is_pooled and "parameter" in found.differing


def _is_yates(found: _Evidence) -> bool:
    """Whether Python's statistic is R's with the correction taken away, or put in."""
    observed, expected = (found.both(name)[1] for name in ("observed", "expected"))
    apart = abs(observed - expected)
    other = apart if "continuity" in found.method else apart - min(0.5, apart.min())
    ours = found.both("statistic")[0]
    return "statistic" in found.differing and np.allclose((other**2 / expected).sum(), ours)


def _has_other_signs(found: _Evidence) -> bool:
    if "Fisher's Exact" in found.method:
        return "estimate" in found.differing
    ours, theirs = found.both("statistic")
    return (
        "statistic" in found.differing
        and ours.shape == theirs.shape
        and np.allclose(np.sort(ours), np.sort(-theirs), 1e-3)
    )


def _is_singular(found: _Evidence) -> bool:
    design = found.model.exog[:, found.model.exog.any(axis=0)]
    return bool(np.linalg.matrix_rank(design) < design.shape[1])


def _has_other_reference(found: _Evidence) -> bool:
    ours, theirs = found.unmatched_terms()
    factors = [term.partition("[T.")[0].removeprefix("C(") for term in ours if "[T." in term]
    names = [factor.partition(",")[0].rstrip(")") for factor in factors]
    is_by_level = not any(term.endswith(".L") for term in theirs)
    return is_by_level and any(name in term for name in names for term in theirs)


def _has_other_sums(found: _Evidence) -> bool:
    """The model is the same, since its residuals are, but it is divided up in another way."""
    ours, theirs = found.both("Sum Sq")
    return "Sum Sq" in found.differing and bool(np.isclose(ours[-1], theirs[-1]))


_MODELS = ("lm", "glm", "coxph")
#: R's kinds of result, the sign of a cause, and its words.
_CAUSES: list[tuple[tuple[str, ...], Callable[[_Evidence], Any], str]] = [
    (
        ("test", "survdiff"),
        lambda found: any(np.isnan(found.both(name)[0]).all() for name in found.differing),
        "Python's result is missing, as when a row has a missing value: R leaves such rows out.",
    ),
    (
        ("test",),
        _is_welch_against_pooled,
        "R's default is Welch's test, and SciPy's pools the variances: give it equal_var=False.",
    ),
    (
        ("test",),
        lambda found: (
            found.method.strip() == "Two Sample t-test" and found.both("parameter")[0][0] % 1 > 0
        ),
        "Python's test is Welch's, and R's pools the variances: give SciPy equal_var=True.",
    ),
    (
        ("test",),
        _is_yates,
        "Only one side makes Yates's continuity correction: R's correct is SciPy's correction.",
    ),
    (
        ("test",),
        lambda found: "Wilcoxon" in found.method and found.differing == {"p.value"},
        "R's and SciPy's defaults differ, in when the test is exact and in its continuity "
        "correction: set SciPy's method, and its correction or use_continuity.",
    ),
    (
        ("test", *_MODELS),
        _has_other_signs,
        "The effects are opposite, as when the groups or the outcomes are in the other order.",
    ),
    (
        _MODELS,
        _is_singular,
        "Python's terms are collinear, as when the reference level has no rows. R drops it.",
    ),
    (
        _MODELS,
        _has_other_reference,
        "The reference level differs: R takes a factor's first level, and C(x, Treatment(level)) "
        "sets Python's.",
    ),
    (
        _MODELS,
        lambda found: any(term.endswith(".L") for term in found.unmatched_terms()[1]),
        "R gives an ordered factor polynomial contrasts, which C(x, Poly) asks for.",
    ),
    (
        ("glm",),
        lambda found: found.method == "t" and not found.ours.whole.use_t,
        "R takes this family's p-values from Student's t: give statsmodels' fit use_t=True.",
    ),
    (
        ("glm",),
        lambda found: (
            "df.residual" in found.differing
            and found.differing.isdisjoint({"estimate"})
            and np.any(getattr(found.model, "freq_weights", 1) != 1)
        ),
        "R's weights are statsmodels' var_weights, and not its freq_weights.",
    ),
    (
        ("glm",),
        lambda found: type(found.model).__name__ == "Probit" and "estimate" not in found.differing,
        "Probit takes its errors from the observed information, and R and GLM from the expected.",
    ),
    (
        ("lm",),
        lambda found: (
            "r.squared" in found.differing and found.differing.isdisjoint({"estimate", "sigma"})
        ),
        "With no intercept in the formula, R's R-squared is about 0 and not about the mean.",
    ),
    (
        ("coxph",),
        lambda found: np.isnan(found.both("estimate")[0]).all(),
        "statsmodels' Newton steps ran away, where R halves them: give its fit the start_params of "
        "a fit with method='bfgs'.",
    ),
    (
        ("coxph",),
        lambda found: (found.method, found.model.ties) == ("efron", "breslow"),
        "R's default for tied times is Efron's, and statsmodels' is Breslow's: set ties='efron'.",
    ),
    (
        ("coxph",),
        lambda found: (found.method, found.model.ties) == ("breslow", "efron"),
        "R's model has Breslow's method for tied times, and Python's has Efron's.",
    ),
    (
        ("coxph",),
        lambda found: (
            found.model.entry is not None and np.isin(found.model.entry, found.model.endog).any()
        ),
        "statsmodels counts a row as at risk at its entry time, and R only after it.",
    ),
    (
        ("anova",),
        _has_other_sums,
        "The type of sums of squares differs, or the order of the terms. R's anova is of type I in "
        "the formula's order; anova_lm(typ=1) puts the categorical terms first.",
    ),
]


def known_causes(ours: Answer, theirs: Answer, differing: set[str]) -> list[str]:
    found = _Evidence(ours, theirs, differing)
    with np.errstate(all="ignore"):
        return [said for kinds, sign, said in _CAUSES if theirs.whole.kind in kinds and sign(found)]

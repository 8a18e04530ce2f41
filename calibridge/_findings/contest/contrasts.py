"""Paired tests between rules: the study's, and corrected for overlap and for their number."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from calibridge._findings.contest.settings import CORRECTED_RULE, POOLED, RAW_RULE
from calibridge._findings.contest.standings import Standings
from calibridge._inference.paired import compare, holm, verdict
from calibridge._report.tidy import where

#: The study's question: tune the cut-off, or calibrate?
PRIMARY = ("empirical_raw", "isotonic_tstar")
_RIVALS = (
    ("platt_tstar", "isotonic_tstar"),
    ("shrinkage_tstar", "platt_tstar"),
    ("isotonic_crossfit_tstar", "isotonic_tstar"),
    ("platt_crossfit_tstar", "platt_tstar"),
    ("empirical_crossfit", "empirical_raw"),
)
#: The study's own tests take the splits as independent. Its Wilcoxon test has no correction.
OF_THE_STUDY = ("lower", "upper", "t_stat", "p_value", "wilcoxon_p", "tost_p", "smallest_margin")


def contrast_table(standings: Standings) -> pd.DataFrame:
    """Pooled costs at every size and ratio; each family's at the largest size and first ratio.

    The study tests the mean of J splits' differences with the variance ``s² / J``: by a paired
    t test, and for equivalence by two one-sided tests (Schuirmann, 1987). The corrected tests take
    ``s² (1/J + t / (1 - t))`` for a test share t (Nadeau and Bengio, 2003), and Holm's (1979)
    adjustment over a scenario's pairs.
    """
    settings = standings.settings
    scenarios = [(POOLED, size, ratio) for size in settings.size for ratio in settings.ratios]
    scenarios += [(name, settings.size[-1], settings.cost_ratio[0]) for name in settings.families]
    pairs = [PRIMARY, *((rule, RAW_RULE) for rule in settings.rules if rule != RAW_RULE), *_RIVALS]
    pairs += [(CORRECTED_RULE, "shrinkage_tstar")] * bool(settings.feature)
    rows = [row for scenario in scenarios for row in _compared(standings, pairs, *scenario)]
    return pd.DataFrame(rows)


def _compared(
    standings: Standings, pairs: list[tuple[str, str]], family: str, size: int, ratio: float
) -> list[dict[str, Any]]:
    costs, settings = standings.seed_costs(family, size, ratio), standings.settings
    varies = settings._costs is not None and settings._costs.varying
    has_design = settings.cluster or settings.sampling_weight is not None or varies
    df, in_order = settings.freedom if has_design else math.inf, settings.date is not None
    scenario: dict[str, Any] = {"family": family, "size": size, "cost_ratio": ratio}
    rows: list[dict[str, Any]] = []
    for a, b in pairs:
        row: dict[str, Any] = scenario | {"rule_a": a, "rule_b": b}
        if a in costs and b in costs:
            pair = costs[a], costs[b], settings._margin(float(costs[b].mean()))
            row |= asdict(compare(*pair, settings.test_share, in_order=in_order, df=df))
            del row["wilcoxon_p"], row["verdict"]
            study = compare(*pair, 0)
            row |= {f"study_{name}": getattr(study, name) for name in (*OF_THE_STUDY, "verdict")}
        rows.append(row)
    differs, agrees = (
        holm([row.get(name, np.nan) for row in rows]) for name in ("p_value", "tost_p")
    )
    for row, p_value, tost_p in zip(rows, differs, agrees, strict=True):
        found = verdict(row["mean_diff"], p_value, tost_p) if "mean_diff" in row else "failed"
        row |= {"holm_p": p_value, "holm_tost_p": tost_p, "verdict": found}
    return rows


def primary_rows(contrasts: pd.DataFrame, size: int, family: str = POOLED) -> pd.DataFrame:
    """The primary contrast at one size, indexed by cost ratio."""
    is_primary = where(contrasts, family=family, size=size, rule_a=PRIMARY[0], rule_b=PRIMARY[1])
    return contrasts[is_primary].set_index("cost_ratio")


def trend(contrasts: pd.DataFrame, size: int) -> tuple[float, float]:
    """Spearman's (1904) rho of the primary difference with the cost ratio, and its p-value.

    That is the correlation of their ranks, tested by ``t = rho √((n - 2) / (1 - rho²))``.
    """
    differences = primary_rows(contrasts, size)["mean_diff"]
    if len(differences) < 3 or differences.nunique() < 2:
        return np.nan, np.nan
    rho = float(np.corrcoef(differences.index.to_series().rank(), differences.rank())[0, 1])
    return rho, float(betainc(len(differences) / 2 - 1, 0.5, (1 - rho) * (1 + rho)))

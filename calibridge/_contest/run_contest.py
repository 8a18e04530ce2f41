"""The contest from end to end."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calibridge._cautions import caution, recorded_cautions, texts
from calibridge._contest.contest_result import ContestResult
from calibridge._decisions.costs import Costs
from calibridge._deploy.rule import Rule
from calibridge._errors import InputError
from calibridge._files import FilePath
from calibridge._findings.contest.arms import Arm, HeldOut, choose_arms
from calibridge._findings.contest.contrasts import contrast_table, trend
from calibridge._findings.contest.evidence import Evidence
from calibridge._findings.contest.ordering import in_order
from calibridge._findings.contest.recommendation import recommend
from calibridge._findings.contest.record import Recommendation
from calibridge._findings.contest.scoring import Contest, Scorecard, score_split
from calibridge._findings.contest.settings import POOLED, ContestSettings, as_ratios, as_sizes
from calibridge._findings.contest.splits import plan_splits
from calibridge._findings.contest.standings import Failures, Standings
from calibridge._numerics.arrays import Floats, Indices
from calibridge._parallel import Progress, gather
from calibridge._rows import checks
from calibridge._rows.timeline import FEWEST_WINDOWS
from calibridge._rules.basis import Basis, Origin
from calibridge._rules.coded_features import CodedFeatures
from calibridge._rules.cost_options import cost_columns, four_costs, row_costs
from calibridge._rules.policy import ByProbability, cheapest_policy
from calibridge._rules.pricing import Pricing
from calibridge._tables.columns import Columns, check_names, column_of
from calibridge._tables.dates import date_order
from calibridge._tables.design_columns import Clusters, DesignColumns
from calibridge._tables.loading import Table
from calibridge._tables.names import Names
from calibridge._tables.selection import select_columns
from calibridge._tables.spambase import load_spambase

MOST_SEEDS = 1000


def run_contest(
    data: Table | None = None,
    *,
    outcome: str | None = None,
    score: Names = (),
    feature: Names = (),
    pos_label: Hashable | None = None,
    group: str | None = None,
    cluster: Clusters = None,
    sampling_weight: str | None = None,
    date: str | None = None,
    ignore: Names = (),
    where: Mapping[str, Any] | None = None,
    drop_missing: bool = False,
    estimators: Any = None,
    calibrators: Any = (),
    cost_ratio: float | Iterable[float] | None = None,
    cost_fp: float | str | None = None,
    cost_fn: float | str | None = None,
    cost_tp: float | str = 0,
    cost_tn: float | str = 0,
    size: int | Iterable[int] | None = None,
    seeds: int = 15,
    relative_margin: float = 0.05,
    cache: FilePath | None = None,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> ContestResult:
    """Compare decision rules and advise one, by the protocol in ``docs/contest.md``.

    Parameters
    ----------
    data, outcome, pos_label, where, drop_missing
        As in `diagnose`. Without `data`, the contest runs on Spambase.
    score : str or list of str
        Columns of existing scores. With them nothing is trained; without, models are trained on
        all other columns but those in `ignore`. Features may have categories and missing values.
    feature : str or list of str
        With `score`, the arm ``corrected_tstar`` corrects the default by these, as in `fit_rule`.
    group : str, optional
        A column of labels. Rows that share one stay in one split.
    cluster, sampling_weight
        As in `diagnose`. A cluster stays in one split, and every fit and cost is weighted.
    date : str, optional
        A column of dates, times or numbers. Models and rules are then fitted on earlier rows and
        costed on later ones. It cannot be combined with `cluster` or `group`.
    estimators : list or dict, optional
        Of scikit-learn classifiers and the study's ``"logreg"``, ``"random_forest"`` and
        ``"hist_gbdt"``, which are the default. In a dict, a list holds candidates to choose from
        by log loss. A pipeline gets the table as it is; any other gets it encoded and imputed.
    calibrators : list or dict
        Further arms, each cut at t*: method names, or estimators with ``fit`` and ``predict``.
    cost_fp, cost_fn, cost_tp, cost_tn : float or str
        As in `fit_rule`: numbers, or columns. Your own table needs these, or `cost_ratio`.
    cost_ratio : float or list of float, optional
        In their place, the cost of a false positive when a miss costs 1. The recommendation is for
        the first. On Spambase, the default is the study's 10, 1, 2, 5 and 20.
    size : int or list of int, optional
        Held-out sizes. By default they adapt to the data.
    seeds : int
        How many splits; with `date`, how many test windows.
    relative_margin : float
        Rules are equivalent within this share of the second one's mean cost.
    cache : path, optional
        A folder that keeps fitted scores, so that a run resumes and a rerun trains nothing.
    n_jobs, progress
        As in `simulate`.

    Returns
    -------
    ContestResult
        The ``recommendation``, and with `score` that ``rule`` fitted to all rows. Frames:
        ``costs`` by seed; their ``summary``; ``contrasts`` between rules; the ``ratio_curve``;
        the models' ``diagnostics``; ``baselines`` of always and never acting; and ``problems``,
        every failure and warning of an arm. ``trend_rho`` and ``trend_p`` test whether the
        study's primary difference grows with the ratio.

    Examples
    --------
    >>> rows = cb.chapter.sim_data(seed=1, alpha=3)
    >>> result = cb.run_contest(rows, outcome="d", score="p_u", cost_ratio=1, seeds=5, n_jobs=1)
    >>> result.recommendation.saving_on_raw.lower > 0
    True
    """
    asked = checks.as_names(feature, "feature", may_be_empty=True)
    ratios, arms = as_ratios(cost_ratio), choose_arms(calibrators, has_features=bool(asked))
    costs = four_costs(cost_fp, cost_fn, cost_tp, cost_tn)
    if costs is not None and cost_ratio is not None:
        raise InputError("cost_ratio and cost_fp (--cost-ratio, --cost-fp) cannot be combined.")
    seeds = checks.as_whole(seeds, "seeds", 2, MOST_SEEDS)
    relative_margin = checks.as_positive(relative_margin, "relative_margin")
    scores = checks.as_names(score, "score", may_be_empty=True)
    if scores and (estimators is not None or ignore):
        raise InputError("With score nothing is trained, so estimators and ignore do not apply.")
    if asked and not scores:
        raise InputError(
            "feature (--feature) corrects existing scores, so it needs score (--score). Without "
            "that, models are trained on every column that you do not ignore."
        )
    families = {}
    if not scores:
        # Importing scikit-learn's models takes a second, which existing scores need not pay.
        from calibridge._findings.contest.features import feature_table
        from calibridge._findings.contest.training import choose_families, train

        families = choose_families(estimators)
    if POOLED in (*scores, *families):
        raise InputError(f"The name {POOLED!r} stands for all families; choose another.")
    named = DesignColumns.checked(sampling_weight=sampling_weight, cluster=cluster, where=where)
    _check_design(named, group, date)
    if date is not None and seeds < FEWEST_WINDOWS:
        raise InputError(
            f"With date, seeds (--seeds) counts the test windows, and must be at least "
            f"{FEWEST_WINDOWS}; got {seeds}."
        )
    if data is None:
        data, outcome = load_spambase(), outcome or "spam"
    elif outcome is None:
        raise InputError("Name the outcome column with outcome (--outcome).")
    elif costs is None and cost_ratio is None:
        raise InputError(
            "The cheapest rule depends on your costs. Give cost_fp and cost_fn (--cost-fp, "
            "--cost-fn): what acting on a non-event costs, and what missing an event costs. Or "
            "give the first over the second as cost_ratio (--cost-ratio)."
        )
    with recorded_cautions() as notes:
        columns = select_columns(
            data,
            outcome=outcome,
            scores=scores,
            design=named if group is None else replace(named, independent=True),
            group=[] if group is None else [group],
            date=date,
            features=asked,
            pos_label=pos_label,
            drop_missing=drop_missing,
            features_but=None if scores else checks.as_names(ignore, "ignore", may_be_empty=True),
            amounts=cost_columns(costs),
        )
        table = columns.table.iloc[counted := columns.sampling.counted()]
        used = [outcome, group, date, sampling_weight, *named.cluster]
        features = table[[]] if scores else feature_table(table, used, ignore)
        dates = None if date is None else date_order(column_of(table, date))
        content = [columns.scores[name][counted] for name in sorted(scores, key=str)]
        content += [column for _, column in features.items()]
        content += [column_of(table, name) for name in asked] + [dates] * (date is not None)
        columns, order = in_order(columns, content)
        kept = np.arange(len(columns.table))[counted][order]
        rows = columns.sampling.rows(np.zeros(len(columns.table)), kept)
        outcomes, design = rows.outcomes, rows.design
        filled = Costs(ratios[0], 1.0) if costs is None else row_costs(costs, columns).take(kept)
        pricing, groups = Pricing.of(filled, design.weights), columns.group_codes
        units = (
            rows if groups is None else replace(rows, design=replace(design, clusters=groups[kept]))
        )
        dates = None if dates is None else dates[order]
        splits = plan_splits(outcomes, units.design, dates, seeds, trains=not scores)
        decision_rows, test_share = splits.measure(progress)
        settings = ContestSettings(
            outcome=outcome,
            event=columns.event,
            score=tuple(scores),
            group=group,
            rows=len(outcomes),
            events=int(outcomes.sum()),
            families=tuple(scores or families),
            rules=tuple(arms),
            cost_ratio=ratios if costs is None else (pricing.alarm / pricing.miss,),
            size=as_sizes(size, decision_rows),
            seeds=splits.count,
            relative_margin=relative_margin,
            test_share=test_share,
            cluster=named.cluster,
            sampling_weight=sampling_weight,
            date=date,
            feature=tuple(asked),
            where=named.where,
            freedom=max(round(pricing.weighted(units).rarer_class(), 6) - 1, 1),
            **costs.amounts if costs else {},
            earnings=float(np.average(filled.earnings(outcomes), weights=design.weights)),
        )
        coded = {
            name: CodedFeatures.of(columns, name, asked).take(order) for name in scores if asked
        }
        if scores:
            given = {name: values[kept] for name, values in columns.scores.items()}
            held = {(seed, name): given[name] for seed in range(splits.count) for name in given}
            failures: Failures = []
        else:
            features = features.iloc[order].reset_index(drop=True)
            held, failures = train(families, features, design, splits, cache, n_jobs, progress)
        contest = Contest(settings, arms, design, pricing, splits)
        cards = _score_all(contest, held, coded, n_jobs, progress)
        standings = Standings(cards, failures, settings)
        problems, contrasts = standings.problems(), contrast_table(standings)
        _mention_failures(problems)
        recommendation, rule = recommend(Evidence(standings, units, pricing)), None
        if scores:
            with recorded_cautions() as doubts:
                chosen = arms, recommendation, coded.get(recommendation.family)
                rule = _final_rule(columns, kept, named, pricing, costs or filled, *chosen)
            recommendation = replace(recommendation, warnings=texts(doubts))
    return ContestResult(
        settings,
        recommendation,
        rule,
        *trend(contrasts, settings.size[-1]),
        notes=texts(notes),
        costs=standings.costs(),
        summary=standings.summary(),
        contrasts=contrasts,
        ratio_curve=standings.ratio_curve(),
        diagnostics=standings.diagnostics(),
        baselines=standings.baselines(rows, pricing),
        problems=problems,
    )


def _check_design(named: DesignColumns, group: str | None, date: str | None) -> None:
    if isinstance(group, list | tuple):
        raise InputError("group is one column here. To combine several, give them as cluster.")
    check_names(group=group)
    if named.cluster and group is not None:
        raise InputError("group and cluster both keep rows in one split: give only cluster.")
    if date is not None and (named.cluster or group is not None):
        whole = "cluster" if named.cluster else "group"
        raise InputError(
            f"date and {whole} (--date, --{whole}) cannot be combined, since a {whole} that spans "
            f"dates cannot stay on one side of a cut. Give date to ask about later rows, or "
            f"{whole} to ask about new {whole}s."
        )


def _score_all(
    contest: Contest,
    held: dict[tuple[int, str], Floats],
    coded: dict[str, CodedFeatures],
    n_jobs: int | None,
    progress: Progress | None,
) -> dict[tuple[int, str], Scorecard]:
    tasks = [(contest, scores, coded.get(name), seed) for (seed, name), scores in held.items()]
    if len(tasks) <= 50 and contest.settings.rows <= 10_000:
        n_jobs = 1  # starting workers would take longer than this work
    cards = gather(score_split, tasks, n_jobs=n_jobs, progress=progress, label="Rules")
    return dict(zip(held, cards, strict=True))


def _mention_failures(problems: pd.DataFrame) -> None:
    failed = problems[problems["status"] == "failed"]
    for (family, rule), rows in failed.groupby(["family", "rule"], sort=False):
        times = checks.count(len(rows), "time")
        caution("fit_failed", f"{rule} failed {times} on {family!r}. {rows['message'].iloc[0]}")


def _final_rule(
    columns: Columns,
    kept: Indices,
    named: DesignColumns,
    pricing: Pricing,
    costs: Costs,
    arms: dict[str, Arm],
    chosen: Recommendation,
    features: CodedFeatures | None = None,
) -> Rule:
    arm = arms[chosen.rule]
    everything = HeldOut(
        columns.sampling.rows(columns.scores[chosen.family], kept), pricing, 0, features
    )
    cut = float(everything.thresholds(arm, np.array([chosen.cost_ratio]))[0])
    untuned = {"half": ByProbability(cut), "bayes": cheapest_policy(costs)}
    policy = untuned.get(arm.cutoff) or pricing.policy(cut)
    part = replace(everything.part(arm), policy=policy, basis=Basis.of(everything.rows))
    part.mention_doubts()
    origin = Origin(design=named.to_record())
    return Rule(arm.method, chosen.family, None, columns.event, costs, {None: part}, origin)

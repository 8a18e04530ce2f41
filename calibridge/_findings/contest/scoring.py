"""Fit every arm to one family's decision rows, and cost it on the test rows."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from calibridge._cautions import collect_cautions
from calibridge._errors import failure_text, is_bug
from calibridge._findings.contest.arms import Arm, HeldOut
from calibridge._findings.contest.bill import Bill, blind_costs
from calibridge._findings.contest.settings import ContestSettings
from calibridge._findings.contest.splits import Splits, decision_order
from calibridge._metrics import formulas
from calibridge._metrics.sample import MetricOptions, Sample
from calibridge._numerics.arrays import Floats
from calibridge._rows.design import Design
from calibridge._rows.rows import Rows
from calibridge._rules.coded_features import CodedFeatures
from calibridge._rules.pricing import Pricing


@dataclass
class Scorecard:
    """NaN stands wherever an arm, or the whole family, failed."""

    #: By size, ratio and rule.
    costs: Floats
    #: The part of each cost that is missed events.
    misses: Floats
    thresholds: Floats
    oracle: Floats
    #: At the largest size, by curve ratio and rule; and the oracle there.
    curve: Floats
    curve_oracle: Floats
    #: By ratio, of never and always acting; and what never acting costs in misses.
    blind: Floats
    all_misses: float = np.nan
    #: By name. A family that failed has none.
    diagnostics: dict[str, float] = field(default_factory=dict)
    #: Size, rule, whether it failed or only warned, and the message.
    problems: list[tuple[int, str, str, str]] = field(default_factory=list)

    @classmethod
    def blank(cls, settings: ContestSettings) -> "Scorecard":
        costs = len(settings.size), len(settings.ratios), len(settings.rules)
        points = len(settings.curve_ratios)
        shapes = costs, costs, costs, costs[1], (points, costs[2]), points, (costs[1], 2)
        return cls(*(np.full(shape, np.nan) for shape in shapes))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Contest:
    """The checked options, with the rows' design and their splits."""

    settings: ContestSettings
    arms: dict[str, Arm]
    design: Design
    pricing: Pricing
    splits: Splits


def score_split(
    contest: Contest, scores: Floats, features: CodedFeatures | None, seed: int
) -> Scorecard:
    """Of every row's score; or, from a trained model, of the decision and then the test rows'."""
    splits = contest.splits
    split = splits.draw(seed)
    parts = split.decision, split.test
    held = np.split(scores, [len(parts[0])]) if splits.trains else [scores[part] for part in parts]
    decision, test = (
        Rows(values, splits.outcomes[part], contest.design.take(part))
        for values, part in zip(held, parts, strict=True)
    )
    of_decision, of_test = map(contest.pricing.take, parts)
    known, new = (features and features.take(part) for part in parts)
    return _score_arms(
        contest, HeldOut(decision, of_decision, seed, known), Bill(test, of_test, new)
    )


def _score_arms(contest: Contest, decision: HeldOut, bill: Bill) -> Scorecard:
    settings, test = contest.settings, bill.test
    card, asked = Scorecard.blank(settings), len(settings.ratios)
    all_ratios = np.append(settings.ratios, settings.curve_ratios)
    order = decision_order(decision.rows.outcomes, decision.seed, settings.size[0])
    raw = Sample(test, MetricOptions())
    for i, size in enumerate(settings.size):
        is_largest = size == settings.size[-1]
        ratios = all_ratios if is_largest else all_ratios[:asked]
        held_out = decision.take(order[:size])
        for j, (name, arm) in enumerate(contest.arms.items()):
            try:
                with collect_cautions() as notes:
                    fitted, thresholds = held_out.part(arm), held_out.thresholds(arm, ratios)
                    costs, misses = bill.of_arm(arm, fitted, thresholds, ratios)
            except Exception as error:
                if is_bug(error):
                    raise
                card.problems.append((size, name, "failed", failure_text(error)))
                continue
            card.problems += [(size, name, "warned", note.text) for note in notes]
            card.costs[i, :, j], card.thresholds[i, :, j] = costs[:asked], thresholds[:asked]
            card.misses[i, :, j] = misses[:asked]
            if is_largest:
                card.curve[:, j] = costs[asked:]
    card.oracle, card.curve_oracle = np.split(bill.oracle(all_ratios), [asked])
    card.blind, card.all_misses = blind_costs(test, bill.pricing, settings.ratios)
    isotonic, platt = (
        Sample(test.rescored(held_out.map(contest.arms[name])(test.scores)), raw.options)
        for name in ("isotonic_tstar", "platt_tstar")
    )
    card.diagnostics = _diagnostics(raw, isotonic, platt)
    return card


def _diagnostics(raw: Sample, isotonic: Sample, platt: Sample) -> dict[str, float]:
    loss = formulas.logarithmic_loss
    return {
        "auc": formulas.auc(raw),
        "brier": formulas.brier(raw),
        "log_loss": formulas.mean_loss(raw.rows, loss),
        "ece": formulas.ece(raw),
        "log_loss_isotonic": formulas.mean_loss(isotonic.rows, partial(loss, clip=1e-9)),
        "ece_isotonic": formulas.ece(isotonic),
        "log_loss_platt": formulas.mean_loss(platt.rows, loss),
        "ece_platt": formulas.ece(platt),
    }

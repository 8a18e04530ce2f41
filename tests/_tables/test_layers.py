import pandas as pd
import pytest

import calibridge as cb
from tests.reference import read_csv

LONG = read_csv("imputed_rows.csv").rename(columns={".imp": "m"})
COPIES = LONG[LONG.m > 0]


def diagnose(table, **options):
    return cb.diagnose(table, outcome="y", score="p", imputation="m", metrics="auc", **options)


def test_a_copy_0_is_left_out_only_if_it_is_incomplete():
    expected = diagnose(COPIES).metrics
    pd.testing.assert_frame_equal(diagnose(COPIES.assign(m=COPIES.m - 1)).metrics, expected)
    for table in (LONG, LONG.dropna(), LONG.sample(frac=1, random_state=0)):
        with pytest.warns(cb.CalibrationWarning, match="Copy 0 of 'm'"):
            pd.testing.assert_frame_equal(diagnose(table).metrics, expected)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (COPIES.drop(index=[330, 331]), {}, "Copy 1 has 160, but copy 2 has 158"),
        (COPIES[COPIES.m == 1], {}, "needs from 2 to 1,000 imputed copies, and 'm' numbers 1"),
        (COPIES.assign(m=COPIES.m.where(COPIES.index != 200)), {}, "'m' has 1 missing value"),
        (COPIES, {"stream": True}, r"imputation \(--imputation\) cannot be streamed"),
        (COPIES, {"trials": ".id"}, "trials and imputation cannot be combined"),
        (COPIES, {"cluster": "m"}, "cannot be both cluster and imputation"),
    ],
)
def test_refusals(table, options, cause):
    with pytest.raises(cb.InputError, match=cause):
        diagnose(table, **options)


def test_the_commands_take_it(run):
    LONG.to_csv("long.csv", index=False)
    named = "long.csv --outcome y --score p --imputation m"
    assert "imputed copies in m" in " ".join(run(f"metrics {named}").output.split())
    assert "imputation 'm'" in " ".join(run(f"fit {named} --out rule.json").output.split())


@pytest.mark.parametrize("crossed", [False, True])
def test_strata_of_cases_and_controls_are_refused(table, crossed):
    table["s"] = table.y.astype(str) + (table.site if crossed else "")
    with pytest.raises(cb.InputError, match="follow from the outcome"):
        cb.diagnose(table, outcome="y", score="good", strata="s")


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_but_not_strata_in_which_events_are_too_rare_to_be_seen(table):
    rare = table.assign(y=(table.index % 200 == 0) * 1, s=table.index // 50)
    assert cb.diagnose(rare, outcome="y", score="good", strata="s").settings.strata == "s"

"""Record the installed calibridge's interface, files, pickles and values in the folder named."""

import dataclasses
import gzip
import inspect
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.naive_bayes import GaussianNB

import calibridge as cb
from calibridge._cli import main as commands
from tests._validation import recorded

METHODS = [
    *("none", "platt", "platt_chapter", "isotonic", "isotonic_chapter", "beta", "beta_chapter"),
    *("locfit_0", "locfit_1", "locfit_2", "shrinkage", "intercept"),
]
CALLED = ["fit", "predict", "predict_proba", "transform", "decide", "to_sql", "from_calibrator"]
COSTS = {"cost_fp": 3, "cost_fn": 1}
# Enough points that the first release's maps built their look-up tables, and pickled them.
POINTS = np.linspace(0, 1, 10_001)
DESIGNS = {
    "frequencies": {"weight": "cases"},
    "fractions": {"weight": "w"},
    "clusters": {"cluster": "ward"},
    "survey": {"sampling_weight": "w", "cluster": "ward", "weight": "cases"},
    "censored": {"follow_up": "time", "horizon": 20},
    "censored survey": {"follow_up": "time", "horizon": 20, "sampling_weight": "w"},
    "censored by score": {"follow_up": "time", "horizon": 20, "censoring": "score"},
    "trials": {"trials": "cases"},
}
ACTIONS = {"pay": {0: 0, 1: 9}, "review": {0: 1, 1: 2}, "block": {0: 5, 1: 0}}
CLASSES = {"outcome": "pet", "score": ["cat", "dog", "owl"], "classes": ["cat", "dog", "owl"]}
PET_COSTS = {"feed": {"cat": 0, "dog": 1, "owl": 4}, "free": {"cat": 3, "dog": 2, "owl": 0}}
#: With the three rules of `fitted_objects`, these have every kind of policy and of design.
RULES = {
    "rule by gain": {"cost_fp": 3, "cost_fn": "amount", "cost_tp": 0.5, "method": "platt"},
    "rule by score": {"min_recall": 0.8, "max_rate": 0.9, "confidence": 0.9, "group": "site"},
    "rule by prevalence": {**COSTS, "prevalence": 0.7, "method": "locfit_2"},
    "rule of a map alone": {"method": "beta"},
    "rule of actions": {"costs": ACTIONS, "group": "site"},
    "rule by shared limit": {**COSTS, "max_rate": 0.2, "group": "site", "limits": "shared"}
    | {"confidence": None},
    **{f"rule for {name}": COSTS | design for name, design in DESIGNS.items()},
}


def rows():
    table, row = cb.chapter.sim_data(400, seed=5, alpha=2), np.arange(400)
    return table.assign(
        site=np.resize(["north", "south"], 400),
        w=np.resize([1, 2, 0.5, 3], 400),
        cases=1 + row % 3,
        ward=row % 37,
        time=1 + row * 7 % 31,
        amount=1 + row % 11,
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(row // 3, "D"),
        pet=np.where(table.d, "cat", np.where(row % 3, "dog", "owl")),
        **dict(zip(CLASSES["score"], three_classes(table.p_u).T, strict=True)),
    )


def three_classes(p):
    return np.column_stack([p, (1 - p) * (0.8 - p / 2), (1 - p) * (0.2 + p / 2)])


def fitted_objects():
    table, named = rows(), {"outcome": "d", "score": "p_u"}
    found = {name: cb.make_calibrator(name).fit(table.p_u, table.d) for name in METHODS}
    calibrators = {"default": None, "beta": "beta", "foreign": IsotonicRegression()}
    calibrators["foreign"].set_params(out_of_bounds="clip")
    for name, calibrator in calibrators.items():
        model = cb.CalibratedClassifier(GaussianNB(), calibrator=calibrator)
        found[f"classifier {name}"] = model.fit(table[["p_u"]].to_numpy(), table.d)
    ensemble = cb.CalibratedClassifier(GaussianNB(), ensemble=True, cv=2)
    found["classifier ensemble"] = ensemble.fit(table[["p_u"]].to_numpy(), table.d)
    found["rule"] = cb.fit_rule(table, **named, **COSTS)
    found["rule by weight"] = cb.fit_rule(table, **named, **COSTS, weight="w")
    found["rule by group"] = cb.fit_rule(
        table, **named, **COSTS, group="site", method="isotonic", cutoff="empirical"
    )
    found["rule from a calibrator"] = cb.Rule.from_calibrator(found["beta"], **COSTS)
    found |= {name: cb.fit_rule(table, **named, **given) for name, given in RULES.items()}
    return found | of_classes(table)


def of_classes(table):
    found, matrix = {}, three_classes(table.p_u)
    for method in ("shrinkage", "temperature"):
        found[f"matrix {method}"] = cb.MulticlassCalibrator(method).fit(matrix, table.pet)
    for method in ("shrinkage", "temperature", "isotonic"):
        model = cb.CalibratedClassifier(GaussianNB(), calibrator=method)
        found[f"classifier of classes {method}"] = model.fit(table[["p_u"]].to_numpy(), table.pet)
        rule = cb.fit_rule(table, **CLASSES, method=method, costs=PET_COSTS)
        found[f"rule of classes {method}"] = rule
    return found


def predictions(name, fitted):
    if name.startswith("classifier"):
        values = fitted.predict_proba(POINTS[:, None])[:, 1]
    elif name.startswith("matrix"):
        values = fitted.predict(three_classes(POINTS))[:, 1]
    elif name.startswith("rule"):
        scores = three_classes(POINTS) if "classes" in name else POINTS
        group = np.resize(["north", "south", "south"], len(POINTS)) if fitted.group else None
        costs = {"cost_fn": 1 + np.arange(len(POINTS)) % 7} if fitted.cost_fn == "amount" else {}
        acts = 0 if "alone" in name else fitted.decide(scores, group=group, **costs)
        if fitted.costs is not None:
            acts = np.array([list(fitted.costs).index(action) for action in acts])
        values = fitted.predict(scores, group=group).reshape(len(scores), -1)[:, -1] + 10 * acts
    else:
        values = fitted.predict(POINTS)
    return values[::250].tolist()


def results():
    table, named = rows(), {"outcome": "d", "score": ["p_u", "p"]}
    return {
        "diagnosis": cb.diagnose(
            table, **named, group="site", n_resamples=80, compare_calibrators=True
        ),
        "dated diagnosis": cb.diagnose(table, outcome="d", score="p_u", date="day", margin=0.1),
        "scanned diagnosis": cb.diagnose(
            table.round({"p_u": 1}), outcome="d", score="p_u", feature="x1", **DESIGNS["censored"]
        ),
        "class diagnosis": cb.diagnose(table, **CLASSES, relative_margin=0.5),
        "contest": cb.run_contest(table, **named, cost_ratio=[1, 2], size=200, seeds=2, n_jobs=1),
        "simulation": cb.simulate(replications=1, n_obs=200, alpha=2, n_jobs=1),
    }


def estimates():
    table = rows()
    y, p = table.d, table.p_u
    weighted = ["brier", "auc", "ece", "ici", "e90", "miscalibration", "calibration_slope"]
    return {
        **cb.calibration_metrics(y, p).to_dict(),
        **cb.calibration_metrics(y, p, metrics=weighted, sample_weight=table.w)
        .add_prefix("weighted ")
        .to_dict(),
        "best_threshold": cb.best_threshold(y, p, **COSTS),
        "expected_cost": cb.expected_cost(y, p, threshold=0.3, **COSTS),
    } | {
        f"{design} {name}": value
        for design, options in DESIGNS.items()
        for name, value in under_design(table, options, weighted).items()
    }


def under_design(table, options, metrics):
    found = cb.diagnose(table, outcome="d", score="p_u", metrics=metrics, **options)
    benefit = found.net_benefit.query("less == 'act on none' and threshold in [0.1, 0.3]")
    return {
        **dict(zip(metrics, found.metrics.value, strict=True)),
        **{f"net benefit at {row.threshold}": row.value for row in benefit.itertuples()},
    }


def arguments(function):
    return [
        [name, item.kind.name, None if item.default is item.empty else repr(item.default)]
        for name, item in inspect.signature(function).parameters.items()
    ]


def fields(value):
    """The public attributes of a result, with the columns or fields of each."""
    if isinstance(value, pd.DataFrame):
        return dict.fromkeys(value.columns)
    if not dataclasses.is_dataclass(value):
        return None
    return {name: fields(getattr(value, name)) for name in dir(value) if name[0] != "_"}


def interface(objects):
    calls = {}
    for prefix, module in {"": cb, "chapter.": cb.chapter, "plots.": cb.plots}.items():
        for name in module.__all__:
            item = getattr(module, name)
            if callable(item) and not (inspect.isclass(item) and issubclass(item, Exception)):
                calls[prefix + name] = arguments(item)
            for method in CALLED:
                if hasattr(item, method):
                    calls[f"{name}.{method}"] = arguments(getattr(item, method))
    flags = {
        name: sorted(flag for option in command.params for flag in option.opts)
        for name, command in commands.commands.items()
    }
    shown = {name: fields(value) for name, value in objects.items()}
    return {"names": sorted(cb.__all__), "calls": calls, "flags": flags, "fields": shown}


def described(objects, found):
    comparison = cb.paired_comparison([1, 2, 4], [1, 1, 1], margin=1)
    return found | {"rule": objects["rule"], "comparison": comparison}


def main(folder):
    folder.mkdir()
    given = recorded.GIVEN | {"r_source": recorded.GIVEN["r_source"].relative_to(Path.cwd())}
    cb.validate(**given, pairs=recorded.PAIRS, cases=9, record=folder / "answers.json")
    objects, found = fitted_objects(), results()
    values = {name: predictions(name, fitted) for name, fitted in objects.items()}
    (folder / "objects.pickle.gz").write_bytes(gzip.compress(pickle.dumps(objects), mtime=0))
    (folder / "values.json").write_text(json.dumps({"predicted": values, "estimated": estimates()}))
    (folder / "interface.json").write_text(json.dumps(interface(described(objects, found))))
    for name, result in found.items():
        cb.save_results(result, place := folder / name.replace(" ", "-"))
        (place / "report.html").unlink()
    (folder / "rules").mkdir()
    for name in (name for name in objects if name.startswith("rule")):
        cb.save_rule(objects[name], folder / "rules" / f"{name.replace(' ', '-')}.json")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

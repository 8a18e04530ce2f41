"""R CMD check, and the R package against Python."""

import inspect
import json
import os
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import calibridge as cb
from calibridge._calibrators.method_table import METHODS
from tests.correction_cases import ODDS, ROWS, answers, corrected_rule, fitted_rules, planted
from tests.generated import generate
from tests.label_cases import DIFFERENT, OLDER, SAME, numbered_rule
from tests.reference import FOLDER
from tests.rule_cases import MAPS, in_python, probing_rows, write_every_rule

pytestmark = pytest.mark.r
CHECK = """
for (path in Sys.glob(file.path(Sys.getenv("PACKAGE"), "R", "*.R"))) source(path)
for (case in jsonlite::read_json("cases.json", simplifyVector = TRUE, simplifyDataFrame = FALSE)) {
  rule <- load_rule(case$file)
  found <- predict.calibridge_rule(rule, rep(0.5, length(case$labels)), group = case$labels)
  if (any(round(100 * found) != case$parts)) stop(case$file, ": ", toString(found))
}
"""
PACKAGE = Path(__file__).parents[1] / "r" / "calibridge"
PREDICT = """
scores <- readBin("scores", "double", 1e5)
for (path in Sys.glob("*.json")) {
  rule <- calibridge::load_rule(path)
  group <- if (!is.null(rule$group)) rep_len(names(rule$parts), length(scores))
  both <- c(predict(rule, scores, group = group), predict(rule, scores, "decision", group))
  writeBin(both, paste0(path, ".out"))
}
stopifnot(!"reticulate" %in% loadedNamespaces())
"""
DECIDE = """
rows <- read.csv("rows.csv")
for (name in c("p", "amount")) rows[[name]] <- readBin(name, "double", nrow(rows))
for (path in Sys.glob("*.json")) {
  rule <- calibridge::load_rule(path)
  unseen <- if (is.null(rule$group)) "refuse" else "pooled"
  found <- predict(rule, rows, unseen_group = unseen)
  if (!endsWith(path, "-none.json")) {
    decided <- predict(rule, rows, "decision", unseen_group = unseen)
    if (is.character(decided)) decided <- match(decided, rownames(rule$costs)) - 1
    found <- c(found, decided)
  }
  writeBin(found, paste0(path, ".out"))
}
stopifnot(!"reticulate" %in% loadedNamespaces())
"""
CORRECT = """
library(calibridge)
rows <- transform(read.csv("rows.csv"), day = as.Date(day), shop = factor(shop))
rows$insured <- as.logical(rows$insured)
for (path in Sys.glob("*.json")) {
  write.csv(generics::augment(print(load_rule(path)), rows), paste0(path, ".csv"))
}
cells <- lapply(jsonlite::read_json("awkward"), function(x) unlist(replace(x, !lengths(x), NA)))
writeBin(predict(load_rule("by_hand"), data.frame(cells)), "by_hand.out")
try(predict(load_rule("0.json"), rows[names(rows) != "shop"]))
stopifnot(!"reticulate" %in% loadedNamespaces())
"""
STORE = """
set.seed(1)
p <- runif(400)
rows <- data.frame(p, y = rbinom(400, 1, p^2), age = sample(400) %% 70)
saveRDS(calibridge::diagnose(rows, "y", "p", feature = age), "found.rds")
# Workers that outlived R would hold its output open for five minutes.
x <- calibridge::run_simulation(replications = 2, alpha = 3, methods = "platt", n_jobs = 2)
"""
SHOW = """
library(calibridge)
found <- readRDS("found.rds")
print(found)
stopifnot("brier" %in% as.data.frame(found)$metric, inherits(lcs, "prob_metric"))
stopifnot(generics::glance(found)$verdict == "miscalibrated")
plot(found)
for (type in c("calibration", "net_benefit", "feature")) {
  ggplot2::ggsave("figure.pdf", ggplot2::autoplot(found, type) + ggplot2::theme_bw())
}
stopifnot(!c("reticulate", "yardstick") %in% loadedNamespaces())
"""
CURVES_AND_METRICS = ["calibration_metrics", "calibration_curve", "decision_curve"]


def test_r_matches_labels(tmp_path):
    texts = [(i, str(f)) for i, forms in enumerate(SAME.values(), 1) for f in forms]
    texts = [(i, text) for i, text in texts if "day" not in text and "seconds" not in text]
    cases = [
        (list(SAME), [text for _, text in texts], [i for i, _ in texts]),
        (DIFFERENT, DIFFERENT, list(range(1, len(DIFFERENT) + 1))),
        *((["other", stored], [stored, label], [2, 2]) for stored, label in OLDER),
    ]
    records = []
    for i, (stored, labels, parts) in enumerate(cases):
        numbered_rule(tmp_path / f"{i}.json", stored)
        records.append({"file": f"{i}.json", "labels": labels, "parts": parts})
    (tmp_path / "cases.json").write_text(json.dumps(records))
    r(tmp_path, "Rscript", "-e", CHECK, PACKAGE=str(PACKAGE))


def r(folder, *command, **settings):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True, timeout=280
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def check_package(folder, program, **settings):
    # An empty local repository keeps the check off the network.
    (folder / "src/contrib").mkdir(parents=True)
    (folder / "src/contrib/PACKAGES").touch()
    (folder / "profile").write_text('options(repos = c(CRAN = Sys.getenv("EMPTY_REPOSITORY")))\n')
    r(folder, "R", "CMD", "build", PACKAGE)
    return r(
        folder,
        *(program, "CMD", "check", "--no-manual", *folder.glob("*.tar.gz")),
        R_PROFILE_USER=str(folder / "profile"),
        EMPTY_REPOSITORY=folder.as_uri(),
        **settings,
    )


def test_r_cmd_check(tmp_path):
    log = check_package(tmp_path, "R", RETICULATE_PYTHON=sys.executable)
    assert "Status: OK" in log, log
    tested = (tmp_path / "calibridge.Rcheck/tests/testthat.Rout").read_text()
    assert re.search(r"FAIL 0 \| WARN 0 \| SKIP 0 \| PASS [1-9]", tested), tested


def test_r_cmd_check_without_the_suggested_packages(tmp_path):
    """R cannot hide the packages in its own library, so this R is links to all but those."""
    home, bare = Path(r(tmp_path, "R", "RHOME").strip()), tmp_path / "R"
    kept = 'writeLines(find.package(c(rownames(installed.packages(NULL, "base")), "jsonlite")))'
    packages = map(Path, r(tmp_path, "Rscript", "-e", kept).splitlines())
    links = {
        bare / path.name: path
        for path in home.iterdir()
        if path.name not in ("bin", "library", "site-library")
    }
    links |= {
        bare / "bin" / path.name: path for path in (home / "bin").iterdir() if path.name != "R"
    }
    for link, path in (links | {bare / "library" / path.name: path for path in packages}).items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    script = (home / "bin/R").read_text()
    (bare / "bin/R").write_text(re.sub("(?m)^R_HOME_DIR=.*", f"R_HOME_DIR={bare}", script))
    (bare / "bin/R").chmod(0o755)
    nowhere = dict.fromkeys(["R_LIBS", "R_LIBS_USER", "R_LIBS_SITE"], str(bare / "library"))
    log = check_package(tmp_path, bare / "bin/R", _R_CHECK_FORCE_SUGGESTS_="false", **nowhere)
    assert re.search("suggested but not available.*dplyr.*ggplot2.*yardstick", log, re.DOTALL), log
    assert "Status: OK" in log, log


@pytest.mark.filterwarnings("ignore::calibridge.CalibrationWarning")
def test_r_predicts_as_python_does_with_no_python(tmp_path, r_library):
    points = [np.linspace(0, 1, 1001)]
    for seed in range(9):
        _, y, p = generate(seed, rows=200)
        points.append(p)
        for method in METHODS:
            options = {"method": method, "cutoff": "empirical", "cost_fp": 2, "cost_fn": 1}
            rule = cb.fit_rule({"y": y, "p": p}, outcome="y", score="p", **options)
            cb.save_rule(rule, tmp_path / f"{method}-{seed}.json")
    (tmp_path / "kinds.json").write_bytes((FOLDER / "rule_v1.json").read_bytes())
    scores = np.concatenate(points)
    scores.tofile(tmp_path / "scores")
    r(tmp_path, "Rscript", "-e", PREDICT, R_LIBS=r_library)
    for path in tmp_path.glob("*.json"):
        rule = cb.load_rule(path)
        group = np.resize(list(rule.threshold), len(scores)) if rule.group else None
        expected = np.append(rule.predict(scores, group=group), rule.decide(scores, group=group))
        assert_allclose(np.fromfile(f"{path}.out"), expected, rtol=0, atol=1e-12, err_msg=path.name)


def test_r_decides_as_python_does_for_every_map_and_policy(tmp_path, r_library):
    write_every_rule(tmp_path)
    rows = probing_rows([*MAPS, "unseen"])
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv")
    for name in "p", "amount":  # as bytes, since R's reader may miss the last bit
        rows[name].tofile(tmp_path / name)
    r(tmp_path, "Rscript", "-e", DECIDE, R_LIBS=r_library)
    for path in tmp_path.glob("*.json"):
        rule = cb.load_rule(path)
        expected = np.ravel(
            in_python(rule, rows, unseen_group="pooled" if rule.group else "refuse")
        )
        assert_allclose(np.fromfile(f"{path}.out"), expected, rtol=0, atol=1e-12, err_msg=path.name)


def test_r_corrects_as_python_does(tmp_path, r_library):
    rows, rules = planted(1, 300), list(fitted_rules(planted(0, 4000)))
    rows.to_csv(tmp_path / "rows.csv")
    corrected_rule(tmp_path / "by_hand")
    (tmp_path / "awkward").write_text(json.dumps(ROWS))
    for i, rule in enumerate(rules):
        cb.save_rule(rule, tmp_path / f"{i}.json")
    said = r(tmp_path, "Rscript", "-e", CORRECT, R_LIBS=r_library)
    assert all(words in said for words in ("shop = west: odds x 0.", "has a new label", "'shop'"))
    assert_allclose(np.fromfile(tmp_path / "by_hand.out"), ODDS / (1 + ODDS), rtol=1e-13)
    for i, rule in enumerate(rules):
        found, (p, *decisions) = pd.read_csv(tmp_path / f"{i}.json.csv"), answers(rule, rows)
        assert_allclose(found[".probability"], p, rtol=0, atol=1e-12)
        assert found.filter([".decision"]).T.to_numpy().tolist() == np.array(decisions).tolist()


@pytest.mark.parametrize(
    ("function", "page"),
    [
        *((name, "calibration_metrics") for name in CURVES_AND_METRICS),
        *[("diagnose", "diagnose"), ("fit_rule", "load_rule"), ("Rule.to_sql", "to_sql")],
        *[("run_contest", "run_contest"), ("simulate", "run_contest")],
    ],
)
def test_every_option_is_in_the_r_manual(function, page):
    text = (PACKAGE / "man" / f"{page}.Rd").read_text(encoding="utf-8")
    named = re.findall(r"\\(?:code|item)\{([\w, ]+)\}", text)
    options = set(inspect.signature(attrgetter(function)(cb)).parameters) - {"self", "progress"}
    assert options - set(", ".join(named).split(", ")) == set()


def test_a_stored_result_is_shown_in_r_alone_and_is_reported_in_a_new_process(tmp_path, r_library):
    r(tmp_path, "Rscript", "-e", STORE, R_LIBS=r_library, RETICULATE_PYTHON=sys.executable)
    assert "p is not calibrated" in r(tmp_path, "Rscript", "-e", SHOW, R_LIBS=r_library)
    report = 'calibridge::write_report(readRDS("found.rds"), "report.html")'
    r(tmp_path, "Rscript", "-e", report, R_LIBS=r_library, RETICULATE_PYTHON=sys.executable)
    assert "p is not calibrated" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_without_python_it_explains_on_first_use(tmp_path, r_library):
    code = "library(calibridge); cat(try(calibration_metrics(0:1, 0:1), silent = TRUE))"
    log = r(
        tmp_path, "Rscript", "-e", code, R_LIBS=r_library, RETICULATE_PYTHON=str(tmp_path / "none")
    )
    assert "needs the Python package calibridge" in log


def test_the_r_package_has_pythons_version():
    assert f"\nVersion: {cb.__version__}\n" in (PACKAGE / "DESCRIPTION").read_text()

# These need no Python. The example rule is isotonic on scores .1 .2 .4 .8 and outcomes 0 1 0 1.
example <- system.file("extdata", "rule.json", package = "calibridge")

edited <- function(pattern, replacement) {
  path <- tempfile(fileext = ".json")
  writeLines(sub(pattern, replacement, readLines(example)), path)
  path
}

test_that("a rule predicts and decides", {
  rule <- load_rule(example)
  expect_equal(predict(rule, c(0, 0.15, 0.3, 0.6, 1)), c(0, 0.25, 0.5, 0.75, 1))
  expect_identical(predict(rule, data.frame(P = c(0.3, 0.9)), type = "decision"), c(FALSE, TRUE))
  expect_output(print(rule), "Act from probability 0.75")
  expect_false(any(predict(load_rule(edited("0.75", '"never"')), 1, type = "decision")))
})

test_that("a rule survives saveRDS and save_rule, and an edited one is not saved as it was", {
  stored <- tempfile()
  saveRDS(load_rule(example), stored)
  rule <- readRDS(stored)
  save_rule(rule, stored)
  expect_identical(readLines(stored), readLines(example))
  rule$cost_fp <- 9
  expect_error(save_rule(rule, stored), "edited")
})

test_that("damaged and newer files are refused by name", {
  newer <- edited('"version": 1', '"version": 5')
  expect_error(load_rule(newer), paste0(basename(newer), ": It has format version 5"))
  expect_error(load_rule(edited('"knots"', '"nots"')), "'knots' is missing")
  expect_error(load_rule(edited("0.4", "0.05")), "do not rise")
  expect_error(load_rule(edited("^}", "")), "damaged")
  expect_error(load_rule(edited('"isotonic"', paste0(strrep("[", 30), strrep("]", 30)))), "nesting")
})

test_that("bad scores are refused", {
  rule <- load_rule(example)
  expect_error(predict(rule, c(1L, NA)), "missing values: 1")
  expect_error(predict(rule, data.frame(q = 1)), "one column 'p'")
  expect_error(predict(rule, 0.5, group = "a"), "without groups")
})

# Group "a" acts on the gain at a third of the odds, and the pooled part on the score.
second_version <- function(pattern = "^", replacement = "") {
  path <- tempfile(fileext = ".json")
  writeLines(sub(pattern, replacement, '{
    "format": "calibridge-rule", "version": 2, "method": "none", "score": "p", "group": "site",
    "event": 1, "cost_fp": 2, "cost_fn": "amount", "cost_tp": 1, "cost_tn": 0, "parts": [
      {"group": null, "policy": {"kind": "score", "threshold": 0.9}, "map": {"kind": "identity"}},
      {"group": "a", "policy": {"kind": "gain", "threshold": 0},
       "map": {"kind": "odds_ratio", "ratio": 0.25, "map": {"kind": "identity"}}}
    ]}'), path)
  load_rule(path)
}

test_that("costs by row come from the table or from arguments", {
  rule <- second_version()
  # The probability is 0.2, so acting gains 0.2 (amount - 1) - 1.6, which is 0 at 9.
  rows <- data.frame(p = 0.5, site = "a", amount = c(8, 9, 10))
  expect_equal(predict(rule, rows[1:2]), rep(0.2, 3))
  expect_identical(predict(rule, rows, "decision"), c(FALSE, TRUE, TRUE))
  expect_identical(predict(rule, 0.5, "decision", "a", cost_fn = 10), TRUE)
  expect_error(predict(rule, 0.5, "decision", "a"), "each row's 'amount', as cost_fn")
  expect_error(predict(rule, rows, "decision", cost_fn = 1:2), "one number for each row")
  expect_error(predict(rule, rows, "decision", cost_fn = c(9, NA, 9)), "missing")
  expect_error(predict(rule, rows, "decision", cost_fn = -1), "negative")
  expect_error(predict(rule, rows, "decision", cost_fp = 3), "takes no cost_fp")
  expect_output(print(rule), "a miss the row's 'amount'.*from expected gain 0 where site is a")
})

test_that("an unseen group gets the pooled part only if asked, and a missing one never", {
  rule <- second_version()
  rows <- data.frame(p = c(0.5, 0.9), site = "b", amount = 100)
  expect_error(predict(rule, rows), "no part for the group 'b'")
  expect_identical(predict(rule, rows, "decision", unseen_group = "pooled"), c(FALSE, TRUE))
  expect_error(predict(rule, 0.5, group = NA, unseen_group = "pooled"), "missing values")
  unpooled <- second_version('"group": null', '"group": "c"')
  expect_error(predict(unpooled, rows, unseen_group = "pooled"), "needs a pooled part")
})

test_that("damaged policies, costs and odds ratios are refused by name", {
  expect_error(second_version('"gain"', '"loss"'), "'kind' has a value")
  expect_error(second_version('"policy"', '"plan"'), "'policy' is missing")
  expect_error(second_version("0.25", "0"), "'ratio' has a value")
  expect_error(second_version('"amount"', "null"), "'cost_fn' has a value")
  expect_error(second_version('"cost_tn": 0', '"cost_tn": 2'), "cost_fp must be above cost_tn")
  expect_error(second_version('"a",', "null,"), "same group")
})

test_that("a rule counts far scores, and takes round-off at the ends", {
  rule_with <- function(map, basis = "null") {
    path <- tempfile(fileext = ".json")
    on.exit(unlink(path))
    writeLines(paste0(
      '{"format": "calibridge-rule", "version": 2, "method": "m", "score": "p", "group": null,',
      '"event": 1, "cost_fp": 1, "cost_fn": 1, "cost_tp": 0, "cost_tn": 0, "parts": [{',
      '"group": null, "policy": {"kind": "probability", "threshold": 0.5},',
      '"basis": ', basis, ', "map": ', map, "}]}"
    ), path)
    load_rule(path)
  }
  line <- '{"kind": "linear", "knots": [0.1, 0.2], "values": [0, 1]}'
  basis <- '{"rows": 9, "events": 3, "lowest_score": 0.1, "highest_score": 0.2}'
  expect_warning(predict(rule_with(line), c(2, 5, 0.9, 90, -999)), "4 scores far")
  expect_warning(predict(rule_with(line, basis), c(0.25, 0.9)), "1 score far")
  identity <- rule_with('{"kind": "identity"}')
  expect_identical(predict(identity, c(-1e-9, 1.0000001)), c(0, 1))
  expect_error(predict(identity, 1.000001), "outside")
})

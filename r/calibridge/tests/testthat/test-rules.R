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
  newer <- edited('"version": 1', '"version": 2')
  expect_error(load_rule(newer), paste0(basename(newer), ": It has format version 2"))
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

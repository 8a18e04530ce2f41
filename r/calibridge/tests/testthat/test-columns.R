skip_without_python()

rows$q <- round(rows$p, 2)
# What reaches Python, without the cost of an analysis.
resolved <- function(data, ...) with_columns(data, rlang::enquos(...))$options

test_that("bare names give the result of strings", {
  bare <- diagnose(rows, y, c(p, q), group = site, cluster = patient, metrics = "brier")
  text <- diagnose(rows, "y", c("p", "q"), group = "site", cluster = "patient", metrics = "brier")
  expect_identical(bare$metrics, text$metrics)
  expect_identical(fit_rule(rows, y, p, 1, amount), fit_rule(rows, "y", "p", 1, "amount"))
  expect_error(diagnose(rows, y, risk), "no column 'risk'")
  expect_error(diagnose(rows, y), "score is missing")
})

test_that("a variable that holds names wins over a column of its name", {
  q <- "p"
  site <- NULL
  amount <- 5
  both <- list("p", "q")
  expect_equal(
    resolved(rows, score = q, group = site, cost_fn = amount, feature = both),
    list(score = "p", group = NULL, cost_fn = 5, feature = both)
  )
  expect_equal(resolved(rows, score = .data$q, group = .data[[q]]), list(score = "q", group = "p"))
  q <- "misspelt"
  expect_equal(resolved(rows, score = q)$score, "misspelt")
  expect_equal(resolved(rows, score = c(q, "p", time))$score, c("misspelt", "p", "time"))
})

test_that("the values that a column was made from, or a function, do not win", {
  label <- as.character(rows$label)
  rows$date <- Sys.Date()
  expect_equal(
    resolved(rows, outcome = label, score = p, date = date),
    list(outcome = "label", score = "p", date = "date")
  )
  expect_error(resolved(rows, outcome = rows$y), "must name a column")
})

test_that("names pass through the user's own functions, and go with a path", {
  embracing <- function(column, ...) resolved(rows, score = {{ column }}, ...)
  expect_equal(embracing(q, group = site), list(score = "q", group = "site"))
  forgetting <- function(q) resolved(rows, score = q)
  expect_error(forgetting(absent), "'absent' not found")
  expect_warning(forgetting(rows$time), "not your function's argument")
  expect_no_warning(forgetting(rows$q))
  expect_equal(resolved("a.csv", score = c(old, new))$score, c("old", "new"))
  expect_error(resolved("a.csv", score = starts_with("p")), "not a path")
})

test_that("columns may be selected", {
  expect_equal(resolved(rows, feature = amount:time)$feature, c("amount", "time"))
  expect_equal(resolved(rows, score = c(starts_with("p"), -patient, q))$score, c("p", "q"))
  expect_error(resolved(rows, feature = starts_with("z")), "selects no column")
  expect_equal(resolved(rows, outcome = y, score = p:y)$score, "p")
  expect_error(resolved(rows, score = -p), "Add -p to it")
  expect_error(resolved(rows, outcome = patient == 1), "Add patient == 1 to it")
  expect_equal(resolved(rows, cost_tp = -1)$cost_tp, -1)
})

test_that("a selection of tidymodels' columns is one model", {
  table <- data.frame(truth = rows$label, .pred_class = rows$label, .pred_well = 1 - p, .pred_ill = p)
  chosen <- function(...) resolved(table, outcome = truth, score = starts_with(".pred"), ...)
  expect_equal(chosen(pos_label = "well")$score, ".pred_well")
  expect_error(chosen(), "Name the event with pos_label: ill, well")
  names(table)[3:4] <- c(".pred_no", ".pred_yes")
  expect_equal(chosen()[-1], list(score = c(".pred_no", ".pred_yes")))
  levels(table$truth) <- c("yes", "no")
  expect_equal(chosen()$score, ".pred_yes")
  levels(table$truth)[3] <- "maybe"
  table$.pred_maybe <- 0
  classes <- c("yes", "no", "maybe")
  expect_equal(chosen()[-1], list(score = paste0(".pred_", classes), classes = classes))
})

test_that("a Surv outcome gives survival's own risks", {
  Surv <- survival::Surv
  rows$ending <- factor(ifelse(rows$y == 1, 1, 2 * (rows$weight == 3)), 0:2, c("no", "ill", "dead"))
  rows$stored <- Surv(rows$time, rows$y + 1)
  risk <- function(...) {
    diagnose(rows, ..., horizon = 4, censoring = "independent", metrics = "brier")$follow_up$observed
  }
  plain <- 1 - summary(survival::survfit(stored ~ 1, rows), times = 4)$surv
  expect_equal(suppressWarnings(risk(Surv(event = y, time = time), p)), plain)
  expect_equal(suppressWarnings(risk(stored, p)), plain)
  states <- summary(survival::survfit(Surv(time, ending) ~ 1, rows), times = 4)$pstate
  expect_equal(suppressWarnings(risk(Surv(time, ending), p, pos_label = "ill")), states[2])
  expect_equal(suppressWarnings(risk(Surv(time, ending), p, pos_label = "dead")), states[3])

  expect_error(risk(Surv(time, ending), p), "pos_label must name .* ill, dead")
  expect_error(risk(Surv(time, ending), p, pos_label = "no"), "first level of a factor")
  expect_error(risk(Surv(time, weight - 1), p, drop_missing = TRUE), "make the status a factor")
  expect_error(risk(Surv(time, time + 1, y), p), "right-censored")
  expect_error(risk(stored, p, follow_up = time), "omit follow_up")
  expect_error(risk(stored, p, pos_label = 2), "omit pos_label")
  leaking <- resolved(rows, outcome = Surv(time, y), feature = c(y:site, time))
  expect_equal(leaking$feature, "site")
  expect_error(risk(stored, p, competing = 0), "omit competing")
  expect_error(run_contest(rows, outcome = stored, score = p), "no Surv outcome")
})

test_that("a duration as horizon is put in the units of the times", {
  rows$time <- as.difftime(rows$time, units = "days")
  expect_equal(resolved(rows, follow_up = time, horizon = as.difftime(1, units = "weeks"))$horizon, 7)
})

test_that("diagnose takes group_by() as group, and the others say that they do not", {
  grouped <- dplyr::group_by(rows, site)
  tests <- function(...) diagnose(..., outcome = y, score = p, metrics = "brier")$tests
  expect_identical(tests(grouped), tests(rows, group = site))
  expect_warning(other <- tests(grouped, group = weight), "group_by.site. is ignored")
  expect_setequal(other$group, c("(all)", 1:3))
  crossed <- tests(dplyr::group_by(rows, site, weight))
  expect_equal(
    crossed$events[crossed$group == "south, 2"], sum(rows$y[rows$site == "south" & rows$weight == 2])
  )
  expect_warning(rule <- fit_rule(grouped, y, p, 1, 4), "group_by.site. is ignored")
  expect_identical(rule, fit_rule(rows, y, p, 1, 4))
  expect_no_warning(fit_rule(grouped, y, p, 1, 4, group = site))
})

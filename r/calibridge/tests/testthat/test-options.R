skip_without_python()

test_that("clusters and sampling weights give the sandwich's standard error", {
  found <- diagnose(rows, "y", "p",
    cluster = "patient", sampling_weight = "amount", margin = 0.02, metrics = "calibration_slope"
  )
  fit <- glm(y ~ qlogis(p), quasibinomial, rows, weights = amount, epsilon = 1e-12)
  sums <- rowsum(model.matrix(fit) * rows$amount * (rows$y - fitted(fit)), rows$patient)
  bread <- summary(fit)$cov.unscaled
  expect_equal(found$metrics$value, coef(fit)[[2]], tolerance = 1e-6)
  error <- sqrt((bread %*% crossprod(sums) %*% bread)[2, 2] * 100 / 99)
  expect_equal(found$metrics$standard_error, error, tolerance = 1e-4)
  expect_equal(found$tests$verdict, "miscalibrated")
})

test_that("where picks rows, and a rule finds its features, by bare names", {
  found <- diagnose(rows, y, p, where = list(site = "north", weight = c(1, 3)), metrics = "brier")
  own <- rows[rows$site == "north" & rows$weight != 2, ]
  expect_equal(found$metrics$value, mean((own$p - own$y)^2))
  rows$y <- as.integer(runif(400) < ifelse(rows$site == "north", 0.9, 0.1))
  rule <- fit_rule(rows, y, p, feature = c(site, amount))
  expect_gt(mean(predict(rule, rows)[rows$site == "north"]), 0.8)
})

test_that("designs reach the functions of vectors", {
  brier <- calibration_metrics(rows$y, p, sampling_weight = rows$amount, metrics = "brier")
  expect_equal(brier$value, weighted.mean((p - rows$y)^2, rows$amount))
  in_order <- rows[order(rows$time), ]
  risk <- 1 - prod((1 - in_order$y / 400:1)[in_order$time <= 4])
  curve <- decision_curve(rows$y, p, 0,
    follow_up = rows$time, horizon = 4, censoring = "independent"
  )
  expect_equal(curve$act_on_all, risk)
  smooth <- function(...) calibration_curve(rows$y, p, method = "smooth", ...)
  both <- smooth(cluster = rows[c("patient", "site")])
  expect_equal(both, smooth(cluster = paste(rows$patient, rows$site)))
  expect_false(isTRUE(all.equal(both$lower, smooth()$lower)))
})

test_that("competing events and each score's own horizon reach Python", {
  timed <- transform(rows, status = factor(ifelse(y == 1, "ill", c("died", "lost"))), half = p / 2)
  expect_warning(
    found <- diagnose(timed, "status", c("p", "half"),
      pos_label = "ill", competing = "died", follow_up = "time", horizon = c(half = 2.5, p = 4),
      censoring = "independent", thresholds = 0.2, metrics = "auc"
    ),
    "before 4 follows the scores"
  )
  in_order <- timed[order(timed$time), ]
  unended <- c(1, cumprod(1 - (in_order$status != "lost") / 400:1))[1:400]
  steps <- unended * in_order$y / 400:1
  risks <- c(sum(steps[in_order$time <= 4]), sum(steps[in_order$time <= 2.5]))
  expect_equal(found$follow_up$observed, risks)
  expect_equal(unique(found$net_benefit$threshold), 0.2)
  middle <- quantile(rows$time, 0.5)
  named <- diagnose(rows, "y", "p", follow_up = "time", horizon = middle, metrics = "auc")
  expect_equal(named$follow_up$horizon, unname(middle))
})

test_that("curves equal R's own arithmetic", {
  bins <- calibration_curve(rows$y, p, method = "uniform", n_bins = 4)
  expect_equal(bins$observed, as.vector(tapply(rows$y, ceiling(p * 4), mean)))
  benefit <- mean((p >= 0.2) * (rows$y - (1 - rows$y) / 4))
  expect_equal(decision_curve(rows$y, p, c(0.2, 0.5))$net_benefit[1], benefit)
})

test_that("bad options are refused in plain words", {
  expect_error(diagnose(rows, "y", "p", drop_missing = NA), "^drop_missing must not be NA.$")
  expect_error(diagnose(rows, "y", "p", clustr = "patient"), "^diagnose.. has no option 'clustr'")
  expect_error(diagnose(rows, "y", "p", "site"), "by name")
  week <- as.difftime(1, units = "weeks")
  expect_error(diagnose(rows, "y", "p", follow_up = "time", horizon = week), "plain number")
  expect_error(decision_curve(rows$y, p, cluster = c(NA, rows$patient[-1])), "missing")
})

test_that("rules take costs by row, constraints and a prevalence", {
  rule <- fit_rule(rows, "y", "p", 1, "amount", method = "none")
  expect_equal(predict(rule, rows, "decision"), p >= 1 / (1 + rows$amount))
  expect_match(to_sql(rule, "claims", cost_fn = "loss"), '"loss".*FROM "claims"')
  rule <- fit_rule(rows, "y", "p", min_recall = 0.9)
  expect_gte(mean(predict(rule, rows, "decision")[rows$y == 1]), 0.9)
  recall <- as.data.frame(rule, table = "performance")$value[1]
  expect_output(print(rule), paste0("min_recall = 0.9.*recall +", signif(recall, 3)))
  expect_equal(as.data.frame(rule)$events, sum(rows$y))
  rule <- fit_rule(rows, "y", "p", 1, 4, method = "platt_chapter", prevalence = 0.1)
  expected <- coef(glm(y ~ p, binomial, rows)) + c(qlogis(0.1) - qlogis(mean(rows$y)), 0)
  expect_equal(unname(coef(rule)), unname(expected), tolerance = 1e-6)
})

test_that("coefficients and their errors equal glm's, however the event is spelt", {
  table_of <- function(...) {
    unname(coef(summary(glm(..., family = binomial, data = rows, epsilon = 1e-12)))[, 1:2])
  }
  expected <- table_of(y ~ p)
  outcomes <- list(rows$y, rows$y == 1, c("No", " Yes")[rows$y + 1], c("0.0", "1.0")[rows$y + 1])
  fits <- c(
    lapply(outcomes, fit_calibrator, p, "platt_chapter"),
    list(fit_calibrator(rows$label, p, "platt_chapter", pos_label = "ill"))
  )
  for (fit in fits) {
    expect_equal(unname(as.matrix(as.data.frame(fit)[-1])), expected, tolerance = 1e-6)
  }
  shift <- as.data.frame(fit_calibrator(rows$y, p, "intercept"))
  expect_equal(unname(unlist(shift[-1])), table_of(y ~ offset(qlogis(p))), tolerance = 1e-6)
  beta <- coef(fit_calibrator(rows$y, p, "beta"))[c("c", "a", "b")]
  expect_equal(unname(beta), table_of(y ~ log(p) + I(-log(1 - p)))[, 1], tolerance = 1e-6)
  expect_error(coef(fit_calibrator(rows$y, p, "isotonic")), "isotonic has no coefficients")
  by_site <- coef(fit_rule(rows, "y", "p", 1, 1, method = "platt", group = "site"))
  expect_equal(dimnames(by_site), list(c("north", "south"), c("intercept", "slope")))
})

test_that("counts give grades, and a margin gives a pass", {
  counts <- data.frame(p = c(0.1, 0.3), n = c(9000L, 4000L), y = c(910L, 1180L))
  found <- diagnose(counts, "y", "p", trials = "n", relative_margin = 0.2, metrics = "brier")
  expect_true(found$passed)
  expect_equal(found$grades$lower[1], binom.test(910, 9000)$conf.int[1])
  expect_false(diagnose(counts, "y", "p", trials = "n", metrics = "brier")$passed)
})

test_that("a table of costs may be a list, a matrix or a data frame", {
  costs <- rbind(approve = c(well = 0, ill = 10), review = c(1, 1), ask = c(5, 5), decline = c(4, 0))
  forms <- list(costs, asplit(costs, 1), data.frame(action = rownames(costs), costs))
  for (form in forms) {
    rule <- fit_rule(rows, "label", "p", pos_label = "ill", method = "none", costs = form)
    expect_equal(predict(rule, c(0.09, 0.1, 0.75), "decision"), c("approve", "review", "decline"))
  }
  expect_output(print(rule), "'review' at a probability from 0.1 to 0.75.*Never best.*'ask'")
})

test_that("limits have 95% confidence unless it is NULL", {
  caught <- function(rule) sum(predict(rule, rows, "decision")[rows$y == 1])
  events <- sum(rows$y)
  rule <- fit_rule(rows, "y", "p", min_recall = 0.8, method = "none")
  expect_equal(caught(rule), qbinom(0.95, events, 0.8) + 1)
  expect_output(print(rule), "confidence = 0.95.*not trained on.these rows, which calibridge cannot")
  rule <- fit_rule(rows, "y", "p", min_recall = 0.8, method = "none", confidence = NULL)
  expect_equal(caught(rule), ceiling(0.8 * events))
  expect_error(fit_rule(rows, "y", "p", min_recall = 0.999), "too few.*confidence = NULL")
})

test_that("a map alone has no decisions, and groups can share a limit", {
  rule <- fit_rule(rows, "y", "p", method = "none")
  expect_equal(predict(rule, 0.3), 0.3)
  expect_error(predict(rule, 0.3, "decision"), "map alone")
  shared <- fit_rule(rows, "y", "p",
    group = "site", max_rate = 0.1, limits = "shared",
    confidence = NULL
  )
  expect_equal(sum(predict(shared, rows, "decision")), 40)
})

test_that("a feature of dates is scanned as dates", {
  dated <- transform(rows, day = as.Date("2024-01-01") + 0:3, y = replace(y, 0:399 %% 4 == 3, 1))
  found <- diagnose(dated, "y", "p", feature = c("site", "day"), metrics = "brier")
  expect_equal(found$features$segment[1], "day = 2024-01-04")
})

test_that("imputed copies are refused, pooled or taken as they are", {
  long <- rbind(cbind(rows, .imp = 1), cbind(rows, .imp = 2))
  slope <- function(...) diagnose(outcome = y, score = p, metrics = "calibration_slope", ...)$metrics
  expect_error(slope(long), "numbers imputed copies")
  error <- slope(rows)$standard_error
  expect_equal(slope(long, imputation = .imp)$standard_error, error)
  expect_equal(slope(long, cluster = FALSE)$standard_error, error / sqrt(2))
})

test_that("a logistic update is glm's", {
  fit <- glm(y ~ qlogis(p), binomial, rows, epsilon = 1e-12)
  expect_equal(unname(coef(fit_calibrator(rows$y, rows$p, "logistic"))), unname(coef(fit)))
})

skip_without_python()

test_that("metrics take factors and equal R's own arithmetic", {
  wanted <- c("brier", "calibration_slope")
  found <- calibration_metrics(rows$label, p, pos_label = "ill", metrics = wanted)
  slope <- coef(glm(y ~ qlogis(p), binomial, rows))[[2]]
  expected <- data.frame(metric = wanted, value = c(mean((p - rows$y)^2), slope))
  expect_equal(found, expected, tolerance = 1e-6)
})

test_that("Python's errors and warnings arrive as R's", {
  expect_error(calibration_metrics(rows$label, p), "^y has the labels .* as 0.$")
  expect_error(calibration_metrics(c(0L, 1L, NA), c(0.1, 0.2, 0.3)), "1 missing value")
  expect_error(calibration_metrics(factor(c("no", "yes", NA)), c(0.1, 0.2, 0.3)), "1 missing value")
  expect_warning(calibration_metrics(rows$y, p, rows$weight), "no weighted form")
})

test_that("diagnose gives data frames by group", {
  found <- diagnose(rows, "y", "p", group = "site", metrics = "brier", n_resamples = 50)
  expect_equal(found$metrics$value[-1], as.vector(tapply((p - rows$y)^2, rows$site, mean)))
  expect_output(print(found), "p is not calibrated")
})

test_that("a calibrator equals glm, and survives saveRDS", {
  stored <- tempfile()
  saveRDS(fit_calibrator(rows$y == 1, p, "platt_chapter", rows$weight), stored)
  expected <- unname(fitted(glm(y ~ p, binomial, rows, weights = weight)))
  expect_equal(predict(readRDS(stored), p), expected, tolerance = 1e-6)
  expect_output(print(readRDS(stored)), "platt_chapter, fitted to 400 rows")
})

test_that("a rule with groups equals isoreg in each", {
  rule <- fit_rule(rows, "y", "p", 1, 4, method = "isotonic_chapter", group = "site")
  south <- rows[rows$site == "south", ]
  expect_equal(predict(rule, south), as.stepfun(isoreg(south$p, south$y))(south$p))
  expect_error(predict(rule, 0.5, group = "east"), "no part for the group 'east'")
})

test_that("the contest runs on scores, and on features with factors and missing values", {
  result <- run_contest(rows,
    outcome = "y", score = "p", cost_ratio = c(1, 0.25), seeds = 3, n_jobs = 2
  )
  expect_equal(nrow(result$costs), 3 * 2 * 2 * 14)
  expect_s3_class(result$rule, "calibridge_rule")
  rows$weight[1:5] <- NA
  trained <- run_contest(rows[c("p", "y", "site", "weight", "label")],
    outcome = "y", ignore = "label", estimators = "logreg", cost_ratio = 2, seeds = 2, n_jobs = 2
  )
  expect_false(anyNA(trained$costs$cost))
  expect_null(trained$rule)
})

test_that("the contest prints its advice, and says when there is none to give", {
  set.seed(2)
  clear <- data.frame(p = runif(3000), noise = runif(3000), id = rep(1:1000, 3), w = c(1, 2))
  clear$y <- rbinom(3000, 1, clear$p^2)
  contest <- function(...) {
    run_contest(clear, outcome = "y", cost_ratio = 1, seeds = 3, size = 1000, n_jobs = 1, ...)
  }
  result <- contest(score = "p", cluster = "id", sampling_weight = "w")
  expect_output(print(result), paste("Use", result$recommendation$rule, "on p"))
  expect_identical(as.data.frame(result), result$summary)
  expect_output(print(contest(score = "noise")), "shown to beat ignoring the scores")
})

test_that("Dates and times order a contest as their numbers do", {
  costs <- function(when) {
    run_contest(cbind(rows, when = when),
      outcome = "y", score = "p", date = "when", cost_ratio = 1, seeds = 3, size = 150, n_jobs = 1
    )$costs$cost
  }
  expected <- costs(400:1)
  expect_equal(costs(as.Date("2024-01-01") + 400:1), expected)
  # The clocks go back in the middle of these.
  expect_equal(costs(as.POSIXct("2024-10-27", "Europe/London") + 400:1 * 25), expected)
  expect_false(isTRUE(all.equal(costs(1:400), expected)))
  expect_error(costs(as.Date("2024-01-01") + c(NA, 2:400)), "missing")
})

test_that("the simulation draws what R draws", {
  metrics <- run_simulation(replications = 1, alpha = 3, methods = "platt", n_jobs = 1)$metrics
  set.seed(1)
  x <- matrix(runif(8000), 2000)
  truth <- plogis(drop(x %*% c(-0.1, 0.05, 0.2, -0.05)) + rnorm(2000, sd = 0.5))
  d <- rbinom(2000, 1, truth)
  calibration <- sample(2000, 1200)
  expect_equal(metrics$brier[1], mean((truth - d)[calibration]^2))
})

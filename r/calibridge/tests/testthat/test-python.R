skip_if(Sys.getenv("RETICULATE_PYTHON") == "", "RETICULATE_PYTHON does not name a Python")

set.seed(1)
p <- runif(400)
rows <- data.frame(
  p = p,
  y = rbinom(400, 1, p^2),
  site = factor(sample(c("north", "south"), 400, replace = TRUE)),
  weight = sample(3L, 400, replace = TRUE)
)
rows$label <- factor(rows$y, 1:0, c("ill", "well"))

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
  expect_output(print(result), paste("Use", result$recommendation$rule))
  rows$weight[1:5] <- NA
  trained <- run_contest(rows,
    outcome = "y", ignore = "label", estimators = "logreg", seeds = 2, n_jobs = 2
  )
  expect_false(anyNA(trained$costs$cost))
  expect_null(trained$rule)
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

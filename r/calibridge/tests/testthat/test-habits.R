brier <- function(found) found$metrics$value[found$metrics$metric == "brier"][1]
by_hand <- mean((rows$p - rows$y)^2)

test_that("the functions of vectors take a table and bare names", {
  skip_without_python()
  expect_equal(calibration_metrics(rows, y, p, metrics = "brier")$value, by_hand)
  expect_equal(calibration_metrics(rows, y ~ p, metrics = "brier")$value, by_hand)
  found <- calibration_metrics(
    data = rows, outcome = "y", score = p, sample_weight = weight, metrics = "brier"
  )
  expect_equal(found$value, weighted.mean((rows$p - rows$y)^2, rows$weight))
  expect_equal(calibration_curve(rows, y, p), calibration_curve(rows$y, rows$p))
  expect_equal(decision_curve(rows, y, p, thresholds = 0.2), decision_curve(rows$y, rows$p, 0.2))
  expect_equal(coef(fit_calibrator(rows, y, p, method = "logistic"))[[2]],
    coef(glm(y ~ qlogis(p), binomial, rows))[[2]],
    tolerance = 1e-6
  )
})

test_that("a formula names the outcome and the scores", {
  skip_without_python()
  found <- diagnose(transform(rows, q = p^2), y ~ p + q, metrics = "brier")
  expect_equal(found$metrics$value, c(by_hand, mean((rows$p^2 - rows$y)^2)))
  stored <- y ~ p
  expect_equal(brier(diagnose(stored, rows)), by_hand)
  expect_equal(brier(diagnose(stored, data = rows)), by_hand)
  expect_error(diagnose(rows, y ~ log(p)), "columns with \\+ between")
  expect_match(capture.output(summary(found))[1], "Finding")
  expect_s3_class(fit_rule(rows, y ~ p), "calibridge_rule")
})

test_that("a glm is judged on new rows, with its own event", {
  skip_without_python()
  fit <- glm(label ~ p, binomial, rows[1:200, ])
  new <- transform(rows[201:400, ], label = factor(label, c("well", "ill")))
  expected <- mean((predict(fit, new, type = "response") - (new$label == "well"))^2)
  expect_equal(brier(diagnose(fit, new)), expected)
  expect_equal(brier(diagnose(fit, newdata = new, group = site)), expected)
  expect_equal(nrow(diagnose(fit, dplyr::group_by(new, site))$tests), 3)
  expect_error(diagnose(fit), "needs newdata")
  expect_error(diagnose(fit, new[names(new) != "p"]), "newdata has no column p")
  expect_error(diagnose(fit, transform(new, label = y)), "outcomes are ill, well")
  weighted <- glm(y ~ p, binomial, rows, weights = weight)
  expect_error(diagnose(weighted, new), "The model has weights")
  expect_equal(diagnose(weighted, new, weight = weight)$tests$rows, sum(new$weight))
  expect_error(diagnose(glm(y ~ p, data = rows), new), "must be binomial")
  counts <- data.frame(x = 1:4, dead = c(3, 9, 14, 30), alive = c(40, 31, 22, 12))
  found <- diagnose(glm(cbind(dead, alive) ~ x, binomial, counts), transform(counts, dead = dead + 4))
  expect_equal(c(found$tests$rows, found$tests$events), c(177, 72))
  counts$n <- counts$dead + counts$alive
  rates <- glm(dead / n ~ x, binomial, counts, weights = n)
  expect_equal(diagnose(rates, transform(counts, dead = rev(dead), n = rev(n)))$tests$events, 56)
})

test_that("a mids object is stacked and pooled", {
  skip_without_python()
  gaps <- is.na(data <- transform(rows[c("y", "p")], p = replace(p, 1:2, NA)))
  imputed <- list(y = data.frame(), p = data.frame(`1` = c(0.1, 0.2), `2` = c(0.7, 0.9)))
  mids <- structure(list(data = data, imp = imputed, where = gaps, m = 2), class = "mids")
  each <- sapply(imputed$p, function(own) mean((c(own, rows$p[-(1:2)]) - rows$y)^2))
  found <- diagnose(mids, y, p, metrics = "brier")
  expect_equal(brier(found), exp(mean(log(each))))
  expect_equal(found$tests$rows, 400)
  expect_error(decision_curve(mids, y, p), "must be pooled")
})

test_that("where takes a condition, and group several columns", {
  skip_without_python()
  found <- diagnose(rows, y, p, where = amount > 5, group = c(site, weight), metrics = "brier")
  expect_equal(brier(found), mean((rows$p - rows$y)[rows$amount > 5]^2))
  expect_equal(found$tests$group[2], "north, 1")
})

test_that("messages and findings speak of R's names", {
  skip_without_python()
  said <- function(call) tryCatch(call, error = conditionMessage)
  texts <- c(
    said(diagnose(rows, label, p)), said(diagnose(rows, y, amount)),
    said(diagnose(rbind(rows, rows, rows), y, p)),
    said(diagnose(cbind(rows, part = c("train", "test")), y, p)),
    attr(diagnose(transform(rows, p = p^0.1), y, p, cost_fp = 1, cost_fn = 1, where = time > 1), "text")
  )
  expect_false(any(grepl("[( ]--[a-z]|make_calibrator|False|[{]", texts)))
  expect_match(texts[4], "where = list('part' = 'test')", fixed = TRUE)
  call <- regmatches(texts[5], regexpr("fit_rule[(][^\n]*", texts[5]))
  expect_equal(eval(str2lang(call))$cost_fp, 1)
  nested <- list2DF(list(id = "Fold1", .predictions = list(rows)))
  expect_error(diagnose(nested, y, .pred_1), "collect_predictions()", fixed = TRUE)
})

test_that("every table of estimates is tidied, and a figure names its horizon", {
  skip_without_python()
  found <- diagnose(transform(rows, p = round(0.1 + 0.8 * p, 1)), y, p,
    cost_fp = 1, cost_fn = 1, feature = amount, margin = 0.02
  )
  expect_equal(generics::tidy(found, "regret")$estimate, found$regret$regret)
  for (table in c("grades", "features", "objections")) {
    expect_equal(generics::tidy(found, table)$conf.low, found[[table]]$lower)
  }
  timed <- diagnose(rows, y, p, follow_up = time, horizon = 3)
  expect_equal(ggplot2::autoplot(timed)$labels$y, "Observed event rate by time = 3")
})

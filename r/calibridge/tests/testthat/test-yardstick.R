skip_without_python()
skip_if_not_installed("yardstick")

binned_gap <- function(rows, bins = 10, weight = 1) {
  weight <- rep_len(weight, nrow(rows))
  sum(abs(rowsum(weight * (rows$y - rows$p), ceiling(rows$p * bins)))) / sum(weight)
}

test_that("the metrics join yardstick's own in a set", {
  measure <- yardstick::metric_set(ece, ece_chapter, qmse, wmse, lcs, yardstick::brier_class)
  found <- measure(rows, label, p)
  expected <- calibration_metrics(rows$y, p, metrics = c(found$.metric[1:5], "brier"))
  expect_equal(found$.metric[1:5], c("ece", "ece_chapter", "qmse", "wmse", "lcs"))
  expect_equal(found$.estimate, expected$value)
  expect_equal(found$.estimate[1], binned_gap(rows))
  made <- yardstick::new_prob_metric(function() NULL, "minimize")
  expect_equal(attributes(lcs)[c("class", "direction")], attributes(made)[c("class", "direction")])
})

test_that("groups, the event's level, options and weights count", {
  measure <- yardstick::metric_set(ece)
  by_site <- measure(dplyr::group_by(rows, site), label, p)
  expect_equal(by_site$.estimate, unname(sapply(split(rows, rows$site), binned_gap)))
  rows$reversed <- factor(rows$y)
  expect_equal(measure(rows, reversed, p, event_level = "second")$.estimate, binned_gap(rows))
  coarse <- yardstick::metric_set(yardstick::metric_tweak("ece_3", ece, n_bins = 3))
  expect_equal(coarse(rows, label, p)$.estimate, binned_gap(rows, 3))
  weighted <- measure(rows, label, p, case_weights = amount)$.estimate
  expect_equal(weighted, binned_gap(rows, weight = rows$amount))
  expect_error(
    yardstick::metric_set(ece, lcs)(rows, label, p, case_weights = weight),
    "lcs has no weighted form, so it takes no case_weights"
  )
})

test_that("missing values follow na_rm, and bad input is refused", {
  rows$p[1] <- NA
  rows$label[2] <- NA
  expect_equal(ece(rows, label, p)$.estimate, binned_gap(rows[-(1:2), ]))
  expect_identical(ece(rows, label, p, na_rm = FALSE)$.estimate, NA_real_)
  expect_error(ece_vec(rows$y, p), "factor with two levels")
  expect_error(ece_vec(rows$label, p[-1]), "lengths differ")
  expect_error(ece_vec(rows$label, p, event_level = "ill"), "event_level must be")
  expect_error(lcs_vec(rows$label, p, n_bins = 3), "lcs takes no n_bins")
  expect_error(ece(rows, label, p, amount), "one column of probabilities")
})

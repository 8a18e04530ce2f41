# The chapter's metrics, in yardstick's forms. Defining them needs neither yardstick nor Python.

vector_metric <- function(name, takes = character(), takes_weights = FALSE) {
  function(truth, estimate, estimator = NULL, na_rm = TRUE, event_level = "first",
           case_weights = NULL, n_bins = NULL, seed = NULL, density = NULL, strategy = NULL) {
    options <- Filter(Negate(is.null), mget(c("n_bins", "seed", "density", "strategy")))
    for (option in setdiff(names(options), takes)) fail(name, " takes no ", option, ".")
    if (!is.null(case_weights) && !takes_weights) {
      fail(name, " has no weighted form, so it takes no case_weights.")
    }
    if (!isTRUE(na_rm) && !isFALSE(na_rm)) fail("na_rm must be TRUE or FALSE.")
    rows <- metric_rows(name, truth, estimate, estimator, event_level, case_weights)
    is_complete <- stats::complete.cases(rows)
    if (!any(is_complete) || !(na_rm || all(is_complete))) {
      return(NA_real_)
    }
    rows <- rows[is_complete, ]
    options <- c(options, list(metrics = name, sample_weight = rows$weight))
    python_list(call_on_vectors("calibration_metrics", rows$y, rows$p, options))
  }
}

metric_rows <- function(name, truth, estimate, estimator, event_level, case_weights) {
  if (!is.factor(truth) || nlevels(truth) != 2) {
    fail(name, " needs truth to be a factor with two levels.")
  }
  if (!is.null(estimator) && !identical(estimator, "binary")) {
    fail(name, ' has only the estimator "binary".')
  }
  event <- match(event_level, c("first", "second"))
  if (length(event) != 1 || is.na(event)) fail('event_level must be "first" or "second".')
  if (!is.numeric(estimate) || NCOL(estimate) != 1) {
    fail(name, " needs one column of probabilities, those of the event.")
  }
  columns <- list(truth = truth, estimate = estimate, case_weights = case_weights)
  check_same_length(Filter(Negate(is.null), columns))
  rows <- data.frame(y = as.double(as.integer(truth) == event), p = as.double(estimate))
  if (!is.null(case_weights)) {
    if (is.factor(case_weights) || !is.numeric(unclass(case_weights))) {
      fail("case_weights must be numbers.")
    }
    rows$weight <- as.double(unclass(case_weights))
  }
  rows
}

table_metric <- function(name, of_vectors) {
  metric <- function(data, truth, ..., estimator = NULL, na_rm = TRUE, event_level = "first",
                     case_weights = NULL, n_bins = NULL, seed = NULL, density = NULL,
                     strategy = NULL) {
    if (!is.data.frame(data)) {
      fail(name, " takes a data frame. For vectors, use ", name, "_vec or calibration_metrics.")
    }
    yardstick::prob_metric_summarizer(
      name = name, fn = of_vectors, data = data, truth = {{ truth }}, ...,
      estimator = estimator, na_rm = na_rm, event_level = event_level,
      case_weights = {{ case_weights }},
      fn_options = list(n_bins = n_bins, seed = seed, density = density, strategy = strategy)
    )
  }
  # What yardstick::new_prob_metric() makes, which cannot be called where yardstick is optional.
  structure(metric, direction = "minimize", class = c("prob_metric", "metric", "function"))
}

ece_vec <- vector_metric("ece", c("n_bins", "strategy"), takes_weights = TRUE)
ece_chapter_vec <- vector_metric("ece_chapter", "n_bins")
qmse_vec <- vector_metric("qmse", "n_bins")
wmse_vec <- vector_metric("wmse", "density")
lcs_vec <- vector_metric("lcs", c("seed", "density"))

ece <- table_metric("ece", ece_vec)
ece_chapter <- table_metric("ece_chapter", ece_chapter_vec)
qmse <- table_metric("qmse", qmse_vec)
wmse <- table_metric("wmse", wmse_vec)
lcs <- table_metric("lcs", lcs_vec)

# The functions that compute in Python.

calibration_metrics <- function(y, p, sample_weight = NULL, ...) {
  python_module()
  weights <- if (!is.null(sample_weight)) as_column(sample_weight)
  values <- call_python(
    "calibration_metrics", as_column(y), as_column(p),
    sample_weight = weights, options = list(...)
  )
  as_data_frame(values$reset_index())
}

diagnose <- function(data, outcome, score, ...) {
  options <- list(outcome = outcome, score = score, ...)
  as_result(call_python("diagnose", as_table(data), options = options))
}

fit_rule <- function(data, outcome, score, cost_fp = NULL, cost_fn = NULL, ...) {
  options <- list(outcome = outcome, score = score, cost_fp = cost_fp, cost_fn = cost_fn, ...)
  as_rule(call_python("fit_rule", as_table(data), options = options))
}

fit_calibrator <- function(y, p, method = "shrinkage", sample_weight = NULL, pos_label = NULL) {
  columns <- Filter(Negate(is.null), list(y = y, p = p, sample_weight = sample_weight))
  if (length(unique(lengths(columns))) > 1) {
    fail("The lengths differ: ", toString(paste(names(columns), "has", lengths(columns))), ".")
  }
  weight <- if (!is.null(sample_weight)) "sample_weight"
  # A rule holds the map as plain numbers; its costs play no part in that.
  rule <- fit_rule(list2DF(columns), "y", "p", 1, 1,
    method = method, weight = weight, pos_label = pos_label
  )
  structure(
    list(method = method, event = rule$event, rows = length(y), map = rule$parts[[1]]$map),
    class = "calibridge_calibrator"
  )
}

run_contest <- function(data = NULL, ...) {
  result <- call_python("run_contest", as_table(data), options = list(...))
  chosen <- reticulate::py_to_r(python_module("dataclasses")$asdict(result$recommendation))
  rule <- if (!inherits(result$rule, "python.builtin.NoneType")) as_rule(result$rule)
  as_result(result, recommendation = chosen, rule = rule)
}

run_simulation <- function(...) {
  as_result(call_python("simulate", options = list(...)))
}

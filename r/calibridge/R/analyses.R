# The functions that compute in Python.

# The options that hold a value for each row.
row_options <- c("sample_weight", "sampling_weight", "cluster", "follow_up")

call_on_vectors <- function(name, y, p, options) {
  python_module()
  options <- Filter(Negate(is.null), options)
  if (is.data.frame(options[["cluster"]])) {
    codes <- lapply(unname(options[["cluster"]]), function(x) match(x, unique(x[!is.na(x)])))
    options$cluster <- interaction(codes, drop = TRUE)
  }
  is_column <- names(options) %in% c(row_options, "thresholds")
  options[is_column] <- lapply(options[is_column], as_column)
  scores <- if (name == "calibration_metrics") as_scores(p) else as_column(p)
  call_python(name, as_column(y), scores, options = options)
}

calibration_metrics <- function(y, p, sample_weight = NULL, ...) {
  if (has_table(if (!missing(y)) y, sys.call())) {
    return(on_table(calibration_metrics, sys.call(), parent.frame()))
  }
  options <- list(sample_weight = sample_weight, ...)
  if (NCOL(p) > 2 && is.null(options[["classes"]])) options$classes <- classes_of(y, p)
  values <- call_on_vectors("calibration_metrics", y, p, options)
  as_data_frame(values$reset_index())
}

calibration_curve <- function(y, p, ...) {
  if (has_table(if (!missing(y)) y, sys.call())) {
    return(on_table(calibration_curve, sys.call(), parent.frame()))
  }
  curve <- as_data_frame(call_on_vectors("calibration_curve", y, p, list(...)))
  structure(curve, class = c("calibridge_calibration_curve", "data.frame"))
}

decision_curve <- function(y, p, thresholds = NULL, ...) {
  if (has_table(if (!missing(y)) y, sys.call())) {
    return(on_table(decision_curve, sys.call(), parent.frame()))
  }
  curve <- call_on_vectors("decision_curve", y, p, list(thresholds = thresholds, ...))
  structure(as_data_frame(curve), class = c("calibridge_decision_curve", "data.frame"))
}

diagnose <- function(data, outcome, score, ...) {
  python_module()
  given <- rlang::enquos(outcome = outcome, score = score, ...)
  call <- with_columns(data, given)
  call$options$group <- with_grouping(call$options[["group"]], call$table)
  # A time belongs to the day that its own clock shows.
  result <- call_python("diagnose", as_table(call$data, call$options), options = call$options)
  found <- as_result(result, "metrics", passed = reticulate::py_to_r(result$passed))
  attr(found, "text") <- with_calls(attr(found, "text"), match.call(), length(call$options$score))
  unit <- reticulate::py_to_r(result$settings$time_unit)
  times <- reticulate::py_to_r(result$settings$follow_up)
  structure(found, drawn = as_data_frames(result$`_drawn_tables`()), times = c(times, unit))
}

fit_rule <- function(data, outcome, score, cost_fp = NULL, cost_fn = NULL, ...) {
  python_module()
  given <- rlang::enquos(
    outcome = outcome, score = score, cost_fp = cost_fp, cost_fn = cost_fn, ...
  )
  call <- with_columns(data, given)
  options <- call$options
  warn_of_grouping(call$table, options[["group"]])
  table <- as_table(call$data, options)
  options$costs <- as_cost_table(options[["costs"]])
  as_rule(call_python("fit_rule", table, options = options))
}

fit_calibrator <- function(y, p, method = "shrinkage", sample_weight = NULL, pos_label = NULL,
                           classes = NULL) {
  if (has_table(if (!missing(y)) y, sys.call())) {
    return(on_table(fit_calibrator, sys.call(), parent.frame()))
  }
  if (NCOL(p) > 2 || !is.null(classes)) {
    return(fit_to_classes(y, p, classes, sample_weight, method = method, pos_label = pos_label))
  }
  columns <- Filter(Negate(is.null), list(y = y, p = p, sample_weight = sample_weight))
  check_same_length(columns)
  weight <- if (!is.null(sample_weight)) "sample_weight"
  # A rule holds the map as plain numbers.
  rule <- fit_rule(list2DF(columns), "y", "p",
    method = method, weight = weight, pos_label = pos_label
  )
  fit <- structure(
    list(method = method, event = rule$event, rows = length(y), map = rule$parts[[1]]$map),
    class = "calibridge_calibrator"
  )
  fit$basis <- rule$parts[[1]]$basis
  fit$standard_errors <- standard_errors(fit, y, p, sample_weight)
  fit
}

to_sql <- function(rule, table, ...) {
  options <- list(table = table, ...)
  query <- call_python("to_sql", options = options, owner = python_rule(rule))
  reticulate::py_to_r(query)
}

run_contest <- function(data = NULL, ...) {
  python_module()
  call <- with_columns(data, rlang::enquos(...))
  if (!is.null(call$options[["follow_up"]])) fail("The contest takes no Surv outcome or follow_up.")
  if (!is.null(call$options[["imputation"]])) fail("A contest cannot pool imputed copies.")
  warn_of_grouping(call$table, call$options[["group"]])
  # Only UTC keeps times in order when the clocks go back.
  table <- as_table(call$data, call$options, "UTC")
  result <- call_python("run_contest", table, options = call$options)
  chosen <- reticulate::py_to_r(python_module("dataclasses")$asdict(result$recommendation))
  rule <- if (!inherits(result$rule, "python.builtin.NoneType")) as_rule(result$rule)
  as_result(result, "summary", recommendation = chosen, rule = rule)
}

run_simulation <- function(...) {
  as_result(call_python("simulate", options = list(...)), "tables")
}

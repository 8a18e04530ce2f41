# tidy(), glance(), confint() and augment(). Only a rule of several classes needs Python.

# A table under broom's names, after the columns that say which model or group a row is about.
tidied <- function(table, term, estimate, conf.int, conf.level) {
  if (!isTRUE(all.equal(conf.level, 0.95))) fail("These intervals exist only at the level 0.95.")
  column <- function(name) if (is.null(table[[name]])) rep(NA_real_, nrow(table)) else table[[name]]
  found <- data.frame(
    table[intersect(c("score", "less", "label", "method", "group", "feature", "reason"), names(table))],
    term = table[[term]], estimate = table[[estimate]], std.error = column("standard_error"),
    row.names = NULL
  )
  found$p.value <- table[["p_value"]]
  if (conf.int) found[c("conf.low", "conf.high")] <- list(column("lower"), column("upper"))
  found
}

# A named list of estimates, each with its limits.
as_estimates <- function(estimates, estimate) {
  # An estimate that could not be made is null in a file.
  column <- function(name) vapply(estimates, function(one) c(one[[name]], NA_real_)[1], 0)
  data.frame(
    term = names(estimates), value = column(estimate), lower = column("lower"),
    upper = column("upper")
  )
}

# By a diagnosis's table, the columns that are its term and its estimate.
tidied_columns <- list(
  metrics = c("metric", "value"), differences = c("metric", "value"),
  heterogeneity = c("metric", "value"), coefficients = c("term", "estimate"),
  regret = c("threshold", "regret"), net_benefit = c("threshold", "value"),
  grades = c("value", "observed"), features = c("segment", "observed"),
  periods = c("period", "observed_expected"), objections = c("part", "observed")
)

tidy.calibridge_result <- function(x, table = "metrics", conf.int = TRUE, conf.level = 0.95, ...) {
  chkDots(...)
  if (kind_of(x) == "diagnosis") {
    table <- match.arg(table, names(tidied_columns))
    names <- tidied_columns[[table]]
    return(tidied(as.data.frame(x, table = table), names[1], names[2], conf.int, conf.level))
  }
  if (kind_of(x) != "contest") fail("tidy() takes a diagnosis, a contest, a rule or a calibrator.")
  if (!missing(table)) fail("table is for a diagnosis. For a contest's, use as.data.frame().")
  savings <- x$recommendation[startsWith(names(x$recommendation), "saving_")]
  tidied(as_estimates(savings, "mean"), "term", "value", conf.int, conf.level)
}

tidy.calibridge_rule <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  chkDots(...)
  record <- record_of(x)
  if (length(record[["performance"]]) == 0) {
    fail(trimws(paste("This rule's performance was not measured.", record[["unmeasured"]])))
  }
  tidied(as_estimates(record$performance, "value"), "term", "value", conf.int, conf.level)
}

# Wald's intervals, as confint.default gives.
tidy.calibridge_calibrator <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  chkDots(...)
  table <- as.data.frame(x)
  reach <- stats::qnorm(0.975) * table$standard_error
  table[c("lower", "upper")] <- list(table$estimate - reach, table$estimate + reach)
  tidied(table, "term", "estimate", conf.int, conf.level)
}

confint_from <- function(tidy) {
  function(object, parm, level = 0.95, ...) {
    table <- tidy(object, conf.level = level, ...)
    if (!missing(parm)) {
      table <- if (is.numeric(parm)) table[parm, ] else rows_where(table, term = parm)
    }
    about <- table[seq_len(match("term", names(table)) - 1)]
    varying <- Filter(function(x) length(unique(x)) > 1, about[names(about) != "label"])
    names <- do.call(paste, c(unname(varying), list(table$term), sep = ": "))
    limits <- c(table$conf.low, table$conf.high)
    matrix(limits, ncol = 2, dimnames = list(names, c("2.5 %", "97.5 %")))
  }
}

confint.calibridge_result <- confint_from(tidy.calibridge_result)
confint.calibridge_rule <- confint_from(tidy.calibridge_rule)
confint.calibridge_calibrator <- confint_from(tidy.calibridge_calibrator)

glance.calibridge_result <- function(x, ...) {
  chkDots(...)
  if (kind_of(x) == "contest") {
    wanted <- c("rule", "family", "cost_ratio", "size", "cost", "cheapest", "surely_pays_from")
    return(list2DF(lapply(x$recommendation[wanted], function(value) c(value, NA)[1])))
  }
  if (kind_of(x) != "diagnosis") fail("glance() takes a diagnosis or a contest.")
  tests <- if (is.null(x$tests[["label"]])) x$tests else x$tests[x$tests$label == "(all)", ]
  wanted <- c(
    score = "score", group = "group", nobs = "rows", events = "events", p.value = "p_value",
    adj.p.value = "holm_p", gap_lower = "gap_lower", smallest_margin = "smallest_margin",
    verdict = "verdict"
  )
  # Earlier releases stored fewer.
  wanted <- wanted[wanted %in% names(tests)]
  found <- data.frame(stats::setNames(tests[wanted], names(wanted)), row.names = NULL)
  found$passed <- rep(x[["passed"]], nrow(found))
  found
}

augment.calibridge_rule <- function(x, newdata = new_data, ..., new_data = NULL) {
  if (!is.data.frame(newdata)) fail("newdata must be a data frame.")
  options <- list(...)
  has_classes <- !is.null(x[["classes"]])
  decides <- if (has_classes) !is.null(x[["costs"]]) else policy_of(x$parts[[1]]) != "none"
  is_cost <- decides & names(options) %in% cost_names
  if ("type" %in% names(options)) fail("augment() adds every answer, so it takes no type.")
  p <- do.call(predict, c(list(x, newdata), options[!is_cost]))
  names <- if (has_classes) paste0(".probability_", colnames(p)) else ".probability"
  added <- stats::setNames(as.data.frame(p), names)
  # The first call has given the same warnings.
  if (decides) added$.decision <- suppressWarnings(predict(x, newdata, "decision", ...))
  taken <- intersect(names(added), names(newdata))
  if (length(taken) > 0) fail("newdata has a column ", taken[1], " already.")
  newdata[names(added)] <- added
  newdata
}

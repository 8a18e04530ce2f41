# The coefficients of the maps that have any, under Python's names.

coefficients_of <- function(map, method) {
  if (map$kind == "odds_ratio") {
    found <- coefficients_of(map$map, method)
    # Multiplying the odds adds to the constant term.
    return(if (!is.null(found)) found + log(map$ratio) * names(found) %in% c("intercept", "c"))
  }
  switch(map$kind,
    logistic = c(intercept = map$intercept, slope = map$slope),
    beta = switch(method,
      intercept = c(intercept = map$c),
      logistic = ,
      platt = c(intercept = map$c, slope = map$a),
      c(a = map$a, b = map$b, c = map$c)
    )
  )
}

required_coefficients <- function(map, method) {
  found <- coefficients_of(map, method)
  if (is.null(found)) {
    fail("A map fitted by ", method, " has no coefficients; platt, beta and intercept have.")
  }
  found
}

# A rule file holds no standard errors, so the calibrator is fitted once more, by itself.
standard_errors <- function(fit, y, p, sample_weight) {
  terms <- names(coefficients_of(fit$map, fit$method))
  if (!"intercept" %in% terms) {
    return(NULL)
  }
  calibrator <- call_python("make_calibrator", fit$method)
  weights <- if (!is.null(sample_weight)) as_column(sample_weight)
  # The first fit has given the same warnings.
  suppressWarnings(
    call_python("fit", as_column(p), as_column(is_event(y, fit$event)), weights, owner = calibrator)
  )
  stats::setNames(as.double(python_list(calibrator$standard_errors_)), terms)
}

# Python has accepted `y` as two classes, each of which may be spelt in several ways.
is_event <- function(y, event) {
  spelling <- function(labels) {
    labels <- trimws(as.character(labels), whitespace = "[\\h\\v]")
    numbers <- suppressWarnings(as.double(labels))
    labels[!is.na(numbers)] <- numbers[!is.na(numbers)]
    labels[toupper(labels) == "TRUE"] <- "1"
    labels[toupper(labels) == "FALSE"] <- "0"
    labels
  }
  labels <- spelling(y)
  ignoring_case <- tolower(labels) == tolower(spelling(event))
  as.double(if (all(ignoring_case)) labels == spelling(event) else ignoring_case)
}

coef.calibridge_calibrator <- function(object, ...) {
  chkDots(...)
  required_coefficients(object$map, object$method)
}

coef.calibridge_rule <- function(object, ...) {
  chkDots(...)
  each <- lapply(object$parts, function(part) required_coefficients(part$map, object$method))
  if (is.null(object$group)) each[[1]] else do.call(rbind, each)
}

as.data.frame.calibridge_calibrator <- function(x, row.names = NULL, optional = FALSE, ...) {
  found <- required_coefficients(x$map, x$method)
  errors <- if (is.null(x$standard_errors)) NA_real_ else unname(x$standard_errors)
  data.frame(
    term = names(found), estimate = unname(found), standard_error = errors, row.names = row.names
  )
}

# Arguments that name columns: strings, bare names and tidy selections.

column_options <- c(
  "outcome", "score", "predicted", "trials", "weight", "sampling_weight", "cluster", "strata",
  "imputation", "follow_up", "group", "feature", "date", "ignore"
)

selectors <- c(
  "starts_with", "ends_with", "contains", "matches", "num_range", "all_of", "any_of", "everything",
  "last_col", "where", ":", "-", "!", "&", "|"
)

# `given` are the caller's arguments as quosures. The result has the table, and the options with
# every column as a string.
with_columns <- function(data, given) {
  usual <- as_usual(data, given)
  data <- usual$data
  given <- usual$given
  for (name in names(Filter(rlang::quo_is_missing, given))) fail(name, " is missing.")
  columns <- if (is.list(data)) data
  options <- Map(function(quo, name) {
    is_column <- name %in% c(column_options, cost_names)
    if (is_column) column_names(quo, name, columns) else rlang::eval_tidy(quo)
  }, given, names(given))
  outcome <- options[["outcome"]]
  if (is.character(outcome) && length(outcome) == 1) outcome <- columns[[outcome]]
  call <- list(data = data, options = options)
  if (inherits(outcome, "Surv")) call <- with_surv(call, outcome, given$outcome)
  # A selection such as where(is.numeric) would take the outcome too.
  taken <- c(unlist(call$options[c("outcome", "follow_up")]), all.vars(surv_call(given$outcome)))
  selected <- names(Filter(function(quo) is_selection(rlang::quo_squash(quo)), given))
  for (name in intersect(selected, c("score", "feature"))) {
    call$options[[name]] <- setdiff(options[[name]], taken)
  }
  if ("score" %in% selected) call$options <- with_predictions(call$options, outcome)
  call$options$horizon <- as_horizon(call$options, columns)
  c(call, list(table = data))
}

is_selection <- function(expr) {
  is_within <- rlang::is_call(expr, c("c", "(")) && any(vapply(expr[-1], is_selection, NA))
  is_within || rlang::is_call(expr, selectors)
}

column_names <- function(quo, name, columns) {
  expr <- rlang::quo_get_expr(quo)
  is_cost <- name %in% cost_names
  if (is.symbol(expr)) {
    return(variable_or_column(as.character(expr), rlang::quo_get_env(quo), columns, is_cost))
  }
  if (rlang::is_call(expr, c("$", "[[")) && identical(expr[[2]], quote(.data))) {
    return(as.character(expr[[3]]))
  }
  if (is_cost || (name == "cluster" && isFALSE(expr))) {
    return(rlang::eval_tidy(quo))
  }
  refuse <- function() {
    fail(name, " must name a column of data. Add ", rlang::as_label(quo), " to it as one first.")
  }
  # This is more likely meant to turn a score round than to select all the others.
  if (name == "score" && rlang::is_call(expr, "-")) refuse()
  if (is_selection(expr)) {
    if (is.null(columns)) fail("A selection of columns needs data to be a data frame, not a path.")
    found <- names(columns)[tidyselect::eval_select(quo, columns, allow_rename = FALSE)]
    if (length(found) == 0) fail(name, " = ", rlang::as_label(quo), " selects no column.")
    return(found)
  }
  if (rlang::is_call(expr, "c")) {
    each <- rlang::as_quosures(rlang::call_args(expr), rlang::quo_get_env(quo))
    return(unlist(lapply(each, column_names, name, columns), use.names = FALSE))
  }
  if (name == "outcome" && !is.null(surv_call(quo))) {
    if (is.null(columns)) fail("Surv() needs data to be a data frame, not a path.")
    return(evaluated_surv(quo, columns))
  }
  value <- withCallingHandlers(rlang::eval_tidy(quo), error = function(e) {
    if (any(all.vars(expr) %in% names(columns))) refuse()
  })
  if ((is.numeric(value) || is.logical(value)) && !inherits(value, "Surv")) refuse()
  value
}

# A variable wins if it holds what the option takes: names, NULL, a Surv outcome or one cost. More
# strings than there are columns are no names, but the values that the column was made from.
variable_or_column <- function(symbol, env, columns, is_cost) {
  value <- get0(symbol, env, ifnotfound = symbol)
  is_column <- symbol %in% names(columns)
  labels <- if (is.list(value) && !is.object(value)) unlist(value) else value
  is_text <- is.character(labels) || is.factor(labels)
  wins <- is.null(value) || (is_text && !(is_column && length(labels) > length(columns))) ||
    (is_cost && is.numeric(value) && length(value) == 1) || (inherits(value, "Surv") && !is_column)
  if (wins) {
    return(value)
  }
  is_argument <- symbol %in% names(formals(c(rlang::frame_fn(env), function() NULL)[[1]]))
  if (is_argument && is_column && !identical(value, columns[[symbol]])) {
    warning(
      "The column ", symbol, " is used, and not your function's argument of that name. To pass on ",
      "a bare name, write {{ ", symbol, " }}.",
      call. = FALSE
    )
  }
  symbol
}

# tidymodels gives a model's probabilities as .pred_<level>, and its likeliest class as .pred_class.
with_predictions <- function(options, outcome) {
  own <- paste0(".pred_", levels(outcome))
  options$score <- setdiff(options$score, setdiff(".pred_class", own))
  if (!is.factor(outcome) || !setequal(options$score, own) || !is.null(options[["classes"]])) {
    return(options)
  }
  if (length(own) > 2) {
    options[c("score", "classes")] <- list(own, levels(outcome))
    return(options)
  }
  # Python knows these events unasked.
  plain <- match(tolower(levels(outcome)), c("no", "false", "0", "yes", "true", "1"))
  event <- c(options[["pos_label"]], if (isTRUE(abs(diff(plain)) == 3)) levels(outcome)[plain > 3])
  if (length(event) == 0) fail("Name the event with pos_label: ", toString(levels(outcome)), ".")
  options$score <- paste0(".pred_", event[1])
  options
}

as_horizon <- function(options, columns) {
  horizon <- options[["horizon"]]
  times <- if (inherits(horizon, "difftime")) columns[[c(options[["follow_up"]], "")[1]]]
  if (inherits(times, "difftime")) {
    horizon <- stats::setNames(as.double(horizon, units = units(times)), names(horizon))
  }
  # A named vector holds each score's own. One number may have a name by chance, as a quantile does.
  is_own <- is.numeric(horizon) && (length(horizon) > 1 || any(names(horizon) %in% options$score))
  if (is_own && is.null(names(horizon))) fail("Name each horizon's score, as in c(a = 3, b = 5).")
  if (is_own) as.list(horizon) else horizon
}

# Arguments that name columns: strings, bare names, tidy selections, Surv outcomes and group_by().

column_options <- c(
  "outcome", "score", "trials", "weight", "sampling_weight", "cluster", "follow_up", "group",
  "feature", "date", "ignore"
)

selectors <- c(
  "starts_with", "ends_with", "contains", "matches", "num_range", "all_of", "any_of", "everything",
  "last_col", "where", ":", "-", "!", "&", "|"
)

# `given` are the caller's arguments as quosures. The result has the table, and the options with
# every column as a string.
with_columns <- function(data, given) {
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
  if (!is.null(given[["score"]]) && is_selection(rlang::quo_squash(given$score))) {
    call$options <- with_predictions(call$options, outcome)
  }
  call$options$horizon <- as_horizon(call$options, columns)
  call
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
  if (is_cost) {
    return(rlang::eval_tidy(quo))
  }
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
  if (name == "outcome" && rlang::is_call(expr, "Surv")) {
    if (is.null(columns)) fail("Surv() needs data to be a data frame, not a path.")
    return(evaluated_surv(quo, columns))
  }
  value <- rlang::eval_tidy(quo)
  if (is.numeric(value) && !inherits(value, "Surv")) {
    fail(name, " must name a column of data, and not hold its values.")
  }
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
  if (wins) value else symbol
}

# survival only warns when it turns a status of 0, 1 or 2 into missing, censored or an event.
evaluated_surv <- function(quo, columns) {
  withCallingHandlers(rlang::eval_tidy(quo, as.list(columns)), warning = function(w) {
    fail(
      rlang::as_label(quo), ": ", conditionMessage(w), ". For competing events, make the status ",
      "a factor whose first level means censored."
    )
  })
}

# A Surv outcome becomes a column of endings and a column of times.
with_surv <- function(call, surv, quo) {
  options <- call$options
  if (!is.list(call$data)) fail("A Surv outcome needs data to be a data frame, not a path.")
  if (!isTRUE(attr(surv, "type") %in% c("right", "mright"))) {
    fail("A Surv outcome must be right-censored, as Surv(time, status) is.")
  }
  if (!is.null(options[["follow_up"]])) fail("A Surv outcome has the times, so omit follow_up.")
  states <- if (is.null(attr(surv, "states"))) 1 else attr(surv, "states")
  event <- if (is.null(options[["pos_label"]])) states else options[["pos_label"]]
  if (length(event) != 1 || !any(states == event)) {
    fail(
      "pos_label must name the predicted event, among the Surv outcome's: ", toString(states), ". ",
      "The first level of a factor means censored."
    )
  }
  others <- states[states != event]
  if (!is.null(options[["competing"]]) && !setequal(options[["competing"]], others)) {
    fail("Every other event of a Surv outcome is a competing one, so omit competing.")
  }
  # The finding speaks of the times, and of a factor's endings, by the names that the user wrote.
  outcome <- if (is.character(options$outcome)) options$outcome else rlang::as_label(quo)
  time <- paste(outcome, "time")
  if (rlang::quo_is_call(quo, "Surv")) {
    written <- as.list(match.call(survival::Surv, rlang::quo_get_expr(quo)))
    time <- rlang::as_label(written[["time"]])
    status <- c(written[["event"]], written[["time2"]])[[1]]
    if (is.character(states) && is.symbol(status)) outcome <- as.character(status)
  }
  censored <- if (is.numeric(states)) 0 else "(censored)"
  data <- as.list(call$data)
  data[[outcome]] <- c(censored, states)[unclass(surv)[, "status"] + 1]
  data[[time]] <- unclass(surv)[, "time"]
  options[c("outcome", "follow_up", "pos_label")] <- list(outcome, time, states[states == event])
  options$competing <- if (length(others) > 0) others
  list(data = data, options = options)
}

# tidymodels gives a model's probabilities as .pred_<level>, and its likeliest class as .pred_class.
with_predictions <- function(options, outcome) {
  own <- paste0(".pred_", levels(outcome))
  options$score <- setdiff(options$score, setdiff(".pred_class", own))
  if (!is.factor(outcome) || !setequal(options$score, own) || !is.null(options[["classes"]])) {
    return(options)
  }
  if (length(own) == 2 && !is.null(options[["pos_label"]])) {
    options$score <- paste0(".pred_", options$pos_label)
  } else {
    options[c("score", "classes")] <- list(own, levels(outcome))
  }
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
  if (is_own) as.list(horizon) else horizon
}

grouping_of <- function(data) {
  if (inherits(data, "grouped_df")) setdiff(names(attr(data, "groups")), ".rows")
}

warn_of_grouping <- function(data, group) {
  keys <- grouping_of(data)
  if (length(keys) > 0 && !identical(keys, group)) {
    warning(
      "group_by(", toString(keys), ") is ignored here: only the option group makes groups.",
      call. = FALSE
    )
  }
}

# The grouping of `data` as the option group. Several columns make one, with labels such as "a, b".
with_grouping <- function(call, data) {
  keys <- grouping_of(data)
  if (length(keys) == 0 || !is.null(call$options[["group"]])) {
    warn_of_grouping(data, call$options[["group"]])
    return(call)
  }
  call$options$group <- toString(keys)
  if (length(keys) > 1) {
    groups <- attr(data, "groups")
    labels <- make.unique(do.call(paste, c(unname(lapply(groups[keys], spelling)), sep = ", ")))
    labels[!stats::complete.cases(groups[keys])] <- NA
    call$data <- as.list(call$data)
    call$data[[toString(keys)]] <- rep(labels, lengths(groups$.rows))[order(unlist(groups$.rows))]
  }
  call
}

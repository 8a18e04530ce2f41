# Outcomes from survival's Surv().

surv_call <- function(quo) {
  expr <- rlang::quo_squash(quo)
  if (rlang::is_call(expr, "Surv")) match.call(survival::Surv, expr)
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
  if (is.numeric(states) && !isTRUE(c(options[["pos_label"]], 1)[1] %in% c(1, "1"))) {
    fail("This Surv outcome says which rows have the event, so omit pos_label.")
  }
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
  written <- as.list(surv_call(quo))
  if (length(written) > 0) {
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

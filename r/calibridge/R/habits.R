# The other ways in which R's users give a table: a formula, a fitted model, and mice's imputations.

# `data` and the arguments as quosures, in the form that `with_columns` takes.
as_usual <- function(data, given) {
  if (inherits(data, "formula")) {
    if (is.null(given$outcome) || rlang::quo_is_missing(given$outcome)) fail("data is missing.")
    formula <- rlang::new_quosure(data)
    data <- rlang::eval_tidy(given$outcome)
    given$outcome <- formula
  }
  fit <- if (inherits(data, "glm")) data
  if (!is.null(fit)) {
    place <- c(intersect("newdata", names(given)), "outcome")[1]
    if (is.null(given[[place]]) || rlang::quo_is_missing(given[[place]])) {
      fail("A model needs newdata: rows that it was not fitted to.")
    }
    data <- rlang::eval_tidy(given[[place]])
    given[[place]] <- NULL
    given <- Filter(Negate(rlang::quo_is_missing), given)
  }
  if (inherits(data, "tune_results") || (is.list(data) && ".predictions" %in% names(data))) {
    fail("This is a result of tidymodels: take its table with tune::collect_predictions().")
  }
  if (inherits(data, "mids")) {
    if (!is.null(given[["imputation"]])) fail("A mids object has its copies, so omit imputation.")
    data <- stacked(data)
    given$imputation <- rlang::quo(".imp")
  }
  call <- if (is.null(fit)) list(data = data, given = given) else with_fit(fit, data, given)
  with_condition(call$data, with_formula(call$given, call$data))
}

# `died ~ old + new` names the outcome and the scores.
with_formula <- function(given, data) {
  formula <- if (!is.null(given[["outcome"]])) rlang::quo_get_expr(given$outcome)
  env <- if (!is.null(formula)) rlang::quo_get_env(given$outcome)
  if (is.symbol(formula) && nzchar(formula) && !as.character(formula) %in% names(data)) {
    formula <- get0(as.character(formula), env)
  }
  if (!rlang::is_formula(formula)) {
    return(given)
  }
  if (length(formula) < 3 || !(is.null(given[["score"]]) || rlang::quo_is_missing(given$score))) {
    fail("A formula is outcome ~ score, and takes the place of both.")
  }
  terms <- function(x) if (rlang::is_call(x, "+", 2)) c(terms(x[[2]]), x[[3]]) else list(x)
  scores <- terms(formula[[3]])
  if (!all(vapply(scores, is.symbol, NA))) fail("In a formula, scores are columns with + between.")
  outcome <- if (is.symbol(formula[[2]])) as.character(formula[[2]]) else formula[[2]]
  given$outcome <- rlang::new_quosure(outcome, env)
  given$score <- rlang::new_quosure(vapply(scores, as.character, ""))
  given
}

# The model's own response and risks, as columns of the new rows.
with_fit <- function(fit, data, given) {
  is_rms <- inherits(fit, "lrm")
  check_fit(fit, data, given, is_rms)
  formula <- stats::formula(fit)
  y <- eval(formula[[2]], data, environment(formula))
  risks <- predict(fit, data, type = if (is_rms) "fitted" else "response")
  if (NCOL(risks) > 1) fail("The model must be of two classes.")
  added <- list(outcome = y, score = as.vector(risks))
  weights <- fit$call[["weights"]]
  if (NCOL(y) == 2) {
    added[c("outcome", "trials")] <- list(y[, 1], y[, 1] + y[, 2])
  } else if (!is.null(weights) && is.numeric(y) && any(y %% 1 != 0, na.rm = TRUE)) {
    trials <- eval(weights, data, baseenv())
    added[c("outcome", "trials")] <- list(round(y * trials, 6), trials)
  } else if (!is.null(weights) && !any(c("weight", "sampling_weight") %in% names(given))) {
    fail("The model has weights. Name newdata's as weight or sampling_weight, or give weight = NULL.")
  }
  # The model took its first level as the non-event, whatever the order here.
  known <- if (is_rms) names(fit$freq) else levels(stats::model.frame(fit)[[1]])
  if (!is.null(known) && !(is_rms && is.numeric(y))) {
    if (!all(y %in% c(known, NA))) fail("The model's outcomes are ", toString(known), " alone.")
    if (length(known) == 2) given$pos_label <- rlang::quo(!!known[2])
    if (length(known) > 2) added$outcome <- y != known[1]
  }
  response <- if (is.null(added[["trials"]])) deparse1(formula[[2]]) else "events"
  labels <- c(outcome = response, score = "model", trials = "trials")[names(added)]
  is_own <- names(labels) == "outcome" & identical(added$outcome, data[[response]])
  labels[!is_own] <- utils::tail(make.unique(c(names(data), labels[!is_own])), sum(!is_own))
  data[labels] <- added
  given[names(labels)] <- lapply(labels, rlang::new_quosure)
  list(data = data, given = given)
}

check_fit <- function(fit, data, given, is_rms) {
  if (is_rms && !isNamespaceLoaded("rms")) fail("This model needs library(rms) to predict.")
  if (!is_rms && !stats::family(fit)$family %in% c("binomial", "quasibinomial")) {
    fail("The model must be binomial, so that it predicts probabilities.")
  }
  for (name in intersect(c("outcome", "score", "pos_label", "trials"), names(given))) {
    fail("The model has its own outcome, event and score, so omit ", name, ".")
  }
  if (!is.data.frame(data)) fail("newdata must be a data frame.")
  # predict() would take a missing column from the workspace, where the training rows' may be.
  terms <- stats::terms(fit)
  for (name in setdiff(c(all.vars(terms), all.vars(fit$call[["offset"]])), names(data))) {
    value <- get0(name, environment(terms))
    is_constant <- !is.null(value) && NROW(value) < length(fit$linear.predictors)
    if (!is_constant) fail("newdata has no column ", name, ".")
  }
}

# As mice::complete(x, "long") gives them.
stacked <- function(x) {
  copies <- lapply(seq_len(x$m), function(copy) {
    rows <- x$data
    for (name in intersect(names(Filter(NROW, x$imp)), names(rows))) {
      rows[x$where[, name], name] <- x$imp[[name]][[copy]]
    }
    cbind(rows, .imp = copy, .id = seq_len(nrow(rows)))
  })
  do.call(rbind, copies)
}

# `where = age > 70` picks rows as subset() does.
with_condition <- function(data, given) {
  where <- given[["where"]]
  is_condition <- !is.null(where) && is.data.frame(data) &&
    any(all.vars(rlang::quo_squash(where)) %in% names(data))
  value <- if (is_condition && !rlang::quo_is_call(where, c("list", "c"))) rlang::eval_tidy(where, data)
  if (is.logical(value) && length(value) == nrow(data)) {
    label <- paste0("(", deparse1(rlang::quo_squash(where)), ")")
    data[[label]] <- value %in% TRUE
    given$where <- rlang::new_quosure(stats::setNames(list(TRUE), label))
  }
  list(data = data, given = given)
}

# Whether a function of vectors was called as diagnose is, with a table first.
has_table <- function(y, call) {
  is_named <- any(c("data", "outcome", "score") %in% names(call))
  is_placed <- sum(!nzchar(rlang::names2(as.list(call)[-1]))) > 2
  is_named || inherits(y, "mids") || (is.data.frame(y) && (is_placed || rlang::is_formula(call[-1][2][[1]])))
}

# That call, made again with the table's columns.
on_table <- function(fun, call, env) {
  call[[1]] <- function(data, outcome, score, ...) {
    if (inherits(data, "mids") || length(unique(data[[".imp"]])) > 1) {
      fail("Imputed copies must be pooled, which diagnose() and fit_rule() do.")
    }
    warn_of_grouping(data, NULL)
    given <- unclass(with_formula(rlang::enquos(outcome = outcome, score = score, ...), data))
    names(given)[names(given) == "weight"] <- "sample_weight"
    for (name in names(Filter(rlang::quo_is_missing, given))) fail(name, " is missing.")
    is_column <- names(given) %in% c("outcome", "score", row_options)
    given[!is_column] <- lapply(given[!is_column], rlang::eval_tidy)
    given[is_column] <- Map(function(quo, name) {
      names <- column_names(quo, name, data)
      if (length(names) > 1) data[names] else if (!is.null(names)) column_of(data, names)
    }, given[is_column], names(given)[is_column])
    if (NCOL(given$score) > 1 && is.null(given[["classes"]]) && NROW(unique(given$outcome)) < 3) {
      fail("This takes one model's scores. To compare several, use diagnose().")
    }
    names(given)[1:2] <- c("y", "p")
    do.call(fun, given)
  }
  eval(call, env)
}

# Tests and models as lists of fields. `whole_results.py` gives Python's the same names.

# By R's class: the `fields` to compare, and the kind of `result` that Python knows them as.
adapters <- list(
  htest = function(test) {
    if (anyNA(test$p.value)) no_estimate("the test has no p-value")
    fields <- Filter(function(x) !is.language(x) && !is.function(x), unclass(test))
    whole("test", fields, method = test$method, level = attr(test$conf.int, "conf.level"))
  },
  lm = function(fit) of_lm(stats::summary.lm(checked(fit)), logLik = c(stats::logLik(fit))),
  summary.lm = function(found) of_lm(found),
  glm = function(fit) of_glm(stats::summary.glm(run_on(checked(fit))), c(stats::logLik(fit))),
  summary.glm = function(found) of_glm(found),
  anova = function(table) {
    if (length(request$doubt_of_anova)) no_estimate(request$doubt_of_anova)
    terms <- if (is.character(attr(table, "row.names"))) trimws(row.names(table))
    whole("anova", data.frame(table, row.names = terms, check.names = FALSE))
  },
  aov = function(fit) adapters$anova(stats::anova(checked(fit))),
  coxph = function(fit) of_cox(summary(fit), fit$method),
  summary.coxph = function(found) of_cox(found),
  survfit = function(fit) {
    if (is.null(fit$strata)) {
      found <- unclass(summary(fit, censored = TRUE))
      fields <- c("time", "n.risk", "n.event", "surv", "std.err", "lower", "upper")
      at_events <- function(name) found[[name]][found$n.event > 0]
      return(whole("survfit", sapply(fields, at_events, simplify = FALSE)))
    }
    # "sex=F, arm=a" becomes "F.a", as in split().
    strata <- gsub(" *, [^=,]*=", ".", trimws(sub("^[^=]*=", "", names(fit$strata))))
    list(fields = structure(lapply(seq_along(strata), function(i) fit[i]), names = strata))
  },
  survdiff = function(test) {
    df <- sum(rowSums(as.matrix(test$exp)) > 0) - 1
    if (df < 1) no_estimate("under two groups are at risk when there is an event")
    p <- stats::pchisq(test$chisq, df, lower.tail = FALSE)
    whole("survdiff", list(chisq = test$chisq, pvalue = p, obs = test$obs, exp = test$exp))
  }
)

# NULL if there is no adapter. A class that only builds on a model, as svyglm does, has none.
as_whole <- function(value) {
  kind <- if (inherits(value, "htest")) "htest" else class(value)[1]
  if (!kind %in% names(adapters)) {
    return(NULL)
  }
  doubt <- NULL
  found <- withCallingHandlers(adapters[[kind]](value), no_estimate = function(c) doubt <<- c$why)
  found$about$doubt <- doubt
  found
}

whole <- function(result, fields, ...) {
  list(fields = fields, about = Filter(length, list(result = result, ...)))
}

# A difference in this result is then no fault of the port's.
no_estimate <- function(why) {
  signalCondition(structure(list(why = why), class = c("no_estimate", "condition")))
}

check_rank <- function(is_aliased) {
  if (any(is_aliased)) no_estimate("the rows cannot tell the model's terms apart")
}

# An exact fit leaves only round-off to estimate the error from.
checked <- function(fit) {
  check_rank(is.na(fit$coefficients))
  misses <- stats::residuals(fit, "response")
  is_exact <- max(0, abs(misses), na.rm = TRUE) <= 1e-10 * max(0, abs(fit$fitted.values))
  has_variance <- !isTRUE(fit$family$family %in% c("binomial", "poisson"))
  if (has_variance && is_exact) no_estimate("the model fits every row exactly")
  fit
}

# From a table of estimates, standard errors, statistics and p-values. The intervals are Wald's.
by_term <- function(table, df) {
  column <- function(i) structure(table[, i], names = rownames(table))
  half <- stats::qt(0.975, df) * column(2)
  list(
    estimate = column(1), std.error = column(2), statistic = column(3), p.value = column(4),
    conf.low = column(1) - half, conf.high = column(1) + half
  )
}

of_lm <- function(found, ...) {
  check_rank(found$aliased)
  overall <- found[c("sigma", "r.squared", "adj.r.squared")]
  overall$fstatistic <- found$fstatistic[["value"]]
  whole("lm", c(by_term(found$coefficients, found$df[2]), df.residual = found$df[2], overall, ...))
}

of_glm <- function(found, logLik = NULL) {
  has_dispersion <- colnames(found$coefficients)[3] == "t value"
  check_rank(found$aliased)
  terms <- by_term(found$coefficients, if (has_dispersion) found$df.residual else Inf)
  overall <- c(found[c("df.residual", "deviance", "null.deviance")], logLik = logLik[!has_dispersion])
  whole("glm", c(terms, overall), method = if (has_dispersion) "t" else "z")
}

# glm stops by its deviance, and takes standard errors from the step before the last. They can be
# off in the third digit, so the fit is run on from where it stopped.
run_on <- function(fit) {
  is_usual <- identical(fit$method, "glm.fit") && fit$control$epsilon <= 1e-8 && length(fit$y)
  if (!is_usual || !fit$converged || anyNA(fit$coefficients)) {
    return(fit)
  }
  design <- stats::model.matrix(fit)
  of_coefficients <- c(design %*% fit$coefficients) + if (is.null(fit$offset)) 0 else fit$offset
  if (!isTRUE(all.equal(of_coefficients, unname(fit$linear.predictors), tolerance = 1e-10))) {
    return(fit) # its coefficients were changed afterwards, as by shrinkage
  }
  further <- suppressWarnings(stats::glm.fit(
    design, fit$y, fit$prior.weights, fit$coefficients,
    offset = fit$offset, family = fit$family, control = list(epsilon = 1e-15, maxit = 25)
  ))
  if (any(further$weights < fit$weights / 2)) { # each step shrinks a separated row's weight
    no_estimate("the terms separate the outcomes, so the estimates grow without limit")
  }
  if (any(abs(further$coefficients - fit$coefficients) > sqrt(diag(stats::vcov(fit))) / 10)) {
    return(fit) # more than an early stop can explain
  }
  moved <- c("coefficients", "qr", "weights", "residuals", "deviance")
  replace(fit, moved, further[moved])
}

of_cox <- function(found, ties = NULL) {
  table <- found$coefficients
  check_rank(is.na(table[, "coef"]))
  if (any(grepl("may be infinite", request$warnings))) no_estimate("an estimate grows without limit")
  # The last three columns are the standard error, a robust one if there is one, z and p.
  terms <- by_term(table[, c(1, ncol(table) - 2:0), drop = FALSE], Inf)
  whole("coxph", c(terms, logLik = found$loglik[2]), method = ties)
}

# A table of variance leaves out an aliased term without a word, and keeps no trace of it.
watch_ranks <- function() {
  stats <- asNamespace("stats")
  check_all <- function(fits) {
    for (fit in Filter(function(fit) class(fit)[1] %in% c("lm", "aov"), fits)) {
      tryCatch(checked(fit), no_estimate = function(c) request$doubt_of_anova <- c$why)
    }
  }
  call_first("anova.lm", stats, check_all, quote(list(object, ...)))
  call_first("summary.aov", stats, check_all, quote(list(object)))
  registerS3method("anova", "lm", stats$anova.lm, stats)
  registerS3method("summary", "aov", stats$summary.aov, stats)
}

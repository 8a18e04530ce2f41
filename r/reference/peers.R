# Estimates and standard errors under each sampling design, by survey, sandwich, survival and
# riskRegression. `y` is a 0/1 outcome, and `p` and `q` are two models' scores. Each function
# returns a matrix with a row for each quantity, holding its estimate and its standard error.

peer_log_loss <- function(y, p) -log(ifelse(y == 1, p, 1 - p))

peer_glm_control <- function() glm.control(epsilon = 1e-14, maxit = 100)

# Platt's targets, when the rows amount to `cases` independent ones.
peer_platt_targets <- function(y, weight, cases) {
  events <- cases * weighted.mean(y, weight)
  ifelse(y == 1, (events + 1) / (events + 2), 1 / (cases - events + 2))
}

peer_survey <- function(y, p, q, weight, cluster) {
  rows <- data.frame(
    y, p, q, weight, cluster,
    z = qlogis(p), brier = (y - p)^2, log_loss = peer_log_loss(y, p),
    brier_gap = (y - p)^2 - (y - q)^2, log_loss_gap = peer_log_loss(y, p) - peer_log_loss(y, q)
  )
  design <- survey::svydesign(~cluster, weights = ~weight, data = rows)
  means <- survey::svymean(~ y + p + q + brier + log_loss + brier_gap + log_loss_gap, design)
  last <- function(fit) c(tail(coef(fit), 1), tail(as.vector(survey::SE(fit)), 1))
  of_means <- function(expression) last(survey::svycontrast(means, substitute(expression)))
  logistic <- function(formula) {
    last(survey::svyglm(formula, design, family = quasibinomial(), control = peer_glm_control()))
  }
  rbind(
    brier = of_means(brier + 0),
    log_loss = of_means(log_loss + 0),
    uncertainty = of_means(y * (1 - y)),
    scaled_brier = of_means(1 - brier / (y * (1 - y))),
    observed_expected = last(survey::svyratio(~y, ~p, design)),
    calibration_intercept = logistic(y ~ offset(z)),
    calibration_slope = logistic(y ~ z),
    brier_difference = of_means(brier_gap + 0),
    log_loss_difference = of_means(log_loss_gap + 0),
    observed_expected_difference = of_means(y / p - y / q)
  )
}

# With no cluster, the errors are the regression's own.
peer_sandwich <- function(y, p, weight, cluster = NULL, cases = length(y)) {
  z <- qlogis(p)
  logistic <- function(formula) {
    glm(formula, quasibinomial(), weights = weight, control = peer_glm_control())
  }
  shift <- logistic(y ~ offset(z))
  platt <- logistic(peer_platt_targets(y, weight, cases) ~ z)
  errors <- function(fit) {
    if (is.null(cluster)) {
      return(sqrt(diag(vcov(fit, dispersion = 1))))
    }
    # The smoothed targets steady the fit. The noise is still that of the outcomes.
    fit$residuals <- (y - fitted(fit)) / (fitted(fit) * (1 - fitted(fit)))
    sqrt(diag(sandwich::vcovCL(fit, cluster = cluster, type = "HC0")))
  }
  found <- cbind(c(coef(shift), coef(platt)), c(errors(shift), errors(platt)))
  rownames(found) <- c("intercept_intercept", "platt_intercept", "platt_slope")
  found
}

# The infinitesimal jackknife, without the factor units / (units - 1) that survey applies.
peer_concordance <- function(y, p, q, weight, cluster) {
  fit <- survival::concordancefit(y, cbind(p, q), weights = weight, cluster = cluster)
  gap <- c(1, -1)
  rbind(
    auc = c(fit$concordance[1], sqrt(fit$var[1, 1])),
    auc_difference = c(gap %*% fit$concordance, sqrt(gap %*% fit$var %*% gap))
  )
}

# Its error lacks that factor too.
peer_kaplan_meier <- function(time, event, horizon, weight, cluster) {
  fit <- survival::survfit(
    survival::Surv(time, event) ~ 1,
    weights = weight, cluster = cluster, robust = TRUE
  )
  at <- summary(fit, times = horizon)
  rbind(risk = c(1 - at$surv, at$std.err))
}

# From here on, a `status` is 0 for a loss, 1 for the event and 2 for a competing event.
peer_aalen_johansen <- function(time, status, horizon, weight, cluster) {
  fit <- survival::survfit(
    survival::Surv(time, factor(status, 0:2)) ~ 1,
    weights = weight, id = seq_along(time), cluster = cluster
  )
  at <- summary(fit, times = horizon)
  reversed <- survival::survfit(survival::Surv(time, status == 0) ~ 1, weights = weight)
  median <- quantile(reversed, 0.5, conf.int = FALSE)
  rbind(risk = c(at$pstate[2], at$std.err[2]), median_follow_up = c(median, NA))
}

# With `predictors`, a matrix, loss follows a Cox model of those.
peer_risk_regression <- function(time, status, horizon, p, q, predictors = NULL) {
  library(prodlim) # Score() looks for Hist() and Surv() on the search path.
  library(survival)
  rows <- data.frame(cbind(time, status, unname(predictors)))
  found <- riskRegression::Score(
    list(q = q, p = p), reformulate(c("1", names(rows)[-(1:2)]), quote(Hist(time, status))),
    data = rows, times = horizon, cause = 1, null.model = FALSE,
    cens.model = if (is.null(predictors)) "km" else "cox", conservative = FALSE
  )
  rbind(
    brier = c(found$Brier$score$Brier[2], found$Brier$score$se[2]),
    auc = c(found$AUC$score$AUC[2], found$AUC$score$se[2]),
    brier_difference = c(found$Brier$contrasts$delta.Brier, found$Brier$contrasts$se),
    auc_difference = c(found$AUC$contrasts$delta.AUC, found$AUC$contrasts$se)
  )
}

# The predictors of loss, as docs/uncertainty.md describes them, where it has no jump.
peer_loss_splines <- function(scores, is_lost, weight) {
  count <- min(1 + sum(weight * is_lost) %/% (15 * length(scores)), 7)
  do.call(cbind, lapply(scores, function(score) {
    z <- sort(qlogis(score))
    shares <- cumsum(weight[order(score)]) / sum(weight)
    knots <- sapply(seq(0.05, 0.95, length.out = count), function(at) z[shares > at - 1e-9][1])
    splines::ns(qlogis(score), knots = knots[-c(1, count)], Boundary.knots = range(knots))
  }))
}

# Each row's chance of not having been lost by the time `until`.
peer_unlost <- function(until, is_lost, weight, predictors, group) {
  if (is.null(predictors)) {
    fits <- survival::survfit(survival::Surv(until, is_lost) ~ group, weights = weight)
    own <- function(i, at) stepfun(fits[i]$time, c(1, fits[i]$surv))(at)
    return(unsplit(Map(own, seq_len(nlevels(group)), split(until, group)), group))
  }
  # Prentice and Gloeckler's model is a binary regression on each row at each time of loss.
  visits <- unique(data.frame(until, group)[is_lost, ])
  is_at_risk <- outer(until, visits$until, ">=") & outer(group, visits$group, "==")
  at_risk <- which(is_at_risk, arr.ind = TRUE)
  row <- at_risk[, 1]
  leaves <- is_lost[row] & until[row] == visits$until[at_risk[, 2]]
  x <- model.matrix(~ factor(at_risk[, 2]) + predictors[row, ])
  # With this link, glm stops while the tenth digit still moves. Each restart takes one more step.
  fit <- NULL
  for (i in 1:12) {
    fit <- glm.fit(x, leaves, weight[row], fit$coefficients, family = quasibinomial("cloglog"))
  }
  as.vector(tapply(1 - fit$fitted.values, factor(row, seq_along(until)), prod, default = 1))
}

# No package gives every metric of a censored, weighted and clustered cohort. So this takes R's
# censoring weights, and differentiates each estimate by each cluster's weight.
peer_censored <- function(time, status, horizon, p, q, weight, cluster, loss_follows = NULL,
                          group = rep(1, length(time))) {
  y <- as.numeric(status == 1 & time <= horizon)
  is_lost <- status == 0 & time < horizon
  # At a tied time, events come first.
  until <- rank(time, ties.method = "min") + is_lost / 2
  predictors <- if (length(loss_follows)) peer_loss_splines(loss_follows, is_lost, weight)
  estimates <- function(weight) {
    known <- weight * (!is_lost) / peer_unlost(until, is_lost, weight, predictors, factor(group))
    logistic <- function(formula) {
      tail(coef(glm(formula, quasibinomial(), weights = known, control = peer_glm_control())), 1)
    }
    of <- function(s) {
      c(
        brier = weighted.mean((y - s)^2, known),
        log_loss = weighted.mean(peer_log_loss(y, s), known),
        auc = survival::concordancefit(y, s, weights = known)$concordance,
        scaled_brier = 1 - sum(known * (y - s)^2) / sum(known * (y - weighted.mean(y, known))^2),
        observed_expected = sum(known * y) / sum(weight * s)
      )
    }
    first <- of(p)
    c(
      first, setNames(first - of(q), paste0(names(first), "_difference")),
      calibration_intercept = unname(logistic(y ~ offset(qlogis(p)))),
      calibration_slope = unname(logistic(y ~ qlogis(p)))
    )
  }
  slopes <- t(sapply(unique(cluster), function(unit) {
    step <- 1e-4 * (cluster == unit)
    (estimates(weight * (1 + step)) - estimates(weight * (1 - step))) / 2e-4
  }))
  cbind(estimates(weight), sqrt(nrow(slopes)) * apply(slopes, 2, sd))
}

# What `validate` asks of packages by other authors, with the answers under calibridge's names.

# Its Intercept is that of the line with a free slope, and so not `calibration_intercept`.
by_val_prob <- function(obs, scores) {
  found <- rms::val.prob(scores, obs, pl = FALSE)
  list(
    brier = found[["Brier"]], spiegelhalter_z = found[["S:z"]], auc = found[["C (ROC)"]],
    calibration_slope = found[["Slope"]], intercept_of_line = found[["Intercept"]],
    Eavg = found[["Eavg"]], E90 = found[["E90"]], Emax = found[["Emax"]]
  )
}

by_yardstick <- function(obs, scores, weight = NULL) {
  truth <- factor(obs, c(1, 0))
  list(
    brier = yardstick::brier_class_vec(truth, scores, case_weights = weight),
    log_loss = yardstick::mn_log_loss_vec(truth, scores, case_weights = weight),
    auc = yardstick::roc_auc_vec(truth, scores, case_weights = weight)
  )
}

by_betacal <- function(obs, scores) {
  betacal::beta_predict(scores, betacal::beta_calibration(scores, obs, "abm"))
}

estimates_and_errors <- function(found) {
  column <- function(i) as.list(setNames(found[, i], rownames(found)))
  list(estimate = column(1), standard_error = column(2))
}

by_survey <- function(y, p, weight, cluster) {
  estimates_and_errors(peer_survey(y, p, rev(p), weight, cluster))
}

by_sandwich <- function(y, p, weight, cluster) {
  # With so many cases, Platt's targets are the outcomes, and his slope is the calibration slope.
  found <- peer_sandwich(y, p, weight, cluster, cases = 1e300)[-2, ]
  rownames(found) <- c("calibration_intercept", "calibration_slope")
  estimates_and_errors(found)
}

by_risk_regression <- function(y, p, follow_up, horizon) {
  estimates_and_errors(peer_risk_regression(follow_up, y, horizon, p, rev(p)))
}

# Without clusters, which survival 3.5 leaves out of this standard error.
by_survival <- function(y, p, follow_up, horizon, weight) {
  found <- peer_aalen_johansen(follow_up, y, horizon, weight, seq_along(y))["risk", , drop = FALSE]
  estimates_and_errors(found * c(1, sqrt(length(y) / (length(y) - 1))))
}

by_loss_model <- function(y, p, follow_up, horizon, weight, cluster) {
  weight <- weight / mean(weight)
  estimates_and_errors(peer_censored(follow_up, y, horizon, p, rev(p), weight, cluster, list(p)))
}

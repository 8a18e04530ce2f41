# What calibridge computes beyond the chapter, from the same definitions.

study_platt <- function(obs, scores, at) {
  targets <- ifelse(obs == 1, (sum(obs) + 1) / (sum(obs) + 2), 1 / (sum(1 - obs) + 2))
  logistic_map(targets, scores, function(s) cbind(1, qlogis(clip(s, 1e-6))))(at)
}

# With an offset, glm's undamped steps diverge on overconfident scores, so solve its equation.
best_shift <- function(obs, logit) {
  uniroot(function(shift) sum(obs - plogis(logit + shift)), c(-800, 800), tol = 1e-13)$root
}

study_intercept <- function(obs, scores, at) {
  logit <- function(s) qlogis(clip(s, 1e-6))
  plogis(logit(at) + best_shift(obs, logit(scores)))
}

isotonic_fit <- function(obs, scores) as.stepfun(isoreg(scores, obs))(scores)

study_isotonic <- function(obs, scores, at) {
  fitted <- isotonic_fit(obs, scores)
  if (min(scores) == max(scores)) {
    return(rep(fitted[1], length(at)))
  }
  first <- !duplicated(scores)
  approx(scores[first], fitted[first], at, rule = 2)$y
}

beta_form <- function(obs, scores, at, parameters, clip) {
  beta_map(obs, scores, parameters, clip)(at)
}

tricube_locfit <- function(obs, scores, at, nn, degree) {
  locfit_map(obs, scores, nn, degree, kern = "tricube")(at)
}

# The edges of ten equal bins, each lowered to take in scores that miss it by round-off alone.
tolerant_edges <- function(scores) {
  vapply((1:9) / 10, function(edge) {
    near <- unique(scores[scores < edge & scores >= edge - (edge + 0.25) * 2^-23])
    single <- readBin(writeBin(as.double(near), raw(), size = 4), "double", length(near), size = 4)
    was_single <- Reduce(`|`, lapply(c(7, 8, 9, 17), function(digits) {
      abs(signif(single, digits) - near) < 1e-15
    }))
    min(edge - 1e-14, near[was_single])
  }, 0)
}

plain_metrics <- function(obs, scores) {
  bin <- findInterval(scores, tolerant_edges(scores))
  gaps <- abs(tapply(scores, bin, mean) - tapply(obs, bin, mean))
  recalibrated <- brier_score(obs, isotonic_fit(obs, scores))
  uncertainty <- brier_score(obs, mean(obs))
  tilt <- 1 - 2 * scores
  list(
    log_loss = -mean(log(clip(ifelse(obs == 1, scores, 1 - scores), .Machine$double.eps))),
    observed_expected = sum(obs) / sum(scores),
    spiegelhalter_z = sum((obs - scores) * tilt) / sqrt(sum(tilt^2 * scores * (1 - scores))),
    ece = weighted.mean(gaps, table(bin)),
    mce = max(gaps),
    miscalibration = brier_score(obs, scores) - recalibrated,
    discrimination = uncertainty - recalibrated,
    uncertainty = uncertainty,
    scaled_brier = 1 - brier_score(obs, scores) / uncertainty
  )
}

intercept_and_slope <- function(obs, scores) {
  logit <- qlogis(scores)
  ends <- range(logit[is.finite(logit)], qlogis(c(1e-6, 1 - 1e-6)))
  logit <- pmin(pmax(logit, ends[1]), ends[2])
  list(
    calibration_intercept = best_shift(obs, logit),
    calibration_slope = logistic_coefficients(obs, cbind(1, logit))[2]
  )
}

loess_errors <- function(obs, scores) {
  gaps <- abs(fitted(loess(obs ~ scores, statistics = "none")) - scores)
  list(ici = mean(gaps), e50 = median(gaps), e90 = quantile(gaps, 0.9))
}

roc_curve <- function(obs, scores) {
  roc <- pROC::roc(obs, scores, levels = c(0, 1), direction = "<")
  list(auc = as.numeric(roc$auc), sensitivity = roc$sensitivities, specificity = roc$specificities)
}

# The chapter's four calibrators. Each `*_map` returns a function of new scores.

recalibrate <- function(obs_calib, scores_calib, obs_test, scores_test, method,
                        iso_params = NULL, linspace = NULL) {
  if (is.null(linspace)) linspace <- seq(0, 1, length.out = 100)
  map <- switch(method,
    platt = logistic_map(obs_calib, scores_calib, function(s) cbind(1, s)),
    isotonic = as.stepfun(isoreg(scores_calib, obs_calib)),
    beta = beta_map(obs_calib, scores_calib),
    locfit = locfit_map(obs_calib, scores_calib, iso_params$nn, iso_params$deg),
    stop("unknown method: ", method)
  )
  list(
    tb_score_c_calib = data.frame(d = obs_calib, p_u = scores_calib, p_c = map(scores_calib)),
    tb_score_c_test = data.frame(d = obs_test, p_u = scores_test, p_c = map(scores_test)),
    tb_score_c_linspace = data.frame(linspace, p_c = map(linspace))
  )
}

clip <- function(x, margin = 0) pmin(pmax(x, margin), 1 - margin)

# glm's undamped steps can run away from the maximum and still report convergence, as on scores
# of exactly 0 or 1. So a general optimiser supplies the start, and the end is checked.
logistic_coefficients <- function(targets, design) {
  loss <- function(b) {
    eta <- drop(design %*% b)
    -sum(targets * plogis(eta, log.p = TRUE) + (1 - targets) * plogis(-eta, log.p = TRUE))
  }
  start <- nlminb(numeric(ncol(design)), loss)$par
  fit <- glm(targets ~ 0 + design,
    family = quasibinomial(), start = start, control = glm.control(epsilon = 1e-13, maxit = 200)
  )
  if (!isTRUE(loss(coef(fit)) <= loss(start) + 1e-6)) warning("glm did not converge")
  unname(coef(fit))
}

logistic_map <- function(targets, scores, features) {
  coefficients <- logistic_coefficients(targets, features(scores))
  function(s) plogis(drop(features(s) %*% coefficients))
}

# R's betacal stops short of the maximum on exact 0s and 1s, and its root search fails on weak or
# rare-event scores. So its model is fitted by glm, whether or not it is installed.
beta_map <- function(obs, scores, parameters = "abm", margin = 1e-16) {
  features <- function(s) {
    s <- clip(s, margin)
    switch(parameters,
      abm = cbind(1, log(s), -log(1 - s)),
      am = cbind(1, log(s / (1 - s))),
      ab = cbind(log(2 * s), log(2 * (1 - s)))
    )
  }
  negative <- which(logistic_coefficients(obs, features(scores))[-1] < 0)
  if (parameters != "abm" || length(negative) == 0) {
    return(logistic_map(obs, scores, features))
  }
  logistic_map(obs, scores, function(s) features(s)[, -(negative[1] + 1), drop = FALSE])
}

locfit_map <- function(obs, scores, nn, deg, kern = "rect") {
  lp <- locfit::lp
  # maxk only reserves room for vertices, of which tiny windows need more than the chapter's 200.
  fit <- locfit::locfit(obs ~ lp(scores, nn = nn, deg = deg), kern = kern, maxk = 2000)
  function(s) clip(predict(fit, newdata = s))
}

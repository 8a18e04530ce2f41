# Rewrites centres.csv and metafor_answers.csv: Rscript tests/reference/regenerate_metafor.R
set.seed(3)
centre <- rep(1:9, 20 * (3:11))
z <- rnorm(length(centre), -0.6, 1.2)
y <- rbinom(length(z), 1, plogis(z + rnorm(9, 0, 0.45)[centre]))
rows <- data.frame(centre, y, p = round(plogis(z), 3))

# Each gives a centre's estimate and variance on the scale of pooling.
coefficient <- function(formula) {
  function(d) {
    fit <- glm(formula, binomial, d, control = list(epsilon = 1e-14))
    fit <- glm(formula, binomial, d, start = coef(fit))
    c(tail(coef(fit), 1), tail(c(vcov(fit)), 1))
  }
}
estimates <- list(
  observed_expected = function(d) {
    c(log(mean(d$y) / mean(d$p)), var(d$y / mean(d$y) - d$p / mean(d$p)) / nrow(d))
  },
  calibration_intercept = coefficient(y ~ offset(qlogis(p))),
  calibration_slope = coefficient(y ~ qlogis(p)),
  auc = function(d) {
    fit <- survival::concordance(y ~ p, d)
    area <- fit$concordance
    c(qlogis(area), fit$var * nrow(d) / (nrow(d) - 1) / (area * (1 - area))^2)
  }
)
back <- list(exp, identity, identity, plogis)
answers <- Map(function(estimate, back) {
  each <- sapply(split(rows, rows$centre), estimate)
  fit <- metafor::rma(each[1, ], each[2, ],
    method = "REML", test = "adhoc", control = list(threshold = 1e-12)
  )
  span <- predict(fit, transf = back, pi.type = "Riley")
  data.frame(
    value = span$pred, lower = span$ci.lb, upper = span$ci.ub, tau = sqrt(fit$tau2),
    prediction_lower = span$pi.lb, prediction_upper = span$pi.ub, p_value = fit$QEp
  )
}, estimates, back)
write.csv(rows, "tests/reference/centres.csv", row.names = FALSE)
write.csv(do.call(rbind, answers), "tests/reference/metafor_answers.csv")

# Rewrites centre_counts.csv and lme4_answers.csv: Rscript tests/reference/regenerate_lme4.R
library(survival)
all <- read.csv("tests/reference/centres.csv")
# The first 12 rows of a centre have from 1 to 11 events.
few <- all[ave(all$y, all$centre, FUN = seq_along) <= 12, ]
control <- lme4::glmerControl("bobyqa", tolPwrss = 1e-12, optCtrl = list(rhoend = 1e-10))

# Counts with one score in each centre, from none to common.
counts <- data.frame(
  centre = 1:10, n = c(40, 60, 25, 200, 80, 30, 120, 50, 400, 35),
  p = c(0.05, 0.04, 0.1, 0.02, 0.2, 0.03, 0.1, 0.3, 0.01, 0.06),
  y = c(0, 5, 1, 11, 9, 0, 20, 13, 1, 4)
)
ml <- function(formula, link, data) {
  # More nodes would pass a risk of 1 under the log link, and mislead lme4.
  fit <- lme4::glmer(formula, data, binomial(link), control, nAGQ = 9)
  # REML's equation, from each centre's likelihood by R's own integration.
  family <- binomial(link)
  centres <- split(data, data$centre)
  marginal <- function(d, mean, tau) {
    density <- Vectorize(function(z) {
      risk <- pmin(family$linkinv(family$linkfun(d$p) + mean + tau * z), 1)
      exp(sum(dbinom(d$y, d$n, risk, log = TRUE) - dbinom(d$y, d$n, d$p, log = TRUE))) * dnorm(z)
    })
    log(integrate(density, -8, 8, rel.tol = 1e-12)$value)
  }
  at <- function(mean, tau) sapply(centres, marginal, mean, tau)
  reml <- function(tau, h = 1e-3) {
    mean <- uniroot(function(m) sum(at(m + h, tau) - at(m - h, tau)), c(-0.6, 0.6), tol = 1e-9)$root
    u <- (at(mean + h, tau) - at(mean - h, tau)) / (2 * h)
    w <- (2 * at(mean, tau) - at(mean + h, tau) - at(mean - h, tau)) / h^2
    c(mean = mean, equation = sum(u^2 - w) + sum(w^2) / sum(w))
  }
  tau <- uniroot(function(tau) reml(tau)[["equation"]], c(0.1, 1.5), tol = 1e-8)$root
  data.frame(
    ml_mean = lme4::fixef(fit)[[1]], ml_tau = lme4::getME(fit, "theta")[[1]],
    mean = reml(tau)[["mean"]], tau
  )
}
answers <- rbind(
  observed_expected = ml(cbind(y, n - y) ~ offset(log(p)) + (1 | centre), "log", counts),
  calibration_intercept = ml(cbind(y, n - y) ~ offset(qlogis(p)) + (1 | centre), "logit", counts)
)
write.csv(counts, "tests/reference/centre_counts.csv", row.names = FALSE)
write.csv(answers, "tests/reference/lme4_answers.csv")

# This is quoted in tests/_findings/test_groups.py.
print(coef(clogit(y ~ qlogis(p) + strata(centre), few, method = "exact")), digits = 8)

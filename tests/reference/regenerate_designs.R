# Draws a cohort, and stores what R's packages say of it. From the project's root:
#   Rscript tests/reference/regenerate_designs.R
source("r/reference/peers.R")

set.seed(12)
n <- 240
site <- sample(30, n, replace = TRUE, prob = 1:30 + 10)
z <- rnorm(n, -0.7, 1.1)
onset <- ceiling(rexp(n, -log(1 - plogis(z + rnorm(30, 0, 0.7)[site])) / 5))
loss <- pmin(ceiling(rexp(n, 0.1)), 8)
rows <- data.frame(
  y = as.integer(onset <= 5),
  p = round(plogis(1.3 * z + 0.2), 2) * 0.98 + 0.01,
  q = round(plogis(z + rnorm(n, 0, 0.8)), 6),
  site, chance = round(exp(rnorm(n, 2, 0.6) - 0.5 * (onset <= 5)), 3),
  time = pmin(onset, loss), event = as.integer(onset <= loss)
)
# The same people with a competing event, and with loss that rises with the risk.
other <- ceiling(rexp(n, 0.07))
loss <- pmin(ceiling(rexp(n, 0.2 * exp(0.5 * z))), 8)
rows$years <- pmin(onset, other, loss)
rows$status <- ifelse(onset == rows$years, 1, ifelse(other == rows$years, 2, 0))
write.csv(rows, "tests/reference/design_rows.csv", row.names = FALSE)
rows <- read.csv("tests/reference/design_rows.csv")

answers <- NULL
keep <- function(design, peer, found) {
  answers <<- rbind(answers, data.frame(
    design, peer,
    quantity = rownames(found),
    estimate = sprintf("%.15g", found[, 1]), standard_error = sprintf("%.15g", found[, 2])
  ))
}
for (design in c("independent", "cluster", "sampling_weight", "both")) with(rows, {
  weight <- if (design %in% c("sampling_weight", "both")) chance / mean(chance) else rep(1, n)
  cluster <- if (design %in% c("cluster", "both")) site else seq_len(n)
  keep(design, "survey", peer_survey(y, p, q, weight, cluster))
  keep(design, "concordance", peer_concordance(y, p, q, weight, cluster))
  keep(design, "censored", peer_censored(time, event, 5, p, q, weight, cluster))
  keep(design, "kaplan_meier", peer_kaplan_meier(time, event, 5, weight, cluster))
  keep(design, "aalen_johansen", peer_aalen_johansen(years, status, 5, weight, cluster))
  keep(design, "competing", peer_censored(years, status, 5, p, q, weight, cluster))
  keep(design, "score", peer_censored(years, status, 5, p, q, weight, cluster, list(p, q)))
  within <- function(...) peer_censored(years, status, 5, p, q, weight, cluster, ..., group = site %% 3)
  keep(design, "competing_by_group", within())
  keep(design, "score_by_group", within(list(p, q)))
  if (design == "independent") {
    keep(design, "riskRegression_competing", peer_risk_regression(years, status, 5.5, p, q))
    untied <- years + 0.1 * (status == 0) + seq_len(n) / 1e4
    keep(design, "riskRegression_competing_untied", peer_risk_regression(untied, status, 5.5, p, q))
    splines <- peer_loss_splines(list(p, q), status == 0 & years < 5.5, weight)
    keep(design, "riskRegression_cox", peer_risk_regression(untied, status, 5.5, p, q, splines))
    keep(design, "sandwich", peer_sandwich(y, p, weight))
    keep(design, "riskRegression", peer_risk_regression(time, event, 5.5, p, q))
    untied <- time + 0.1 * (1 - event) + seq_len(n) / 1e4 # events still come first
    keep(design, "riskRegression_untied", peer_risk_regression(untied, event, 5.5, p, q))
  } else {
    # The design effect of the residuals about the isotonic fit, as calibridge/_rows/noise.py defines it.
    ties <- as.integer(factor(p))
    events <- c(0, cumsum(rowsum(weight * y, ties)))
    total <- c(0, cumsum(rowsum(weight, ties)))
    rate <- outer(events, events, "-") / outer(total, total, "-")
    isotonic <- sapply(seq_len(max(ties)), function(i) {
      max(apply(rate[seq_len(i), -seq_len(i), drop = FALSE], 1, min))
    })
    residual <- y - 0.999 * isotonic[ties] - 0.001 * weighted.mean(y, weight)
    variance <- max(sum(rowsum(weight * residual, cluster)^2), sum((weight * residual)^2))
    cases <- n * sum(weight * residual^2) / variance
    keep(design, "sandwich", peer_sandwich(y, p, weight, cluster, cases))
  }
})
write.csv(answers, "tests/reference/design_answers.csv", row.names = FALSE, quote = FALSE)
for (name in c("survey", "sandwich", "survival", "riskRegression")) {
  message(name, " ", packageVersion(name))
}

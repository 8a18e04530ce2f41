# A calibration analysis in tidyverse style, with names and argument orders of its own.
library(dplyr, warn.conflicts = FALSE)

my_slope <- function(pred, event) {
  coef(glm(event ~ qlogis(pred), family = binomial))[2]
}

# Planted fault: a tied pair should count as half, and here it counts as nothing.
c_statistic <- function(pred, event) {
  mean(outer(pred[event == 1], pred[event == 0], ">"))
}

risk_bands <- function(patients, cuts = c(0.1, 0.3)) {
  patients |>
    group_by(band = findInterval(risk, cuts)) |>
    summarise(n = n(), expected = mean(risk), observed = mean(died))
}

as_percent <- function(share) sprintf("%.1f%%", 100 * share)

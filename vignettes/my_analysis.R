# Albumin, bilirubin and death in the Mayo Clinic's trial in primary biliary cholangitis.
library(dplyr, warn.conflicts = FALSE)
library(survival)

# Each patient, with the blood tests of the first visit.
cohort <- function(patients, visits) {
  first <- visits |> filter(day == 0) |> select(id, bili, albumin)
  patients |>
    transmute(id, age, sex, time, died = as.integer(status == 2)) |>
    inner_join(first, by = "id", relationship = "many-to-many")
}

albumin_test <- function(...) t.test(albumin ~ died, cohort(...))

sex_test <- function(...) with(cohort(...), chisq.test(sex, died))

logistic <- function(...) glm(died ~ age + sex + log(bili), binomial, cohort(...))

cox <- function(...) coxph(Surv(time, died) ~ age + sex + log(bili), cohort(...))

# An interval for the mean of bilirubin, which is skewed.
bootstrap <- function(..., draws) {
  bili <- na.omit(cohort(...)$bili)
  set.seed(42)
  means <- replicate(draws, mean(bili[sample(length(bili), replace = TRUE)]))
  quantile(means, c(0.025, 0.975))
}

as_percent <- function(share) sprintf("%.1f%%", 100 * share)

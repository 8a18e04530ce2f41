# Free light chains in serum, and death, in the Mayo Clinic's flchain study.
library(dplyr, warn.conflicts = FALSE)

level_model <- function(people) {
  coef(lm(log(kappa + lambda) ~ age + sex, people, singular.ok = FALSE))
}

by_sex <- function(people) {
  people |>
    group_by(sex) |>
    summarise(n = n(), creatinine = median(creatinine, na.rm = TRUE))
}

# Does the share who died differ among the tenths of the level?
death_test <- function(people) {
  counts <- table(people$flc.grp, people$death)
  stopifnot(dim(counts) > 1, rowSums(counts) > 0, colSums(counts) > 0)
  chisq.test(counts, correct = FALSE)$p.value
}

as_percent <- function(share) sprintf("%.1f%%", 100 * share)

# Asks mice, survey and rms again: Rscript tests/reference/regenerate_clinical.R
suppressPackageStartupMessages({
  library(mice)
  library(survey)
  library(rms)
})
keep <- function(table, name) {
  write.csv(table, file.path("tests/reference", name), row.names = FALSE, quote = FALSE)
}
answer <- function(package, part, metric, value, error = NA, lower = NA, upper = NA) {
  data.frame(package, part, metric, value, error, lower, upper, row.names = NULL)
}

# Five imputations of a predictor and of the outcome.
set.seed(1)
n <- 160
whole <- data.frame(a = round(rnorm(n), 2), b = round(rnorm(n), 2))
whole$y <- rbinom(n, 1, plogis(-0.7 + whole$a + whole$b))
whole$b[runif(n) < 0.4] <- NA
whole$y[runif(n) < 0.1] <- NA
long <- complete(mice(whole, m = 5, printFlag = FALSE), "long", include = TRUE)
long$p <- round(plogis(-0.5 + 1.2 * long$a + long$b), 6)
long$q <- round(plogis(-0.5 + long$b), 6)
keep(long[c(".imp", ".id", "y", "p", "q")], "imputed_rows.csv")
copies <- split(long, long$.imp)[-1]
tight <- glm.control(1e-14)
coefficient <- function(metric, formula, term) {
  fits <- lapply(copies, function(copy) glm(formula, binomial, copy, control = tight))
  row <- summary(pool(as.mira(fits)), conf.int = TRUE)[term, ]
  answer("mice", "p", metric, row$estimate, row$std.error, row[["2.5 %"]], row[["97.5 %"]])
}
# `of` gives an estimate and its variance, on a scale from which `back` returns.
scalar <- function(metric, of, back = identity, part = "p") {
  each <- sapply(copies, of)
  pooled <- pool.scalar(each[1, ], each[2, ], n = n, k = 1)
  ends <- back(pooled$qbar + c(0, -1, 1) * qt(0.975, pooled$df) * sqrt(pooled$t))
  answer("mice", part, metric, ends[1], sqrt(pooled$t), ends[2], ends[3])
}
as_mean <- function(values) c(mean(values), var(values) / n)
logged <- function(found) c(log(found[1]), found[2] / found[1]^2)
ratio <- function(copy) {
  found <- svyratio(~y, ~p, svydesign(~1, probs = rep(1, n), data = copy))
  c(coef(found), vcov(found))
}
# DeLong's placements, with one factor n / (n - 1) for both classes.
area <- function(copy) {
  wins <- outer(copy$p[copy$y == 1], copy$p[copy$y == 0], function(e, o) (e > o) + (e == o) / 2)
  a <- mean(wins)
  terms <- c((rowMeans(wins) - a) / nrow(wins), (colMeans(wins) - a) / ncol(wins))
  c(qlogis(a), sum(terms^2) * n / (n - 1) / (a * (1 - a))^2)
}
answers <- rbind(
  coefficient("calibration_intercept", y ~ offset(qlogis(p)), 1),
  coefficient("calibration_slope", y ~ qlogis(p), 2),
  scalar("brier", function(copy) logged(as_mean((copy$y - copy$p)^2)), exp),
  scalar("observed_expected", function(copy) logged(ratio(copy)), exp),
  scalar("auc", area, plogis),
  scalar("brier", function(d) as_mean((d$y - d$p)^2 - (d$y - d$q)^2), part = "p less q"),
  scalar("net_benefit", function(d) as_mean((d$p >= 0.2) * (d$y - (1 - d$y) / 4)))
)

# Clusters are numbered afresh in each stratum, and the group "few" misses some of them.
n <- 360
people <- data.frame(stratum = sample(8, n, TRUE), p = round(plogis(rnorm(n, -0.5)), 4))
people$unit <- sample(6, n, TRUE) %% (2 + people$stratum %% 2)
people$w <- round(runif(n, 1, 3) * people$stratum, 1)
people$y <- rbinom(n, 1, plogis(qlogis(people$p) + (people$stratum - 4) / 4))
people$part <- ifelse(runif(n) < 0.4 & people$unit + people$stratum > 3, "few", "most")
keep(people, "survey_rows.csv")
for (ids in c(~unit, ~1)) {
  all <- svydesign(ids, strata = ~stratum, weights = ~w, data = people, nest = TRUE)
  for (part in c("(all)", "few")) {
    design <- if (part == "few") subset(all, part == "few") else all
    line <- function(formula) svyglm(formula, design, family = quasibinomial, control = tight)
    found <- list(
      brier = svymean(~ I((y - p)^2), design), observed_expected = svyratio(~y, ~p, design),
      calibration_intercept = line(y ~ offset(qlogis(p))), calibration_slope = line(y ~ qlogis(p))
    )
    last <- function(of) sapply(found, function(one) tail(of(one), 1))
    package <- if (length(all.vars(ids))) "survey" else "survey of rows"
    answers <- rbind(answers, answer(package, part, names(found), last(coef), last(SE)))
  }
}

# The error is that of a mean of 200 resamples.
n <- 300
x <- matrix(round(rnorm(n * 8), 2), n, dimnames = list(NULL, paste0("x", 1:8)))
y <- rbinom(n, 1, plogis(-1 + x[, 1] * 0.7 + x[, 2] * 0.4))
keep(data.frame(x, y), "development_rows.csv")
fit <- lrm(y ~ x, x = TRUE, y = TRUE)
runs <- replicate(25, validate(fit, B = 200)[c("Dxy", "Slope", "B"), "index.corrected"])
runs[1, ] <- (runs[1, ] + 1) / 2
metrics <- c("auc", "calibration_slope", "brier")
answers <- rbind(answers, answer("rms", "corrected", metrics, rowMeans(runs), apply(runs, 1, sd)))
curve <- calibrate(fit, B = 2000, predy = c(0.15, 0.3, 0.45))
answers <- rbind(answers, answer("rms", "curve", curve[, "predy"], curve[, "calibrated.corrected"]))
keep(answers, "clinical_answers.csv")

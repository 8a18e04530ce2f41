skip_without_python()

rows$q <- rows$p^2
found <- diagnose(rows, y, c(p, q), margin = 0.15, feature = c(amount, site), thresholds = 0.3)
rule <- fit_rule(rows, y, p, 1, 4, method = "platt")
contest <- suppressWarnings(run_contest(rows, outcome = y, score = p, cost_ratio = 2, seeds = 3, n_jobs = 1))

test_that("tidy and confint give each estimate with its own error and limits", {
  brier <- subset(generics::tidy(found), term == "brier" & score == "q")
  losses <- (rows$q - rows$y)^2
  expect_equal(c(brier$estimate, brier$std.error), c(mean(losses), sd(losses) / 20))
  expect_true(brier$conf.low < brier$estimate && brier$estimate < brier$conf.high)
  expect_equal(
    confint(found, "brier")["q: brier", ], c(`2.5 %` = brier$conf.low, `97.5 %` = brier$conf.high)
  )
  change <- subset(generics::tidy(found, "differences"), term == "brier")
  expect_equal(change$estimate, mean((rows$p - rows$y)^2 - losses))
  expect_error(confint(found, level = 0.9), "only at the level 0.95")
  expect_error(confint(found, "bier"), "no term 'bier'")

  line <- glm(y ~ offset(qlogis(p)), binomial, rows, control = list(epsilon = 1e-14))
  shift <- fit_calibrator(rows$y, p, "intercept")
  expect_equal(c(confint(shift)), c(confint.default(line)), tolerance = 1e-6)
  expect_equal(generics::tidy(rule)$conf.low, summary(rule)$performance$lower)
  expect_equal(confint(contest)["saving_on_raw", 2], contest$recommendation$saving_on_raw$upper)
})

test_that("glance gives each model's verdict, and passes none of them alone", {
  seen <- generics::glance(found)
  expect_equal(seen$verdict, c("miscalibrated", "equivalent"))
  expect_equal(seen$p.value < 0.05, c(TRUE, FALSE))
  expect_equal(seen$passed, c(FALSE, FALSE))
  expect_equal(generics::glance(contest)$rule, contest$recommendation$rule)
})

test_that("augment adds a rule's answers to a table", {
  added <- generics::augment(rule, dplyr::group_by(rows, site))
  expect_s3_class(added, "grouped_df")
  expect_equal(added$.probability, plogis(coef(rule)[[1]] + coef(rule)[[2]] * qlogis(p)))
  expect_equal(added$.decision, added$.probability >= 0.2)
  expect_error(generics::augment(rule, added), "has a column .probability already")
  expect_named(generics::augment(fit_rule(rows, y, p), rows["p"]), c("p", ".probability"))
})

# The numbers that ggplot2 draws with one geom, in the data's units.
drawn <- function(plot, geom, nth = 1) {
  ggplot2::layer_data(plot, which(vapply(plot$layers, function(l) inherits(l$geom, geom), NA))[nth])
}

test_that("autoplot draws the data's own numbers", {
  bins <- cut(p, quantile(p, 0:10 / 10), include.lowest = TRUE)
  points <- drawn(ggplot2::autoplot(found, score = "p"), "GeomPoint")
  expect_equal(points$x, unname(c(tapply(p, bins, mean))))
  expect_equal(points$y, unname(c(tapply(rows$y, bins, mean))))

  benefit <- ggplot2::autoplot(found, "net_benefit", score = "q")
  model <- drawn(benefit, "GeomPath")
  expect_gt(nrow(model), 10)
  worth <- function(t, acts) mean(acts * (rows$y - (1 - rows$y) * t / (1 - t)))
  expect_equal(model$y, sapply(model$x, function(t) worth(t, rows$q >= t)))
  expect_equal(drawn(benefit, "GeomPath", 2)$y, sapply(model$x, worth, TRUE))

  by_site <- ggplot2::autoplot(found, feature = "site", score = "q")
  labels <- ggplot2::layer_scales(by_site)$x$labels
  expect_equal(drawn(by_site, "GeomPoint")$y, c(tapply(rows$y, rows$site, mean)[labels], use.names = FALSE))
  expect_match(by_site$labels$title, "^q: no clear fault")

  costs <- subset(contest$costs, rule == "raw_tstar" & size == 100)$cost
  expect_equal(drawn(ggplot2::autoplot(contest, rules = "raw_tstar"), "GeomPoint")$y[1], mean(costs))
  expect_error(ggplot2::autoplot(found, score = "r"), "no score 'r'; it has p, q")
  expect_error(ggplot2::autoplot(found, "net_benefit", group = "north"), "group and scale are for")
})

test_that("a figure follows the user's colours, horizon and scale of scores", {
  own <- suppressMessages(ggplot2::autoplot(found) + ggplot2::scale_colour_manual(values = 3:4))
  expect_equal(unique(drawn(own, "GeomRibbon")$fill), c("3", "4"))
  timed <- diagnose(rows, y, c(p, q), follow_up = time, horizon = c(p = 2, q = 4), metrics = "auc")
  series <- function(...) unique(as.character(ggplot2::autoplot(timed, ...)$data$series))
  expect_equal(c(series("net_benefit"), series("net_benefit", horizon = 4)), c("p", "q"))
  points <- ggplot2::autoplot(fit_calibrator(rows$y, round(20 * p), "isotonic"))
  expect_equal(range(points$data$x), c(0, 20))
})

test_that("a figure names a faulty segment, and keeps rare events apart", {
  rare <- data.frame(p = plogis(rnorm(2e4, -5)), shop = c("a", "b"))
  rare$y <- rbinom(2e4, 1, pmin(1, rare$p * ifelse(rare$shop == "a", 3, 1)))
  seen <- diagnose(rare, y, p, feature = shop, metrics = "brier")
  expect_match(ggplot2::autoplot(seen, "feature")$labels$title, "^p: worst with shop")
  expect_no_warning(points <- drawn(ggplot2::autoplot(seen), "GeomPoint"))
  expect_equal(10^points$x[1], mean(sort(rare$p)[1:2000]))
  expect_equal(drawn(ggplot2::autoplot(seen, scale = "linear"), "GeomPoint")$x, 10^points$x)
})

test_that("plot draws in data units, and not an image", {
  path <- tempfile()
  pdf(path, compress = FALSE, useKerning = FALSE)
  plot(found, xlim = c(0, 0.5), xaxs = "i", main = "My title")
  expect_equal(par("usr")[1:2], c(0, 0.5))
  others <- list(
    rule, summary(rule), contest, decision_curve(rows$y, p), calibration_curve(rows$y, p),
    fit_calibrator(rows$y, p), run_simulation(replications = 2, alpha = 3, n_jobs = 1)
  )
  for (x in others) {
    expect_no_warning(plot(x))
    expect_no_warning(ggplot2::ggplot_build(ggplot2::autoplot(x)))
  }
  dev.off()
  text <- readLines(path, warn = FALSE)
  for (words in c("My title", "Net benefit", "thick where the rule acts", "Held-out rows")) {
    expect_match(text, words, all = FALSE, useBytes = TRUE)
  }
  expect_no_match(text, "/Subtype /Image", useBytes = TRUE)
})

test_that("regret takes bare costs, and is drawn with or without them", {
  priced <- diagnose(rows, y, q, cost_fp = 1, cost_fn = amount, max_regret = 0.01)
  acts <- rows$q * rows$amount >= 1 - rows$q
  expect_equal(priced$regret$cost, mean(ifelse(rows$y == 1, rows$amount * !acts, acts)))
  expect_false(priced$passed)
  skip_if_not_installed("ggplot2")
  point <- drawn(ggplot2::autoplot(priced, type = "regret"), "GeomPoint")
  expect_equal(c(10^point$x, point$y), c(mean(rows$amount), priced$regret$share))
  line <- drawn(ggplot2::autoplot(found, type = "regret", score = "p"), "GeomPath")
  expect_equal(range(10^line$x), c(0.01, 100))
})

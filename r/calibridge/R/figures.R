# What each figure shows, from an object's own numbers. plots.R draws it.

# `geom` is "band" or "bar", from `lower` to `upper`; or "point", "line", "thick" or "dashed".
# A layer with no `series` is a grey guide, and is not in the legend.
layer <- function(geom, x, y = NA, lower = NA, upper = NA, series = NA) {
  if (length(x) == 0) {
    return(NULL)
  }
  numbers <- lapply(list(x = x, y = y, lower = lower, upper = upper), as.double)
  structure(data.frame(numbers, series = as.character(series)), geom = geom)
}

# `ticks` are positions on the x axis, named by their labels. `log` is as for plot.default.
figure <- function(xlab, ylab, ..., title = NULL, log = "", ylim = NULL, ticks = NULL,
                   legend = "topleft") {
  layers <- Filter(Negate(is.null), list(...))
  mget(c("xlab", "ylab", "layers", "title", "log", "ylim", "ticks", "legend"))
}

# Of many points, since ggplot2 drops those beyond a scale's limits.
diagonal <- function(ends) {
  at <- ends[1] + diff(ends) * seq(0, 1, 0.005)^2
  layer("dashed", at, at)
}

figure_of <- function(x) {
  if (inherits(x, "calibridge_calibration_curve")) {
    return(curve_figure)
  }
  if (inherits(x, "calibridge_decision_curve")) {
    return(decision_figure)
  }
  if (inherits(x, "calibridge_calibrator")) {
    return(calibrator_figure)
  }
  switch(kind_of(x),
    diagnosis = diagnosis_figure,
    contest = contest_figure,
    simulation = simulation_figure,
    rule = rule_figure
  )
}

diagnosis_figure <- function(x, type = if (is.null(feature)) "calibration" else "feature",
                             score = NULL, group = "(all)", feature = NULL, scale = "auto",
                             horizon = NULL) {
  type <- match.arg(type, c("calibration", "net_benefit", "regret", "feature"))
  if (nrow(x$tests) == 0) fail("These scores are not probabilities, so they have no figure.")
  if (type != "calibration" && !(missing(group) && missing(scale))) {
    fail('group and scale are for type = "calibration" alone.')
  }
  if (type != "feature" && !is.null(feature)) fail('feature is for type = "feature" alone.')
  # Decisions are compared at one horizon.
  if (type %in% c("net_benefit", "regret") && is.null(c(score, horizon))) {
    horizon <- x[["follow_up"]]$horizon[1]
  }
  if (!is.null(horizon)) {
    if (!is.null(score)) fail("score or horizon chooses the models, so give only one.")
    score <- rows_where(x[["follow_up"]], horizon = horizon)$score
  }
  # Classes differ in their rates, so one is drawn.
  if (is.null(score)) score <- if (is.null(x[["top_label"]])) x$tests$score else x$top_label$score
  score <- unique(score)
  switch(type,
    calibration = calibration_figure(x, score, group, match.arg(scale, c("auto", "linear", "log"))),
    net_benefit = benefit_figure(x, score),
    regret = regret_figure(x, score),
    feature = feature_figure(x, score, feature)
  )
}

calibration_figure <- function(x, score, group, scale) {
  curves <- rows_where(x$curves, score = score, group = group)
  curves$series <- if (identical(group, "(all)")) {
    curves$score
  } else {
    paste0(curves$score, ": ", curves$group)
  }
  smooth <- curves[curves$curve == "smooth", ]
  bins <- curves[curves$curve == "quantile", c("series", "at", "observed", "lower", "upper")]
  grades <- x[["grades"]]
  if (!is.null(grades) && identical(group, "(all)")) {
    grades <- grades[grades$score %in% intersect(score, names(which(table(grades$score) <= 50))), ]
    grades <- stats::setNames(grades[c("score", "value", names(bins)[-(1:2)])], names(bins))
    bins <- rbind(bins[!bins$series %in% grades$series, ], grades)
  }
  counts <- curves[curves$curve %in% c("events", "non_events") & curves$rows > 0, ]
  # diagnose marks scores that crowd one end by a histogram that does not start at 0.
  is_rare <- min(curves$lower[curves$curve == "events"], Inf) > 0 && stats::median(bins$at) < 0.5
  is_log <- scale == "log" || (scale == "auto" && is_rare && min(bins$at) > 0)
  at <- c(smooth$at, bins$at, counts$at)
  # A logarithmic axis has no 0. A bar that starts there starts at the foot, and has no point.
  foot <- if (is_log) min(setdiff(c(at, bins$observed), c(0, NA))) / 2 else 0
  ends <- c(foot, max(at))
  shown <- function(y) replace(y, y < foot, NA)
  cut <- function(y) pmax(y, foot)
  labels <- paste0(
    c("Predicted probability", paste0("Observed event rate", by_horizon(x, score))),
    if (is_log) " (log scale)"
  )
  figure(
    labels[1], labels[2],
    if (length(unique(curves$series)) == 1) spikes(counts, foot, ends[2], is_log),
    diagonal(ends),
    layer("band", shown(smooth$at), NA, cut(smooth$lower), cut(smooth$upper), smooth$series),
    layer("line", shown(smooth$at), shown(smooth$observed), series = smooth$series),
    layer("bar", shown(bins$at), NA, cut(bins$lower), cut(bins$upper), bins$series),
    layer("point", shown(bins$at), shown(bins$observed), series = bins$series),
    log = if (is_log) "xy" else ""
  )
}

by_horizon <- function(x, score) {
  horizon <- unique(x[["follow_up"]]$horizon[x[["follow_up"]]$score %in% score])
  times <- c(attr(x, "times"), "time"[is.null(attr(x, "times"))])
  if (length(horizon) == 1) paste(c(" by", times[1], "=", format(horizon), times[-1]), collapse = " ")
}

# The histogram of the scores, along the foot of a figure.
spikes <- function(counts, foot, top, is_log) {
  at <- pmax(unique(counts$at), foot)
  rows <- rowsum(counts$rows, counts$at, reorder = FALSE)[, 1]
  share <- 0.08 * rows / max(rows, 0)
  layer("bar", at, NA, foot, if (is_log) foot * (top / foot)^share else top * share)
}

benefit_figure <- function(x, score) {
  horizons <- x[["follow_up"]]$horizon[match(score, x[["follow_up"]]$score)]
  if (length(unique(horizons)) > 1) fail("Net benefit is drawn for one horizon at a time.")
  table <- attr(x, "drawn")[["net_benefit"]]
  table <- rows_where(if (is.null(table)) x$net_benefit else table, score = score)
  curves <- table[table$less == "act on none", ]
  on_all <- curves$value - table$value[table$less == "act on all"]
  is_first <- curves$score == score[1]
  benefit_layers(
    curves$threshold, curves$value, curves$lower, curves$upper, curves$score,
    replace(on_all, !is_first, NA)
  )
}

decision_figure <- function(x) {
  x <- x[order(x$threshold), ]
  benefit_layers(x$threshold, x$net_benefit, x$lower, x$upper, "Act on the score", x$act_on_all)
}

benefit_layers <- function(at, benefit, lower, upper, series, on_all) {
  figure(
    "Threshold", "Net benefit",
    layer("band", at, NA, lower, upper, series),
    layer("line", at, benefit, series = series),
    layer("dashed", at[!is.na(on_all)], on_all[!is.na(on_all)], series = "Act on all"),
    layer("dashed", sort(unique(at)), 0, series = "Act on none"),
    # Acting on all soon falls far below zero, where nothing is decided.
    ylim = c(-0.25, 1) * max(benefit, upper, on_all, 1e-6, na.rm = TRUE), legend = "topright"
  )
}

regret_figure <- function(x, score) {
  drawn <- attr(x, "drawn")
  if (is.null(drawn[["regret"]])) fail("Regret is drawn from a new diagnosis of one event.")
  curves <- rows_where(drawn$regret, score = score)
  own <- drawn[["own_costs"]]
  own <- own[own$score %in% score, ]
  at <- 1 / curves$threshold - 1
  ratio <- 1 / own$threshold - 1
  least_upper <- tapply(curves$share_upper, curves$score, min)
  top <- max(0.1, 1.25 * curves$share, 2 * least_upper, 1.1 * own$share_upper, na.rm = TRUE)
  figure(
    "Cost of a miss, in false alarms", "Regret, as a share of the cost",
    layer("band", at, NA, curves$share_lower, curves$share_upper, curves$score),
    layer("line", at, curves$share, series = curves$score),
    layer("bar", ratio, NA, own$share_lower, own$share_upper, own$score),
    layer("point", ratio, own$share, series = own$score),
    log = "x", ylim = c(0, min(top, 1))
  )
}

feature_figure <- function(x, score, feature) {
  if (is.null(x[["features"]])) fail("This figure needs a diagnosis with a feature.")
  found <- rows_where(x$features, score = score)
  # The table has the worst first.
  found <- if (is.null(feature)) found[1, ] else rows_where(found, feature = feature)[1, ]
  points <- rows_where(attr(x, "drawn")$features, score = found$score, feature = found$feature)
  at <- seq_len(nrow(points))
  top <- min(1.5 * max(points$observed, points$expected), max(points$upper, points$expected))
  is_flagged <- isTRUE(found$holm_p < 0.05)
  shaded <- outer(c(-0.5, 0.5, 0.5), at[points$in_segment & is_flagged], `+`)
  words <- if (is.na(found$holm_p)) "not tested along" else "no clear fault of its own along"
  words <- if (is_flagged) paste("worst with", found$segment) else paste(words, found$feature)
  figure(
    found$feature, paste0("Event rate", by_horizon(x, found$score)),
    layer("band", c(shaded), NA, c(0, 0, NA), c(top, top, NA)),
    layer("bar", at, NA, points$lower, points$upper, "Observed"),
    layer("point", at, points$observed, series = "Observed"),
    layer("line", at[points$is_joined], points$expected[points$is_joined], series = "Predicted"),
    layer("point", at, points$expected, series = "Predicted"),
    title = paste0(found$score, ": ", words), ylim = c(0, top),
    ticks = stats::setNames(at, vapply(points$label, toString, "", width = 30))
  )
}

contest_figure <- function(x, cost_ratio = x$recommendation$cost_ratio,
                           family = x$recommendation$family, rules = NULL) {
  if (length(c(cost_ratio, family)) != 2) fail("A figure has one cost_ratio and one family.")
  if (is.null(rules)) {
    rules <- paste0(c("shrinkage", "raw", "isotonic", "platt"), "_tstar")
    rules <- unique(c(x$recommendation$rule, rules, "empirical_raw"))
  }
  costs <- rows_where(x$summary, cost_ratio = cost_ratio, family = family, rule = rules)
  costs <- costs[order(match(costs$rule, rules), costs$size), ]
  figure(
    "Held-out rows", paste("Cost per row at ratio", signif(cost_ratio, 3)),
    layer("line", costs$size, costs$cost, series = costs$rule),
    layer("point", costs$size, costs$cost, series = costs$rule),
    log = "x", legend = "topright"
  )
}

# The median and the middle half of the replications, under the last kind of distortion.
simulation_figure <- function(x) {
  distortion <- x$metrics$distortion[nrow(x$metrics)]
  rows <- rows_where(x$metrics, distortion = distortion, sample = "test")
  rows <- rows[rows$mse > 1e-12 & !is.na(rows$mse), ]
  found <- stats::aggregate(mse ~ method + scale, rows, stats::quantile, c(0.5, 0.25, 0.75))
  scales <- unique(found$scale)
  place <- match(found$method, unique(rows$method))
  at <- match(found$scale, scales) + 0.6 * (place - mean(range(place))) / max(place)
  figure(
    distortion, "Squared distance from the true probabilities",
    layer("bar", at, NA, found$mse[, 2], found$mse[, 3], found$method),
    layer("point", at, found$mse[, 1], series = found$method),
    log = "y", ticks = stats::setNames(seq_along(scales), signif(scales, 3))
  )
}

curve_figure <- function(x) {
  is_binned <- nrow(x) <= 30
  ends <- c(0, min(1, max(x$score, x$observed, x$upper, na.rm = TRUE)))
  figure(
    "Score", "Observed event rate",
    layer(if (is_binned) "bar" else "band", x$score, NA, x$lower, x$upper, "Observed"),
    diagonal(ends),
    layer("line", x$score, x$observed, series = "Observed"),
    if (is_binned) layer("point", x$score, x$observed, series = "Observed")
  )
}

# From 0 to 1, unless these maps were fitted to other scores.
span_of <- function(parts) {
  known <- unlist(lapply(parts, function(part) fitted_scores(part$map, part[["basis"]])))
  if (any(known < -end_round_off | known > 1 + end_round_off)) range(known) else c(0, 1)
}

calibrator_figure <- function(x, xlim = span_of(list(x))) {
  scores <- seq(xlim[1], xlim[2], length.out = 1001)
  figure(
    "Score", "Calibrated probability",
    if (all(xlim >= 0 & xlim <= 1)) diagonal(xlim),
    layer("line", scores, predict(x, scores), series = x$method),
    ylim = c(0, 1)
  )
}

rule_figure <- function(x) {
  rule <- if (inherits(x, "calibridge_rule")) x else attr(x, "rule")
  if (is.null(rule)) fail("This summary is from an earlier version. Plot the rule itself.")
  if (!is.null(rule[["classes"]])) {
    fail("A rule of several classes has no figure. Diagnose its probabilities.")
  }
  first <- rule$parts[[1]]
  ends <- span_of(rule$parts)
  scores <- rep(seq(ends[1], ends[2], length.out = 501), length(rule$parts))
  group <- if (!is.null(rule$group)) rep(names(rule$parts), each = 501)
  # One group's range is far from another's scores.
  answer <- function(type) suppressWarnings(predict(rule, scores, type, group))
  p <- answer("probability")
  # Where costs vary, the score alone does not say whether the rule acts.
  by_score <- policy_of(first) %in% c("probability", "score") &&
    !any(vapply(rule[intersect(cost_names, names(rule))], is.character, NA))
  series <- if (is.null(group)) rule$method else group
  cuts <- first[["cuts"]]
  figure(
    if (by_score) "Score (thick where the rule acts)" else "Score", "Probability",
    if (identical(ends, c(0, 1))) diagonal(ends),
    layer("line", rep(c(ends, ends[2]), length(cuts)), outer(c(1, 1, NA), as.double(cuts))),
    layer("line", scores, p, series = series),
    if (by_score) layer("thick", scores, replace(p, !answer("decision"), NA), series = series),
    title = if (length(cuts) > 0) paste("Actions, from the bottom:", toString(first$actions)),
    ylim = c(0, 1)
  )
}

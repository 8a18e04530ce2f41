# predict() and print(), which need no Python.

predict.calibridge_calibrator <- function(object, newdata, ...) {
  chkDots(...)
  evaluate_map(object$map, checked_scores(newdata, takes_any_score(object$map)))
}

predict.calibridge_rule <- function(object, newdata, type = c("probability", "decision"),
                                    group = NULL, ..., unseen_group = c("refuse", "pooled"),
                                    cost_fp = NULL, cost_fn = NULL, cost_tp = NULL,
                                    cost_tn = NULL) {
  chkDots(...)
  type <- match.arg(type)
  given <- mget(cost_names)
  table <- if (is.data.frame(newdata)) newdata
  if (is.data.frame(newdata)) {
    if (is.null(group) && !is.null(object$group)) group <- column_of(newdata, object$group)
    newdata <- column_of(newdata, object$score)
  }
  parts <- c(object$parts, if (!is.null(object$pooled)) list(object$pooled))
  any_range <- all(vapply(parts, function(part) takes_any_score(part$map), NA))
  scores <- checked_scores(newdata, any_range)
  which_part <- assign_parts(object, group, length(scores), match.arg(unseen_group))
  if (type == "decision") {
    if (policy_of(parts[[1]]) == "none") {
      fail("This rule is a map alone. For decisions, fit it with costs or limits.")
    }
    costs <- costs_by_row(object, given, table, length(scores))
  } else if (any(lengths(given) > 0)) {
    fail('Costs play no part in a probability; they are for type = "decision".')
  }
  correction <- object[["correction"]]
  added <- added_by(correction, scores, feature_values(correction, table, length(scores)))
  decision <- if (is.null(object[["costs"]])) "logical" else "character"
  result <- vector(if (type == "decision") decision else "double", length(scores))
  far <- 0
  for (rows in split(seq_along(scores), which_part)) {
    part <- parts[[which_part[rows[1]]]]
    expected <- expected_scores(part$map, part[["basis"]])
    far <- far + sum(scores[rows] < expected[1] | scores[rows] > expected[2])
    p <- evaluate_map(part$map, scores[rows])
    if (length(correction$trees) > 0) p <- p / (p + (1 - p) * exp(-added[rows]))
    result[rows] <- if (type == "probability") {
      p
    } else if (policy_of(part) == "actions") {
      part$actions[findInterval(p, part$cuts) + 1]
    } else {
      switch(policy_of(part),
        probability = p,
        score = scores[rows],
        gain = gain(p, lapply(costs, `[`, rows), markup_of(part))
      ) >= part$threshold
    }
  }
  if (far > 0) {
    warning(
      "The rule was given ", sprintf("%.0f", far), if (far == 1) " score" else " scores",
      " far outside those that it was fitted on. It extrapolates there: check the scores' scale.",
      call. = FALSE
    )
  }
  result
}

policy_of <- function(part) if (is.null(part$policy)) "probability" else part$policy

column_of <- function(data, name) {
  found <- which(names(data) == name)
  if (length(found) == 0) found <- which(tolower(names(data)) == tolower(name))
  if (length(found) != 1) {
    fail("newdata must have one column '", name, "'; it has ", length(found), ".")
  }
  data[[found]]
}

checked_scores <- function(scores, any_range) {
  if (!is.numeric(scores) || NCOL(scores) != 1) fail("The scores must be one column of numbers.")
  if (anyNA(scores)) fail("The scores have missing values: ", sum(is.na(scores)), ".")
  if (any(abs(scores) > 1e150)) fail("The scores have values that are infinite or beyond 1e150.")
  outside <- sum(scores < -end_round_off | scores > 1 + end_round_off)
  if (outside > 0 && !any_range) fail("The scores have values outside [0, 1]: ", outside, ".")
  if (any_range) as.double(scores) else clamp(as.double(scores), 0, 1)
}

# A probability may pass 0 or 1 by this much.
end_round_off <- 2^-21

# The scores that a part was fitted on, and their range again on each side, as in Python.
expected_scores <- function(map, basis) {
  known <- fitted_scores(map, basis)
  if (length(known) == 0) {
    return(c(-Inf, Inf))
  }
  known <- range(known)
  ends <- c(-end_round_off, 1 + end_round_off)
  is_probability <- known[1] >= ends[1] && known[2] <= ends[2]
  reach <- if (diff(known) == 0 || (is_probability && is.null(basis))) Inf else diff(known)
  limits <- known + c(-reach, reach)
  if (is_probability) clamp(limits, ends[1], ends[2]) else limits
}

fitted_scores <- function(map, basis) {
  known <- unlist(basis[c("lowest_score", "highest_score")])
  if (is.null(known)) knots_of(map) else known
}

knots_of <- function(map) {
  if (map$kind == "log_odds") {
    return(sigmoid(map$knots))
  }
  inner <- if (map$kind == "odds_ratio") list(map[["map"]]) else map[["maps"]]
  c(map[["knots"]], unlist(lapply(inner, knots_of)))
}

# Each row's place among the rule's parts, after which comes the pooled one.
assign_parts <- function(rule, group, rows, unseen_group) {
  if (is.null(rule$group)) {
    if (!is.null(group)) fail("This rule was fitted without groups, so it takes none.")
    if (unseen_group == "pooled") fail("This rule has no groups, so it takes no unseen_group.")
    return(rep(1L, rows))
  }
  if (length(group) != rows) fail("This rule needs each row's '", rule$group, "', as group.")
  if (unseen_group == "pooled" && is.null(rule$pooled)) {
    fail('unseen_group = "pooled" needs a pooled part, which this rule lacks.')
  }
  if (inherits(group, "integer64")) group <- integer64_text(group)
  if (inherits(group, "POSIXlt")) group <- as.POSIXct(group)
  if (anyNA(group)) fail("The groups have missing values: ", sum(is.na(group)), ".")
  found <- match_labels(group, names(rule$parts))
  if (unseen_group == "pooled") found[is.na(found)] <- length(rule$parts) + 1L
  if (anyNA(found)) {
    fail("The rule has no part for the group '", spelling(group[is.na(found)][1]), "'.")
  }
  found
}

say <- function(...) writeLines(paste0(...))

print.calibridge_calibrator <- function(x, ...) {
  say("Calibrator: ", x$method, ", fitted to ", x$rows, " rows; the event is ", x$event, ".")
  if (!is.null(coefficients_of(x$map, x$method))) {
    print(Filter(function(column) !anyNA(column), as.data.frame(x)), digits = 3, row.names = FALSE)
  }
  invisible(x)
}

print.calibridge_rule <- function(x, ...) {
  say("Rule: calibrate '", x$score, "' with ", x$method, "; the event is ", x$event, ".")
  if (!is.null(x$cost_fp)) say_costs(x)
  switch(policy_of(x$parts[[1]]),
    none = say("It is a map alone. With no costs or limits, it gives no decisions."),
    actions = say_actions(x),
    say_cutoffs(x)
  )
  if (!is.null(x[["correction"]])) say_correction(record_of(x)$correction)
  say_origin(record_of(x))
  invisible(x)
}

# Every group has the same ranges of probability.
say_actions <- function(x) {
  part <- x$parts[[1]]
  ends <- signif(c(0, part$cuts, 1), 6)
  say("Take '", part$actions, "' at a probability from ", ends[-length(ends)], " to ", ends[-1], ".")
  idle <- setdiff(rownames(x$costs), part$actions)
  if (length(idle) > 0) say("Never best, at any probability: ", toString(sQuote(idle, FALSE)), ".")
}

markup_of <- function(part) c(part[["markup"]], 1)[1]

say_cutoffs <- function(x) {
  cuts <- vapply(x$parts, function(part) part$threshold, 0)
  policies <- vapply(x$parts, policy_of, "")
  when <- paste("from", sub("gain", "expected gain", policies), signif(cuts, 6))
  when[cuts > ifelse(policies == "probability", 1, .Machine$double.xmax)] <- "never"
  when[cuts < ifelse(policies == "probability", 0, -.Machine$double.xmax)] <- "always"
  markups <- vapply(x$parts, markup_of, 0)
  priced <- paste0(", with false alarms at ", signif(markups, 4), " times their cost")
  when <- paste0(when, ifelse(markups == 1, "", priced))
  say("Act ", when, if (!is.null(x$group)) paste0(" where ", x$group, " is ", names(cuts)), ".")
}

# What a file records, from version 2 on, of how the rule was fitted, and how it did.
say_origin <- function(record) {
  asked <- unlist(c(record[["constraints"]], record["prevalence"], record[["design"]]))
  if (length(asked) > 0) say("Fitted with ", toString(paste(names(asked), "=", asked)), ".")
  if (!is.null(record[["unused"]])) say(record[["unused"]])
  figures <- function(found) {
    shown <- signif(unlist(found[c("value", "lower", "upper")]), 3)
    paste0(shown[1], " (", shown[2], " to ", shown[3], ")")
  }
  if (length(record[["performance"]]) > 0) {
    measured <- vapply(record[["performance"]], figures, "")
    say("Cross-validated, with 95% intervals:")
    labels <- c(
      rate = "share acted on", cost_raw = "cost of the raw scores",
      cost_uncorrected = "cost without the features",
      cost_never = "cost of never acting", cost_always = "cost of always acting"
    )[names(measured)]
    say("  ", format(ifelse(is.na(labels), names(measured), labels)), "  ", measured)
  }
  if (!is.null(record[["unmeasured"]])) say("Not cross-validated: ", record[["unmeasured"]])
  if (length(record[["performance"]]) > 0 || "confidence" %in% names(asked)) {
    say("Its figures hold on new rows only if the model that made the scores was not trained on")
    say("these rows, which calibridge cannot see.")
  }
}

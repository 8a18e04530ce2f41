# A rule's costs, each of which is a number or the name of a column.

cost_names <- c("cost_fp", "cost_fn", "cost_tp", "cost_tn")

gain <- function(p, costs, markup) {
  p * (costs$cost_fn - costs$cost_tp) - (1 - p) * ((costs$cost_fp - costs$cost_tn) * markup)
}

# A right decision may earn, which is a negative cost. An error may not.
check_cost_order <- function(costs) {
  for (pair in list(c("cost_fp", "cost_tn"), c("cost_fn", "cost_tp"))) {
    wrong <- costs[[pair[1]]]
    right <- costs[[pair[2]]]
    if (is.numeric(wrong) && wrong < 0) fail(pair[1], " cannot be below 0.")
    if (is.numeric(wrong) && is.numeric(right) && wrong <= right) {
      fail(pair[1], " must be above ", pair[2], ".")
    }
  }
}

# Each cost for each row. What the caller gives goes before the table's column.
costs_by_row <- function(rule, given, table, rows) {
  lapply(stats::setNames(nm = cost_names), function(name) {
    own <- rule[[name]]
    values <- given[[name]]
    if (!is.character(own)) {
      if (!is.null(values)) fail("This rule takes no ", name, " by row.")
      return(rep(if (is.null(own)) 0 else as.double(own), rows))
    }
    if (is.null(values) && is.null(table)) {
      fail("This rule needs each row's '", own, "', as ", name, ".")
    }
    if (is.null(values)) values <- column_of(table, own)
    if (!is.numeric(values) || !length(values) %in% c(1, rows)) {
      fail(name, " must be one number for each row.")
    }
    if (anyNA(values)) fail(name, " has missing values: ", sum(is.na(values)), ".")
    if (any(abs(values) > 1e150)) fail(name, " has values that are infinite or beyond 1e150.")
    if (name %in% c("cost_fp", "cost_fn") && any(values < 0)) {
      fail(name, " has negative values: ", sum(values < 0), ". An error cannot cost less than 0.")
    }
    rep_len(as.double(values), rows)
  })
}

say_costs <- function(rule) {
  words <- lapply(rule[intersect(cost_names, names(rule))], function(cost) {
    if (is.character(cost)) paste0("the row's '", cost, "'") else cost
  })
  say("A false positive costs ", words$cost_fp, " and a miss ", words$cost_fn, ".")
  if (any(c(words$cost_tp, words$cost_tn) != 0)) {
    say("A true positive costs ", words$cost_tp, " and a true negative ", words$cost_tn, ".")
  }
}

# Python takes a table of costs as a named list of named lists, or as a file's path.
as_cost_table <- function(costs) {
  if (is.data.frame(costs) && !is.numeric(costs[[1]])) {
    costs <- `rownames<-`(as.matrix(costs[-1]), as.character(costs[[1]]))
  }
  if (length(dim(costs)) == 2) costs <- c(apply(as.matrix(costs), 1, as.list, simplify = FALSE))
  if (!is.list(costs)) {
    return(costs)
  }
  if (anyDuplicated(names(costs))) fail("Each action in costs needs a name of its own.")
  if (anyNA(costs, recursive = TRUE)) fail("costs must not be NA.")
  lapply(costs, as.list)
}

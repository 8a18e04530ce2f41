# Tables from dplyr's group_by().

grouping_of <- function(data) {
  if (inherits(data, "grouped_df")) setdiff(names(attr(data, "groups")), ".rows")
}

warn_of_grouping <- function(data, group) {
  keys <- grouping_of(data)
  if (length(keys) > 0 && !identical(keys, group)) {
    warning(
      "group_by(", toString(keys), ") is ignored here: only the option group makes groups.",
      call. = FALSE
    )
  }
}

# The grouping of `data` as the option group. Several columns make one, with labels such as "a, b".
with_grouping <- function(call, data) {
  keys <- grouping_of(data)
  if (length(call$options[["group"]]) > 1) fail("group is one column; for several, use group_by().")
  if (length(keys) == 0 || !is.null(call$options[["group"]])) {
    warn_of_grouping(data, call$options[["group"]])
    return(call)
  }
  call$options$group <- toString(keys)
  if (length(keys) > 1) {
    groups <- attr(data, "groups")
    labels <- make.unique(do.call(paste, c(unname(lapply(groups[keys], spelling)), sep = ", ")))
    labels[!stats::complete.cases(groups[keys])] <- NA
    call$data <- as.list(call$data)
    call$data[[toString(keys)]] <- rep(labels, lengths(groups$.rows))[order(unlist(groups$.rows))]
  }
  call
}

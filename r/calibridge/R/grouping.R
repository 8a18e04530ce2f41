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

# The option group, or else the grouping of `data`.
with_grouping <- function(group, data) {
  if (is.null(group)) {
    return(grouping_of(data))
  }
  warn_of_grouping(data, group)
  group
}

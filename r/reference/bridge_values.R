# How values cross to R, and back.

# Outcomes and scores arrive as they are. A column or a constant arrives as doubles, with its class
# and whatever else that needs.
as_input <- function(input) {
  if (!is.list(input)) {
    return(input)
  }
  if (is.null(input[["columns"]])) {
    return(structure(as_column(input), dim = input[["shape"]], names = input[["labels"]]))
  }
  names <- vapply(input$columns, function(column) column$name, "")
  list2DF(structure(lapply(input$columns, as_column), names = names), input$rows)
}

as_column <- function(column) {
  values <- replace(column$values, is.na(column$values), NA)
  as_factor <- function(class) structure(as.integer(values), levels = column$levels, class = class)
  switch(column$class,
    character = column$levels[as.integer(values)],
    factor = as_factor("factor"),
    ordered = as_factor(c("ordered", "factor")),
    Date = .Date(values),
    POSIXct = .POSIXct(values, column$zone),
    difftime = .difftime(values, "secs"),
    as.vector(values, column$class)
  )
}

as_text <- function(x) replace(as.character(x), is.na(x), "<NA>")

labelled <- function(...) Filter(length, lapply(list(...), as_text))

# A value with its names and shape, down to vectors of doubles or of text.
describe <- function(value) {
  whole <- as_whole(value)
  if (!is.null(whole)) {
    return(c(describe(whole$fields), whole$about))
  }
  if (is.list(value) && !inherits(value, "POSIXlt")) {
    rows <- if (is.character(attr(value, "row.names"))) row.names(value)
    items <- unname(lapply(unclass(value), describe))
    return(c(labelled(names = names(value), row_names = rows), list(items = items)))
  }
  if (!is.atomic(value) && !is.null(value) && !inherits(value, "POSIXlt")) {
    stop(
      "the answer holds a ", class(value)[1], ", which is neither numbers nor text. ",
      "Write a call that gives values, or name the parts to compare with cb.Pair(fields=)."
    )
  }
  if (inherits(value, "POSIXt")) {
    times <- as.POSIXct(value)
    value <- replace(paste(as.character(times), format(times, "%z")), is.na(times), NA)
    names(value) <- names(times)
  }
  is_number <- is.numeric(value) || is.logical(value) || is.null(value)
  c(
    if (is.null(value)) list(null = 1),
    if (is.table(value) || length(dim(value)) == 1) list(table = 1),
    if (is.factor(value)) labelled(levels = levels(value)),
    if (is.ordered(value)) list(ordered = 1),
    if (is.matrix(value)) labelled(names = rownames(value), columns = colnames(value)),
    if (length(dim(value)) > 1) list(shape = as.double(dim(value))) else labelled(names = names(value)),
    if (is_number) list(numbers = as.double(value)) else list(text = as_text(value))
  )
}

# Only the parts that the user names, such as "p.value" or "fit$rank", and the names of the others.
describe_fields <- function(value, fields) {
  parts_of <- function(x) if (isS4(x)) attributes(x) else as.list(x)
  pick <- function(parts, name) {
    if (!name %in% names(parts)) {
      stop("the answer has no field ", name, ". It has: ", toString(names(parts)), ".")
    }
    parts[[name]]
  }
  whole <- as_whole(value)
  parts <- c(parts_of(value), whole$fields)
  paths <- strsplit(fields, "$", fixed = TRUE)
  picked <- lapply(paths, function(path) Reduce(function(x, n) pick(parts_of(x), n), path, parts))
  all <- names(if (is.null(whole)) parts else whole$fields)
  others <- labelled(others = setdiff(all, vapply(paths, `[`, "", 1)))
  c(describe(structure(picked, names = fields)), whole$about, others)
}

# Columns and tables, on their way to Python and back.

# Numbers go as doubles, since Python would read an integer NA as a number; labels go as text.
# Both go as plain lists, since older releases of reticulate cannot make arrays of NumPy 2.
as_column <- function(values) {
  if (inherits(values, "integer64")) {
    text <- integer64_text(values)
    values <- if (all(abs(as.double(text)) < 2^53, na.rm = TRUE)) as.double(text) else text
  }
  if (is.factor(values) || is.character(values) || is.logical(values)) {
    labels <- as.list(enc2utf8(as.character(values)))
    labels[is.na(values)] <- list(NULL)
    return(labels)
  }
  if (inherits(values, "Surv")) fail("Only diagnose() and fit_rule() take a Surv outcome.")
  if (NCOL(values) != 1) fail("Expected one column of values; got ", NCOL(values), ".")
  # R's NA is a signalling NaN, at which NumPy warns.
  as.list(replace(as.double(values), is.na(values), NaN))
}

check_same_length <- function(columns) {
  if (length(unique(lengths(columns))) > 1) {
    fail("The lengths differ: ", toString(paste(names(columns), "has", lengths(columns))), ".")
  }
}

# Dates go as text. A time is read on the clock of `zone`, or else on its own.
as_dates <- function(values, zone) {
  if (inherits(values, "Date")) {
    return(format(values, "%Y-%m-%d"))
  }
  if (!inherits(values, "POSIXt")) {
    return(values)
  }
  values <- as.POSIXct(values)
  if (!is.null(zone)) attr(values, "tzone") <- zone
  format(values, "%Y-%m-%d %H:%M:%OS6")
}

# `options` are the caller's, and name the columns that it uses.
as_table <- function(data, options, zone = NULL) {
  if (is.null(data)) {
    return(data)
  }
  if (is.character(data)) {
    return(as_path(data, "data"))
  }
  if (!is.list(data) || is.null(names(data))) {
    fail("data must be a data frame, a named list of columns or the path of a file.")
  }
  twin <- anyDuplicated(names(data))
  if (twin > 0) fail("Two columns are named ", names(data)[twin], ".")
  columns <- lapply(data, function(x) if (inherits(x, "POSIXlt")) as.POSIXct(x) else x)
  columns <- without_odd_columns(columns, options)
  check_same_length(columns)
  # Other dates stay numbers, which models can be trained on.
  is_date <- is_named(columns, c(options[["date"]], options[["feature"]]))
  columns[is_date] <- lapply(columns[is_date], as_dates, zone)
  is_group <- is_named(columns, c(options[["group"]], names(options[["where"]]))) &
    vapply(columns, is_time, NA)
  columns[is_group] <- lapply(columns[is_group], first_spelling)
  lapply(columns, as_column)
}

# Python finds a column in any case.
is_named <- function(columns, wanted) {
  wanted <- unlist(Filter(is.character, as.list(wanted)))
  names(columns) %in% wanted |
    tolower(names(columns)) %in% tolower(setdiff(wanted, names(columns)))
}

# Lists, matrices and Surv objects.
without_odd_columns <- function(columns, options) {
  is_odd <- vapply(columns, function(x) {
    NCOL(x) != 1 || is.complex(x) || is.data.frame(x) || (is.list(x) && !is_plain_list(x))
  }, NA)
  # Python must still find a column that it is told to ignore.
  is_ignored <- is_odd & is_named(columns, options[["ignore"]])
  columns[is_ignored] <- lapply(columns[is_ignored], function(x) numeric(NROW(x)))
  is_odd <- is_odd & !is_ignored
  used <- names(columns)[is_odd & is_named(columns, options)]
  if (length(used) > 0) fail("Column '", used[1], "' must hold one number or label in each row.")
  if (any(is_odd) && is.null(options[["score"]])) {
    warning("Left out of the features, as not one value a row: ", toString(names(columns)[is_odd]),
      call. = FALSE
    )
  }
  columns[!is_odd]
}

is_plain_list <- function(x) all(lengths(x) == 1) && all(vapply(x, is.numeric, NA))

as_data_frame <- function(frame) {
  names <- python_list(frame$columns)
  list2DF(lapply(stats::setNames(nm = names), function(name) as_vector(frame$get(name))))
}

as_data_frames <- function(frames) {
  names <- as.character(reticulate::iterate(frames$keys(), reticulate::py_str))
  lapply(stats::setNames(nm = names), function(name) as_data_frame(frames$get(name)))
}

as_vector <- function(column) {
  if (reticulate::py_to_r(column$dtype$kind) %in% c("f", "i", "u")) {
    values <- as.double(python_list(column$to_numpy(dtype = "float64", na_value = NaN)))
    return(replace(values, is.nan(values), NA))
  }
  present <- column$dropna()$astype("object")
  kind <- reticulate::py_to_r(python_module("pandas")$api$types$infer_dtype(present))
  values <- switch(kind,
    empty = logical(),
    boolean = as.logical(python_list(present$astype("bool"))),
    integer = ,
    floating = ,
    `mixed-integer-float` = as.double(python_list(present$astype("float64"))),
    date = ,
    datetime = as_times(python_list(present$map(python_module("builtins")$str))),
    as.character(python_list(present$map(python_module("builtins")$str)))
  )
  is_present <- as.logical(python_list(column$notna()))
  values[replace(cumsum(is_present), !is_present, NA)]
}

as_times <- function(text) {
  is_day <- all(grepl("^[0-9-]{10}( 00:00:00.*)?$", text))
  if (is_day) as.Date(substr(text, 1, 10)) else as.POSIXct(text, tz = "UTC")
}

# One spelling for each group label, as in Python's calibridge/_rows/spelling.py.

# Each label's place among a rule's. The first spelling goes first, since an old rule may have
# two parts for what is now one label.
match_labels <- function(group, stored) {
  plain <- as.vector(unclass(group))
  is_new <- !duplicated(plain)
  distinct <- group[is_new]
  found <- match(first_spelling(distinct), stored)
  if (anyNA(found)) {
    rest <- distinct[is.na(found)]
    known <- c(stored, spelling(stored))
    tried <- lapply(c(list(spelling(rest)), older_spellings(rest)), match, known)
    first <- Reduce(function(a, b) ifelse(is.na(a), b, a), tried)
    found[is.na(found)] <- (first - 1L) %% length(stored) + 1L
  }
  found[match(plain, plain[is_new])]
}

is_time <- function(x) inherits(x, c("Date", "POSIXt"))

first_spelling <- function(labels) {
  text <- if (inherits(labels, "POSIXt")) {
    time_text(labels)
  } else if (is.numeric(labels) || inherits(labels, "difftime")) {
    number_text(as.double(labels))
  } else {
    trimws(enc2utf8(as.character(labels)), whitespace = "[\\h\\v]")
  }
  text <- sub("^(-?[0-9]+)[.]0$", "\\1", text)
  ifelse(toupper(text) %in% c("TRUE", "FALSE"), toupper(text), text)
}

spelling <- function(labels) {
  text <- composed(first_spelling(labels))
  printed <- "^-?([0-9]([.][0-9]+)?e[-+][0-9]+|0[.]0000[0-9]{0,14}[1-9])$"
  numbers <- as.double(ifelse(grepl(printed, text), text, NA))
  text[is.finite(numbers)] <- number_text(numbers[is.finite(numbers)])
  is_clock <- grepl("^-?[0-9]{2,}:[0-9]{2}:[0-9]{2}[.][0-9]+$", text)
  text[is_clock] <- without_zeros(text[is_clock])
  at <- moments(text)
  # Many programs hold a day as its midnight, in whatever zone.
  is_day <- at$local %% 86400 == 0 & at$fraction == ""
  ifelse(is.na(at$utc), text, moment_text(ifelse(is_day, at$local, at$utc), at$fraction))
}

# A day or time as the first release took it from an .rds file, from pandas 2 and from R.
older_spellings <- function(labels) {
  at <- moments(first_spelling(labels))
  seconds <- sprintf("%.0f", at$utc)
  nanoseconds <- substr(paste0(substring(at$fraction, 2), strrep("0", 9)), 1, 9)
  is_day <- at$utc %% 86400 == 0 & at$fraction == ""
  tried <- list(
    moment_text(at$utc, at$fraction), paste0(seconds, nanoseconds), paste0(seconds, at$fraction),
    ifelse(is_day, sprintf("%.0f", at$utc / 86400), NA)
  )
  lapply(tried, replace, is.na(at$utc), NA)
}

# Base R cannot compose letters, and text without separate marks seldom needs it.
composed <- function(text) {
  has_marks <- grepl("[\\p{M}\u1100-\u11ff\u2126\u212a\u212b\uf900-\ufaff]", text, perl = TRUE)
  if (any(has_marks)) text[has_marks] <- utf8::utf8_normalize(text[has_marks])
  text
}

# As Python writes them: whole numbers in full, and others in the fewest digits that tell them.
number_text <- function(x) {
  text <- tolower(sprintf("%.0f", x + 0))
  open <- which(x != round(x))
  for (digits in 15:17) {
    text[open] <- sprintf("%.*g", digits, x[open])
    # R's own parser can miss the nearest double.
    read <- jsonlite::parse_json(paste0("[", toString(text[open]), "]"), simplifyVector = TRUE)
    open <- open[unlist(read) != x[open]]
  }
  replace(text, is.na(x), NA)
}

# On its own clock, with that clock's offset.
time_text <- function(times) {
  times <- as.POSIXct(times)
  microseconds <- round(as.double(times) %% 1 * 1e6)
  whole <- .POSIXct(floor(as.double(times)) + microseconds %/% 1e6, attr(times, "tzone"))
  fraction <- without_zeros(sprintf(".%06.0f", microseconds %% 1e6))
  text <- paste0(format(whole, "%Y-%m-%d %H:%M:%S"), fraction, format(whole, "%z"))
  ifelse(is.finite(times), text, as.character(as.double(times)))
}

without_zeros <- function(fraction) sub("[.]?0*$", "", fraction)

# Seconds from 1970 on each text's own clock and in UTC, or NA for text that is no time.
moments <- function(text) {
  form <- paste0(
    "^(\\d{4}-\\d\\d-\\d\\d)(?:[T ]([01]\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d)(\\.\\d+)?)? ?",
    "(?:Z|UTC|([-+])(\\d\\d)(?::?(\\d\\d))?)?)?$"
  )
  text[!grepl(form, text, perl = TRUE)] <- NA
  field <- function(i) sub(form, paste0("\\", i), text, perl = TRUE)
  count <- function(i) as.double(sub("^", "0", field(i)))
  days <- as.double(as.Date(field(1), "%Y-%m-%d"))
  local <- days * 86400 + count(2) * 3600 + count(3) * 60 + count(4)
  offset <- ifelse(field(6) == "-", -1, 1) * (count(7) * 3600 + count(8) * 60)
  list(local = local, utc = local - offset, fraction = without_zeros(field(5)))
}

moment_text <- function(seconds, fraction) {
  text <- format(.POSIXct(as.double(seconds), "UTC"), "%Y-%m-%d %H:%M:%S")
  sub(" 00:00:00$", "", paste0(text, fraction))
}

# bit64 keeps whole numbers in the bytes of doubles, and its methods may not be loaded.
integer64_text <- function(x) {
  bytes <- writeBin(as.vector(unclass(x)), raw(), endian = "big")
  limbs <- matrix(readBin(bytes, "integer", 4 * length(x), 2, FALSE, "big"), 4)
  is_negative <- limbs[1, ] >= 2^15
  limbs[, is_negative] <- 65535 - limbs[, is_negative] + c(0, 0, 0, 1)
  high <- low <- 0
  for (i in 1:4) {
    low <- low * 2^16 + limbs[i, ]
    high <- high * 2^16 + low %/% 1e10
    low <- low %% 1e10
  }
  digits <- ifelse(high > 0, sprintf("%.0f%010.0f", high, low), sprintf("%.0f", low))
  text <- paste0(ifelse(is_negative, "-", ""), digits)
  replace(text, text == "-9223372036854775808", NA)
}

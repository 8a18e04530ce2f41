# The first four bytes and the last four, each as a signed integer.
integer64 <- function(...) {
  bytes <- writeBin(c(...), raw(), endian = "big")
  structure(readBin(bytes, "double", length(bytes) / 8, endian = "big"), class = "integer64")
}

test_that("64-bit integers keep every digit", {
  values <- integer64(0L, 7L, 2097152L, 1L, -1L, -2L, NA, 0L, -1L, 0L)
  expect_equal(integer64_text(values), c("7", "9007199254740993", "-2", NA, "-4294967296"))
})

test_that("numbers and times are spelt as in Python", {
  expect_equal(
    spelling(c(1e5, -0, 0.1 + 0.2, 1e-5, 2.5, Inf)),
    c("100000", "0", "0.30000000000000004", "1e-05", "2.5", "inf")
  )
  times <- as.POSIXct(c("2024-01-05 00:00", "2024-01-05 10:30"), tz = "Europe/Paris")
  expect_equal(spelling(times + c(0, 0.1)), c("2024-01-05", "2024-01-05 09:30:00.1"))
})

test_that("a rule fitted on days takes them in any form", {
  skip_without_python()
  days <- rep(c("2024-01-05", "2024-01-06"), 200)
  forms <- list(days, as.Date(days), as.POSIXct(days, "Asia/Tokyo"), as.POSIXlt(days), factor(days))
  for (form in forms[2:3]) {
    rows$day <- form
    rule <- fit_rule(rows, "y", "p", 1, 1, group = "day", method = "platt")
    expect_equal(names(rule$parts), days[1:2])
  }
  for (form in forms) expect_equal(predict(rule, p, group = form), predict(rule, rows))
})

test_that("odd columns matter only if they are used", {
  skip_without_python()
  plain <- fit_rule(as.list(rows), "y", "p", 1, 1, method = "platt")
  rows$listed <- rep(list(1:2, "a"), 200)
  rows$survival <- structure(cbind(time = rows$time, status = rows$y), class = "Surv")
  rows$never <- as.Date(Inf, origin = "1970-01-01")
  expect_equal(fit_rule(rows, "y", "p", 1, 1, method = "platt")$parts, plain$parts)
  expect_error(fit_rule(rows, "y", "p", 1, 1, group = "listed"), "Column 'listed' must hold one")
  expect_warning(as_table(rows, list(ignore = "survival")), "not one value a row: listed$")
  expect_error(fit_rule(list(y = 0:1, p = 0.5), "y", "p", 1, 1), "lengths differ")
})

test_that("a path may start with a tilde", {
  skip_without_python()
  expect_equal(as_table("~/d.rds", list()), file.path(path.expand("~"), "d.rds"))
})

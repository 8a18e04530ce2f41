skip_without_python()

stored <- tempfile()
saveRDS(diagnose(rows, "y", "p"), stored)
found <- readRDS(stored)

test_that("a stored result converts, and is reported and saved", {
  expect_identical(as.data.frame(found), found$metrics)
  expect_identical(as.data.frame(found, table = "tests"), found$tests)
  expect_error(as.data.frame(found, table = "test"), "one of metrics, differences, tests")
  page <- write_report(found, tempfile(fileext = ".html"))
  expect_match(readLines(page, warn = FALSE), "p is not calibrated", all = FALSE)
  folder <- save_results(found, tempfile())
  expect_equal(read.csv(file.path(folder, "metrics.csv"))$value, found$metrics$value)
  expect_error(write_report(found$metrics, page), "must come from diagnose")
  expect_error(write_report(found, NA), "one path")
})

test_that("a result of the first release keeps its tables, and is not reported", {
  attributes(found)[c("python", "main")] <- NULL
  expect_identical(as.data.frame(found), found$metrics)
  expect_error(write_report(found, tempfile()), "another version of calibridge")
})

test_that("any frame keeps its types and its missing values", {
  frame <- reticulate::py_eval(convert = FALSE, "(lambda pd: pd.DataFrame({
    'alarm': [True, False], 'maybe': [None, True], 'text': [None, 'a'],
    'month': pd.period_range('2024-01', periods=2, freq='M'),
    'day': pd.to_datetime([None, '2024-03-31'])}))(__import__('pandas'))")
  expect_equal(as_data_frame(frame), data.frame(
    alarm = c(TRUE, FALSE), maybe = c(NA, TRUE), text = c(NA, "a"),
    month = c("2024-01", "2024-02"), day = as.Date(c(NA, "2024-03-31"))
  ))
})

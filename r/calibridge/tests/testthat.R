testthat::test_check("calibridge")

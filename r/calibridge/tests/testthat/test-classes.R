skip_without_python()

set.seed(2)
pets <- c("owl", "cat", "dog")
chances <- prop.table(matrix(rexp(900)^2, 300), 1)
pet <- factor(pets[apply(sqrt(chances), 1, function(row) sample(3, 1, prob = row))], pets)
table <- data.frame(chances, pet = pet, site = c("a", "b"))

test_that("a matrix follows a factor's levels, or its own column names", {
  brier <- mean(rowSums((chances - diag(3)[pet, ])^2))
  expect_equal(calibration_metrics(pet, chances, metrics = "brier")$value, brier)
  named <- `colnames<-`(chances, pets)[, 3:1]
  expect_equal(calibration_metrics(pet, named, metrics = "brier")$value, brier)
  expect_error(calibration_metrics(as.character(pet), chances), "give classes")
  found <- diagnose(table, "pet", c("X1", "X2", "X3"), classes = levels(pet), metrics = "brier")
  expect_equal(found$metrics$value[1], brier)
  expect_equal(found$tests$label, c("(all)", pets))
})

test_that("temperature scaling equals R's own optimum, and survives saveRDS", {
  scaled <- function(t) prop.table(chances^(1 / t), 1)
  loss <- function(t) -sum(log(scaled(t)[cbind(1:300, pet)]))
  stored <- tempfile()
  saveRDS(fit_calibrator(pet, chances, "temperature"), stored)
  expected <- `colnames<-`(scaled(optimize(loss, c(0.5, 5), tol = 1e-9)$minimum), pets)
  expect_equal(predict(readRDS(stored), chances), expected, tolerance = 1e-6)
  first <- predict(readRDS(stored), chances[1, , drop = FALSE])
  expect_equal(first[1, ], expected[1, ], tolerance = 1e-6)
  expect_error(coef(readRDS(stored)), "no coefficients")
})

test_that("a rule takes the cheapest action", {
  costs <- `dimnames<-`(rbind(1 - diag(3), 0.4), list(c(pets, "ask"), pets))
  rule <- fit_rule(table, "pet", c("X1", "X2", "X3"), classes = pets, costs = costs, group = "site")
  cheapest <- rownames(costs)[max.col(-predict(rule, table) %*% t(costs))]
  expect_equal(predict(rule, table[5:1], "decision"), cheapest)
  expect_equal(rule$costs, costs)
  expect_output(print(rule), "3 classes with shrinkage.*share ask")
  expect_error(to_sql(rule, "t"), "several classes")
})

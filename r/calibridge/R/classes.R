# Several classes. Python does all the arithmetic, so R reads only a rule's description.

decode_class_rule <- function(content) {
  is_texts <- function(x) is_filled_list(x) && all(vapply(x, is.character, NA))
  list(
    method = entry(content, "method", is.character),
    score = unlist(entry(content, "score", is_texts)),
    classes = unlist(entry(content, "classes", is_texts)),
    group = entry(content, "group", function(x) is.null(x) || is.character(x)),
    costs = do.call(rbind, lapply(content[["costs"]], unlist))
  )
}

# One column goes to Python as it is, and several as a data frame.
as_scores <- function(p) {
  if (NCOL(p) == 1) {
    return(as_column(p))
  }
  columns <- stats::setNames(lapply(as.data.frame(p), as_column), colnames(p))
  if (anyDuplicated(colnames(p))) fail("Two columns of scores have the same name.")
  if (is.null(colnames(p))) {
    python_module("numpy")$transpose(columns)
  } else {
    python_module("pandas")$DataFrame(columns)
  }
}

# Columns that are named after the labels speak for themselves. Others follow a factor's levels.
classes_of <- function(y, p) {
  if (all(as.character(y) %in% colnames(p))) {
    colnames(p)
  } else if (is.factor(y) && nlevels(y) == ncol(p)) {
    levels(y)
  } else {
    fail("With several columns in p, give classes: the label of each column.")
  }
}

fit_to_classes <- function(y, p, classes, sample_weight, ...) {
  if (is.null(classes)) classes <- classes_of(y, p)
  score <- if (is.null(colnames(p))) as.character(classes) else colnames(p)
  if (length(score) != NCOL(p)) fail("classes must have a label for each column of p.")
  weight <- if (!is.null(sample_weight)) "(weight)"
  table <- c(stats::setNames(as.data.frame(p), score), list(`(y)` = y))
  table[["(weight)"]] <- sample_weight
  fit_rule(table, "(y)", score, classes = classes, weight = weight, ...)
}

predict.calibridge_class_rule <- function(object, newdata, type = c("probability", "decision"),
                                          group = NULL, ...) {
  is_decision <- match.arg(type) == "decision"
  if (is.data.frame(newdata) && is.null(group) && !is.null(object$group)) {
    group <- column_of(newdata, object$group)
  }
  if (all(object$score %in% colnames(newdata))) newdata <- newdata[, object$score, drop = FALSE]
  if (is_time(group)) group <- first_spelling(group)
  options <- list(...)
  options$group <- if (!is.null(group)) as_column(group)
  found <- call_python(if (is_decision) "decide" else "predict", as_scores(newdata),
    options = options, owner = python_rule(object)
  )
  if (is_decision) {
    return(python_list(found))
  }
  matrix(python_list(found), nrow(newdata), byrow = TRUE, dimnames = list(NULL, object$classes))
}

print.calibridge_class_rule <- function(x, ...) {
  labels <- toString(x$classes, width = 80)
  say("Rule: calibrate ", length(x$classes), " classes with ", x$method, ": ", labels, ".")
  if (is.null(x$costs)) {
    say("It is a map alone. With no costs, it gives no decisions.")
  } else {
    say("Take the action with the least expected cost:")
    print(x$costs, max = 200)
  }
  say_origin(record_of(x))
  invisible(x)
}

coef.calibridge_class_rule <- function(object, ...) {
  fail("A map of several classes has no coefficients here; its rule file holds its numbers.")
}

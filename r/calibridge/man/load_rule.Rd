\name{load_rule}
\alias{load_rule}
\alias{save_rule}
\alias{fit_rule}
\alias{predict.calibridge_rule}
\alias{coef.calibridge_rule}
\alias{summary.calibridge_rule}
\title{Fit, store and apply a decision rule}
\description{
  A rule is a calibration map and a policy, which acts from a cut-off on the probability, the
  score or the expected gain, or takes the cheapest of several actions. With no costs and no limits
  it is a map alone, which gives only probabilities. Its file is the one that \code{calibridge fit} writes.
  \code{load_rule}, \code{save_rule}, \code{predict}, \code{print} and \code{coef} need no Python,
  and a rule survives \code{saveRDS}.
}
\usage{
load_rule(path)
save_rule(rule, path)
fit_rule(data, outcome, score, cost_fp = NULL, cost_fn = NULL, ...)
\method{predict}{calibridge_rule}(object, newdata, type = c("probability", "decision"),
        group = NULL, ..., unseen_group = c("refuse", "pooled"),
        cost_fp = NULL, cost_fn = NULL, cost_tp = NULL, cost_tn = NULL)
\method{coef}{calibridge_rule}(object, ...)
\method{summary}{calibridge_rule}(object, ...)
}
\arguments{
  \item{path}{A rule file.}
  \item{rule, object}{A rule.}
  \item{data, outcome, score}{As in \code{\link{diagnose}}.}
  \item{cost_fp, cost_fn}{The cost of acting on a non-event, and of missing an event. For
    \code{fit_rule}, a number or a column's name; a rule with constraints needs neither. For
    \code{predict}, each row's cost, where the rule names a column that \code{newdata} lacks.}
  \item{cost_tp, cost_tn}{Likewise, of acting on an event, and of leaving a non-event alone.}
  \item{unseen_group}{Whether a group that the rule was not fitted to is refused, or gets the part
    that was fitted to all rows.}
  \item{newdata}{Scores, or a data frame with the columns that the rule was fitted on.}
  \item{type}{Calibrated probabilities, or decisions: whether to act, or with \code{costs}, the
    name of the action.}
  \item{group}{Each row's label, for a rule with groups.}
  \item{...}{For \code{fit_rule}, the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{cost_tp}, \code{cost_tn}}{A number or a column's name. The default is 0.}
    \item{\code{costs}}{In place of the four, a table with a named row for each action and a column
      for each outcome label: a matrix, a data frame, a named list of named vectors, or a file's path.
      \code{data.frame} keeps the names 0 and 1 only with \code{check.names = FALSE}.}
    \item{\code{min_recall}, \code{min_precision}, \code{max_rate}}{Limits on the share of events
      acted on, the share of actions that are on events, and the share of rows acted on.}
    \item{\code{confidence}}{The probability with which the limits must all hold on new rows. The
      default is 0.95. With \code{NULL} they hold on the fitted rows only.}
    \item{\code{limits}}{With \code{group}, \code{"each"} (the default) keeps to the limits in each
      group, and \code{"shared"} in all rows together.}
    \item{\code{prevalence}}{The event rate where the rule will be used, if the rows were sampled by
      their outcome.}
    \item{\code{method}}{As in \code{\link{fit_calibrator}}; \code{"none"} keeps the scores.}
    \item{\code{cutoff}}{\code{"bayes"}, which follows from the costs, or \code{"empirical"}, the
      cheapest on these rows.}
    \item{\code{classes}}{The label of each column in \code{score}. Decisions then need \code{costs}.
      Such a rule's \code{predict} needs Python, and takes and gives a column for each class.}
    \item{\code{group}}{A column of labels. Each group gets its own map, which the default method
      draws towards the pooled one.}
    \item{\code{feature}}{Columns of numbers, labels or dates, by which the probabilities are
      corrected where that is shown to help. \code{predict} finds them in \code{newdata}.}
    \item{\code{pos_label}, \code{predicted}, \code{trials}, \code{weight}, \code{sampling_weight}, \code{cluster},
      \code{strata}, \code{imputation}, \code{follow_up},
      \code{horizon}, \code{competing}, \code{censoring},
      \code{where}, \code{drop_missing}, \code{stream}}{As in \code{\link{diagnose}}.}
  }
}
\value{
  A rule, whose \code{predict} method returns a numeric, logical or character vector. \code{coef} gives the
  map's coefficients as for a \link[=fit_calibrator]{calibrator}, after any change of prevalence,
  with a row for each group if there are groups. \code{summary} gives Python's account of the rule,
  with the data frames \code{parts} and, if it was measured, \code{performance}; with \code{costs}, also
  \code{actions}. The cross-validated performance and the limits hold on new rows only if the model
  that made the scores was not trained on these rows, which calibridge cannot see.
}
\seealso{\code{\link{to_sql}}; \code{\link{plot.calibridge_rule}}; \code{\link{augment.calibridge_rule}}.}
\examples{
rule <- load_rule(system.file("extdata", "rule.json", package = "calibridge"))
rule
predict(rule, c(0.3, 0.9))
predict(rule, c(0.3, 0.9), type = "decision")
}

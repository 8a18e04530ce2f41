\name{load_rule}
\alias{load_rule}
\alias{save_rule}
\alias{fit_rule}
\alias{predict.calibridge_rule}
\title{Fit, store and apply a decision rule}
\description{
  A rule is a calibration map and a policy, which acts from a cut-off on the probability, the
  score or the expected gain. Its file is the one that \code{calibridge fit} writes.
  Only \code{fit_rule} needs Python.
}
\usage{
load_rule(path)
save_rule(rule, path)
fit_rule(data, outcome, score, cost_fp = NULL, cost_fn = NULL, ...)
\method{predict}{calibridge_rule}(object, newdata, type = c("probability", "decision"),
        group = NULL, ..., unseen_group = c("refuse", "pooled"),
        cost_fp = NULL, cost_fn = NULL, cost_tp = NULL, cost_tn = NULL)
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
  \item{type}{Calibrated probabilities, or whether to act.}
  \item{group}{Each row's label, for a rule with groups.}
  \item{...}{For \code{fit_rule}, arguments of the Python function, such as \code{method}.}
}
\value{A rule, whose \code{predict} method returns a numeric or a logical vector.}
\examples{
rule <- load_rule(system.file("extdata", "rule.json", package = "calibridge"))
rule
predict(rule, c(0.3, 0.9))
predict(rule, c(0.3, 0.9), type = "decision")
}

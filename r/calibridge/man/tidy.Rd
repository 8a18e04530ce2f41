\name{tidy.calibridge_result}
\alias{tidy.calibridge_result}
\alias{tidy.calibridge_rule}
\alias{tidy.calibridge_calibrator}
\alias{glance.calibridge_result}
\alias{augment.calibridge_rule}
\alias{confint.calibridge_result}
\alias{confint.calibridge_rule}
\alias{confint.calibridge_calibrator}
\title{Estimates, verdicts and decisions as data frames}
\description{
  Methods for the generics of broom, tidymodels and generics, one of which must be attached.
  None needs Python, except \code{augment} for a rule of several classes.
}
\usage{
\method{tidy}{calibridge_result}(x, table = "metrics", conf.int = TRUE, conf.level = 0.95, ...)
\method{tidy}{calibridge_rule}(x, conf.int = TRUE, conf.level = 0.95, ...)
\method{tidy}{calibridge_calibrator}(x, conf.int = TRUE, conf.level = 0.95, ...)
\method{glance}{calibridge_result}(x, ...)
\method{augment}{calibridge_rule}(x, newdata = new_data, ..., new_data = NULL)
\method{confint}{calibridge_result}(object, parm, level = 0.95, ...)
\method{confint}{calibridge_rule}(object, parm, level = 0.95, ...)
\method{confint}{calibridge_calibrator}(object, parm, level = 0.95, ...)
}
\arguments{
  \item{x, object}{A diagnosis, a contest, a rule or a calibrator.}
  \item{table}{For a diagnosis: \code{"metrics"}, \code{"differences"}, \code{"heterogeneity"},
    \code{"coefficients"}, \code{"regret"}, \code{"net_benefit"}, \code{"grades"},
    \code{"features"}, \code{"periods"} or \code{"objections"}. Regret's limits are one-sided, and
    those of features and objections allow for the search.}
  \item{conf.int}{Whether to give the limits.}
  \item{conf.level, level}{Only 0.95. Most of these intervals are not an estimate plus or minus some
    standard errors, so they cannot be rescaled.}
  \item{parm}{Terms, or row numbers. The default is all.}
  \item{newdata, new_data}{Under either name, a data frame with the columns that the rule was fitted on.}
  \item{...}{For \code{augment}, options of \code{\link{predict.calibridge_rule}}. For
    \code{confint}, \code{table}.}
}
\value{
  \code{tidy} gives \code{term}, \code{estimate}, \code{std.error}, \code{conf.low} and
  \code{conf.high}, with \code{NA} where there is none. The terms are a diagnosis's metrics, by
  \code{score} and \code{group}; what a contest's advice saves on each rival; a rule's cross-validated
  performance; or a calibrator's coefficients. \code{confint} gives the same limits as a matrix.

  \code{glance} gives a row for each model and group of a diagnosis, with \code{p.value}, Holm's
  \code{adj.p.value}, the limits of the gap and the \code{verdict}. Its \code{passed} is that of the
  whole diagnosis. For a contest, it gives the advice.

  \code{augment} gives \code{newdata} with \code{.probability}, or one such column for each class,
  and any \code{.decision}.
}
\examples{
rule <- load_rule(system.file("extdata", "rule.json", package = "calibridge"))
if (requireNamespace("generics", quietly = TRUE)) {
  generics::augment(rule, stats::setNames(data.frame(c(0.3, 0.9)), rule$score))
}
}

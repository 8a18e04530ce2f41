\name{plot.calibridge_result}
\alias{plot.calibridge_result}
\alias{plot.calibridge_rule}
\alias{plot.calibridge_calibrator}
\alias{plot.calibridge_calibration_curve}
\alias{plot.calibridge_decision_curve}
\alias{autoplot.calibridge_result}
\alias{autoplot.calibridge_rule}
\title{Draw a result, a rule, a calibrator or a curve}
\description{
  \code{plot(x, ...)} draws on the current device in the data's units, so that \code{lines} and
  \code{points} can add to it. It also takes graphical parameters of the axes, such as \code{xlim} and
  \code{main}, and \code{col}. \code{ggplot2::autoplot(object, ...)} gives the same figure as a ggplot, whose layers
  have the columns \code{x}, \code{y}, \code{lower}, \code{upper} and \code{series}.
  Neither needs Python. Bands and bars are 95\% intervals, each for its own point.
}
\section{A diagnosis}{
  \describe{
    \item{\code{type}}{\code{"calibration"}, the default, has the smooth curve, the quantile bins or
      grades, and for one model a histogram of its scores. The others are \code{"net_benefit"},
      \code{"feature"} and \code{"regret"}, whose band is of one-sided limits and whose point is for
      your own costs.}
    \item{\code{score}}{The models to draw. The default is all; with classes, the top label.}
    \item{\code{horizon}}{In its place, the models for this time. Net benefit and regret default to the first.}
    \item{\code{group}}{For the calibration curve, the groups to draw. The default is \code{"(all)"}.}
    \item{\code{scale}}{For the calibration curve, \code{"linear"} or \code{"log"}. The default,
      \code{"auto"}, is logarithmic if the scores crowd near 0. A bin with no events then has a bar
      from the foot of the figure, and no point.}
    \item{\code{feature}}{The feature to draw, as a string, for the model that is worst along it. The default is
      the worst. A flagged segment is shaded.}
  }
}
\section{Other objects}{
  A contest shows mean cost against held-out rows, and takes \code{cost_ratio}, \code{family} and
  \code{rules}. A simulation shows the median and quartiles of each method's distance from the truth.
  A rule or a calibrator shows its map; a calibrator's is over \code{xlim}.
}
\examples{
rule <- load_rule(system.file("extdata", "rule.json", package = "calibridge"))
plot(rule, main = "The rule")
if (requireNamespace("ggplot2", quietly = TRUE)) ggplot2::autoplot(rule) + ggplot2::theme_minimal()
}

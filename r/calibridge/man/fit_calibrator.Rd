\name{fit_calibrator}
\alias{fit_calibrator}
\alias{predict.calibridge_calibrator}
\title{Fit a calibrator}
\description{
  Fitting needs Python. The result holds plain numbers, so it survives \code{saveRDS} and predicts
  in R alone.
}
\usage{
fit_calibrator(y, p, method = "shrinkage", sample_weight = NULL, pos_label = NULL)
\method{predict}{calibridge_calibrator}(object, newdata, ...)
}
\arguments{
  \item{y, p, sample_weight}{As in \code{\link{calibration_metrics}}.}
  \item{method}{Any of calibridge's method names, such as \code{"platt"}, \code{"isotonic"},
    \code{"beta"} or \code{"locfit_1"}.}
  \item{pos_label}{The label of the event.}
  \item{object}{A fitted calibrator.}
  \item{newdata}{New scores.}
  \item{...}{Not used.}
}
\value{A calibrator, whose \code{predict} method returns probabilities.}
\examples{
\dontrun{
fit <- fit_calibrator(c(0, 1, 0, 1), c(0.1, 0.2, 0.4, 0.8), "isotonic")
predict(fit, c(0.3, 0.6))
}
}

\name{diagnose}
\alias{diagnose}
\alias{summary.calibridge_result}
\title{Measure and test the calibration of a table's scores}
\description{Metrics with intervals, a test and a verdict for each score. It needs Python.}
\usage{
diagnose(data, outcome, score, ...)
}
\arguments{
  \item{data}{A data frame, a \code{mids} object from mice, or the path of a file. Or a binomial
    \code{glm}, with \code{newdata} in the place of \code{outcome} and \code{score}.}
  \item{outcome, score}{Columns, as below. \code{score} may be several. A formula such as
    \code{died ~ old + new} gives both.}
  \item{...}{The options below, by name.}
}
\section{Naming columns}{
  Here, in \code{\link{fit_rule}} and in \code{\link{run_contest}}, a column is a bare name or a
  string. Several are \code{c(old, new)} or a tidy selection, such as \code{starts_with("risk")}. A
  variable that holds names, \code{NULL} or one cost wins over a column of its name;
  \code{.data$name} is always the column. In a function of
  your own, pass a bare name on as \code{{{ column }}}.

  A selection leaves out the outcome and \code{.pred_class}. If the rest are \code{.pred_} and each level of
  the outcome, they are one model: with two levels, the event's column is the
  score, and with more, the levels are the \code{classes}.

  \code{outcome} may be \code{Surv(time, status)} or a \code{Surv} column, with a \code{horizon}.
  If the status is a factor, its first level means censored, \code{pos_label} names the event, and the
  other levels compete with it.

  \code{diagnose} takes \code{dplyr::group_by} as \code{group}, unless that is given. Several columns
  give labels such as \code{"north, F"}. The other functions warn that they ignore it.
}
\section{Options}{
  \describe{
    \item{\code{pos_label}}{The label of the event, unless the outcomes are 0/1, logical, or yes and
      no. It is never guessed from the order of the levels.}
    \item{\code{classes}}{Outcome labels, such as a factor's levels. The columns in \code{score} are
      then one model's probabilities of these, in this order.}
    \item{\code{predicted}}{A column of predicted labels. The score is then the confidence that
      the outcome equals it.}
    \item{\code{trials}}{A column of numbers of cases. The outcome then counts the events among them.}
    \item{\code{weight}}{A column of frequencies: how many independent cases each row stands for.}
    \item{\code{sampling_weight}}{A column of the inverse of each row's chance of being sampled.}
    \item{\code{cluster}}{A column, or several. Rows that share their labels are not independent.
      With none, a table that repeats its rows is refused. \code{FALSE} says that the rows are
      independent, however they look.}
    \item{\code{strata}}{A column of a survey's strata.}
    \item{\code{imputation}}{A column that numbers imputed copies of the rows, as \code{.imp} does
      in \code{mice::complete(x, "long")}. They are pooled by Rubin's rules.}
    \item{\code{follow_up}, \code{horizon}}{A column of times to the event or to censoring, and the
      time that the scores are for, as a number in the same units, or as a \code{difftime} if the
      column is one. With
      \code{c(risk3 = 3, risk5 = 5)} each score has its own, and only those for the same time are
      compared.}
    \item{\code{competing}}{The outcome label, or labels, after which the event cannot happen.}
    \item{\code{censoring}}{\code{"independent"} for Kaplan-Meier weights, or \code{"score"} for a
      model of loss given the scores. The default, \code{"auto"}, takes the model if loss follows
      the scores with p < 0.01.}
    \item{\code{group}}{A column of labels, or several. Each group is measured beside \code{"(all)"}.}
    \item{\code{feature}}{Columns of numbers, labels or dates, in which to seek a segment of rows
      where the scores are wrong. Missing values are a segment too.}
    \item{\code{margin}}{The largest mean gap between score and event rate that would not matter,
      such as 0.02.}
    \item{\code{relative_margin}}{That gap as a share of each part's own event rate, such as 0.2. The
      tighter margin holds. Beside \code{margin} it is 0.5 unless given, and \code{Inf} turns it off.}
    \item{\code{cost_fp}, \code{cost_fn}, \code{cost_tp}, \code{cost_tn}}{Numbers or columns, as in
      \code{\link{fit_rule}}. The table \code{regret} then says what acting on the scores at face
      value costs, and what the best other cut-off would save.}
    \item{\code{max_regret}}{The largest such saving that would not matter, as a share of the cost.}
    \item{\code{date}, \code{period}}{A column of \code{Date}, \code{POSIXct} or text, and one of
      \code{"day"}, \code{"week"}, \code{"month"}, \code{"quarter"} and \code{"year"}, to follow
      calibration over time. A \code{POSIXct} falls on the day that it has in its own time zone.}
    \item{\code{where}}{A named list, such as \code{list(split = "test")}. Only the rows that have
      one of the values in each of those columns are used. Or a condition, such as \code{age > 70}.}
    \item{\code{drop_missing}}{Leave out rows with a missing value, with a warning. The default is
      to refuse them.}
    \item{\code{stream}}{Reduce a file to counts a part at a time, in little memory. Some metrics
      are then marked as \code{pooled}.}
    \item{\code{metrics}, \code{n_bins}, \code{strategy}}{As in \code{\link{calibration_metrics}}.}
    \item{\code{thresholds}}{The risks at which net benefit is reported.}
    \item{\code{n_resamples}, \code{random_state}}{Redraws of the outcomes, for each error's own
      p-value, and their seed. \code{set.seed} has no effect on them.}
    \item{\code{compare_calibrators}}{Also cross-validate the calibrators.}
    \item{\code{n_jobs}}{The number of processes.}
  }
}
\value{
  A list of data frames that prints its finding: \code{metrics}, \code{differences}, \code{tests},
  \code{curves} and \code{net_benefit}; with \code{follow_up}, a table of that name;
  with \code{date}, \code{periods}; with \code{feature}, \code{features}; and with
  \code{compare_calibrators}, \code{calibrators} and their \code{coefficients}. Scores with few
  values have \code{grades}, and groups have \code{heterogeneity}. With \code{classes}, \code{tests} and
  \code{metrics} have a \code{label}, and \code{top_label} has the tests of the likeliest class.
  \code{objections} lists what stops a pass, such as a grade, a group or the latest periods that are
  beyond their own margin. \code{passed} is \code{TRUE} if there is a margin or a \code{max_regret},
  and nothing objects.
}
\seealso{\code{\link{tidy.calibridge_result}}, \code{\link{plot.calibridge_result}}, \code{\link{write_report}}.}
\examples{
\dontrun{
rows <- data.frame(p = runif(600), patient = rep(1:200, 3))
rows$y <- rbinom(600, 1, rows$p^2)
diagnose(rows, y, p, cluster = patient, margin = 0.05)
}
}

# The maps of a rule file, evaluated in R alone. docs/formats.md defines each kind.

map_fields <- list(
  identity = character(),
  logistic = c("intercept", "slope"),
  beta = c("a", "b", "c", "clip"),
  linear = c("knots", "values"),
  step = c("knots", "values"),
  log_odds = c("knots", "values"),
  extended_linear = c("knots", "values"),
  hermite = c("knots", "values", "slopes", "curvature"),
  average = character(),
  odds_ratio = "ratio"
)

takes_any_score <- function(map) {
  if (map$kind == "odds_ratio") {
    return(takes_any_score(map$map))
  }
  !map$kind %in% c("identity", "beta", "log_odds", "average")
}

clamp <- function(x, low, high) pmin(pmax(x, low), high)

log_odds <- function(p) log(p / (1 - p))

sigmoid <- function(x) 1 / (1 + exp(-pmax(x, -700)))

evaluate_map <- function(map, s) {
  values <- switch(map$kind,
    identity = s,
    logistic = sigmoid(map$intercept + map$slope * s),
    beta = beta_curve(map, clamp(s, map$clip, 1 - map$clip)),
    linear = on_line(locate(map, s)),
    step = map$values[pmin(findInterval(s, map$knots, left.open = TRUE) + 1, length(map$knots))],
    log_odds = sigmoid(on_line(locate(map, log_odds(s)))),
    extended_linear = on_extended_line(map, locate(map, s)),
    hermite = on_cubic(map, locate(map, s)),
    average = Reduce(`+`, lapply(map$maps, evaluate_map, s)) / length(map$maps),
    odds_ratio = with_odds_times(map$ratio, evaluate_map(map$map, s))
  )
  clamp(values, 0, 1)
}

with_odds_times <- function(ratio, p) ratio * p / (ratio * p + (1 - p))

beta_curve <- function(map, s) {
  if (map$a == map$b) {
    return(sigmoid(map$c + map$a * log_odds(s)))
  }
  sigmoid(map$c + map$a * log(s) - map$b * log(1 - s))
}

# Each score's segment, its fraction `t` of the way across, and its distance beyond the end knots.
locate <- function(map, s) {
  inside <- clamp(s, map$knots[1], map$knots[length(map$knots)])
  segment <- findInterval(inside, map$knots)
  width <- c(diff(map$knots), 1)[segment]
  list(
    segment = segment, width = width, t = (inside - map$knots[segment]) / width,
    beyond = s - inside, start = map$values[segment], rise = c(diff(map$values), 0)[segment]
  )
}

on_line <- function(at) at$start + at$t * at$rise

on_extended_line <- function(map, at) {
  if (length(map$knots) == 1) {
    return(on_line(at))
  }
  end <- ifelse(at$beyond < 0, 1, length(map$knots) - 1)
  on_line(at) + diff(map$values)[end] * at$beyond / diff(map$knots)[end]
}

on_cubic <- function(map, at) {
  leaving <- map$slopes[at$segment] * at$width
  arriving <- c(map$slopes[-1], 0)[at$segment] * at$width
  square <- 3 * at$rise - 2 * leaving - arriving
  cube <- leaving + arriving - 2 * at$rise
  inside <- at$start + at$t * (leaving + at$t * (square + at$t * cube))
  inside + at$beyond * (map$slopes[at$segment] + map$curvature * at$beyond)
}

# plot() on R's current device.

plot.calibridge_result <- function(x, ...) {
  chkDots(...)
  draw_figure(python_result(x))
  invisible(x)
}

plot.calibridge_rule <- function(x, ...) {
  chkDots(...)
  draw_figure(python_rule(x))
  invisible(x)
}

# Python's figure, drawn to the shape of R's figure region, and placed there as an image.
draw_figure <- function(result) {
  force(result)
  old <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(0:1, 0:1, xaxs = "i", yaxs = "i")
  inches <- graphics::par("pin")
  # In a small region the whole figure shrinks, or its labels would leave no room for the axes.
  inches <- inches * max(1, c(6, 4) / inches)
  image <- in_python(render(result, inches))
  graphics::rasterImage(image, 0, 0, 1, 1, interpolate = TRUE)
}

render <- function(result, inches) {
  dpi <- min(200, 3000 / max(inches))
  figure <- python_module("matplotlib.figure")$Figure(inches, dpi, layout = "constrained")
  canvas <- python_module("matplotlib.backends.backend_agg")$FigureCanvasAgg(figure)
  result$plot(ax = figure$subplots())
  canvas$draw()
  buffer <- canvas$buffer_rgba()
  size <- unlist(reticulate::py_to_r(buffer$shape))[1:2]
  # A native raster is one RGBA integer a pixel, row by row, as matplotlib's buffer is.
  pixels <- readBin(as_raw(buffer), "integer", prod(size), endian = "little")
  structure(pixels, dim = size, class = "nativeRaster", channels = 4L)
}

# Empty axes, for which the user's graphical parameters win over the defaults.
open_axes <- function(defaults, ...) {
  given <- list(...)
  kept <- defaults[setdiff(names(defaults), names(given))]
  do.call(graphics::plot, c(list(NA, type = "n"), kept, given))
}

draw_band <- function(x, lower, upper) {
  known <- !is.na(lower) & !is.na(upper)
  for (run in split(which(known), cumsum(!known)[known])) {
    graphics::polygon(
      c(x[run], rev(x[run])), c(lower[run], rev(upper[run])),
      col = "#CCE3F0", border = NA
    )
  }
}

blue <- "#0072B2"

plot.calibridge_calibration_curve <- function(x, ...) {
  limits <- c(0, min(1, max(x$score, x$observed, x$upper, na.rm = TRUE)))
  open_axes(list(xlim = limits, ylim = limits, xlab = "Score", ylab = "Observed event rate"), ...)
  is_binned <- nrow(x) <= 30
  if (is_binned) {
    graphics::segments(x$score, x$lower, y1 = x$upper, col = blue)
  } else {
    draw_band(x$score, x$lower, x$upper)
  }
  graphics::abline(0, 1, lty = 2, col = "grey50")
  graphics::lines(x$score, x$observed, type = if (is_binned) "o" else "l", pch = 19, col = blue)
  invisible(x)
}

plot.calibridge_decision_curve <- function(x, ...) {
  curve <- x[order(x$threshold), ]
  top <- max(curve$net_benefit, curve$upper, curve$act_on_all, 1e-6, na.rm = TRUE)
  defaults <- list(
    xlim = range(curve$threshold), ylim = c(-0.25, 1) * top,
    xlab = "Threshold", ylab = "Net benefit"
  )
  open_axes(defaults, ...)
  draw_band(curve$threshold, curve$lower, curve$upper)
  graphics::abline(h = 0, lty = 3)
  graphics::lines(curve$threshold, curve$act_on_all, lty = 2, col = "grey50")
  graphics::lines(curve$threshold, curve$net_benefit, lwd = 2, col = blue)
  graphics::legend("topright", c("Act on the score", "Act on all", "Act on none"),
    col = c(blue, "grey50", "black"), lty = 1:3, lwd = c(2, 1, 1), bty = "n"
  )
  invisible(x)
}

plot.calibridge_calibrator <- function(x, ..., xlim = c(0, 1)) {
  scores <- seq(xlim[1], xlim[2], length.out = 1001)
  calibrated <- predict(x, scores)
  open_axes(list(xlim = xlim, ylim = 0:1, xlab = "Score", ylab = "Calibrated probability"), ...)
  graphics::abline(0, 1, lty = 2, col = "grey50")
  graphics::lines(scores, calibrated, lwd = 2, col = blue)
  invisible(x)
}

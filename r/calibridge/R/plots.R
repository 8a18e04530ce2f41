# A figure from figures.R, drawn on R's current device or made into a ggplot.

grey <- "#8C8C8C"

# Okabe and Ito's colours, as in Python, for as many series as they can tell apart.
colours_of <- function(figure) {
  series <- setdiff(unlist(lapply(figure$layers, `[[`, "series")), NA)
  rivals <- c(`Act on all` = grey, `Act on none` = "#000000")
  own <- setdiff(series, names(rivals))
  colours <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
  if (length(own) > length(colours)) colours <- grDevices::hcl.colors(length(own), "Dark 3")
  c(stats::setNames(colours[seq_along(own)], own), rivals[names(rivals) %in% series])
}

# The dots choose what is drawn. Any others are graphical parameters, which win over the figure's.
plot_figure <- function(x, ...) {
  make <- figure_of(x)
  given <- list(...)
  if (length(given) > 0 && is.null(names(given))) names(given) <- character(length(given))
  chooses <- names(given) %in% c("", names(formals(make)))
  figure <- do.call(make, c(list(x), given[chooses]))
  given <- given[!chooses | names(given) == "xlim"]
  numbers <- do.call(rbind, figure$layers)
  defaults <- list(
    xlim = range(numbers$x, na.rm = TRUE),
    ylim = range(if (is.null(figure$ylim)) numbers[c("y", "lower", "upper")] else figure$ylim,
      na.rm = TRUE
    ),
    xlab = figure$xlab, ylab = figure$ylab, main = figure$title, log = figure$log,
    xaxt = if (is.null(figure$ticks)) "s" else "n"
  )
  defaults[names(given)] <- given
  old <- options(scipen = 4)
  on.exit(options(old))
  defaults$type <- "n"
  do.call(graphics::plot, c(list(1), defaults), quote = TRUE)
  if (!is.null(figure$ticks)) graphics::axis(1, figure$ticks, names(figure$ticks), cex.axis = 0.8)
  colours <- colours_of(figure)
  chosen <- given[["col"]][seq_len(min(length(given[["col"]]), length(colours)))]
  colours[seq_along(chosen)] <- as.character(chosen)
  for (layer in figure$layers) {
    for (rows in split(layer, match(layer$series, names(colours), 0))) {
      colour <- c(grey, colours)[match(rows$series[1], names(colours), 0) + 1]
      draw(attr(layer, "geom"), rows, colour)
    }
  }
  if (length(colours) %in% 2:12) {
    is_dashed <- vapply(figure$layers, attr, "", "geom") == "dashed"
    dashed <- unlist(lapply(figure$layers[is_dashed], `[[`, "series"))
    graphics::legend(figure$legend, names(colours),
      col = colours, lty = 1 + names(colours) %in% dashed, lwd = 2, bty = "n", cex = 0.85
    )
  }
  invisible(x)
}

draw <- function(geom, rows, colour) {
  switch(geom,
    band = {
      known <- stats::complete.cases(rows[c("x", "lower", "upper")])
      for (run in split(rows[known, ], cumsum(!known)[known])) {
        graphics::polygon(c(run$x, rev(run$x)), c(run$lower, rev(run$upper)),
          col = grDevices::adjustcolor(colour, 0.2), border = NA
        )
      }
    },
    bar = graphics::segments(rows$x, rows$lower, y1 = rows$upper, col = colour),
    point = graphics::points(rows$x, rows$y, pch = 19, cex = 0.8, col = colour),
    line = graphics::lines(rows$x, rows$y, lwd = 1.5, col = colour),
    thick = graphics::lines(rows$x, rows$y, lwd = 4, col = colour),
    dashed = graphics::lines(rows$x, rows$y, lty = 2, col = colour)
  )
}

ggplot_figure <- function(object, ...) {
  figure <- figure_of(object)(object, ...)
  colours <- colours_of(figure)
  layers <- lapply(figure$layers, function(layer) {
    layer$series <- factor(layer$series, names(colours))
    layer
  })
  main <- Find(function(layer) !anyNA(layer$series) && !all(is.na(layer$y)), layers)
  ggplot2::ggplot(main, columns_as_aes(x = "x", y = "y")) +
    lapply(layers, as_geom) +
    ggplot2::scale_colour_manual(
      values = colours, breaks = names(colours),
      guide = if (length(colours) > 1) "legend" else "none"
    ) +
    ggplot2::labs(x = figure$xlab, y = figure$ylab, title = figure$title, colour = NULL) +
    list(
      if (grepl("x", figure$log)) ggplot2::scale_x_log10(labels = plain_numbers),
      if (grepl("y", figure$log)) ggplot2::scale_y_log10(labels = plain_numbers),
      if (!is.null(figure$ylim)) ggplot2::coord_cartesian(ylim = figure$ylim),
      if (!is.null(figure$ticks)) {
        ggplot2::scale_x_continuous(
          breaks = unname(figure$ticks), labels = names(figure$ticks), minor_breaks = NULL,
          guide = ggplot2::guide_axis(angle = if (sum(nchar(names(figure$ticks))) > 50) 40 else 0)
        )
      }
    )
}

plain_numbers <- function(x) format(x, scientific = FALSE, drop0trailing = TRUE, trim = TRUE)

columns_as_aes <- function(...) do.call(ggplot2::aes, lapply(c(...), str2lang))

as_geom <- function(layer) {
  geom <- attr(layer, "geom")
  look <- switch(geom,
    band = list(ggplot2::geom_ribbon, alpha = 0.2, linetype = "blank", show.legend = FALSE),
    bar = list(ggplot2::geom_linerange, show.legend = FALSE),
    point = list(ggplot2::geom_point),
    line = list(ggplot2::geom_path, linewidth = 0.7),
    thick = list(ggplot2::geom_path, linewidth = 1.8, show.legend = FALSE),
    dashed = list(ggplot2::geom_path, linetype = "dashed")
  )
  columns <- if (geom %in% c("band", "bar")) c(ymin = "lower", ymax = "upper") else c(y = "y")
  if (anyNA(layer$series)) {
    look[[if (geom == "band") "fill" else "colour"]] <- grey
    # Without the column, a guide is repeated in every facet.
    layer$series <- NULL
  } else {
    columns <- c(as.list(columns), colour = "series")
    # So that one scale, the user's too, colours a line and its band.
    if (geom == "band") columns$fill <- "ggplot2::after_scale(colour)"
  }
  mapping <- columns_as_aes(x = "x", columns)
  do.call(look[[1]], c(list(mapping, layer, inherit.aes = FALSE, na.rm = TRUE), look[-1]))
}

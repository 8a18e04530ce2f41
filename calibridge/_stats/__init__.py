"""Input checks, calibrators, metrics, curves, cut-offs and inference."""

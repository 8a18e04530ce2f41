"""Files in and out. Nothing here computes a statistic."""

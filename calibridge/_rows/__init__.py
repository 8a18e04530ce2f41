"""Checked outcomes and scores, and how their rows were sampled."""

"""Findings as sentences, tables of text and figures. Nothing here estimates or judges."""

"""Metrics, GAP scores, error analysis, the bias audit and the HTML report."""

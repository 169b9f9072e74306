"""This package holds the metrics, GAP's scores, error analysis, the bias audit and the HTML report."""

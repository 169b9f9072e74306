"""This package writes scores and errors, a comparison or a bias audit as one self-contained HTML page."""

from gapcoref.eval.report.page import write_bias_report, write_comparison_report, write_report

__all__ = ["write_bias_report", "write_comparison_report", "write_report"]

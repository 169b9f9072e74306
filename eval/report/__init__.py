"""One self-contained HTML page: of scores and errors, of a comparison, or of a bias audit."""

from gapcoref.eval.report.page import write_bias_report, write_comparison_report, write_report

__all__ = ["write_bias_report", "write_comparison_report", "write_report"]

"""One self-contained HTML page of scores, errors and training curves."""

from gapcoref.eval.report.page import write_report

__all__ = ["write_report"]

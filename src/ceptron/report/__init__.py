"""One offline HTML page about a model and some labelled rows."""

from ceptron.report.page import write_report

__all__ = ["write_report"]

"""What `ceptron watch` shows on a terminal."""

import polars as pl
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ceptron.base.errors import count, figure
from ceptron.plots.display import printable
from ceptron.workflow.answers import COVERAGE
from ceptron.workflow.jobs.watch import Watcher

MOST_BARS = 6  # so that the panel fits a small terminal


class Display:
    """The latest answer, which Rich draws several times a second whatever the rate of the lines."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher
        self.latest: tuple[pl.DataFrame, str] | None = None  # with the reason if it is unknown

    def __rich__(self) -> Panel:
        title, subtitle = Text(printable(self.watcher._name)), Text(repr(self.watcher))
        return Panel(self._body(), title=title, subtitle=subtitle, width=76, padding=(1, 2))

    def _body(self) -> RenderableType:
        stream = self.watcher._stream
        if stream.n_samples < stream.needed:
            return Text(f"Waiting: {stream.n_samples:,} of {count(stream.needed, 'reading')}")
        if self.latest is None:
            return Text("Waiting for a line")
        answers, reason = self.latest
        row = answers.row(-1, named=True)
        headline = Text(printable(row["answer"]), "bold yellow" if row["unusual"] else "bold green")
        if row["unusual"]:
            headline.append(f"  {reason}", "not bold default")
        elif "confidence" in row:
            headline.append(f"  {row['confidence']:.0%} sure", "not bold default")
        if row.get("early") and not row["unusual"]:
            headline.append("  so far; too early to tell if it is unknown", "not bold default")
        details = Table.grid(padding=(0, 2))
        details.style = "dim" if row["unusual"] else "none"
        for cells in self._details(row):
            details.add_row(*cells, style=details.style)
        return Group(headline, "", details)

    def _details(self, row: dict[str, float]) -> list[list[RenderableType]]:
        labels = self.watcher._model.labels
        if self.watcher._model.record.one_class:
            return [["novelty", figure(row["novelty"]), "the limit is 1"]]
        if labels.task != "regression":
            shares = {str(name): row[f"probability_{name}"] for name in labels.outputs}
            return [
                [Text(printable(name)), ProgressBar(1, shares[name], 36), f"{shares[name]:4.0%}"]
                for name in sorted(shares, key=shares.__getitem__, reverse=True)[:MOST_BARS]
            ]
        lines: list[list[RenderableType]] = []
        for name in labels.names[:MOST_BARS]:
            suffix = "" if labels.flat else f"_{name}"
            lines.append([Text(printable(name)), figure(row[f"prediction{suffix}"])])
            if f"lower{suffix}" in row:
                low, high = (figure(row[end + suffix]) for end in ("lower", "upper"))
                lines[-1].append(f"{low} to {high}, {COVERAGE:.0%} sure")
        return lines

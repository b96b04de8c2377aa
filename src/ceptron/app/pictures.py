"""The pictures of the pages."""

import numpy as np

from ceptron.plots import charts
from ceptron.plots.canvas import Draw, svg
from ceptron.report.section import Picture


def drawn(draw: Draw, caption: str) -> Picture:
    return Picture(svg(draw, 3.0), caption)


def learning_curves(curves: dict[str, list[float]]) -> Picture | None:
    n_epochs = min(map(len, curves.values()), default=0)
    if n_epochs < 2:
        return None
    series = {name: np.array(own[:n_epochs], float) for name, own in curves.items()}
    epochs = np.arange(n_epochs) + 1
    return drawn(
        lambda ax: charts.lines(ax, epochs, series, "pass over the rows", "loss"),
        "The learning curve, as the median of the networks so far. Lower is better.",
    )

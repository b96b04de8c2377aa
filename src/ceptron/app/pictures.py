"""The pictures of the pages."""

import threading
from functools import partial

import numpy as np
import polars as pl

from ceptron.app.worker import Progress
from ceptron.base.errors import shorten
from ceptron.data.axis import LEAST_CHANNELS, find_axis
from ceptron.data.profile import evenly
from ceptron.data.recordings.clock import HINTS_AT_TIME
from ceptron.io.read import Reading
from ceptron.io.recordings import split
from ceptron.plots import Axes, charts
from ceptron.plots.canvas import Draw, svg
from ceptron.report.section import Picture

MOST_SPECTRA, MOST_SENSORS, MOST_POINTS = 30, 8, 600

_DRAWING = threading.Lock()  # matplotlib's style is global


def drawn(draw: Draw, caption: str, height: float = 3.0) -> Picture:
    with _DRAWING:
        return Picture(svg(draw, height), caption)


def data_pictures(reading: Reading, file: str) -> list[Picture]:
    return _recordings(reading, file) if reading.log.of_recordings else _spectra(reading.frame)


def learning_curves(progress: Progress) -> Picture | None:
    n_epochs = min(map(len, progress.curves.values()), default=0)
    if n_epochs < 2:
        return None
    series = {name: np.array(own[:n_epochs], float) for name, own in progress.curves.items()}
    epochs = np.arange(n_epochs) + 1
    return drawn(
        lambda ax: charts.lines(ax, epochs, series, "pass over the rows", "loss"),
        "The learning curve, as the median of the networks so far. Lower is better.",
    )


def _spectra(frame: pl.DataFrame) -> list[Picture]:
    axis = find_axis([name if dtype.is_numeric() else "" for name, dtype in frame.schema.items()])
    if axis is None or not axis.measured or len(axis) < LEAST_CHANNELS:
        return []
    rows = evenly(np.arange(frame.height), MOST_SPECTRA)
    axis_shown = axis.part(evenly(np.arange(len(axis)), 2 * MOST_POINTS))
    values = frame[rows, axis_shown.columns.tolist()].to_numpy().astype(float)

    def draw(ax: Axes) -> None:
        charts.spectra(ax, {"spectra": (axis_shown.positions, values)})
        ax.set_xlabel("position along the spectrum")

    return [drawn(draw, f"{len(rows)} of the {frame.height:,} spectra, with {axis}.")]


def _recordings(reading: Reading, file: str) -> list[Picture]:
    """The first and the last, which in a sorted folder are of different classes."""
    recorded = split(reading, file)
    describing = recorded.describing([])
    sensors = [
        name
        for name, dtype in recorded.readings.schema.items()
        if dtype.is_numeric() and name not in describing and not HINTS_AT_TIME.search(name)
    ][:MOST_SENSORS]
    if not sensors:
        return []
    every = recorded.readings[sensors].to_numpy().astype(float)
    low, high = np.fmin.reduce(every), np.fmax.reduce(every)
    with np.errstate(all="ignore"):
        scaled = (every - low) / np.where(high > low, high - low, 1)
    pictures = []
    for at in sorted({0, len(recorded.names) - 1}):
        rows = np.flatnonzero(recorded.owners == at)
        shown = evenly(np.arange(len(rows)), MOST_POINTS)
        series = dict(zip(sensors, scaled[rows[shown]].T, strict=True))
        draw = partial(_draw_recording, readings=shown + 1, series=series)
        pictures.append(drawn(draw, shorten(recorded.names[at], 100)))
    return pictures


def _draw_recording(ax: Axes, readings: np.ndarray, series: dict[str, np.ndarray]) -> None:
    charts.lines(ax, readings, series, "reading", "share of the sensor's range")
    ax.set_ylim(-0.03, 1.03)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))

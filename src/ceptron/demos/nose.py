"""From simulated recordings to a model, its answers as readings arrive, and C for an Arduino."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronWarning
from ceptron.data.table import Table
from ceptron.datasets.nose import ODORS, Nose
from ceptron.demos import Demo
from ceptron.estimators import distill
from ceptron.estimators.classifier import MLPClassifier
from ceptron.export import write_export
from ceptron.model import predict
from ceptron.model.detector import flagged
from ceptron.model.model import Model
from ceptron.plots import Axes, charts

TRAINING, NEW = 12, 20  # recordings of each odor
SHOWN, STRANGER = "smoke", "garlic"
UNO_BYTES = 24_000  # which leaves 8 kB of its flash for a sketch


def _watched(model: Model, sniff: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Answer as `watch` does: after how many readings, the probabilities, and whether unknown."""
    times, readings = sniff["millis"].to_numpy().astype(float), sniff.drop("millis").to_numpy()
    [(rows, sources, early)] = model.kind.streaming().add(readings.astype(float), times, [])
    table = Table.of(rows, model.schema)
    scores = predict.detector_of(model).scores_so_far(table, np.asarray(early))
    return sources + 1, predict.estimates(model, table), flagged(scores)


def nose(seed: int) -> Demo:
    device, odors, truth = Nose(seed=seed), ODORS * TRAINING, np.array(ODORS * NEW)
    X, new, strange = (device.sniffs(own) for own in (odors, truth, [STRANGER] * NEW))
    shown = device.sniff(SHOWN)

    # Recordings that are strange bring warnings, which are told in fewer words.
    with warnings.catch_warnings(action="ignore", category=CeptronWarning):
        model = MLPClassifier(random_state=seed).fit(X, odors)
        small = distill(model, X, max_bytes=UNO_BYTES)
        predicted = model.predict(new)
        figures = {
            "accuracy": float(np.mean(predicted == truth)),
            "known_flagged": float(model.unusual(new).mean()),
            "strange_flagged": float(model.unusual(strange).mean()),
            "small_accuracy": float(small.score(new, truth)),
        }
        lengths, probabilities, unknown = _watched(model._model, shown)
        with tempfile.TemporaryDirectory() as folder:
            memory = write_export(small._model, Path(folder, "nose.c")).memory
    assert memory is not None

    seconds = shown["millis"].to_numpy() / 1000
    answers = np.where(unknown, "unknown", model.classes_[probabilities.argmax(axis=1)])
    lines = [
        f"Simulated data: {len(device.names)} gas sensors, and {TRAINING} recordings of each of "
        f"{', '.join(ODORS)}.",
        f"train   Its own score: {model.validation_}",
        f"        Right on {figures['accuracy']:.0%} of {len(new)} new recordings.",
        f"        Unknown: {figures['known_flagged']:.0%} of those, and "
        f"{figures['strange_flagged']:.0%} of {NEW} of {STRANGER}, which it never met.",
        f"watch   A new recording of {SHOWN}, as its readings arrive:",
        *(
            f"        after {seconds[lengths[at] - 1]:2.0f} s  {answers[at]}"
            + ("" if unknown[at] else f", {probabilities[at].max():.0%} sure")
            for at in np.linspace(0, len(lengths) - 1, 5).astype(int)
        ),
        f"export  One small network in C for an Arduino Uno, right on "
        f"{figures['small_accuracy']:.0%} of the new recordings.",
        *(f"        {line}" for line in memory.lines()),
    ]

    def draw_readings(ax: Axes) -> None:
        sensors = {name: shown[name] for name in device.names}
        charts.lines(ax, seconds, sensors, "seconds", "reading")
        ax.margins(y=0.3)  # room for the legend
        ax.legend(ncols=3, loc="upper center")
        ax.set_title(f"A simulated recording of {SHOWN}")

    def draw_answers(ax: Axes) -> None:
        times, series = seconds[lengths - 1], dict(zip(ODORS, probabilities.T, strict=True))
        charts.lines(ax, times, series, "seconds", "probability")
        ax.set_title("The answer so far")

    def draw_confusion(ax: Axes) -> None:
        counts = [[np.sum(predicted[truth == own] == one) for one in ODORS] for own in ODORS]
        charts.confusion(ax, np.array(counts), ODORS)
        ax.set_title(f"{len(new)} new recordings")

    return Demo(lines, dict(figures), [draw_readings, draw_answers, draw_confusion])

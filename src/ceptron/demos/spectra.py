"""From simulated near-infrared spectra to a model, and on to a second instrument."""

import copy
import warnings

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronWarning, figure
from ceptron.datasets.flours import FIRST, SECOND, flours
from ceptron.demos import Demo
from ceptron.estimators.regressor import MLPRegressor
from ceptron.model.wording import decision_lines
from ceptron.plots import Axes, charts
from ceptron.plots.canvas import Draw

TRAINING, STANDARDS, NEW = 80, 10, 40  # flours, about as many as a laboratory would measure


def spectra(seed: int) -> Demo:
    rng = np.random.default_rng(seed)
    known, new = flours(TRAINING, rng), flours(NEW, rng)
    X, y, truth = FIRST.measure(known, rng), 100 * known[:, 0], 100 * new[:, 0]
    model = MLPRegressor(random_state=seed).fit(X, pl.Series("protein", y))
    on_first, on_second = FIRST.measure(new, rng), SECOND.measure(new, rng)

    # The notice of another axis is told below, in fewer words.
    with warnings.catch_warnings(action="ignore", category=CeptronWarning):
        moved = copy.copy(model).transfer(SECOND.measure(known[:STANDARDS], rng), X[:STANDARDS])
        predictions = {
            "first": model.predict(on_first),
            "second": model.predict(on_second),
            "transferred": moved.predict(on_second),
        }
    errors = {name: np.sqrt(np.mean((own - truth) ** 2)) for name, own in predictions.items()}

    lines = [
        f"Simulated data: near-infrared spectra of {TRAINING} flours, with 8 to 16% of protein.",
        *decision_lines(model._model),
        f"Its own score: {model.validation_}",
        "A second instrument has another axis, a wavelength error, broader bands and less gain.",
        f"RMSE in % protein on {NEW} new flours:",
        f"  on the first instrument                   {figure(errors['first'])}",
        f"  on the second                             {figure(errors['second'])}",
        f"  after a transfer on {STANDARDS} standards          {figure(errors['transferred'])}",
    ]

    def draw_spectra(ax: Axes) -> None:
        sets = {"first": (FIRST.axis, on_first[:8]), "second": (SECOND.axis, on_second[:8])}
        charts.spectra(ax, {f"{name} instrument": own for name, own in sets.items()})
        ax.set(xlabel="wavelength (nm)", ylabel="absorbance", title="Eight simulated flours")

    def draw_second(name: str, title: str) -> Draw:
        def draw(ax: Axes) -> None:
            charts.agreement(ax, truth, predictions[name], "true protein (%)", "predicted")
            ax.set_title(title)

        return draw

    panels = [
        draw_spectra,
        draw_second("second", "On the second instrument"),
        draw_second("transferred", "After the transfer"),
    ]
    return Demo(lines, {name: float(error) for name, error in errors.items()}, panels)

"""From simulated near-infrared spectra to a model, and on to a second instrument."""

import copy
import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronWarning, figure
from ceptron.demos.classics import Demo
from ceptron.estimators.regressor import MLPRegressor
from ceptron.model.wording import decision_lines
from ceptron.plots import Axes, charts
from ceptron.plots.canvas import Draw

# The centre and the width of each band in nanometres, and its height.
BANDS = {
    "protein": [(1510, 28, 0.7), (2055, 30, 0.9), (2180, 32, 1.0)],
    "water": [(1450, 45, 1.2), (1940, 45, 2.4)],
    "starch": [(1200, 35, 0.2), (1540, 70, 0.5), (2100, 60, 0.8), (2290, 35, 0.6)],
}
TRAINING, STANDARDS, NEW = 80, 10, 40


@dataclass(frozen=True)
class Spectrometer:
    axis: np.ndarray
    shift: float = 0.0  # of its true wavelengths from those that it states
    blur: float = 0.0
    gain: float = 1.0
    tilt: float = 0.0

    def measure(self, shares: np.ndarray, rng: np.random.Generator) -> pl.DataFrame:
        """`shares` are samples x `BANDS`. Each filling of the cup scatters light in its own way."""
        wavelengths, along = self.axis + self.shift, (self.axis - 1100) / 1400
        pure = np.zeros((len(BANDS), len(self.axis)))
        for own, bands in zip(pure, BANDS.values(), strict=True):
            for centre, width, height in bands:
                seen = np.hypot(width, self.blur)
                own += height * width / seen * np.exp(-0.5 * ((wavelengths - centre) / seen) ** 2)
        path, offset, slope = rng.normal([1, 0.2, 0.1], [0.06, 0.03, 0.02], (len(shares), 3)).T
        spectra = path[:, None] * (shares @ pure) + offset[:, None] + np.outer(slope, along)
        spectra = self.gain * spectra + self.tilt * along + rng.normal(0, 0.001, spectra.shape)
        return pl.DataFrame(spectra, [f"{one:g}" for one in self.axis], orient="row")


FIRST = Spectrometer(np.arange(1100, 2500, 5.0))
SECOND = Spectrometer(np.arange(1096, 2504, 4.0), shift=4, blur=12, gain=0.93, tilt=0.05)


def flours(count: int, rng: np.random.Generator) -> np.ndarray:
    """Samples x the shares of protein, water and starch."""
    protein, water = rng.uniform(0.08, 0.16, count), rng.uniform(0.1, 0.15, count)
    return np.column_stack([protein, water, 1 - protein - water])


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
        "Next, your own spectra: ceptron train FOLDER --join targets.csv --out model.ceptron",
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

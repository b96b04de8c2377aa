"""Simulated flours, and two near-infrared spectrometers that measure them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

# The centre and the width of each band in nanometres, and its height.
BANDS = {
    "protein": [(1510, 28, 0.7), (2055, 30, 0.9), (2180, 32, 1.0)],
    "water": [(1450, 45, 1.2), (1940, 45, 2.4)],
    "starch": [(1200, 35, 0.2), (1540, 70, 0.5), (2100, 60, 0.8), (2290, 35, 0.6)],
}


@dataclass(frozen=True)
class Spectrometer:
    axis: np.ndarray
    shift: float = 0.0  # of its true wavelengths from those that it states
    blur: float = 0.0
    gain: float = 1.0
    tilt: float = 0.0

    def measure(self, shares: np.ndarray, rng: np.random.Generator) -> pl.DataFrame:
        """Simulate spectra of samples x `BANDS`, of which each scatters light in its own way."""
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
    """Draw samples x the shares of protein, water and starch."""
    protein, water = rng.uniform(0.08, 0.16, count), rng.uniform(0.1, 0.15, count)
    return np.column_stack([protein, water, 1 - protein - water])

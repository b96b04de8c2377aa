"""A simulated electronic nose: metal-oxide sensors that are read by a 10-bit converter."""

from collections.abc import Iterable

import numpy as np
import polars as pl

ODORS = ("coffee", "ethanol", "lemon", "smoke", "vinegar")
INTERVAL = 250  # milliseconds between readings


class Nose:
    def __init__(self, n_sensors: int = 6, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.names = [f"gas{number}" for number in range(1, n_sensors + 1)]
        self.baselines = self.rng.uniform(120, 260, n_sensors)
        self.delays = self.rng.uniform(1500, 5000, n_sensors)  # time constants, in milliseconds

    def sniff(self, odor: str, strength: float | None = None) -> pl.DataFrame:
        """Record half a minute: clean air, and then the odor. Any name gives one of its own."""
        rng, width = self.rng, len(self.names)
        nature = np.random.default_rng(list(odor.encode()))
        sensitivities, slowness = nature.lognormal(0, [[0.6], [0.25]], (2, width))
        strength = rng.uniform(0.3, 1.5) if strength is None else strength
        millis = np.cumsum(rng.integers(INTERVAL - 10, INTERVAL + 11, rng.integers(100, 131)))
        exposed = np.maximum(millis - rng.uniform(3000, 5000), 0)[:, None]
        rise = 1 - np.exp(-exposed / (self.delays * slowness))
        response = strength**0.7 * sensitivities * rng.lognormal(0, 0.05, width) * rise
        levels = self.baselines * rng.lognormal(0, 0.08, width) * (1 + 0.7 * response)
        counts = (levels + rng.normal(0, 1.5, levels.shape)).round().clip(0, 1023).astype(np.int64)
        return pl.DataFrame({"millis": millis, **dict(zip(self.names, counts.T, strict=True))})

    def sniffs(self, odors: Iterable[str]) -> list[pl.DataFrame]:
        return [self.sniff(odor) for odor in odors]

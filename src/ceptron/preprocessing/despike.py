"""Removing the spikes that cosmic rays leave in a Raman spectrum."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.checks import check_real
from ceptron.base.primitives import Node
from ceptron.base.quantiles import IQR_PER_DEVIATION
from ceptron.preprocessing.pretreatment import Pretreatment
from ceptron.preprocessing.step import Features

STEEPNESS = 3  # a smooth band's tip rises by less than this many times its shoulders do


@dataclass
class Despike(Pretreatment):
    """Put the median of five channels in place of one or two that stand far above it.

    The rest of the spectrum stays exactly as it is, and so does a sharp band that most training
    spectra have. Put it first.

    Parameters
    ----------
    threshold : float, default=8
        How far a spike stands out, in deviations of the training spectra's noise at that channel.
    """

    threshold: float = 8.0

    _name, _cleans = "despike", True

    def _check(self) -> None:
        check_real("threshold", self.threshold, zero=False)

    def _treat(self, spectra: Node, features: Features) -> Node:
        # Near an end, the five channels are the first or the last five.
        starts = (np.arange(spectra.width) - 2).clip(0, max(spectra.width - 5, 0))
        a, b, c, d, e = (spectra.take((starts + k).clip(max=spectra.width - 1)) for k in range(5))
        (ab, high_ab), (cd, high_cd) = _in_order(a, b), _in_order(c, d)
        low, high = _in_order(ab.apply("maximum", cd), high_ab.apply("minimum", high_cd))
        median = low.apply("maximum", high.apply("minimum", e))
        shoulder = median - ab.apply("minimum", cd).apply("minimum", e)

        excess, sample = spectra - median, spectra(features.training.sample)
        usual = np.quantile(excess(features.training.sample), 0.75, axis=0).clip(0)
        # A smooth slope is its own median, so the noise is taken from the bends.
        bends = np.diff(np.pad(sample, [(0, 0), (1, 1)], "edge"), 2) / np.sqrt(6)
        noise = np.subtract(*np.quantile(bends, [0.75, 0.25], axis=0)) / IQR_PER_DEVIATION
        noise = np.maximum(noise, np.median(noise)) + 1e-9 * (np.abs(sample).max() or 1)
        limit = (shoulder * STEEPNESS).apply("maximum", self.threshold * noise + 2 * usual)
        # A ramp in place of a step, so that rounding cannot make an answer jump.
        share = (excess / limit * 4 - 4).apply("maximum", 0).apply("minimum", 1)
        return spectra - share * excess


def _in_order(x: Node, y: Node) -> tuple[Node, Node]:
    return x.apply("minimum", y), x.apply("maximum", y)

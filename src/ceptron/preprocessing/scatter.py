"""Corrections for the scattering of light, which gives each spectrum its own gain and offset."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.base.primitives import Node
from ceptron.preprocessing.pretreatment import Pretreatment
from ceptron.preprocessing.step import Features

FLAT = 1e-12  # of the largest training value: a divisor is never smaller


@dataclass
class SNV(Pretreatment):
    """Standard normal variate: give each spectrum a mean of 0 and a standard deviation of 1.

    A flat spectrum becomes zeros, with a warning that names its row.

    References
    ----------
    Barnes, Dhanoa and Lister (1989), "Standard Normal Variate Transformation and De-trending of
    Near-Infrared Diffuse Reflectance Spectra".
    """

    _name = "snv"

    def _treat(self, spectra: Node, features: Features) -> Node:
        deviations = _about_mean(spectra)
        spread = ((deviations * deviations).sum() / spectra.width).apply("sqrt")
        size = np.abs(spectra(features.training.sample)).max()
        return deviations / spread.apply("maximum", FLAT * (size or 1))


@dataclass
class MSC(Pretreatment):
    """Multiplicative scatter correction: undo each spectrum's gain and offset.

    Those are the slope and the intercept of its regression on the mean training spectrum. A flat
    spectrum stays flat, with a warning that names its row.

    References
    ----------
    Geladi, MacDougall and Martens (1985), "Linearization and Scatter-Correction for Near-Infrared
    Reflectance Spectra of Meat".
    """

    _name = "msc"

    def _treat(self, spectra: Node, features: Features) -> Node:
        training = features.training
        reference = np.average(spectra(training.sample), axis=0, weights=training.sample_weights)
        shape = reference - reference.mean()
        if np.ptp(reference) <= FLAT * np.abs(spectra(training.sample)).max():
            raise CeptronError(
                "MSC needs a mean spectrum with some shape, and this one is flat. Put MSC before "
                "any step that centres the channels, or use SNV."
            )
        deviations = _about_mean(spectra)
        gain = (deviations * (shape / (shape @ shape))).sum()
        return deviations * (gain / (gain * gain + FLAT**2)) + reference.mean()


def _about_mean(spectra: Node) -> Node:
    """Centre each spectrum, first on one of its values, so that a flat one is exactly zero."""
    shifted = spectra - spectra.take([0])
    return shifted - shifted.sum() / spectra.width

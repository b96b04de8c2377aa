"""Removing a spectrum's baseline."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError
from ceptron.base.primitives import Affine, Node
from ceptron.preprocessing.pretreatment import Pretreatment
from ceptron.preprocessing.step import Features


@dataclass
class Detrend(Pretreatment):
    """Subtract from each spectrum the polynomial along its axis that fits it best.

    Parameters
    ----------
    order : int, default=1
        The degree: 0 removes the mean, 1 a line, and 2 the curve that is usual after `SNV`.

    References
    ----------
    Barnes, Dhanoa and Lister (1989), "Standard Normal Variate Transformation and De-trending of
    Near-Infrared Diffuse Reflectance Spectra".
    """

    order: int = 1

    _name = "detrend"

    def _check(self) -> None:
        check_whole("order", self.order, least=0)

    def _treat(self, spectra: Node, features: Features) -> Node:
        if self.order >= spectra.width:
            raise CeptronError(
                f"A polynomial of order {self.order} needs more than the {spectra.width} channels "
                "of this spectrum. Choose a lower order."
            )
        positions = self._channels(features).axis.positions
        places = 2 * (positions - positions.min()) / np.ptp(positions) - 1
        basis, _ = np.linalg.qr(np.polynomial.legendre.legvander(places, self.order))
        coefficients = Node(Affine(basis, np.zeros(self.order + 1)), spectra)
        return spectra - Node(Affine(basis.T, np.zeros(spectra.width)), coefficients)

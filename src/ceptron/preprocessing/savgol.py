"""Smoothing and derivatives by local polynomials."""

import math
from dataclasses import dataclass

import numpy as np

from ceptron.base.checks import check_whole, refuse
from ceptron.base.errors import CeptronError
from ceptron.base.primitives import Filter, Node
from ceptron.preprocessing.pretreatment import Pretreatment
from ceptron.preprocessing.step import Features


@dataclass
class SavitzkyGolay(Pretreatment):
    """Smooth each spectrum, or take its derivative, by fitting a polynomial in a moving window.

    The result is that of SciPy's `savgol_filter`: a derivative is per channel, and the first and
    the last window's polynomials serve the ends.

    Parameters
    ----------
    window : int, default=15
        The channels in the window, an odd number.
    polyorder : int, default=2
        The degree of the polynomial, below `window`.
    deriv : int, default=0
        The derivative to take, up to `polyorder`. The first removes an offset, and the second a
        slope too.

    References
    ----------
    Savitzky and Golay (1964), "Smoothing and Differentiation of Data by Simplified Least Squares
    Procedures".
    """

    window: int = 15
    polyorder: int = 2
    deriv: int = 0

    _name = "savgol"

    def _check(self) -> None:
        check_whole("The filter's window", self.window)
        if self.window % 2 == 0:
            refuse("The filter's window", self.window, "an odd number, so that it has a middle")
        check_whole("polyorder", self.polyorder, least=0)
        if self.polyorder >= self.window:
            refuse("polyorder", self.polyorder, f"below the window of {self.window}")
        check_whole("deriv", self.deriv, least=0)
        if self.deriv > self.polyorder:
            refuse("deriv", self.deriv, f"at most the polyorder of {self.polyorder}")

    def _treat(self, spectra: Node, features: Features) -> Node:
        return Node(self._filter(spectra.width), spectra)

    def _filter(self, width: int) -> Filter:
        if self.window > width:
            raise CeptronError(
                f"The Savitzky-Golay window of {self.window} is wider than the spectrum, which has "
                f"{width} channels. Choose a smaller window."
            )
        half = max(self.window // 2, 1)
        places = (np.arange(self.window) - self.window // 2) / half  # scaled, for the conditioning
        powers = np.arange(self.polyorder + 1)
        # Row i gives the derivative of the fitted polynomial at the window's place i.
        factors = [math.perm(power, self.deriv) for power in powers]
        derivatives = factors * places[:, None] ** (powers - self.deriv).clip(0) / half**self.deriv
        kernels = derivatives @ np.linalg.pinv(places[:, None] ** powers)
        channels = np.arange(width)
        starts = (channels - self.window // 2).clip(0, width - self.window)
        return Filter(starts, kernels[channels - starts])

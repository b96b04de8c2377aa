"""Keeping one stretch of a spectrum, or cutting one out."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ceptron.base.checks import refuse
from ceptron.base.errors import CeptronError
from ceptron.base.primitives import Node
from ceptron.data.axis import Axis
from ceptron.preprocessing.pretreatment import Pretreatment
from ceptron.preprocessing.step import Channels, Features


@dataclass
class Crop(Pretreatment):
    """Keep the channels from `low` to `high` on the axis, both included.

    The axis is the numbers in the columns' names, such as wavelengths. Columns without those
    count from 0.

    Parameters
    ----------
    low, high : float, optional
        In either order. None leaves that end as it is.
    """

    low: float | None = None
    high: float | None = None

    _name, _cleans, _inside = "crop", True, True

    def _check(self) -> None:
        for name, end in self.get_params().items():
            if end is not None and (
                isinstance(end, bool) or not isinstance(end, Real) or end != end
            ):
                refuse(name, end, "a place on the axis, or None")

    def _treat(self, spectra: Node, features: Features) -> Node:
        return spectra.take(self._kept(self._channels(features).axis))

    def _channels_after(self, features: Features) -> Channels:
        channels = self._channels(features)
        axis = self._reads(channels.axis)
        return Channels(axis, channels.places[0] + np.arange(len(axis)))

    def _reads(self, axis: Axis) -> Axis:
        return axis.part(self._kept(axis))

    def _kept(self, axis: Axis) -> np.ndarray:
        low, high = sorted(
            [-np.inf if self.low is None else self.low, np.inf if self.high is None else self.high]
        )
        kept = np.flatnonzero(((low <= axis.positions) & (axis.positions <= high)) == self._inside)
        if not len(kept):
            raise CeptronError(
                f"{type(self).__name__} keeps nothing from {low:g} to {high:g}: the spectrum has "
                f"{axis}. Give ends on that axis."
            )
        return kept


@dataclass
class Cut(Crop):
    """Leave out the channels from `low` to `high` on the axis, such as a band of water.

    Parameters
    ----------
    low, high : float, optional
        As for `Crop`.
    """

    _name, _inside = "cut", False

    def _treat(self, spectra: Node, features: Features) -> Node:
        axis = self._channels(features).axis
        if len(self._kept(axis)) == len(axis):
            raise CeptronError(
                f"{self!r} cuts nothing: the spectrum has {axis}. Give ends on that axis."
            )
        return super()._treat(spectra, features)

"""What the spectral steps share: they act on the channels, and leave other columns as they are."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from ceptron.base.errors import CeptronError, count
from ceptron.base.primitives import Node, Rescale, joined
from ceptron.data.profile import Profile
from ceptron.preprocessing.step import Channels, Features, Step


class Pretreatment(Step):
    """A step that transforms each spectrum by itself."""

    _spectral = True

    @abstractmethod
    def _treat(self, spectra: Node, features: Features) -> Node:
        """Fit to `spectra`, which are the channels of `features`, and return their new values."""

    def _describe(self, features: Features) -> Node:
        x, places = features.x, self._channels(features).places
        others, treated = _other_places(features), self._treat(x.take(places), features)
        before, after = others[others < places[0]], others[others > places[0]]
        return joined(x.take(before), treated, x.take(after))

    def _channels(self, features: Features) -> Channels:
        name = type(self).__name__
        if features.channels is None:
            raise CeptronError(
                f"{name} needs the channels of a spectrum, and an earlier step has mixed them. "
                f"Put {name} first."
            )
        if len(features.channels.places) < 2:
            found = count(len(features.channels.places), "feature")
            raise CeptronError(
                f"{name} needs a spectrum of several numbers, but has {found} to work on "
                f"(n_features={len(features.channels.places)}). Leave the step out."
            )
        return features.channels

    def _channels_after(self, features: Features) -> Channels | None:
        channels = self._channels(features)
        return replace(channels, places=channels.places[0] + np.arange(len(channels.places)))


def centred(spectra: Node, training: Profile) -> Node:
    """Centre each channel, and give all one scale, since a channel's own would magnify noise."""
    sample, weights = spectra(training.sample), training.sample_weights
    mean = np.average(sample, axis=0, weights=weights)
    unit = np.abs(sample).max() or 1.0
    spread = np.sqrt(np.average(np.square((sample - mean) / unit).mean(axis=1), weights=weights))
    scale = np.full(spectra.width, 1 / (unit * spread if spread > 1e-12 else unit))
    return Node(Rescale(mean, mean, scale), spectra)


def other_numbers(features: Features, scaler: Step) -> list[Node]:
    """Scale the numbers that are no channels, if there are any."""
    others = _other_places(features)
    if not len(others):
        return []
    alone = replace(features, unfilled=features.x.take(others), channels=None)
    return [alone.then(scaler).x]


def _other_places(features: Features) -> np.ndarray:
    assert features.channels is not None
    return np.setdiff1d(np.arange(features.x.width), features.channels.places)

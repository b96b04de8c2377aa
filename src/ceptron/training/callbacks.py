"""What a fit answers to while it runs: an observer, a deadline and a checkpoint."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ceptron.model.network import Network
from ceptron.parallel.threads import stop_if_cancelled
from ceptron.training.checkpoints import Checkpoint


class Observer:
    """A listener to training, possibly on several threads. This one does nothing."""

    def expect(self, networks: int) -> None:
        """Hear that so many more networks will be trained. A negative number takes some back."""

    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        """Hear that an epoch has ended, which was `share` of one network's training."""

    def finished(self, networks: int = 1) -> None:
        """Hear that so many networks were fitted without a word of their epochs."""
        self.epoch(1, networks, {})

    def weights(self, current: Callable[[], Network]) -> None:
        """Hear how to fetch the network as it stands after an epoch."""


@dataclass(frozen=True)
class Callbacks:
    """The observer, the deadline and the checkpoint of a fit."""

    observer: Observer = field(default_factory=Observer)
    deadline: float = math.inf
    checkpoint: Checkpoint | None = None

    @property
    def seconds_left(self) -> float:
        """The time until the deadline."""
        return self.deadline - time.monotonic()

    @property
    def watches(self) -> bool:
        """Whether the observer fetches the weights after each epoch."""
        return type(self.observer).weights is not Observer.weights

    def expired(self) -> bool:
        """Tell whether the deadline has passed, and end the job if it was cancelled."""
        stop_if_cancelled()
        return self.seconds_left < 0

    def within(self, seconds: float) -> "Callbacks":
        """Set the deadline so many seconds from now."""
        return replace(self, deadline=time.monotonic() + seconds)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without the observer, and by the wall clock, which another machine shares."""
        return _remote, (time.time() + self.seconds_left, self.checkpoint)


def _remote(wall_deadline: float, checkpoint: Checkpoint | None) -> Callbacks:
    return Callbacks(checkpoint=checkpoint).within(wall_deadline - time.time())

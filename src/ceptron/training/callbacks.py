"""What a fit answers to while it runs: an observer, a deadline and a checkpoint."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ceptron.model.network import Network
from ceptron.parallel.threads import stop_if_cancelled
from ceptron.training.checkpoints import Checkpoint


class Observer:
    """Hears how training goes, possibly from several threads. This one does nothing."""

    def expect(self, networks: int) -> None:
        """That many more networks will be trained. A negative number takes some back."""

    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        """An epoch has ended, which was `share` of one network's training."""

    def finished(self, networks: int = 1) -> None:
        """That many have been trained out of this one's hearing."""
        self.epoch(1, networks, {})

    def weights(self, current: Callable[[], Network]) -> None:
        """Offers the network as it stands after an epoch."""


@dataclass(frozen=True)
class Callbacks:
    observer: Observer = field(default_factory=Observer)
    deadline: float = math.inf
    checkpoint: Checkpoint | None = None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def expired(self) -> bool:
        stop_if_cancelled()
        return self.seconds_left < 0

    def within(self, seconds: float) -> "Callbacks":
        return replace(self, deadline=time.monotonic() + seconds)

    def __reduce__(self) -> tuple[object, ...]:
        """The observer cannot follow to another machine, and only the wall clock is the same."""
        return _remote, (time.time() + self.seconds_left, self.checkpoint)


def _remote(wall_deadline: float, checkpoint: Checkpoint | None) -> Callbacks:
    return Callbacks(checkpoint=checkpoint).within(wall_deadline - time.time())

"""A progress bar for work that turns out to be long."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

from ceptron.cli.output import note, show_notices
from ceptron.data.dataset import Dataset
from ceptron.model.model import Model
from ceptron.training.callbacks import Callbacks, Observer
from ceptron.training.checkpoints import Checkpoint
from ceptron.training.fit import fit_model
from ceptron.training.settings import Settings

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0
LOG_SECONDS = 10.0  # between plain lines, when standard error is no terminal


class ProgressBar(Observer):
    def __init__(self, title: str) -> None:
        self.title, self.total, self.done = title, 0, 0.0
        self._lock = threading.Lock()
        self._bar: Progress | None = None
        self._next = time.monotonic() + (QUIET_SECONDS if sys.stderr.isatty() else LOG_SECONDS / 2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def expect(self, networks: int) -> None:
        with self._lock:
            self.total += networks

    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        with self._lock:
            self.done += share
            if time.monotonic() >= self._next:
                self._draw()

    def _draw(self) -> None:
        if not sys.stderr.isatty():
            note(f"{self.title}: {self.done / self.total:.0%}")
            self._next = time.monotonic() + LOG_SECONDS
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True)
            self._bar.add_task(self.title)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], total=self.total, completed=self.done)
        self._next = time.monotonic() + 0.1


def train_with_progress(
    data: Dataset, settings: Settings, checkpoint: Checkpoint | None = None
) -> Model:
    with ProgressBar("Training") as bar:
        model = fit_model(
            data, settings, callbacks=Callbacks(bar, checkpoint=checkpoint), scored=True
        )
    show_notices(model.record.notices)
    return model

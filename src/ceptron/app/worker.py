"""Runs one command in a process of its own, and writes its progress to a file for the page."""

import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from statistics import median

from ceptron.app.folders import write_record
from ceptron.base.errors import CeptronError
from ceptron.cli import main
from ceptron.training.progress import ProgressBar

INTERVAL = 0.3  # seconds between writes
CURVES = {"train_loss": "training", "validation_loss": "held out"}


@dataclass
class Progress:
    share: float = 0.0
    trained: bool = False
    curves: dict[str, list[float | None]] = field(default_factory=dict)  # JSON spells NaN as None


class _Reporter(ProgressBar):
    def __init__(self, path: Path) -> None:
        super().__init__("Training")
        self.path, self.due = path, 0.0
        self.networks: dict[int, dict[str, list[float]]] = {}  # their curves, which grow in place

    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        with self._lock:
            self.done += share
            if curves:
                self.networks[id(curves)] = curves
            if time.monotonic() >= self.due:
                self.write(trained=False)

    def __exit__(self, *_: object) -> None:
        self.write(trained=True)

    def write(self, trained: bool) -> None:
        networks = list(self.networks.values())
        compared = [own for own in networks if "validation_loss" in own] or networks
        curves = {
            title: _median([own[name] for own in compared])
            for name, title in CURVES.items()
            if compared and name in compared[0]
        }
        with suppress(CeptronError):  # Windows cannot replace a file while the page reads it
            write_record(self.path, Progress(self.share, trained, curves))
        self.due = time.monotonic() + INTERVAL


def _median(curves: list[list[float]]) -> list[float | None]:
    """By epoch, for as long as half of the networks have trained."""
    epochs = ([loss for loss in losses if loss is not None] for losses in zip_longest(*curves))
    return [float(median(losses)) for losses in epochs if 2 * len(losses) >= len(curves)]


def _end_with_the_app() -> None:
    """The app holds standard input open, and never writes to it."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_app, daemon=True).start()
    progress, *arguments = sys.argv[1:]
    main(arguments, prog_name="ceptron", obj=_Reporter(Path(progress)))

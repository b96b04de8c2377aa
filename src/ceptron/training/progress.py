"""A progress bar for work that turns out to be long: in a terminal, a notebook or a log."""

import sys
import threading
import time
from collections.abc import Callable
from html import escape
from typing import Self

from ceptron.training.callbacks import Observer

QUIET_SECONDS = 1.0  # shorter work needs no bar
LOG_SECONDS = 10.0  # between plain lines, when standard error is no terminal


def in_notebook() -> bool:
    """Tell whether this code runs in a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _Log:
    quiet, interval = LOG_SECONDS / 2, LOG_SECONDS

    def __init__(self, title: str) -> None:
        self.title = title

    def draw(self, share: float) -> None:
        print(f"{self.title}: {share:.0%}", file=sys.stderr, flush=True)

    def close(self) -> None:
        pass


class _Terminal(_Log):
    quiet, interval = QUIET_SECONDS, 0.1

    def __init__(self, title: str) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self.bar = Progress(console=Console(stderr=True), transient=True)
        self.task = self.bar.add_task(title, total=1)

    def draw(self, share: float) -> None:
        self.bar.update(self.task, completed=share)
        self.bar.start()

    def close(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()


class _Notebook(_Log):
    """A bar that is placed at once, since only the cell's own thread is sure to write there."""

    quiet, interval = 0.0, 0.2

    def __init__(self, title: str) -> None:
        self.title = title
        self.place = sys.modules["IPython"].display.display({}, raw=True, display_id=True)
        self.draw(0)

    def draw(self, share: float) -> None:
        html = f'{escape(self.title)} <progress value="{share:.3f}"></progress> {share:.0%}'
        self.place.update({"text/html": html, "text/plain": f"{self.title}: {share:.0%}"}, raw=True)

    def close(self) -> None:
        self.place.update({"text/html": "", "text/plain": ""}, raw=True)


class Shares(Observer):
    """An observer that reports the share of the expected networks that has been trained."""

    def __init__(self, report: Callable[[float], object]) -> None:
        self._report, self._total, self._done = report, 0, 0.0
        self._lock = threading.Lock()

    def expect(self, networks: int) -> None:
        with self._lock:
            self._total += networks

    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        with self._lock:
            self._done += share
            self._report(min(self._done / max(self._total, 1), 1.0))


class ProgressBar(Shares):
    """An observer that draws that share."""

    def __init__(self, title: str) -> None:
        super().__init__(self._draw)
        view = _Notebook if in_notebook() else _Terminal if sys.stderr.isatty() else _Log
        self._view = view(title)
        self._next = time.monotonic() + self._view.quiet

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._view.close()

    def _draw(self, share: float) -> None:
        if time.monotonic() >= self._next:
            self._view.draw(share)
            self._next = time.monotonic() + self._view.interval

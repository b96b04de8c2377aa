"""A command that runs apart from the requests. All that it says is kept in a folder."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ceptron.app.controls import worth_showing
from ceptron.app.folders import read_record
from ceptron.app.worker import Progress

RESULT, MESSAGES, PROGRESS = "result.json", "messages.txt", "progress.json"
CRASH = "It went wrong inside ceptron, with {}. The details are in {}."


@dataclass(frozen=True)
class Job:
    folder: Path

    def start(self, words: Sequence[str], where: Path) -> "subprocess.Popen[bytes]":
        """`words` follow "ceptron" in the command, which runs in the folder `where`."""
        # -P, or else Python would import from the user's files.
        python = [sys.executable, "-P", "-X", "utf8", "-m", "ceptron.app.worker"]
        with open(self.folder / RESULT, "wb") as out, open(self.folder / MESSAGES, "wb") as err:
            return subprocess.Popen(
                [*python, self.folder / PROGRESS, *words, "--json"],
                cwd=where,
                env=os.environ | {"TMPDIR": tempfile.gettempdir()},
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
            )

    def run(self, words: Sequence[str], where: Path) -> None:
        with self.start(words, where) as process:
            process.wait()

    @property
    def result(self) -> dict[str, Any] | None:
        """What the command printed, if it succeeded."""
        return read_record(self.folder / RESULT, dict[str, Any])

    @property
    def progress(self) -> Progress | None:
        return read_record(self.folder / PROGRESS, Progress)

    @property
    def _messages(self) -> str:
        path = self.folder / MESSAGES
        return path.read_text("utf-8", "replace").strip() if path.exists() else ""

    @property
    def notes(self) -> list[str]:
        """Of a command that succeeded."""
        return worth_showing(self._messages.splitlines())

    @property
    def error(self) -> str:
        """Empty if it has none, as when it was stopped."""
        text = "\n" + self._messages
        if "\nTraceback" in text:
            return CRASH.format(text.splitlines()[-1], self.folder / MESSAGES)
        return text.partition("\nError: ")[2]

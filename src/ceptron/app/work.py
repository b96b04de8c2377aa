"""The work folder, and the trainings that are under way."""

import json
import stat
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from werkzeug.datastructures import FileStorage

from ceptron.app.folders import (
    keeping,
    new_folder,
    numbers_in,
    read_record,
    remove_folder,
    write_record,
)
from ceptron.app.jobs import RESULT, Job
from ceptron.app.runs import MODEL, RECORD, REPORT, Plan, Run, State
from ceptron.app.uploads import Upload
from ceptron.base.errors import CeptronError
from ceptron.cli.summary import summarise
from ceptron.storage.file import load_model


class Work:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.uploads, self.temporary = self.folder / "uploads", self.folder / "temporary"
        self._runs = self.folder / "runs"
        self._processes: dict[Path, subprocess.Popen[bytes]] = {}
        try:
            for own in (self.folder, self.uploads, self._runs, self.temporary):
                _make_private(own)
        except OSError as error:
            raise CeptronError(
                f"Cannot work in {folder}: {error.strerror}. Name a writable folder of your own "
                "with --folder."
            ) from error

    def upload(self, number: int | None) -> Upload | None:
        return Upload.open(self.uploads / str(number))

    def run(self, number: int) -> Run | None:
        folder = self._runs / str(number)
        if (plan := read_record(folder / RECORD, Plan)) is None:
            return None
        process, job = self._processes.get(folder), Job(folder)
        if process and process.poll() is None:
            return Run(folder, plan, "training", {})
        self._release(folder)
        result = job.result
        if result and "targets" not in result:  # `export` prints no summary
            result = _summarised(folder)
        state: State = "finished" if result else "failed" if job.error else "stopped"
        return Run(folder, plan, state, result or {})

    def runs(self) -> list[Run]:
        """The newest first."""
        return list(filter(None, map(self.run, numbers_in(self._runs))))

    def start(self, plan: Plan, words: Sequence[str], upload: Upload) -> int:
        """Start the command, and return the number of its run."""
        with new_folder(self._runs) as folder:
            outputs = ["--out", str(folder / MODEL)]
            outputs += [] if plan.teacher else ["--report", str(folder / REPORT)]
            self._processes[folder] = Job(folder).start([*words, *outputs], upload.root)
            write_record(folder / RECORD, plan)
        return int(folder.name)

    def open_model(self, file: FileStorage) -> int:
        name = str(file.filename)
        with new_folder(self._runs) as folder:
            with keeping(name):
                file.save(folder / MODEL)
            try:
                _summarised(folder)
            except CeptronError as error:
                raise CeptronError(str(error).replace(str(folder / MODEL), name)) from error
            write_record(folder / RECORD, Plan(name))
        return int(folder.name)

    def cancel(self, run: Run) -> None:
        self._release(run.folder)

    def _release(self, folder: Path) -> None:
        """End its process, if that still runs, and close the pipe."""
        if process := self._processes.pop(folder, None):
            with process:
                process.kill()

    def delete(self, run: Run) -> None:
        """With its data, unless another run has them too."""
        self.cancel(run)
        remove_folder(run.folder)
        upload = self.upload(run.plan.upload)
        if upload and all(other.plan.upload != upload.number for other in self.runs()):
            remove_folder(upload.folder)


def _make_private(folder: Path) -> None:
    """Create it, or close one that exists to all but its owner."""
    folder.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    if mode & stat.S_ISVTX:  # as /tmp is, which must stay open
        raise OSError(0, "all users share it")
    if mode & (stat.S_IRWXG | stat.S_IRWXO):
        folder.chmod(mode & stat.S_IRWXU)


def _summarised(folder: Path) -> dict[str, Any]:
    """Give a model that `train` did not make the result that it would have printed."""
    fields = json.loads(json.dumps(summarise(load_model(folder / MODEL)).fields, default=str))
    write_record(folder / RESULT, fields)
    return fields

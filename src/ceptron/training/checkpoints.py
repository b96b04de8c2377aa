"""A folder from which a killed fit goes on. Each network has a file, rewritten as it trains."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write, read_bytes
from ceptron.data.dataset import Dataset
from ceptron.model.model import StopReason
from ceptron.model.record import Plain
from ceptron.solvers.base import Problem, Run
from ceptron.storage.container import Container

MANIFEST, SUFFIX = "ceptron-checkpoint.json", ".progress"
BOOKMARKS = f"{'[0-9a-f]' * 24}{SUFFIX}"
SAVE_SECONDS = 1.0  # the least time between two saves, and about what a kill loses
SAVE_SHARE = 0.02  # of the time, at most, goes to saving


@dataclass
class Progress:
    """Where the stopping loop stands."""

    curves: dict[str, list[float]] = field(default_factory=dict)
    best: float = np.inf
    best_weights: np.ndarray | None = None
    stale: int = 0  # epochs since the last improvement
    reason: StopReason | None = None

    @property
    def epochs(self) -> int:
        return len(self.curves.get("loss", ()))


@dataclass(frozen=True)
class Snapshot:
    """All that one network needs to go on."""

    progress: Progress
    weights: np.ndarray
    step: int
    solver: dict[str, np.ndarray]


class Bookmark:
    """One network's file."""

    def __init__(self, path: Path) -> None:
        self.path, self._due = path, time.monotonic() + SAVE_SECONDS

    def resume(self, run: Run) -> Progress:
        """Restore the run from the file, and give its progress."""
        try:
            saved = Container.from_bytes(read_bytes(self.path)).content(Snapshot)
        except (ValueError, msgspec.MsgspecError):  # the network starts again, and ends the same
            return Progress()
        run.engine.write(saved.weights)
        run.engine.step = saved.step
        run.restore(saved.solver)
        return saved.progress

    def offer(self, progress: Progress, run: Run) -> None:
        """Save, if the network is finished or it is time to."""
        start = time.monotonic()
        if progress.reason is None and start < self._due:
            return
        snapshot = Snapshot(progress, run.engine.read(), run.engine.step, run.snapshot())
        with atomic_write(self.path) as file:
            file.write(Container.of(snapshot, format=0).to_bytes())
        self._due = time.monotonic() + max(SAVE_SECONDS, (time.monotonic() - start) / SAVE_SHARE)


@dataclass(frozen=True)
class Checkpoint:
    """The folder of one run."""

    folder: Path
    seed: int  # that of the first run, if this one resumes it
    resumed: bool

    @classmethod
    def open(
        cls, path: PathLike, data: Dataset, arguments: dict[str, Plain], seed: int
    ) -> "Checkpoint":
        """Resume the run in the folder if it has these rows and settings, or else start one."""
        arguments = {name: value for name, value in arguments.items() if name != "n_jobs"}
        folder = Path(path).absolute()
        run = {"table": _digest(data), "settings": json.dumps(arguments, sort_keys=True)}
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise CeptronError(
                f"Cannot make the checkpoint folder {path}: {error.strerror}. Name another."
            ) from error
        earlier_seed = _seed_to_resume(path, run)
        own = cls(folder, seed if earlier_seed is None else earlier_seed, earlier_seed is not None)
        if not own.resumed:
            own._clear()
        own._write(run | {"seed": own.seed})
        return own

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Mark a run that ends in an error, so that it may resume but blocks no corrected one."""
        try:
            yield
        except CeptronError:
            with suppress(CeptronError):  # the run's own error matters more
                if any(self.folder.glob(BOOKMARKS)):
                    self._write(json.loads(read_bytes(self.folder / MANIFEST)) | {"failed": True})
                else:
                    self.remove()
            raise

    def _write(self, manifest: Mapping[str, object]) -> None:
        with atomic_write(self.folder / MANIFEST) as file:
            file.write(json.dumps(manifest).encode())

    def bookmark(self, problem: Problem) -> Bookmark:
        """Give the file of one network, which is known by its start and its rows."""
        if not (self.folder / MANIFEST).exists():
            raise CeptronError(
                f"The checkpoint {self.folder} is out of reach. On a cluster, use a shared folder."
            )
        sample = problem.rows.sample(256)
        digest = hashlib.sha256(
            f"{problem.state.seed} {problem.rows.count} {problem.max_iter}".encode()
        )
        digest.update(problem.network.flat().tobytes() + sample.x[sample.rows].tobytes())
        return Bookmark(self.folder / f"{digest.hexdigest()[:24]}{SUFFIX}")

    def _clear(self) -> None:
        for pattern in (BOOKMARKS, f".*{SUFFIX}.*.partial", MANIFEST):
            for path in self.folder.glob(pattern):
                path.unlink()

    def remove(self) -> None:
        """Delete the run's files, and the folder if that leaves it empty."""
        self._clear()
        with suppress(OSError):  # the folder stays if the user has files in it
            self.folder.rmdir()


def _seed_to_resume(path: PathLike, run: dict[str, str]) -> int | None:
    """Give the seed of this run if the folder holds it, and refuse to overwrite another's work."""
    if not Path(path, MANIFEST).exists():
        return None
    try:
        earlier = json.loads(read_bytes(Path(path, MANIFEST)))
        differing = [key for key in run if earlier[key] != run[key]]
        seed = int(earlier["seed"])
    except (ValueError, KeyError, TypeError) as error:
        raise CeptronError(
            f"The checkpoint {path} is damaged. Delete it to start again."
        ) from error
    if not differing:
        return seed
    if earlier.get("failed") or not any(Path(path).glob(BOOKMARKS)):
        return None
    raise CeptronError(
        f"The checkpoint {path} belongs to another run: it differs in its "
        f"{' and '.join(differing)}. Repeat that run's command to resume it, or delete the "
        "checkpoint to start again."
    )


def _digest(data: Dataset) -> str:
    digest = hashlib.sha256(repr((data.table.schema.columns, data.labels)).encode())
    for array in (data.all_y, data.all_weights, data.all_groups, data.all_times):
        digest.update(b"|" if array is None else np.ascontiguousarray(array).tobytes())
    for span in data.table.spans():
        digest.update(data.table.cells(span).tobytes())
    for records in data.spill.pieces() if data.spill else ():
        digest.update(records.tobytes())
    return digest.hexdigest()

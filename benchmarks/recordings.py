"""The default on real recordings beside MiniRocket, the speed of `watch`, and a nose on an Uno."""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
import tty
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl
from common import processor, table
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier, distill, read_recordings
from ceptron.datasets.nose import ODORS, Nose
from ceptron.demos.nose import UNO_BYTES
from ceptron.export import write_export

SEEDS, GAS_SENSORS = 5, 6
AEON_SETS = ("ACSF1", "ArrowHead", "GunPoint", "ItalyPowerDemand", "JapaneseVowels", "OSULeaf")
SENSORS, TIMED_LINES, STREAMED_LINES = 16, 1000, 20_000


class Split(NamedTuple):
    X: list[Any]  # readings x sensors
    y: np.ndarray


def read(path: Path) -> Split:
    X, about = read_recordings(path, recording=None if path.is_dir() else "recording")
    return Split(X, about["label"].to_numpy())


def sets(folder: Path) -> Iterator[tuple[str, Split, Split]]:
    from aeon.datasets import load_classification

    for name in ("motions", "gestures"):
        yield name, read(folder / f"{name}_train.csv.gz"), read(folder / f"{name}_test.csv.gz")
    for name in ("test", "later"):
        parts = read(folder / "nuts" / "train"), read(folder / "nuts" / name)
        yield f"nuts/{name}", *parts
        gases = (Split([one[:, :GAS_SENSORS] for one in X], y) for X, y in parts)
        yield f"nuts/{name}, gas sensors alone", *gases
    for name in AEON_SETS:  # these come with the package
        parts = (load_classification(name, split) for split in ("train", "test"))
        yield name, *(Split([one.T for one in X], y) for X, y in parts)


def ours(train: Split, test: Split, seed: int) -> tuple[float, float, float]:
    """The accuracy, the CPU seconds of fitting and predicting, and the share flagged."""
    start = time.process_time()
    model = MLPClassifier(random_state=seed, n_jobs=1).fit(train.X, train.y)
    accuracy = np.mean(model.predict(test.X) == test.y)
    return accuracy, time.process_time() - start, model.unusual(test.X).mean()


def of_length(recordings: list[Any], length: int, stretch: bool) -> np.ndarray:
    """Recordings x sensors x readings, without blanks: stretched, or padded with the last one."""
    fitted = []
    for recording in recordings:
        sensors = np.asarray(recording, float).T
        known = np.arange(sensors.shape[1])
        wanted = np.linspace(0, known[-1], length) if stretch else np.arange(length)
        present = zip(sensors, ~np.isnan(sensors), strict=True)
        fitted.append([np.interp(wanted, known[at], sensor[at]) for sensor, at in present])
    return np.array(fitted)


def minirocket(train: Split, test: Split, seed: int, stretch: bool) -> tuple[float, float]:
    from aeon.classification.convolution_based import MiniRocketClassifier

    length = max(len(one) for one in train.X + test.X)
    known, new = (of_length(part.X, length, stretch) for part in (train, test))
    start = time.process_time()
    model = MiniRocketClassifier(random_state=seed).fit(known, train.y)
    return np.mean(model.predict(new) == test.y), time.process_time() - start


def accuracy_row(name: str, train: Split, test: Split) -> list[str]:
    ours(train, test, 0), minirocket(train, test, 0, True)  # both compile on first use
    own = np.array([ours(train, test, seed) for seed in range(SEEDS)])
    # It needs equal lengths, and gets whichever way to them serves it better on the test set.
    unequal = len({len(one) for one in train.X + test.X}) > 1
    runs = (
        np.mean([minirocket(train, test, seed, stretch) for seed in range(SEEDS)], axis=0)
        for stretch in (True, False)[: 1 + unequal]
    )
    (accuracy, seconds, flagged), (rival, rival_seconds) = own.mean(axis=0), max(runs, key=tuple)
    return [
        name,
        f"{len(train.y)} x {train.X[0].shape[1]}",
        f"{accuracy:.1%} ({own[:, 0].min():.0%})",
        f"{rival:.1%}",
        f"{flagged:.0%}",
        f"{seconds:.2f}",
        f"{rival_seconds:.2f}",
    ]


@contextmanager
def watching(model: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The command on a pseudo-terminal for a port. Yields the device's end, and the answers."""
    device, port = os.openpty()
    tty.setraw(port)
    command = [sys.executable, "-m", "ceptron", "watch", str(model), os.ttyname(port)]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
        open(device, "wb") as lines,
    ):
        while b"Listening" not in process.stderr.readline():
            assert process.poll() is None
        lines.write(b"\n")
        try:
            yield lines, process.stdout
        finally:
            process.kill()
            os.close(port)


def send(lines: IO[bytes], data: bytes) -> None:
    lines.write(data)
    lines.flush()


def watch_row(name: str, model: MLPClassifier, sniff: pl.DataFrame, folder: Path) -> list[str]:
    """The sniff is sent again and again. Each of its last 40 lines brings one answer."""
    model.save(path := folder / "model.ceptron")
    header, *readings = sniff.write_csv().encode().splitlines(keepends=True)
    waits, n_sent = [], 1  # the empty line that `watching` sends

    def wait_for(answers: IO[bytes], number: int) -> None:
        while not answers.readline().startswith(b"%d," % number):
            pass

    with watching(path) as (lines, answers):
        while len(waits) < TIMED_LINES:
            for at, data in enumerate([b"".join([header, *readings[:-40]]), *readings[-40:]]):
                time.sleep(0.005)
                start, n_sent = time.perf_counter(), n_sent + data.count(b"\n")
                send(lines, data)
                wait_for(answers, n_sent)
                if at:
                    waits.append(1000 * (time.perf_counter() - start))

        stream = b"".join([header, *readings] * (STREAMED_LINES // len(readings)))
        sender, start = threading.Thread(target=send, args=(lines, stream)), time.perf_counter()
        sender.start()
        wait_for(answers, n_sent + stream.count(b"\n"))
        rate = stream.count(b"\n") / (time.perf_counter() - start)
        sender.join()
    return [name, *(f"{wait:.1f}" for wait in np.percentile(waits, [50, 99, 100])), f"{rate:,.0f}"]


def watch_rows(folder: Path) -> Iterator[list[str]]:
    nose, odors = Nose(SENSORS), ODORS * 12
    X, sniff = nose.sniffs(odors), max(nose.sniffs(ODORS * 4), key=len)
    rows = pl.concat(one.drop("millis")[-10:] for one in X)
    yield watch_row("Rows", MLPClassifier().fit(rows, np.repeat(odors, 10)), sniff, folder)
    yield watch_row("The recording so far", MLPClassifier().fit(X, odors), sniff, folder)
    windows = MLPClassifier(window=40, step=1).fit(X[:20], odors[:20])
    yield watch_row("Windows of 40, at every reading", windows, sniff, folder)


def uno_lines(folder: Path) -> list[str]:
    """`tests/export/test_chips.py` runs such a model in a simulator, and checks these figures."""
    nose, odors, truth = Nose(), ODORS * 12, ODORS * 40
    X, new = nose.sniffs(odors), nose.sniffs(truth)
    model = MLPClassifier(random_state=0).fit(X, odors)
    small = distill(model, X, max_bytes=UNO_BYTES)
    memory = write_export(small._model, folder / "nose.c").memory
    scores = f"Accuracy: {small.score(new, truth):.1%}, and {model.score(new, truth):.1%} before."
    return [*memory.lines(), scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with motions, gestures and nuts")
    parser.add_argument("--only", choices=["accuracy", "watch", "uno"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(processor(), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "accuracy"):
            header = ["Set", "Recordings x sensors", "Accuracy (least)", "MiniRocket", "Unusual"]
            with threadpool_limits(1):
                rows = (accuracy_row(*one) for one in sets(options.folder))
                table([*header, "CPU seconds", "MiniRocket's"], rows)
        if options.only in (None, "watch"):
            header = ["Model", "Median wait, ms", "99th percentile", "Longest", "Lines a second"]
            table(header, watch_rows(Path(folder)))
        if options.only in (None, "uno"):
            print(*uno_lines(Path(folder)), sep="\n")


if __name__ == "__main__":
    main()

"""Reading clean simulated CSVs, long and wide, beside `polars.read_csv`; and folders.

Each run is a process of its own.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import processor, table

SHAPES = [(100_000, 50), (1_000_000, 50), (100, 1_000), (100, 10_000), (100, 100_000)]
READERS = ("from ceptron import read_table as read", "from polars import read_csv as read")
MEASURE = """
import sys, time
start = time.perf_counter()
read(sys.argv[1])
seconds = time.perf_counter() - start
print(seconds, next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
FILES = 1000
# The lines above the values, how each is written, and their number.
FOLDERS = {
    "Two columns": ("wavelength,absorbance", "{0},{1:.5f}", 100),
    "Two long columns": ("wavelength,absorbance", "{0},{1:.5f}", 1000),
    "Settings and four columns": (
        "Method:,Scan,,\nWavelength (nm),Absorbance,Reference,Signal",
        "{0},{1:.5f},{2},{3}",
        228,
    ),
    "Recordings of three sensors": ("millis,ax,ay,az", "{0},{1:.3f},{2},{3}", 100),
}
MEASURE_FOLDER = """
import sys, time
from ceptron import read_table
start = time.process_time()
read_table(sys.argv[1])
print(time.process_time() - start)
"""
LOOP = """
import pathlib, sys, time, numpy
start = time.process_time()
for path in pathlib.Path(sys.argv[1]).iterdir():
    numpy.loadtxt(path, delimiter=",", skiprows=int(sys.argv[2]))
print(time.process_time() - start)
"""


def write(path: Path, rows: int, columns: int) -> None:
    cells = np.random.default_rng(0).standard_normal((rows, columns))
    header = ",".join(f"x{at}" for at in range(columns))
    np.savetxt(path, cells, "%.6f", ",", header=header, comments="")


def measure(path: Path) -> Iterator[list[str]]:
    for rows, columns in SHAPES:
        write(path, rows, columns)
        commands = [[sys.executable, "-c", reader + MEASURE, path] for reader in READERS]
        runs = [[subprocess.check_output(one).split() for one in commands] for _ in range(3)]
        (seconds, peak), (their_seconds, their_peak) = np.array(runs).astype(float).min(axis=0)
        yield [
            f"{rows:,} x {columns:,}",
            f"{seconds:.2f}",
            f"{1e6 * seconds / (rows * columns):.2f}",
            f"{seconds / their_seconds:.2f}",
            f"{peak / 1024:.0f}",
            f"{peak / their_peak:.2f}",
        ]


def measure_folders(place: Path) -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    for number, (name, (head, line, points)) in enumerate(FOLDERS.items()):
        (folder := place / str(number)).mkdir()
        for at in range(FILES):
            counts = rng.integers(10_000, size=(2, points))
            lines = map(line.format, 900 + 2 * np.arange(points), rng.random(points), *counts)
            (folder / f"s{at}.csv").write_text("\n".join([head, *lines]))
        skipped = str(head.count("\n") + 1)
        commands = [
            [sys.executable, "-W", "ignore", "-c", code, str(folder), skipped]
            for code in (MEASURE_FOLDER, LOOP)
        ]
        runs = [[float(subprocess.check_output(one)) for one in commands] for _ in range(3)]
        seconds, theirs = np.min(runs, axis=0)
        yield [name, f"{points:,}", f"{seconds:.2f}", f"{seconds / theirs:.1f}"]


if __name__ == "__main__":
    print(processor() + ".\n")
    with tempfile.TemporaryDirectory() as folder:
        heads = ["Size", "Seconds", "µs a cell", "Ratio to polars", "Peak MB", "Ratio to polars"]
        table(heads, measure(Path(folder, "table.csv")))
        heads = [f"{FILES:,} files", "Lines in each", "Seconds of CPU", "Ratio to NumPy"]
        table(heads, measure_folders(Path(folder)))

"""Reading clean simulated CSVs, long and wide, beside `polars.read_csv`.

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


if __name__ == "__main__":
    print(processor() + ".\n")
    with tempfile.TemporaryDirectory() as folder:
        heads = ["Size", "Seconds", "µs a cell", "Ratio to polars", "Peak MB", "Ratio to polars"]
        table(heads, measure(Path(folder, "table.csv")))

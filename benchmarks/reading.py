"""Reading a clean simulated CSV of 50 columns, beside `polars.read_csv`.

Each run is a process of its own.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from common import processor, table

READERS = ("from ceptron import read_table as read", "from polars import read_csv as read")
MEASURE = """
import sys, time
start = time.perf_counter()
read(sys.argv[1])
seconds = time.perf_counter() - start
print(seconds, next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def measure(path: Path) -> Iterator[list[str]]:
    for rows in (100_000, 1_000_000):
        pl.DataFrame(np.random.default_rng(0).standard_normal((rows, 50)).round(6)).write_csv(path)
        runs = [
            [
                subprocess.check_output([sys.executable, "-c", reader + MEASURE, path]).split()
                for reader in READERS
            ]
            for _ in range(3)
        ]
        (seconds, peak), (their_seconds, their_peak) = np.array(runs).astype(float).min(axis=0)
        yield [
            f"{rows:,}",
            f"{seconds:.2f}",
            f"{seconds / their_seconds:.2f}",
            f"{peak / 1024:.0f}",
            f"{peak / their_peak:.2f}",
        ]


if __name__ == "__main__":
    print(processor() + ".\n")
    with tempfile.TemporaryDirectory() as folder:
        table(
            ["Rows", "Seconds", "Ratio to polars", "Peak MB", "Ratio to polars"],
            measure(Path(folder, "table.csv")),
        )

"""Timing side by side, and printing the result as a Markdown table."""

import argparse
import platform
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def processor() -> str:
    from ceptron.kernels.processor import LANES

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next(
        (line.split(": ")[1] for line in lines if line.startswith("model name")),
        platform.processor(),
    )
    return f"{name}, {LANES} float32 lanes"


def started(description: str | None) -> tuple[Path, int, Any]:
    """Read the folder of the data, the first seed and a runner of jobs from the command line."""
    from joblib import Parallel

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    print(processor() + ".\n")
    return options.folder, options.first_seed, Parallel(options.processes, batch_size=1)


def race(
    tools: dict[str, Callable[[], Any]], rounds: int = 4
) -> tuple[dict[str, float], dict[str, Any]]:
    """Alternate the tools. Returns each one's best wall time, and its last result."""
    best, results = dict.fromkeys(tools, float("inf")), {}
    for _ in range(rounds):
        for name, tool in tools.items():
            start = time.perf_counter()
            results[name] = tool()
            best[name] = min(best[name], time.perf_counter() - start)
    return best, results


def table(header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()

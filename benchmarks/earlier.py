"""The default's CPU time on the public tables, beside another version of ceptron.

Each version has a process of its own, and they take turns at each split.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from common import processor, table

LEVELS = ("fast", "balanced")
WORKER = """
import json, pathlib, sys
from runs import run
for line in sys.stdin:
    folder, *job = json.loads(line)
    result = run(pathlib.Path(folder), *job)
    print(result["cpu_seconds"], result["error"] + 0.01, flush=True)
"""


def worker(source: Path) -> subprocess.Popen:
    paths = {"PYTHONPATH": os.pathsep.join(map(str, [source, Path(__file__).parent]))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", WORKER], env=os.environ | paths, **pipes)


def ask(process: subprocess.Popen, *job: object) -> list[float]:
    print(json.dumps(job), file=process.stdin, flush=True)
    return list(map(float, process.stdout.readline().split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("source", type=Path, help="the folder src of the other version")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    print(processor() + ".\n")
    both = [worker(Path(__file__).parents[1] / "src"), worker(options.source)]
    rows = []
    for level in LEVELS:
        logs = []
        for about in json.loads((options.folder / "datasets.json").read_text()):
            seeds = range(options.first_seed, options.first_seed + 1 + 2 * (about["rows"] < 3000))
            jobs = [(str(options.folder), about, seed, level) for seed in seeds]
            ours, theirs = np.mean([[ask(one, *job) for one in both] for job in jobs], axis=0)
            logs.append(np.log(ours / theirs))
        rows.append([level, *(f"{one:.2f}" for one in np.exp(np.mean(logs, axis=0)))])
    table(["`effort`", "CPU time / the other's", "Error / the other's"], rows)


if __name__ == "__main__":
    main()

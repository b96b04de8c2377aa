"""Where a default fit's time goes, on simulated tables and one thread. It needs POSIX signals."""

import signal
import time
import traceback
import warnings
from collections import Counter
from types import FrameType

import numpy as np
from common import processor, table
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier

ROWS, COLUMNS, LEAST_SECONDS = (300, 5_000, 100_000), 20, 4
REST = "The rest"
# A moment belongs to the first phase that has one of its functions on the call stack.
PHASES = {
    "The linear member": {"RidgeSpec.fit"},
    "Stacking and calibration": {"stack", "best_linear"},
    "The score, and the checks for leaks": {"validated", "without_leaks"},
    "Unusual and suspect rows": {
        "with_reference",
        "univariate_outliers",
        "held_out_suspects",
        "examined",
    },
    "The kernels": {"_sweep"},
    "Python around the kernels": {"train_network", "start", "engine_for"},
    "Typing and encoding the table": {"learn_dataset", "profile", "make_plan", "encode", "rows"},
}


def phase_of(frame: FrameType | None) -> str:
    codes = [own.f_code for own, _ in traceback.walk_stack(frame)]
    names = {name for code in codes for name in (code.co_name, code.co_qualname)}
    return next((phase for phase, functions in PHASES.items() if names & functions), REST)


def measure(rows: int, effort: str) -> tuple[float, Counter[str]]:
    """The seconds of one fit, and of each phase over several."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, COLUMNS))
    level = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + (x[:, 3] > 0.5) + x[:, 4:].mean(axis=1)
    y = np.digitize(level + rng.normal(0, 0.3, rows), [-0.3, 0.8])
    MLPClassifier(effort=effort, n_jobs=1).fit(x[:2000], y[:2000])
    seconds, fits, last = Counter[str](), 0, time.perf_counter()

    def sample(_: int, frame: FrameType | None) -> None:
        """A signal waits for a kernel to return, so each sample counts the time since the last."""
        nonlocal last
        seconds[phase_of(frame)] += time.perf_counter() - last
        last = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, 0.0005)

    signal.signal(signal.SIGALRM, sample)
    sample(0, None)
    while seconds.total() < LEAST_SECONDS:
        MLPClassifier(effort=effort, random_state=fits, n_jobs=1).fit(x, y)
        fits += 1
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    return seconds.total() / fits, seconds


def main() -> None:
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    jobs = [(rows, effort) for effort in ("balanced", "fast") for rows in ROWS]
    with threadpool_limits(1):
        found = [measure(*job) for job in jobs]
    shares = [
        [phase, *(f"{own[phase] / own.total():.0%}" for _, own in found)]
        for phase in [*PHASES, REST]
    ]
    table(
        ["Rows", *(f"{rows:,}, {effort}" for rows, effort in jobs)],
        [["Seconds", *(f"{whole:.2f}" for whole, _ in found)], *shares],
    )


if __name__ == "__main__":
    main()

"""Where a default fit's time goes, on simulated tables and one thread. It needs POSIX signals."""

import signal
import time
import traceback
import warnings
from collections import Counter
from types import FrameType
from typing import Any

import numpy as np
from common import processor, race, table
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier
from ceptron.training.ensemble.members.network import NetworkSpec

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
    "The kernels": {"_sweep", "train_epochs"},
    "Python around the kernels": {"train_network", "start", "engine_for"},
    "Typing and encoding the table": {"learn_dataset", "profile", "make_plan", "encode", "rows"},
}


class Arithmetic:
    """A count of the floating-point operations in the products of the members' training."""

    total = 0.0

    @classmethod
    def count(cls) -> None:
        fit = NetworkSpec.fit

        def counted(spec: NetworkSpec, job: Any) -> Any:
            sizes = spec.sizes(job.training.target.width)
            weights = np.multiply(sizes[:-1], sizes[1:])
            curves = len(spec.encoder.edge_counts) * spec.embedding_units
            # Forward, the gradient, and backward as far as the curves.
            each = 2 * (3 * weights.sum() - (sizes[0] - curves) * sizes[1])
            cls.total += each * spec.epochs * job.training.data.n_rows
            return fit(spec, job)

        NetworkSpec.fit = counted


def peak() -> float:
    """Measure the operations a second of the BLAS's float32 product, which is near the core's."""
    square = np.ones((1536, 1536), np.float32)
    return 2 * 1536**3 / race({"": lambda: square @ square}, 8)[0][""]


def phase_of(frame: FrameType | None) -> str:
    codes = [own.f_code for own, _ in traceback.walk_stack(frame)]
    names = {name for code in codes for name in (code.co_name, code.co_qualname)}
    return next((phase for phase, functions in PHASES.items() if names & functions), REST)


def measure(rows: int, effort: str) -> tuple[float, Counter[str], float]:
    """The seconds of one fit, those of each phase over several, and the kernels' speed."""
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

    Arithmetic.total = 0
    signal.signal(signal.SIGALRM, sample)
    sample(0, None)
    while seconds.total() < LEAST_SECONDS:
        MLPClassifier(effort=effort, random_state=fits, n_jobs=1).fit(x, y)
        fits += 1
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    return seconds.total() / fits, seconds, Arithmetic.total / seconds["The kernels"]


def main() -> None:
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    jobs = [(rows, effort) for effort in ("balanced", "fast") for rows in ROWS]
    with threadpool_limits(1):
        Arithmetic.count()
        found, blas = [measure(*job) for job in jobs], peak()
    print(f"The BLAS's float32 product: {blas / 1e9:.0f} GFLOP/s.\n")
    speeds = ["The kernels' speed / the BLAS's", *(f"{own / blas:.0%}" for *_, own in found)]
    shares = [
        [phase, *(f"{own[phase] / own.total():.0%}" for _, own, _ in found)]
        for phase in [*PHASES, REST]
    ]
    table(
        ["Rows", *(f"{rows:,}, {effort}" for rows, effort in jobs)],
        [["Seconds", *(f"{whole:.2f}" for whole, *_ in found)], *shares, speeds],
    )


if __name__ == "__main__":
    main()

"""The speed race on one core, against scikit-learn, PyTorch and compiled JAX.

Takes shape names as arguments.
"""

import os
import sys
import warnings
from functools import partial

if hasattr(os, "sched_setaffinity"):  # before the libraries count the cores
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import numpy as np
import peers
import torch
from common import processor, race, table
from peers import Job
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier

ROWS = 12_800
JOBS = {
    "odor": Job((60, 4, 5), 32, 20),
    "small": Job((16, 32, 32, 4), 32, 12),
    "default": Job((64, 100, 10), 200, 20),
    "medium": Job((64, 128, 128, 10), 128, 8),
    "large": Job((128, 256, 256, 256, 10), 256, 3),
}
PEERS = {"JAX": peers.compiled_jax, "PyTorch": peers.pytorch, "scikit-learn": peers.scikit_learn}


def ours(job: Job, x: np.ndarray, y: np.ndarray, seed: int = 0) -> peers.Predictor:
    options = {"batch_size": job.batch, "max_iter": job.epochs, "random_state": seed}
    model = MLPClassifier(
        job.sizes[1:-1], solver="adam", preprocessing=None, tol=0, alpha=0, n_jobs=1, **options
    )
    return model.fit(x, y).predict


def measure(name: str) -> list[str]:
    job, rng = JOBS[name], np.random.default_rng(0)
    x = rng.standard_normal((ROWS, job.sizes[0]), np.float32)
    y = (x @ rng.standard_normal((job.sizes[0], job.sizes[-1]))).argmax(1)
    tools = {tool: partial(fit, job, x, y) for tool, fit in ({"ceptron": ours} | PEERS).items()}
    jax.clear_caches()
    cold = race({"JAX": tools["JAX"]}, 1)[0]["JAX"]
    seconds, predictors = race(tools)
    accuracy = {tool: np.mean(predict(x) == y) for tool, predict in predictors.items()}
    own, best = accuracy.pop("ceptron"), max(accuracy.values())
    five = {
        "ceptron": lambda: [ours(job, x, y, seed) for seed in range(5)],
        "JAX": partial(peers.compiled_jax, job, x, y, 5),
    }
    ensembles = race(five, 2)[0]
    products = np.multiply(job.sizes[:-1], job.sizes[1:])
    flops = (
        (6 * products.sum() - 2 * products[0]) * ROWS * job.epochs
    )  # the first layer passes no deltas back
    return [
        f"{name} {'-'.join(map(str, job.sizes))}",
        f"{seconds['ceptron'] * 1e3:.0f}",
        *(f"{seconds[tool] / seconds['ceptron']:.2f}" for tool in PEERS),
        f"{own:.3f} / {best:.3f}" + " (does not count)" * int(own < best - 0.02),
        f"{flops / seconds['ceptron'] / 1e9:.0f}",
        f"{cold / seconds['ceptron']:.1f}",
        f"{ensembles['JAX'] / ensembles['ceptron']:.1f}",
    ]


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        square = np.ones((1536, 1536), np.float32)
        blas = 2 * 1536**3 / race({"BLAS": lambda: square @ square}, 8)[0]["BLAS"] / 1e9
        print(f"{processor()}. The BLAS's float32 product: {blas:.0f} GFLOP/s.\n")
        header = [
            "Shape",
            "ms",
            *(f"× {tool}" for tool in PEERS),
            "Accuracy / best peer's",
            "GFLOP/s",
        ]
        table(
            [*header, "× JAX with its compile", "Five members, × JAX `vmap`"],
            map(measure, sys.argv[1:] or JOBS),
        )


if __name__ == "__main__":
    main()

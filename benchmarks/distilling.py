"""What a network of 64 kB loses against the default ensemble, on each public table."""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from common import table
from joblib import Parallel, delayed
from runs import make, split

from ceptron import distill


def measure(folder: Path, about: dict) -> tuple[list[str], float]:
    warnings.simplefilter("ignore")
    X, X_test, y, y_test = split(folder, about, 0)
    teacher, start = make("balanced", about, 0).fit(X, y), time.process_time()
    student = distill(teacher, X, max_bytes=64_000)
    seconds, cost = time.process_time() - start, student.distillation_
    if about["task"] == "regression":
        unit, errors = (
            y_test.std(),
            [np.sqrt(np.mean((m.predict(X_test) - y_test) ** 2)) for m in (teacher, student)],
        )
    else:
        unit, errors = 1, [np.mean(m.predict(X_test) != y_test) for m in (teacher, student)]
    ratio = (errors[1] / unit + 0.01) / (errors[0] / unit + 0.01)
    foreseen = (cost.error / unit + 0.01) / (cost.original_error / unit + 0.01)
    sizes = [f"{size / 1000:,.0f}" for size in (cost.original_bytes, cost.bytes)]
    figures = [
        *(f"{error / unit:.4f}" for error in errors),
        f"{ratio:.2f}",
        f"{foreseen:.2f}",
        f"{seconds:.0f}",
    ]
    return [about["name"], *sizes, *figures], ratio


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    listed = json.loads((folder / "datasets.json").read_text())
    tables = [about for about in listed if about["name"] in (sys.argv[2:] or [about["name"]])]
    rows, ratios = zip(
        *Parallel(-1)(delayed(measure)(folder, about) for about in tables), strict=True
    )
    table(
        [
            "Table",
            "Ensemble, kB",
            "Network, kB",
            "Its error",
            "Error",
            "Ratio",
            "Foreseen",
            "CPU seconds",
        ],
        rows,
    )
    print(f"Geometric mean of the ratios: {np.exp(np.mean(np.log(ratios))):.3f}")

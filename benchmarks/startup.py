"""The command's wall time, as a share of a script that fits scikit-learn's MLP on iris."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import processor, race, table
from sklearn.datasets import load_iris

SCRIPT = """
from sklearn.datasets import load_iris
from sklearn.neural_network import MLPClassifier
MLPClassifier().fit(*load_iris(return_X_y=True))
"""


def run(*command: object, **variables: str) -> None:
    subprocess.run(
        list(map(str, command)), check=True, capture_output=True, env=os.environ | variables
    )


if __name__ == "__main__":
    ceptron = partial(run, Path(sys.executable).with_name("ceptron"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        iris = load_iris(as_frame=True).frame
        iris.to_csv("iris.csv", index=False)
        iris.head(100).to_csv("new.csv", index=False)
        train = partial(ceptron, "train", "iris.csv", "--out", "iris.ceptron")
        tools = {
            "script": partial(run, sys.executable, "-c", SCRIPT),
            "`ceptron --help`": partial(ceptron, "--help"),
            "`ceptron train` on iris": train,
            "`ceptron predict` on 100 rows": partial(ceptron, "predict", "iris.ceptron", "new.csv"),
        }
        seconds = race(tools, 5)[0]
        seconds |= race(
            {
                "The first `train`, which compiles": lambda: train(
                    NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=".")
                )
            },
            2,
        )[0]
    script = seconds.pop("script")
    print(f"{processor()}. The script takes {script:.2f} s.\n")
    table(
        ["Command", "Seconds", "Share"],
        ([name, f"{own:.2f}", f"{own / script:.2f}"] for name, own in seconds.items()),
    )

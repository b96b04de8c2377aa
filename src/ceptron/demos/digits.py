"""The main job, on a real table that ships with scikit-learn."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits

from ceptron import workflow
from ceptron.demos import Demo
from ceptron.workflow.jobs.evaluate import Evaluated
from ceptron.workflow.results import model_lines, score_lines

CREDIT = "Real data: 1,797 handwritten digits of 8 x 8 pixels (E. Alpaydin and C. Kaynak, UCI)."


def digits(seed: int) -> Demo:
    """Train on three quarters of the rows, and ask the saved model about the others."""
    source = load_digits()
    table = pl.DataFrame(source.data, list(source.feature_names), orient="row")
    order = np.random.default_rng(seed).permutation(len(table))
    table = table.with_columns(digit=source.target)[order]
    new, known = table[: len(table) // 4], table[len(table) // 4 :]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "digits.ceptron")
        trained = workflow.train(known, out=path, target="digit", task="classification", seed=seed)
        evaluated, answers = workflow.evaluate(path, new), workflow.predict(path, new)[:15]
    assert isinstance(evaluated, Evaluated)
    tested = evaluated.score
    lines = [
        CREDIT,
        *model_lines(trained._model),
        "Saved, loaded again, and asked about new rows.",
        *score_lines(tested, "that it had never seen"),
        f"  first predictions  {' '.join(map(str, answers['prediction']))}",
        f"  true digits        {' '.join(map(str, answers['digit']))}",
    ]
    return Demo(lines, {"trained": trained, "test": tested})

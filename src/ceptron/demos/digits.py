"""The real table of the first demo, which ships with scikit-learn."""

import numpy as np
import polars as pl
from sklearn.datasets import load_digits

CREDIT = "Real data: 1,797 handwritten digits of 8 x 8 pixels (E. Alpaydin and C. Kaynak, UCI)."


def digits(seed: int) -> list[tuple[pl.DataFrame, pl.Series]]:
    """The rows to train on, and a quarter kept aside as new rows."""
    source = load_digits()
    X = pl.DataFrame(source.data, schema=list(source.feature_names), orient="row")
    y = pl.Series("digit", source.target)
    new, known = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    return [(X[rows], y[rows]) for rows in (known, new)]

"""Validating a model, and testing it again on stricter folds where a leak is suspected."""

from collections.abc import Callable

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.evaluation import judge
from ceptron.evaluation.splits import Split
from ceptron.leakage import suspected_leaks
from ceptron.leakage.leak import Retest, Validation
from ceptron.model.model import Model

Refit = Retest


def validated(
    model: Model,
    data: Dataset,
    held: Dataset,
    estimates: np.ndarray,
    method: str,
    linear: np.ndarray | None,
    retest: Callable[[list[Split]], Retest | None],
) -> Model:
    model = judge.validated(model, data, held, estimates, method, linear)
    for leak in suspected_leaks(Validation(model, data, held, estimates, linear)):
        model = leak.recorded(model, retest(list(leak.folds)) if leak.folds else None)
    return model

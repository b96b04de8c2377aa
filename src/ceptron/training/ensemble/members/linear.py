"""The linear members. The best of them is the baseline that every score is printed beside."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec
from ceptron.training.ensemble.members.protocol import MemberSpec, shapes_networks
from ceptron.training.ensemble.members.ridge import MOST_WIDTH, PRIOR, RidgeSpec
from ceptron.training.settings import Settings

MOST_OUTPUTS = 128  # bounds the time and memory of ridge, which has a path for each


def linear_models(
    inputs: Inputs, ridge_on: Callable[[Inputs], RidgeSpec], descend: bool
) -> Iterator[MemberSpec]:
    """Fit least squares in closed form; and with `descend`, descend where that is not all.

    Amounts often grow by factors, so they also get a model that is linear in their logarithm.
    """
    target = inputs.target
    if target.width > MOST_OUTPUTS:
        yield _descended(inputs)
        return
    ridge = ridge_on(inputs)
    least_squares = (target.activation, target.loss) == ("identity", "squared_error")
    complete = len(ridge.rows) == inputs.n_rows and ridge.width < MOST_WIDTH
    if descend and not (least_squares and complete):
        yield _descended(inputs)
    yield ridge
    from_zero = target.activation == "exp" and target.bounds == (0, np.inf)
    if from_zero or (target.activation == "identity" and target.amounts and all(target.amounts)):
        first = ridge.stacks[:1]
        yield replace(
            ridge, name="log-linear", stacks=first, prior=PRIOR, baseline=False, logarithmic=True
        )


class _DescendedSpec(NetworkSpec):
    def honours(self, settings: Settings) -> bool:
        return not shapes_networks(settings)


def _descended(inputs: Inputs) -> NetworkSpec:
    """Minimise the model's own loss without a hidden layer. For classes, that is logistic."""
    return _DescendedSpec(
        (),
        inputs.epochs(6, 250),
        name="linear",
        encoder=inputs.plain,
        batch_size=inputs.batch_size,
        dropout=0,
        weight_decay=0,
        alpha=inputs.batch_size / inputs.n_rows,
        prior=PRIOR,
        competes=False,
        baseline=True,
    )

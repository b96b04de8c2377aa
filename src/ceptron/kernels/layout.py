"""The records through which the engine describes a network, its rows and its optimiser to the
kernels.

Fields that name a buffer hold its position (see `vectors`). Sizes are run-time values, so one
compilation serves every network.
"""

from typing import Any

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.losses import LOSSES

IDENTITY, RELU, TANH, LOGISTIC, SQUAREPLUS, SILU, SOFTMAX, EXP = range(len(ACTIVATIONS))

# The injected loss is Σ target · output, which makes each target the gradient to propagate.
LOSS_NAMES = (*LOSSES, "injected")
LOG_LOSS, SQUARED_ERROR, ABSOLUTE_ERROR, HUBER, POISSON, INJECTED = range(len(LOSS_NAMES))

ADAM, MOMENTUM, NESTEROV = range(3)

# How far a sweep takes each chunk of rows. Those from ROW_GRADIENTS on run the backward pass.
OUTPUTS, LOSS, ROW_GRADIENTS, GRADIENT, TRAIN = range(5)
ASSIST = -1
PROPAGATE, LEARN = range(2)  # the stages of a chunk

LINE = 16  # floats in a cache line

Record = Any  # one element of a structured array, as kernels see it
Span = tuple[int, int]  # the first row, and the one after the last


def _record(integers: list[str], reals: list[str]) -> np.dtype:
    return np.dtype(
        [(name, np.int64) for name in integers] + [(name, np.float64) for name in reals], align=True
    )


# Record 0 describes the input, and has no weights. One more record describes the curves (see
# `curves`).
LAYER = _record(
    [
        "units",
        "width",  # units, rounded up to whole vectors
        # Floats from one row to the next, in every buffer of this layer but the transposed ones.
        "stride",
        # How much of the width gets deltas: all of it, but in the input only the curves' values.
        "reached",
        "activation",
        "biases",  # one row, directly before the weights
        "weights",  # units below x width
        "flipped",  # the weights transposed: units x width below
        # 0; or the stride of its weights, if they are kept only transposed (see `narrow`).
        "narrow",
        "outputs",  # chunk x width
        "slopes",  # d output / d score, with the dropout mask
        "deltas",  # d loss / d score
        "squares",  # the sum of the squared weights, for each LANES rows
    ],
    ["rate"],  # this layer's multiple of the learning rate
)

_SETUP = _record(
    [
        # The workspace.
        "chunk",  # rows propagated together
        # Floats from a weight to its gradient, from there to its first moment, and on to its
        # second.
        "section",
        "zeros",  # one row
        "chunk_targets",  # target columns x chunk
        "chunk_weights",
        "chunk_losses",
        "scratch",  # parts x 3 x output width x LANES
        # The threads.
        "board",
        "yield_core",  # the address of a function that lets another thread run
        "parts",
        # The chunk in hand.
        "task",
        "stage",
        "rows",
        "hinted",  # it holds pairs of hint rows
        "fresh",  # it is the first since the weights moved
        "moving",  # it is the last before they move
        # The rows.
        "order",  # their numbers, as int64
        "count",
        "done",
        "x",
        "columns",
        "curves",  # how many of the first columns are positions on learned curves
        "curve_rows",
        "targets",
        "target_columns",
        "labelled",  # the one target column holds class numbers, to be coded as `on` and `off`
        "row_weights",  # 0 when every row counts once
        # Where OUTPUTS writes the units of `result_layer`, and ROW_GRADIENTS its gradients.
        "results",
        "result_layer",
        "pairs",  # how many pairs of hint rows there are
        "pair_x",
        "pair_terms",
        # The optimiser.
        "loss",
        "rule",
        "batch",
        "summed",  # a batch's gradient is the sum over its rows, not the mean
        "schedule",  # knots x 2: multiples of the rate and of the regularisation
        "knots",
        "steps",  # the steps that the schedule spans
        "first_step",
        "seed",
        "step",
    ],
    [
        *("on", "off", "rate", "momentum", "beta2", "epsilon", "alpha", "decay", "dropout"),
        *(
            "step_rate",
            "step_decay",
            "step_dropout",
            "chunk_weight",
        ),  # as the schedule and the chunk have them now
    ],
)

# What each pass starts from zero. `pending` rows have a gradient that awaits a step.
_PROGRESS = _record(
    ["pending", "next_pair"], ["pending_weight", "loss_sum", "penalty_sum", "weight_sum"]
)
PLAN = np.dtype(_SETUP.descr + _PROGRESS.descr, align=True)
PROGRESS_FIELDS = _PROGRESS.itemsize // 8

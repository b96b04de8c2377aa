"""One pattern's way through a network, to check a hand calculation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.blocks import Block
from ceptron.base.checks import check_real
from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.data.dataset import RawRows, conform_dataset
from ceptron.data.sources import Tabular, as_array, as_frame
from ceptron.diagnostics.subjects import Subject, model_of
from ceptron.model.engines import engine_for
from ceptron.plots.display import Displayed
from ceptron.training.starts import given_arrays, with_given


@dataclass(frozen=True, eq=False)
class Trace(Displayed):
    """What `trace` returns. Each list runs from the first hidden layer to the output layer.

    Attributes
    ----------
    inputs : ndarray
        The row after preprocessing.
    targets : ndarray
        Its target d, as coded for the output units.
    net_inputs : list of ndarray
        o = x · V + b. In the output layer these are the logits.
    activations : list of ndarray
        f(o).
    deltas : list of ndarray
        δ = −∂e/∂o.
    weight_changes, bias_changes : list of ndarray
        rate · δ · input, laid out like `coefs_` and `intercepts_`.
    error : float
        The pattern's loss e.
    rate : float
        The learning rate of the changes.
    """

    inputs: np.ndarray
    targets: np.ndarray
    net_inputs: list[np.ndarray]
    activations: list[np.ndarray]
    deltas: list[np.ndarray]
    weight_changes: list[np.ndarray]
    bias_changes: list[np.ndarray]
    error: float
    rate: float

    def __repr__(self) -> str:
        lines = [
            f"One pattern at rate {self.rate:g}: error e = {self.error:.6f}",
            _line("inputs", self.inputs),
            _line("targets d", self.targets),
        ]
        for n in range(len(self.deltas)):
            lines += [
                "Output layer" if n == len(self.deltas) - 1 else f"Hidden layer {n}",
                _line("net inputs o", self.net_inputs[n]),
                _line("activations", self.activations[n]),
                _line("deltas", self.deltas[n]),
                _line("weight changes", self.weight_changes[n]),
                _line("bias changes", self.bias_changes[n]),
            ]
        return "\n".join(lines)


def _line(name: str, values: np.ndarray) -> str:
    label = f"  {name:<16}"
    # Adding zero turns −0 into 0.
    return label + np.array2string(
        values + 0.0, 110, precision=6, suppress_small=True, prefix=label, floatmode="fixed"
    )


def trace(
    model: Subject,
    x: Tabular,
    y: Tabular,
    *,
    rate: float | None = None,
    coef_init: Sequence[ArrayLike] | None = None,
    intercept_init: Sequence[ArrayLike] | None = None,
) -> Trace:
    """Show what the generalised delta rule does with one pattern. The model is not changed.

    The deltas come from the kernels that training uses.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        A fitted estimator of one network, such as one of an ensemble's `members_`.
    x : array-like of shape (n_columns,), or a table of one row
        The pattern.
    y : scalar or array-like
        Its target.
    rate : float, optional
        The learning rate. The default is the model's, or 1 if its solver has none.
    coef_init, intercept_init : list of array-like, optional
        Weights and biases to start from in place of the fitted ones, laid out like `coefs_` and
        `intercepts_`.

    Returns
    -------
    Trace

    References
    ----------
    Rumelhart, Hinton and Williams (1986), "Learning representations by back-propagating errors".
    """
    model = model_of(model)
    member, *others = model.members
    if others:
        text = f"An ensemble of {len(model.members)} networks has no single trace."
        advice = remedy("Use one of its members_, or a named {solver} for one plain network.")
        raise CeptronError(text, advice, "ensemble", count=len(model.members))
    given_weights = given_arrays("coef_init", coef_init, 2)
    given_biases = given_arrays("intercept_init", intercept_init, 1)
    network = with_given(member.network, given_weights, given_biases)
    if rate is None:
        rate = model.record.chosen.get("learning_rate_init", 1.0)
    check_real("rate", rate, zero=False)
    if as_frame(x) is None:
        x = np.atleast_2d(as_array(x))
    y = as_array(y).reshape(1, -1)
    if len(x) != 1 or y.size != len(model.labels.names):
        raise CeptronError("trace follows one pattern. Pass a single row and its target.")

    data = conform_dataset(RawRows(x, y), model.schema, model.labels)
    inputs = model.encoders[member.encoder](data.table.cells(data.rows)).astype(float)
    target = model.target
    block = Block.of(inputs, target.encode(data.y))
    error, gradient = engine_for(network, target).gradient([block])
    downhill = network.with_flat(-gradient)

    signal = network.embedding(inputs) if network.embedding else inputs
    net_inputs, activations = [], []
    for weights, biases, name in zip(
        network.weights, network.biases, network.activations, strict=True
    ):
        net_input = signal @ weights + biases
        signal = ACTIVATIONS[name](net_input)
        net_inputs.append(net_input.ravel())
        activations.append(signal.ravel())
    return Trace(
        inputs.ravel(),
        block.wanted(target.width, target.coding).ravel(),
        net_inputs,
        activations,
        deltas=list(downhill.biases),  # a bias is a weight on a constant input of 1
        weight_changes=[rate * part for part in downhill.weights],
        bias_changes=[rate * part for part in downhill.biases],
        error=error,
        rate=rate,
    )

"""One pattern's way through a network, to check a hand calculation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.blocks import Block
from ceptron.base.checks import check_real
from ceptron.base.errors import CeptronError
from ceptron.data.dataset import RawRows, conform_dataset
from ceptron.data.sources import as_array, as_frame
from ceptron.diagnostics.subjects import model_of
from ceptron.model.engines import engine_for
from ceptron.training.starts import given_arrays, with_given


@dataclass(frozen=True, eq=False)
class Trace:
    """The lists have one entry per layer, from the first hidden layer to the output."""

    inputs: np.ndarray  # after preprocessing
    targets: np.ndarray  # as coded for the output units
    net_inputs: list[np.ndarray]  # o = x · V + b
    activations: list[np.ndarray]  # f(o)
    deltas: list[np.ndarray]  # −∂e/∂o
    weight_changes: list[np.ndarray]  # rate · δ · input, laid out like `coefs_`
    bias_changes: list[np.ndarray]
    error: float
    rate: float

    def __repr__(self) -> str:
        def line(name: str, values: np.ndarray) -> str:
            label = f"  {name:<16}"
            return label + np.array2string(
                values + 0.0, 110, 6, True, prefix=label, floatmode="fixed"
            )

        lines = [f"One pattern at rate {self.rate:g}: error e = {self.error:.6f}"]
        lines += [line("inputs", self.inputs), line("targets d", self.targets)]
        for n in range(len(self.deltas)):
            lines += [
                "Output layer" if n == len(self.deltas) - 1 else f"Hidden layer {n}",
                line("net inputs o", self.net_inputs[n]),
                line("activations", self.activations[n]),
                line("deltas", self.deltas[n]),
                line("weight changes", self.weight_changes[n]),
                line("bias changes", self.bias_changes[n]),
            ]
        return "\n".join(lines)


def trace(
    model: Any,
    x: Any,
    y: Any,
    *,
    rate: float | None = None,
    coef_init: Any = None,
    intercept_init: Any = None,
) -> Trace:
    """What the delta rule does with the one row `x` and its target `y`. The model is not changed.

    It starts from the fitted weights, or from `coef_init` and `intercept_init`. `rate` defaults to
    the model's learning rate, or to 1 if its solver has none. The deltas come from the kernels that
    training uses.
    """
    fitted, member = model_of(model), model._only_member("trace", CeptronError)
    network = with_given(
        member.network,
        given_arrays("coef_init", coef_init, 2),
        given_arrays("intercept_init", intercept_init, 1),
    )
    rate = fitted.record.chosen.get("learning_rate_init", 1.0) if rate is None else rate
    check_real("rate", rate, zero=False)
    row = x if as_frame(x) is not None else np.atleast_2d(as_array(x))
    target = fitted.target
    if len(row) != 1 or as_array(y).size != len(target.labels.names):
        raise CeptronError("trace follows one pattern. Pass a single row and its target.")
    data = conform_dataset(RawRows(row, as_array(y).reshape(1, -1)), fitted.schema, target.labels)
    inputs = fitted.encoders[member.encoder](data.table.cells(data.rows)).astype(float)
    block = Block.of(inputs, target.encode(data.all_y))
    error, gradient = engine_for(network, target).gradient([block])
    downhill = network.with_flat(-gradient)

    signal, net_inputs, activations = (
        network.embedding(inputs) if network.embedding else inputs,
        [],
        [],
    )
    for weights, biases, name in zip(
        network.weights, network.biases, network.activations, strict=True
    ):
        net_inputs.append((signal @ weights + biases)[0])
        signal = ACTIVATIONS[name](net_inputs[-1][None])
        activations.append(signal[0])
    weight_changes, bias_changes = (
        [rate * part for part in parts] for parts in (downhill.weights, downhill.biases)
    )
    wanted = block.wanted(target.width, target.coding)[0]
    deltas = list(downhill.biases)  # a bias is a weight on a constant input of 1
    return Trace(
        inputs[0],
        wanted,
        net_inputs,
        activations,
        deltas,
        weight_changes,
        bias_changes,
        error,
        rate,
    )

"""Training one member of the default ensemble."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ceptron.base.blocks import Block
from ceptron.kernels.optimiser import Optimiser
from ceptron.model.network import FUNCTIONS, Curves, Network
from ceptron.model.target import Target
from ceptron.preprocessing.encoder import Binned, Encoder
from ceptron.solvers.base import Problem, Run
from ceptron.solvers.stochastic import Stochastic, StochasticRun, cosine_schedule
from ceptron.training.starts import check_size

RATE = 0.08  # over √fan-in


@dataclass(frozen=True)
class Design:
    """One kind of member."""

    name: str
    encoder: Encoder
    hidden: tuple[int, ...]
    activations: tuple[str, ...]
    epochs: int
    batch: int
    dropout: float = 0.1
    decay: float = 0.01
    alpha: float = 0.0
    rate: float | None = None  # the user's, for every weight alike
    curve_units: int = 0
    curve_pace: float = 1.0
    prior: float = 1.0  # its share of the ensemble, before held-out rows have their say

    @property
    def knots(self) -> tuple[int, ...]:
        first = self.encoder.parts[0]
        return tuple(map(len, first.knots)) if isinstance(first, Binned) else ()

    def sizes(self, outputs: int) -> tuple[int, ...]:
        return (
            self.encoder.width + len(self.knots) * (self.curve_units - 1),
            *self.hidden,
            outputs,
        )

    def describe(self) -> dict[str, Any]:
        settings = {
            "hidden_layer_sizes": self.hidden,
            "activation": self.activations,
            "max_iter": self.epochs,
        }
        settings |= {
            "batch_size": self.batch,
            "dropout": self.dropout,
            "decay": self.decay,
            "alpha": self.alpha,
        }
        return {"inputs": self.name, **settings}


def starting_network(
    design: Design, target: Target, sample: Block, rng: np.random.Generator
) -> Network:
    """Hidden units start with unit variance on the data, and bend near its rows.

    The output starts by guessing.
    """
    check_size(design.sizes(target.width))
    x, curves = sample.x[sample.rows].astype(float), None
    if design.knots:
        walks = [
            rng.standard_normal((count, design.curve_units)) / np.sqrt(count)
            for count in design.knots
        ]
        curves = Curves(design.knots, np.concatenate(walks))
        x = curves(x)
    weights, biases = [], []
    for units, activation in zip(design.hidden, design.activations, strict=True):
        matrix = rng.standard_normal((x.shape[1], units), np.float32)
        z = x @ matrix
        spread = np.maximum(z.std(axis=0), 0.5 * z.std(axis=0).mean())
        spread[spread < 1e-9] = np.sqrt(x.shape[1])
        bends = z[rng.integers(len(z), size=(3, units)), np.arange(units)].mean(axis=0)
        weights.append(matrix / spread)
        biases.append(-bends / spread)
        x = FUNCTIONS[activation]((z - bends) / spread)
    last = np.zeros((x.shape[1], target.width))
    return Network(
        (*weights, last),
        (*biases, target.guess_scores()),
        (*design.activations, target.activation),
        curves,
    )


@dataclass(kw_only=True)
class MemberAdam(Stochastic):
    """Adam as the recipe uses it: a short memory, rates by fan-in, and regularisation that fades
    towards the end.
    """

    decay: float = 0.0
    pace: float = 1.0  # a multiple of the recipe's rates
    curve_pace: float = 1.0  # the same, for the curves' increments, whose fan-in is their knots

    _name: ClassVar = "auto"

    def _start(self, problem: Problem) -> Run:
        network, batch = problem.network, min(problem.batch_size, problem.rows.count)
        settings: dict[str, Any] = {
            "alpha": problem.alpha,
            "dropout": problem.dropout,
            "seed": problem.state.seed,
        }
        if self.schedule == "cosine":
            steps = problem.max_iter * -(-problem.rows.count // batch)
            schedule = cosine_schedule(steps)
            schedule[:, 1] = np.minimum(1, np.linspace(2, 0, len(schedule)))
            settings |= {"schedule": schedule, "steps": steps, "first_step": problem.state.step}
        rate = problem.rate or RATE * self.pace
        if not problem.rate:
            settings["layer_rates"] = [inputs**-0.5 for inputs in network.sizes[:-1]]
            settings["curve_rate"] = (
                self.curve_pace / np.sqrt(np.mean(network.curves.knots)) if network.curves else 1
            )
        return StochasticRun(
            problem, self, Optimiser("adam", rate, batch, 0.9, 0.95, decay=self.decay, **settings)
        )

"""A kind of ensemble member: its specification, its starting weights and its solver."""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.activations import ACTIVATIONS, Activation
from ceptron.base.limits import count_parameters
from ceptron.kernels.optimiser import Optimiser
from ceptron.model.model import TrainState
from ceptron.model.network import Embedding, Network
from ceptron.preprocessing.encoder import Encoder
from ceptron.solvers.adam import Adam
from ceptron.solvers.base import Problem
from ceptron.training.encoded import EncodedDataset
from ceptron.training.hinting import Hints
from ceptron.training.loop import Stopping
from ceptron.training.network import TrainingSpec
from ceptron.training.settings import layer_activations
from ceptron.training.starts import Start, check_size

RATE = 0.08  # over √fan-in
ROW_OVERHEAD = 2000  # what a row costs even the smallest network
START_ROWS = 128  # on which the starting weights are scaled


@dataclass(frozen=True)
class MemberSpec:
    name: str
    encoder: Encoder
    hidden: tuple[int, ...]
    activation: Activation | tuple[Activation, ...]
    epochs: int
    batch_size: int = 128
    dropout: float = 0.1
    weight_decay: float = 0.01
    alpha: float = 0.0
    learning_rate: float = 0.0  # the user's, for every weight alike
    embedding_units: int = 0
    embedding_pace: float = 1.0
    pace: float = 1.0  # a multiple of the recipe's rates
    follows: str = ""  # it is trained only if the kind of this name does well
    prior: float = 1.0  # its stacking weight, before held-out rows have their say
    baseline: bool = False  # the linear model, beside which the ensemble is scored
    outputs: tuple[int, ...] = ()  # the targets that it learns, unless that is all of them

    @property
    def activations(self) -> tuple[Activation, ...]:
        return layer_activations(self.activation, len(self.hidden))

    def sizes(self, outputs: int) -> tuple[int, ...]:
        embedded = len(self.encoder.edge_counts) * (self.embedding_units - 1)
        return (self.encoder.width + embedded, *self.hidden, outputs)

    def row_work(self, outputs: int) -> int:
        """Of one row in one epoch, in weights. Time is about in proportion to it."""
        return count_parameters(self.sizes(outputs)) + ROW_OVERHEAD

    def describe(self) -> dict[str, object]:
        """As `settings_["members"]` shows it."""
        return {
            "inputs": self.name,
            "hidden_layer_sizes": self.hidden,
            "activation": self.activations,
            "max_iter": self.epochs,
            "batch_size": self.batch_size,
            "dropout": self.dropout,
            "decay": self.weight_decay,
            "alpha": self.alpha,
        }

    def training(self, stopping: Stopping, hints: Hints | None = None) -> TrainingSpec:
        solver = MemberAdam(
            schedule="cosine",
            decay=self.weight_decay,
            pace=self.pace,
            embedding_pace=self.embedding_pace,
        )
        return TrainingSpec(
            solver,
            stopping,
            self.batch_size,
            self.alpha,
            self.learning_rate,
            self.dropout,
            hints,
            advised=False,
        )

    def start(self, training: EncodedDataset, seed: int) -> Start:
        """Hidden units start with unit variance on the data, and bend near its rows.

        The output starts at the dummy baseline. The scaling follows Mishkin and Matas (2016), "All
        You Need Is a Good Init".
        """
        target, sample = training.target, training.training_rows.sample(START_ROWS)
        check_size(self.sizes(target.width))
        rng = np.random.default_rng(seed)
        x = sample.x[sample.rows]
        embedding = None
        if self.encoder.edge_counts:
            walks = [
                rng.standard_normal((edges, self.embedding_units)) / np.sqrt(edges)
                for edges in self.encoder.edge_counts
            ]
            embedding = Embedding(self.encoder.edge_counts, np.concatenate(walks))
            x = embedding(x).astype(np.float32)
        weights, biases = [], []
        for units, activation in zip(self.hidden, self.activations, strict=True):
            matrix = rng.standard_normal((x.shape[1], units), np.float32)
            z = x @ matrix
            spread = z.std(axis=0)
            spread = np.maximum(spread, 0.5 * spread.mean())
            spread[spread < 1e-9] = np.sqrt(x.shape[1])
            bends = z[rng.integers(len(z), size=(3, units)), np.arange(units)].mean(axis=0)
            weights.append(matrix / spread)
            biases.append(-bends / spread)
            x = ACTIVATIONS[activation]((z - bends) / spread)
        weights.append(np.zeros((x.shape[1], target.width)))
        biases.append(target.baseline_logits())
        activations = (*self.activations, target.activation)
        return Start(
            Network(tuple(weights), tuple(biases), activations, embedding), TrainState(seed)
        )


@dataclass(kw_only=True)
class MemberAdam(Adam):
    """Adam with a short memory, rates by fan-in, and regularisation that fades towards the end."""

    beta_2: float = 0.95
    decay: float = 0.0
    pace: float = 1.0  # a multiple of the recipe's rates
    embedding_pace: float = 1.0  # the same for the embedding, whose fan-in is its bin edges

    _name = "auto"

    def _optimiser(self, problem: Problem) -> Optimiser:
        optimiser = replace(super()._optimiser(problem), decay=self.decay)
        if self.schedule == "cosine":
            optimiser.schedule[:, 1] = np.minimum(1, np.linspace(2, 0, len(optimiser.schedule)))
        if problem.rate:
            return optimiser
        network = problem.network
        by_fan_in = np.multiply(self.layer_rates or 1, np.power(network.sizes[:-1], -0.5)).tolist()
        edges = np.mean(network.embedding.edge_counts) if network.embedding else 1
        return replace(
            optimiser,
            rate=RATE * self.pace,
            layer_rates=by_fan_in,
            embedding_rate=self.embedding_pace / np.sqrt(edges),
        )

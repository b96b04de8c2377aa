"""Members that are trained by gradient descent: their specification, start and solver."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np

from ceptron.base.activations import ACTIVATIONS, Activation
from ceptron.base.limits import count_parameters
from ceptron.kernels.optimiser import Optimiser
from ceptron.model.model import TrainState
from ceptron.model.network import Embedding, Network
from ceptron.solvers.adam import Adam
from ceptron.solvers.base import Problem
from ceptron.training.encoded import EncodedDataset
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.protocol import Fit, Job, MemberSpec
from ceptron.training.hinting import Hints
from ceptron.training.loop import PATIENCE, TOLERANCE, Stopping
from ceptron.training.network import TrainingSpec, best_restart, train_network
from ceptron.training.settings import Settings, layer_activations
from ceptron.training.starts import Start, check_size, derive_seed

RATE = 0.08  # over √fan-in, so that it suits layers of any width
ROW_OVERHEAD = 2000  # what a row costs even the smallest network, in weights
START_ROWS = 128  # enough to scale the starting weights
LEAST_DROPOUT_UNITS = 32  # a narrower layer has no units to spare


@dataclass(frozen=True, eq=False)
class NetworkSpec(MemberSpec):
    """A multilayer perceptron, perhaps behind an embedding, that Adam trains."""

    hidden: tuple[int, ...]
    epochs: int
    _: KW_ONLY
    activation: Activation | tuple[Activation, ...] = "silu"
    batch_size: int = 128
    dropout: float = 0.1
    weight_decay: float = 0.01
    alpha: float = 0.0
    learning_rate: float = 0.0  # the user's, for every weight alike
    embedding_units: int = 0
    embedding_pace: float = 1.0
    pace: float = 1.0  # a multiple of the recipe's rates

    @property
    def activations(self) -> tuple[Activation, ...]:
        """The activation of each hidden layer."""
        return layer_activations(self.activation, len(self.hidden))

    def sizes(self, outputs: int) -> tuple[int, ...]:
        """Give the units of every layer, from the embedded inputs to the outputs."""
        embedded = len(self.encoder.edge_counts) * (self.embedding_units - 1)
        return (self.encoder.width + embedded, *self.hidden, outputs)

    def obeying(self, inputs: Inputs) -> Self:
        """Put the user's settings in place of the recipe's, and suit the batches to the table."""
        told = inputs.settings
        activation = self.activation if told.activation is None else told.activation
        hidden = told.hidden_layer_sizes
        if hidden is None:
            hidden = (
                self.hidden if isinstance(activation, str) else self.hidden[:1] * len(activation)
            )
        dropout = self.dropout if min(hidden, default=0) >= LEAST_DROPOUT_UNITS else 0.0
        spec = self if told.alpha is None else replace(self, alpha=told.alpha, weight_decay=0.0)
        return replace(
            spec,
            hidden=hidden,
            activation=layer_activations(activation, len(hidden)),
            epochs=told.max_iter or self.epochs,
            batch_size=told.rows_per_batch(inputs.n_rows, inputs.batch_size),
            dropout=dropout if told.dropout is None else told.dropout,
            learning_rate=told.learning_rate_init or 0.0,
        )

    def honours(self, settings: Settings) -> bool:
        return True

    def work(self, outputs: int) -> float:
        return self.epochs * (count_parameters(self.sizes(outputs)) + ROW_OVERHEAD)

    def shortened(self, share: float) -> Self:
        return replace(self, epochs=max(1, int(share * self.epochs)))

    def describe(self) -> dict[str, object]:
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

    def fit(self, job: Job) -> Fit:
        if job.earlier is None:
            starts = (derive_seed(job.seed, n) for n in range(job.settings.n_restarts))
            return self._trained(job, (self.start(job.training, seed) for seed in starts))
        member = job.earlier.member
        later = self._trained(job, [Start(member.network, TrainState(job.seed))])
        return replace(later, member=member.continued_by(later.member))

    def _trained(self, job: Job, starts: Iterable[Start]) -> Fit:
        told, training = job.settings, job.training
        stops, tol = bool(told.early_stopping) and job.watched is not None, told.tol
        if tol is None:
            tol = TOLERANCE if stops or told.n_iter_no_change else 0.0
        stopping = Stopping(self.epochs, tol, told.n_iter_no_change or PATIENCE, stops)
        how = self.training(stopping, told.hints)
        restarts = [train_network(how, training, one, job.watched, job.callbacks) for one in starts]
        # Choosing by the held-out rows would flatter their score.
        member = best_restart(restarts, by_validation=False).member
        assert member.state is not None
        n_rows = training.data.n_rows
        completed = member.state.step * min(self.batch_size, n_rows) / (self.epochs * n_rows)
        # Adam's moments would triple the file. The user's own steps may leave inputs off centre.
        network = member.network.halved() if told.steps is None else member.network
        return Fit(replace(member, network=network, state=None), completed=completed)

    def training(self, stopping: Stopping, hints: Hints | None = None) -> TrainingSpec:
        """Say how `train_network` is to train it."""
        solver = MemberAdam(
            schedule="cosine",
            decay=self.weight_decay,
            pace=self.pace,
            embedding_pace=self.embedding_pace,
        )
        rates = self.alpha, self.learning_rate, self.dropout
        return TrainingSpec(solver, stopping, self.batch_size, *rates, hints, advised=False)

    def start(self, training: EncodedDataset, seed: int) -> Start:
        """Draw weights whose hidden units have unit variance on the data, and bend near its rows.

        The output starts at the dummy baseline. The scaling follows Mishkin and Matas (2016), "All
        You Need Is a Good Init".
        """
        target, sample = training.target, training.training_rows.sample(START_ROWS)
        check_size(self.sizes(target.width))
        rng = np.random.default_rng(seed)
        x = sample.x[sample.rows]
        embedding = None
        if self.encoder.edge_counts:
            counts = self.encoder.edge_counts
            walks = rng.standard_normal((sum(counts), self.embedding_units))
            embedding = Embedding(counts, walks / np.sqrt(counts).repeat(counts)[:, None])
            x = embedding(x).astype(np.float32)
        weights, biases = [], []
        for units, below in zip(self.hidden, ("identity", *self.activations), strict=False):
            x = ACTIVATIONS[below](x)
            matrix = rng.standard_normal((x.shape[1], units), np.float32)
            z = x @ matrix
            centred = z - z.sum(axis=0) / len(z)
            spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(z))
            spread = np.maximum(spread, 0.5 * spread.sum() / units)
            spread[spread < 1e-9] = np.sqrt(x.shape[1])
            bends = z[rng.integers(len(z), size=(3, units)), np.arange(units)].sum(axis=0) / 3
            weights.append(matrix / spread)
            biases.append(-bends / spread)
            x = (z - bends) / spread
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

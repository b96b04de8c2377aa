"""The specification of the member that is solved in closed form."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import ClassVar

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.table import Table
from ceptron.evaluation import splits
from ceptron.model.engines import engine_for
from ceptron.model.model import History, Member
from ceptron.model.network import Network
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.primitives import Affine, Node
from ceptron.preprocessing.rows import Rows
from ceptron.training.encoded import EncodedDataset
from ceptron.training.linear.averaging import Average, average
from ceptron.training.linear.heads import HeldRows, Layer, as_network, wanted_outputs, with_head
from ceptron.training.linear.views import View, ViewStack

FOLDS, LEAST_ROWS = 5, 3
ENOUGH_HELD = 300  # rows, to choose among the candidates
EIGEN_WORK = 4e7  # width³ x splits
LOSS_ROWS = 2000
MOST_GAIN = 30  # of a layer in float32


@dataclass(frozen=True)
class Solution:
    member: Member
    view_shares: dict[View, float]  # of the average
    linear: Layer  # its first layer in float64

    def precisely(self, encoder: Encoder) -> tuple[Encoder, Member]:
        """Large weights that nearly cancel need float64, which an encoder has and a network lacks.

        The layer then moves into the encoder. The old inputs stay, at weight 0, for fine-tuning.
        """
        matrix, biases = self.linear
        if np.linalg.norm(matrix, axis=0).max() < MOST_GAIN:
            return encoder, self.member
        network, units = self.member.network, len(biases)
        passing = np.eye(units + len(matrix), units, dtype=np.float32)
        network = replace(
            network,
            weights=(passing, *network.weights[1:]),
            biases=(np.zeros(units, np.float32), *network.biases[1:]),
        )
        outputs = Node(Affine(matrix, biases), encoder.output)
        return Encoder(outputs, *encoder.parts), replace(self.member, network=network)


@dataclass(frozen=True, eq=False)
class SolvedSpec:
    """Ridge and PLS on every view of an encoder's outputs, averaged into one network."""

    encoder: Encoder
    table: Table
    rows: np.ndarray  # it uses no others
    stacks: Sequence[ViewStack]
    prior: float = 0.1
    logarithmic: bool = False  # it is linear in the logarithm of an amount

    outputs: ClassVar[tuple[int, ...]] = ()  # each is solved by itself, so it takes them all

    @property
    def baseline(self) -> bool:
        return not self.logarithmic

    @cached_property
    def _stack_values(self) -> list[np.ndarray]:
        x = self.encoder(self.table.cells(self.rows).astype(float, copy=False))
        return [stack.values(x) for stack in self.stacks]

    def __getstate__(self) -> dict[str, object]:
        """A cluster's workers have the table already, so they compute the values themselves."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def describe(self) -> dict[str, object]:
        """With the keys that a trained member has."""
        name = "log-linear" if self.logarithmic else "ridge and PLS"
        untrained = dict.fromkeys(("max_iter", "batch_size", "dropout", "decay", "alpha"), 0)
        return {"inputs": name, "hidden_layer_sizes": (), "activation": (), **untrained}

    def solve(self, training: EncodedDataset, watched: Rows | None, seed: int) -> Solution:
        target, data = training.target, training.data
        data = data.take(np.intersect1d(data.rows, self.rows, assume_unique=True))
        wanted, weights = wanted_outputs(target, data.y, self.logarithmic), _weights(data)
        matrix, biases = np.zeros((self.encoder.width, target.width)), np.zeros(target.width)
        held = np.full(wanted.shape, np.nan)
        views = [view for stack in self.stacks for view in stack.views]
        shares = np.zeros(len(views))

        # Outputs are solved together, unless they were measured on different rows.
        together = not np.isnan(wanted).any()
        for outputs in np.split(np.arange(target.width), 1 if together else target.width):
            own = np.flatnonzero(~np.isnan(wanted[:, outputs[0]]))
            y = wanted[own][:, outputs]
            if len(own) < LEAST_ROWS:
                biases[outputs] = y.sum(axis=0) / max(len(own), 1)
                continue
            inner = self._inner_splits(data.take(data.rows[own]), seed)
            values = self._values(training, data.rows[own])
            found = average(values, [one.pls_sizes for one in self.stacks], y, weights[own], inner)
            matrix[:, outputs], biases[outputs] = self._on_inputs(found), found.intercepts
            held[np.ix_(own[found.held], outputs)] = found.held_outputs
            shares += found.view_shares * len(outputs) / target.width

        seen = ~np.isnan(held).all(axis=1)
        held_rows = HeldRows(held[seen], data.y[seen], weights[seen])
        layers = with_head(target, (matrix, biases), held_rows, self.logarithmic)
        network = as_network(layers, target)
        member = Member(network, _history(network, training, watched))
        return Solution(member, dict(zip(views, shares.tolist(), strict=True)), layers[0])

    def _inner_splits(self, data: Dataset, seed: int) -> list[splits.Split]:
        """They number the rows in use from 0."""
        width = max(stack.width for stack in self.stacks)
        most = min(
            ceil_div(ENOUGH_HELD * FOLDS, len(data.rows)), max(int(EIGEN_WORK / width**3), 1)
        )
        try:
            parts = splits.folds(data, FOLDS, seed, most)
        except CeptronError:  # this fold has a single group or time
            loose = replace(data, all_groups=None, all_units=None, all_times=None)
            parts = splits.folds(loose, FOLDS, seed, most)
        return [
            splits.Split(*(np.searchsorted(data.rows, rows) for rows in part))
            for part in parts[-most:]
        ]

    def _values(self, training: EncodedDataset, rows: np.ndarray) -> list[np.ndarray]:
        """Of every view. Target statistics differ from fold to fold, so they join only now."""
        values = [own[:, np.searchsorted(self.rows, rows)] for own in self._stack_values]
        if training.table.statistics is None:
            return values
        statistics = training.table.statistics[rows]
        return [
            np.concatenate([own, np.tile(statistics, (len(own), 1, 1))], axis=2) for own in values
        ]

    def _on_inputs(self, found: Average) -> np.ndarray:
        """The coefficients of the encoder's outputs, the last of which are any statistics."""
        matrix = np.zeros((self.encoder.width, len(found.intercepts)))
        for stack, coefficients in zip(self.stacks, found.coefficients, strict=True):
            of_statistics = coefficients[:, stack.width :].sum(axis=0)
            matrix[len(matrix) - len(of_statistics) :] += of_statistics
            for view, own in zip(stack.views, coefficients, strict=True):
                matrix[view.inputs] += view.loadings @ own[: view.width]
        return matrix


def _weights(data: Dataset) -> np.ndarray:
    weights = data.loss_weight
    return np.ones(len(data.rows)) if weights is None else weights / weights.max(initial=1e-300)


def _history(network: Network, training: EncodedDataset, watched: Rows | None) -> History:
    """Of one epoch."""
    engine = engine_for(network, training.target)
    loss = np.array([engine.loss([training.training_rows.sample(LOSS_ROWS)])])
    curves = {"loss": loss, "train_loss": loss}
    if watched is not None:
        curves["validation_loss"] = np.array([engine.loss(watched.blocks())])
    return History(curves, "closed_form")

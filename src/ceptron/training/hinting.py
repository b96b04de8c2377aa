"""Turning hints into the pairs of rows that the kernels penalise."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.data.table import conform_table
from ceptron.hints import Hint, Invariance, Monotonic
from ceptron.kernels.optimiser import Pairs
from ceptron.model.target import Target
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.data import Data

LEAST_PAIRS, MOST_CELLS = 256, 1 << 22
# Chosen so that at strength 1 a hint outweighs noise in the data, and plain gradient descent stays
# stable.
STIFFNESS = 4.0
HINGE_STIFFNESS, HINGE_SLOPE = 200.0, 8.0


@dataclass(frozen=True)
class HintSource:
    hints: Sequence[Hint]
    data: Data
    source: Any  # X as the user gave it
    encoder: Encoder
    target: Target

    def __call__(self, key: int) -> Pairs:
        """Fresh pairs, the hints taking turns."""
        rng = np.random.default_rng([key, 2])
        count = max(
            LEAST_PAIRS,
            min(len(self.data.rows), MOST_CELLS // self.encoder.width) // len(self.hints),
        )
        rows = np.resize(rng.permutation(self.data.rows), count)
        x, terms = [], []
        for hint in self.hints:
            make: Any = self._invariance if isinstance(hint, Invariance) else self._monotonic
            first, second, term = make(hint, rows, rng)
            x.append(np.stack([self.encoder(first), self.encoder(second)], axis=1))
            terms.append(
                np.broadcast_to(
                    term * hint.strength * len(self.hints), (count, self.target.width, 3)
                )
            )
        return Pairs(
            *(np.stack(parts, axis=1).reshape(-1, *parts[0].shape[1:]) for parts in (x, terms))
        )

    def _invariance(
        self, hint: Invariance, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        table, given = self.data.table, copy.deepcopy(self.source)
        parameters = inspect.signature(hint.transform).parameters.values()
        needed = [
            p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty
        ]
        try:
            changed = conform_table(
                hint.transform(*(given, rng)[: max(len(needed), 1)]), table.schema, []
            )
        except CeptronError as error:
            raise CeptronError(
                f"An Invariance hint's transform must return rows like those of X. {error}"
            ) from error
        if changed.n_rows != table.n_rows:
            raise CeptronError(
                "An Invariance hint's transform must return one row for each row of X."
            )
        return table.cells(rows), changed.cells(rows), np.array([STIFFNESS, -STIFFNESS, STIFFNESS])

    def _monotonic(
        self, hint: Monotonic, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        schema, target = self.data.table.schema, self.target
        numbers = schema.positions("number", "date").tolist()
        column: Any = (
            schema.names.index(hint.column) if hint.column in schema.names else hint.column
        )
        if column not in numbers:
            known = listing(schema.names[at] for at in numbers)
            raise CeptronError(
                f"Monotonic({hint.column!r}) names no numeric column. Choose one of {known}."
            )
        if target.labels.task == "classes" and len(target.labels.classes) > 2:
            raise CeptronError(
                "A Monotonic hint needs a number or two classes: more classes have no order."
            )

        # Each row is moved to two nearby places anywhere in the column's range, so gaps in the data
        # are covered too.
        first = self.data.table.cells(rows).astype(float)
        second, low, high = (
            first.copy(),
            np.fmin.reduce(first[:, column]),
            np.fmax.reduce(first[:, column]),
        )
        middle, half = rng.uniform(-0.05, 1.05, len(rows)), rng.uniform(0.01, 0.06, len(rows))
        first[:, column], second[:, column] = (
            low + (high - low) * (middle + side * half) for side in (-1, 1)
        )
        rising = (target.scale > 0) == hint.increasing
        if target.labels.task == "classes" and not target.single:
            rising[0] = not rising[0]
        return (
            first,
            second,
            np.array([[HINGE_STIFFNESS, -HINGE_SLOPE * up, HINGE_SLOPE * ~up] for up in rising]),
        )

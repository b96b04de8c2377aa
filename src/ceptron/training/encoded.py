"""A dataset as the kernels read it: its inputs through an encoder, its y through a target."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.blending import row_keys
from ceptron.base.blocks import Block
from ceptron.base.caching import cached_property
from ceptron.data.dataset import Dataset
from ceptron.data.per_row import loss_weights
from ceptron.data.shuffling import row_blocks
from ceptron.data.spill import Spill
from ceptron.data.table import Table
from ceptron.model.target import Target
from ceptron.parallel.threads import ahead
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.rows import EncodedRows, EncodedTable, LazyRows, StoredRows, encoded

RUN_ENDS = 0.002  # of the sample's rows; a random split ends a run of fitted rows far more often


@dataclass(frozen=True)
class EncodedDataset:
    """Some rows of an encoded table. Its folds and its teams of targets share one encoding."""

    data: Dataset
    target: Target
    table: EncodedTable
    outputs: tuple[int, ...] = ()  # if only these are to be learned

    def learning(self, outputs: tuple[int, ...]) -> "EncodedDataset":
        """Treat the other targets as if they had not been measured. None listed means all."""
        return replace(self, outputs=outputs)

    def masked(self, targets: np.ndarray) -> np.ndarray:
        """Blank the encoded targets that are not to be learned."""
        if not self.outputs:
            return targets
        return np.where(np.isin(np.arange(self.target.width), self.outputs), targets, np.nan)

    def take(self, rows: np.ndarray) -> "EncodedDataset":
        """Use these rows of the table."""
        return replace(self, data=self.data.take(rows))

    def with_statistics(self, statistics: np.ndarray | None) -> "EncodedDataset":
        """Put a fold's cross-fitted target statistics in place of the encoder's own."""
        if statistics is None:
            return self
        own = self.table
        table = EncodedTable(own.table, own.encoder, own.targets, own.weights, statistics)
        return replace(self, table=table)

    def beside(self, other: Dataset) -> "EncodedDataset":
        """Encode other rows in the same way."""
        if other.table is self.data.table:
            return self.take(other.rows)
        encoder = self.table.encoder
        return encode(other, [encoder], self.target)[encoder].learning(self.outputs)

    def rows(self) -> EncodedRows:
        """Serve the rows in use to the kernels."""
        rows = self.table.rows(self.data.rows)
        if not self.outputs:
            return rows
        lazy = self.lazy_rows()
        if isinstance(rows, StoredRows):
            x, own = rows.block.x, lazy.source
            return StoredRows(Block.of(x, own.targets, own.weights, self.data.rows))
        return lazy

    def lazy_rows(self) -> LazyRows:
        """Serve the rows in use without keeping their encoding."""
        own = self.table
        targets = None if own.targets is None else self.masked(own.targets)
        table = EncodedTable(own.table, own.encoder, targets, own.weights, own.statistics)
        return LazyRows(table, self.data.rows)

    @cached_property
    def training_rows(self) -> EncodedRows:
        """The rows in use, with those that wait on disk."""
        return SpilledRows(self, self.data.spill) if self.data.spill else self.rows()


def encode(
    data: Dataset, encoders: Iterable[Encoder], target: Target
) -> dict[Encoder, EncodedDataset]:
    """Prepare the dataset for each encoder. Its rows are encoded when they are first needed."""
    y, weights = target.encode(data.all_y), data.all_loss_weights
    return {
        encoder: EncodedDataset(data, target, EncodedTable(data.table, encoder, y, weights))
        for encoder in encoders
    }


def _found_in_sample(data: Dataset, spill: Spill) -> bool:
    return bool(data.ordered_by or (data.grouped_by and "group" not in spill.fields))


class SpilledRows:
    """All the rows on disk that the split of the sample allows.

    That bars the sample's held-out rows, their groups and duplicates, and any later rows. Groups
    or times that were found are known only in the sample. Where they follow the file's order, a row
    between two fitted ones is allowed too.
    """

    def __init__(self, fitted: EncodedDataset, spill: Spill) -> None:
        self.fitted, self.spill, self.encoder = fitted, spill, fitted.table.encoder
        own = spill.places[fitted.data.rows]
        self._held = np.setdiff1d(spill.places[spill.places >= 0], own, assume_unique=True)
        self._held_groups = self._held_prints = self._latest = self._sampled = None
        if len(self._held) and _found_in_sample(fitted.data, spill):
            self._sampled = spill.places[spill.places >= 0]
            self._fitted = np.isin(self._sampled, own)
            self._in_runs = np.diff(self._fitted).mean() < RUN_ENDS
        if len(self._held) and "group" in spill.fields:
            self._held_groups = np.setdiff1d(
                spill.field("group", self._held), spill.field("group", own)
            )
        if len(self._held) and fitted.data.all_units is not None:
            held, kept = (row_keys(spill.field("cells", rows)) for rows in (self._held, own))
            self._held_prints = np.setdiff1d(held, kept)
        if len(self._held) and "time" in spill.fields:
            self._latest = spill.field("time", own).max()

    def _allowed(self, numbers: np.ndarray, records: np.ndarray) -> np.ndarray:
        if not len(self._held):
            return np.ones(len(numbers), bool)
        allowed = self._held.take(np.searchsorted(self._held, numbers), mode="clip") != numbers
        if self._held_groups is not None:
            allowed &= ~np.isin(records["group"], self._held_groups)
        if self._held_prints is not None:
            allowed &= ~np.isin(row_keys(records["cells"]), self._held_prints)
        if self._latest is not None:
            allowed &= records["time"] <= self._latest
        if self._sampled is not None:
            before = np.searchsorted(self._sampled, numbers, "right") - 1
            after = np.searchsorted(self._sampled, numbers)
            allowed &= self._fitted.take([before, after], mode="clip").all(axis=0)
            allowed &= self._in_runs | (before == after)
        return allowed

    @cached_property
    def count(self) -> int:
        bars = self._held_groups, self._held_prints, self._latest, self._sampled
        if all(bar is None for bar in bars):
            return self.spill.n_rows - len(self._held)
        blocks = row_blocks(self.spill.n_rows, self.encoder.width)
        return sum(
            int(self._allowed(numbers, self.spill.read(numbers)).sum()) for numbers in blocks
        )

    def blocks(self, key: int | None = None) -> Iterable[Block]:
        return ahead(self._blocks(key))

    def _blocks(self, key: int | None) -> Iterator[Block]:
        data, schema = self.fitted.data, self.fitted.data.table.schema
        for numbers in row_blocks(
            self.spill.n_rows, max(self.encoder.width, len(schema.columns)), key
        ):
            records = self.spill.read(numbers)
            rows = np.flatnonzero(self._allowed(numbers, records))
            if len(rows):
                x = encoded(Table.of(records["cells"], schema), self.encoder)
                self._cross_fit(x, numbers)
                own_weights = records["weight"] if "weight" in self.spill.fields else None
                weights = loss_weights(records["y"], own_weights, data.class_weights)
                targets = self.fitted.masked(self.fitted.target.encode(records["y"]))
                yield Block.of(x, targets, weights, rows)

    def _cross_fit(self, x: np.ndarray, numbers: np.ndarray) -> None:
        """Give the sample's own rows their cross-fitted target statistics, which come from it."""
        statistics = self.fitted.table.statistics
        if statistics is not None:
            _, own, sampled = np.intersect1d(numbers, self.spill.places, return_indices=True)
            x[own, -statistics.shape[1] :] = statistics[sampled]

    def sample(self, most: int) -> Block:
        return self.fitted.lazy_rows().sample(most)

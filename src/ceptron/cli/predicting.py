"""The columns that `ceptron predict` adds to a file, piece by piece."""

from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from ceptron.base.checks import check_real
from ceptron.base.errors import Notice, about
from ceptron.cli.output import show_notices
from ceptron.cli.recordings import answered, recordings_for
from ceptron.data.matching import find_named
from ceptron.data.sources import Tabular
from ceptron.data.table import Origins, Table
from ceptron.evaluation.conformal import check_per_class, prediction_intervals, prediction_sets
from ceptron.io.read import Reading
from ceptron.io.recordings import split
from ceptron.model import predict
from ceptron.model.detector import flagged
from ceptron.model.model import Model

SAME_START = 60  # letters; each piece would repeat a notice, with other examples at its end


class Predictor:
    def __init__(self, model: Model, file: str, coverage: float | None, per_class: bool) -> None:
        check_coverage(model, coverage, per_class)
        self.model, self.file, self.per_class = model, file, per_class
        self.coverage = 0.9 if per_class and coverage is None else coverage
        self.n_rows = 0
        self._origins: Origins | None = None  # of the last piece's rows, if they are recordings
        self.told: dict[str, str] = {}  # the notices so far, by their start

    def read(self, piece: Reading) -> tuple[Table, list[Notice]]:
        notices = list(piece.log.notices)
        with about(self.file):
            X = inputs_of(self.model, piece, self.file)
            return predict.read_rows(self.model, X, notices, first_row=self.n_rows), notices

    def columns(self, piece: Reading) -> pl.DataFrame:
        table, notices = self.read(piece)
        columns = pl.DataFrame(self.named(predict.estimates(self.model, table), notices))
        columns = columns.with_columns(unusual=self.unusual(table, notices))
        self.n_rows, self._origins = self.n_rows + table.n_rows, table.origins
        self.tell(notices)
        return columns

    def extended(self, piece: Reading, typed: bool) -> pl.DataFrame:
        """The file's own columns, in their own spelling unless `typed`, and then the new ones."""
        columns = self.columns(piece)
        own = piece.frame if typed else piece.original
        if self._origins:
            own = answered(self.model, split(piece, self.file, self.model.schema), self._origins)
        free = {name: self.free_name(name, own.columns) for name in columns.columns}
        return own.hstack(columns.rename(free))

    def named(self, estimates: np.ndarray, notices: list[Notice]) -> dict[str, Tabular]:
        labels = self.model.labels
        suffixes = [""] if labels.flat else [f"_{name}" for name in labels.names]
        if any(isinstance(label, str) for label in labels.classes):
            labels = replace(labels, dtype="str")  # though Python gave bytes, dates or a mixture
        predictions = labels.decide(estimates).reshape(len(estimates), -1).T
        columns: dict[str, Tabular] = {
            f"prediction{suffix}": own.tolist() if own.dtype == object else own
            for suffix, own in zip(suffixes, predictions, strict=True)
        }
        if labels.task != "regression":
            for name, own in zip(labels.outputs, estimates.T, strict=True):
                columns[f"probability_{name}"] = own.round(8)
        if self.coverage is None:
            return columns
        if labels.task == "regression":
            intervals = prediction_intervals(self.model, estimates, self.coverage, notices)
            for at, suffix in enumerate(suffixes):
                columns[f"lower{suffix}"], columns[f"upper{suffix}"] = intervals[:, at].T
        else:
            sets = prediction_sets(self.model, estimates, self.coverage, notices, self.per_class)
            names = [_in_set(str(name)) for name in labels.outputs]
            columns["prediction_set"] = ["|".join(compress(names, row)) for row in sets.tolist()]
        return columns

    def unusual(self, table: Table, notices: list[Notice]) -> pl.Series:
        detector = self.model.detector
        if detector is None:
            text = (
                "This model has no summary of its training rows, so the column 'unusual' is blank."
            )
            notices.append(Notice("unusual", text))
            return pl.Series([None] * table.n_rows, dtype=pl.Boolean)
        scores = detector.scores_of(table)
        notices += detector.notices_of(table, scores, self.n_rows)
        return pl.Series(flagged(scores))

    def free_name(self, name: str, taken: list[str]) -> str:
        free, number = name, 1
        while free in taken:
            number += 1
            free = f"{name}_{number}"
        if free != name:
            text = f"The table has a column {name!r} already, so the new one is {free!r}."
            self.tell([Notice("taken name", text)])
        return free

    def tell(self, notices: list[Notice]) -> None:
        for notice in notices:
            if notice.text[:SAME_START] not in self.told:
                self.told[notice.text[:SAME_START]] = notice.text
                show_notices([notice])


def _in_set(name: str) -> str:
    """Quoted as in CSV, if it would be ambiguous between bars."""
    return '"' + name.replace('"', '""') + '"' if "|" in name or name.startswith('"') else name


def check_coverage(model: Model, coverage: float | None, per_class: bool) -> None:
    check_per_class(model, per_class)
    if coverage is not None:
        check_real("coverage", coverage, below=1, zero=False)


def check_inputs(model: Model, names: list[str]) -> None:
    """Refuse a header that lacks some. A spectrum may come on another axis."""
    schema = model.schema.raw
    if schema.named and not (schema.axis and schema.axis.measured):
        find_named(schema, names)


def inputs_of(model: Model, reading: Reading, file: str) -> Tabular:
    if model.schema.recordings:
        return recordings_for(model, split(reading, file, model.schema))
    return features_of(model, reading.frame)


def features_of(model: Model, frame: pl.DataFrame) -> pl.DataFrame:
    return frame[:, : len(model.schema.columns)] if by_position(model, frame.columns) else frame


def by_position(model: Model, columns: list[str]) -> bool:
    """For a model trained on an array, a file has its inputs first and then its targets."""
    schema = model.schema.raw
    if schema.named or (schema.keys and set(schema.keys) <= set(columns)):
        return False
    return len(columns) == len(schema.columns) + len(model.labels.names)

"""The answers that `ceptron watch` gives to each batch of lines."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import Notice
from ceptron.cli.output import show_notices
from ceptron.cli.predicting import Predictor
from ceptron.data.sources import Tabular
from ceptron.data.table import Table, transferred
from ceptron.io.line_reader import LineReader
from ceptron.model import predict
from ceptron.model.detector import flagged
from ceptron.model.model import Model

UNKNOWN = "unknown"
COVERAGE = 0.9  # of a number's interval, which stands for its confidence


class Answers(NamedTuple):
    rows: pl.DataFrame
    reason: str  # why the last one is unknown, if it is


class Watcher:
    def __init__(self, model: Model, source: str) -> None:
        self.model, schema = model, model.schema
        self.reader = LineReader(schema, model.labels.names)
        self.stream = model.kind.streaming()
        self.n_answers = self.n_unknown = 0
        intervals = model.labels.task == "regression" and bool(model.conformal)
        self._predictor = Predictor(model, source, COVERAGE if intervals else None, False)
        self._told: set[str] = set()
        # The first prediction prepares much, and no line should wait for that.
        self._answers(np.zeros((1, len(schema.columns))), np.zeros(1, np.int64), [])
        if model.detector is None:
            text = f"This model has no summary of its training rows, so it never says {UNKNOWN}."
            show_notices([Notice("unusual", text)])

    def restart(self) -> None:
        self.stream.restart()

    def answer(self, lines: list[str]) -> Answers | None:
        notices: list[Notice] = []
        rows, numbers = [], []
        for run in self.reader.read(lines, notices):
            if run.starts:
                self.stream.restart()
            for due in self.stream.add(run.cells, run.times, notices):
                rows.append(due.rows)
                numbers.append(run.numbers[due.sources])
        answers = None
        if rows:
            answers = self._answers(np.concatenate(rows), np.concatenate(numbers), notices)
            self.n_answers += answers.rows.height
            self.n_unknown += int(answers.rows["unusual"].sum())
        for notice in notices:  # each kind once, however long the stream
            if notice.code not in self._told:
                self._told.add(notice.code)
                show_notices([notice])
        return answers

    def _answers(self, cells: np.ndarray, numbers: np.ndarray, notices: list[Notice]) -> Answers:
        model, table = self.model, transferred(Table.of(cells, self.model.schema))
        estimates = predict.estimates(model, table)
        named = self._predictor.named(estimates, notices)
        unusual, reason = [None] * len(cells), ""
        if model.detector:
            scores = model.detector.scores_of(table)
            unusual = flagged(scores).tolist()
            reason = model.detector.reason_of(scores[-1])
        spelled = zip(self._spelled(estimates, named), unusual, strict=True)
        columns = {"line": numbers, "answer": [UNKNOWN if odd else word for word, odd in spelled]}
        if model.labels.task == "classification":
            columns["confidence"] = estimates.max(axis=1).round(8)
        elif model.labels.task == "multilabel":
            columns["confidence"] = np.maximum(estimates, 1 - estimates).min(axis=1).round(8)
        flags = pl.Series(unusual, dtype=pl.Boolean)
        return Answers(pl.DataFrame(columns | named | {"unusual": flags}), reason)

    def _spelled(self, estimates: np.ndarray, named: dict[str, Tabular]) -> list[str]:
        labels = self.model.labels
        if labels.task == "regression":
            return ["|".join(f"{value:.6g}" for value in row) for row in estimates.tolist()]
        if labels.task == "multilabel":
            return ["|".join(compress(labels.names, row)) or "none" for row in estimates > 0.5]
        return pl.Series(next(iter(named.values()))).cast(pl.String).to_list()

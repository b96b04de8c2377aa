"""The table that `ceptron explain` writes, piece by piece."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, about
from ceptron.cli.output import aligned
from ceptron.cli.predicting import Predictor, inputs_of
from ceptron.cli.recordings import answered
from ceptron.cli.roles import naming_column
from ceptron.data.table import Table
from ceptron.diagnostics.attribution.backgrounds import background_for
from ceptron.diagnostics.attribution.bands import leading, summarised
from ceptron.diagnostics.attribution.explainer import Explainer
from ceptron.io.read import Reading
from ceptron.io.recordings import split
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.training.progress import ProgressBar

MOST_LISTED = 10
BLOCK_WORK, BLOCK_VALUES = 3e10, 2_000_000  # between two writes


class PartsTable(Predictor):
    """It has a line for each row and each output that is explained."""

    def __init__(self, model: Model, file: str, all_classes: bool) -> None:
        super().__init__(model, file, None, False)
        self.classifies = model.labels.task == "classification"
        if all_classes and not self.classifies:
            raise CeptronError("This model has no classes, so leave --all-classes out.")
        self.n_outputs = 1 if self.classifies and not all_classes else len(model.labels.outputs)
        self._background: Table | None = None
        self._explainer: Explainer | None = None
        self._sizes = np.zeros(len(model.schema.raw.columns))  # summed over the rows
        self._summary: dict[str, float] = {}  # likewise, with a spectrum in bands

    def compare_with(self, reading: Reading, file: str) -> None:
        with about(file):
            X = inputs_of(self.model, reading, file)
            self._background = predict.read_rows(self.model, X, notices := list[Notice]())
        self.tell(notices)

    def lines(self, pieces: Iterable[Reading]) -> Iterator[pl.DataFrame]:
        with ProgressBar("Explaining") as bar:
            for piece in pieces:
                table, notices = self.read(piece)
                if self._explainer is None:
                    background = background_for(self.model, table, self._background, notices)
                    self._explainer = Explainer(self.model, background)
                places = self._places(piece, table)
                unusual = self.unusual(table, notices)
                self.tell(notices)
                bar.expect(table.n_rows)
                for rows in self._blocks(self._explainer, table):
                    yield self._lines(self._explainer, table, rows, places[rows], unusual[rows])
                    bar.finished(len(rows))
                self.n_rows += table.n_rows

    @property
    def importances(self) -> dict[str, float]:
        names, means = self.model.schema.raw.names, self._sizes / max(self.n_rows, 1)
        return {names[at]: float(means[at]) for at in np.argsort(-means, kind="stable")}

    def leading(self) -> list[str]:
        sizes = {name: size / self.n_rows for name, size in self._summary.items()}
        rows = leading(self.model.schema, sizes, MOST_LISTED)
        return ["The largest parts, on average:", *aligned(rows)]

    def _places(self, piece: Reading, table: Table) -> pl.DataFrame:
        """What each row is: its recording; or its number, and its name if it has one."""
        if table.origins:
            return answered(self.model, split(piece, self.file, self.model.schema), table.origins)
        numbers = pl.Series("row", self.n_rows + 1 + np.arange(table.n_rows))
        # Only the first piece decides, or a later one might have other columns.
        if not self.n_rows:
            self._naming = naming_column(piece.frame, self.model)
        named = [piece.frame[self._naming]] if self._naming else []
        return pl.DataFrame(named if self._naming == "row" else [numbers, *named])

    def _blocks(self, explainer: Explainer, table: Table) -> list[np.ndarray]:
        values = len(table.schema.columns) * self.n_outputs
        size = min(BLOCK_WORK / (explainer.row_work * self.n_outputs), BLOCK_VALUES / values)
        return np.split(np.arange(table.n_rows), range(0, table.n_rows, int(size) + 1)[1:])

    def _lines(
        self,
        explainer: Explainer,
        table: Table,
        rows: np.ndarray,
        places: pl.DataFrame,
        unusual: pl.Series,
    ) -> pl.DataFrame:
        model, labels, names = self.model, self.model.labels, self.model.schema.raw.names
        estimates = predict.estimates(model, table, rows)
        outputs = np.tile(np.arange(self.n_outputs), (len(rows), 1))
        if self.n_outputs < estimates.shape[1]:
            outputs = estimates.argmax(axis=1, keepdims=True)
        parts = explainer.parts(table.cells(rows), outputs)
        parts = model.kind.sum_by_input(explainer.summing(parts, estimates, outputs))
        self._sizes += np.abs(parts).mean(axis=2).sum(axis=0)
        for name, size in summarised(model.schema, parts).items():
            self._summary[name] = self._summary.get(name, 0) + size * len(rows)

        owners, which = np.arange(len(rows)).repeat(self.n_outputs), outputs.ravel()
        noun = {"classification": "class", "multilabel": "label", "regression": "target"}
        own = {
            noun[labels.task]: pl.Series(list(map(str, labels.outputs)))[which],
            "prediction" if labels.task == "regression" else "probability": estimates[
                owners, which
            ],
            "unusual": unusual[owners],
            "base": explainer.base[which],
        }
        columns = [*places[owners], *(pl.Series(name, values) for name, values in own.items())]
        taken = list(names)
        for at, column in enumerate(columns):
            columns[at] = column.alias(self.free_name(column.name, taken))
            taken.append(columns[at].name)
        values = parts.transpose(0, 2, 1).reshape(len(owners), -1)
        return pl.DataFrame(columns).hstack(pl.DataFrame(values, names, orient="row"))

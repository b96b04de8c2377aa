"""A model's answers for an upload: all of them as `predict` writes them, and a page's worth."""

import io
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.app.controls import flag_words, parsed
from ceptron.app.looking import cells_of, located
from ceptron.app.pictures import drawn
from ceptron.app.runs import MODEL
from ceptron.app.uploads import MOST_BYTES, TOO_LARGE, Upload
from ceptron.base.errors import Notice, figure
from ceptron.base.limits import unpacking_at_most
from ceptron.cli.options import take
from ceptron.cli.output import collected_notes
from ceptron.cli.predict import predict as predict_command
from ceptron.cli.predicting import Predictor, check_inputs
from ceptron.cli.roles import naming_column
from ceptron.data.table import Table
from ceptron.diagnostics.attribution.backgrounds import background_for
from ceptron.diagnostics.attribution.explainer import Explainer
from ceptron.diagnostics.explanation import explain_row
from ceptron.io.options import ReadOptions
from ceptron.io.read import Reading, readings
from ceptron.io.write import write_csv
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.report.section import MOST_TARGETS, Picture

MOST_OWN = 4  # of the file's columns, beside the answers


class Line(NamedTuple):
    row: int  # from 1
    cells: list[str]
    unusual: bool


class Why(NamedTuple):
    row: int  # from 1
    pictures: list[Picture]
    notes: list[str]


class Answers(Predictor):
    """It keeps what the command only passes on."""

    def __init__(self, model: Model, upload: Upload, words: tuple[str, ...]) -> None:
        flags, path = parsed(predict_command, words[1:]), upload.root / words[2]
        super().__init__(model, str(path), flags["coverage"], flags["per_class"])
        self._tables: list[Table] = []
        self._added: list[pl.DataFrame] = []
        options = located(take(ReadOptions, flags), upload)
        with collected_notes() as self.notes, unpacking_at_most(MOST_BYTES, TOO_LARGE):
            pieces = readings(path, options, model.schema, True, partial(check_inputs, model))
            self._pieces = [self.extended(piece, typed=False) for piece in pieces]
        self.added = pl.concat(self._added, how="vertical_relaxed")
        self.own = pl.concat(self._pieces, how="vertical_relaxed")[:, : -self.added.width]

    def read(self, piece: Reading) -> tuple[Table, list[Notice]]:
        table, notices = super().read(piece)
        self._tables.append(table)
        self.file_columns = piece.frame.columns
        return table, notices

    def columns(self, piece: Reading) -> pl.DataFrame:
        self._added.append(super().columns(piece))
        return self._added[-1]

    def csv(self) -> io.BytesIO:
        write_csv(self._pieces, file := io.BytesIO())
        file.seek(0)
        return file

    @property
    def unusual_rows(self) -> np.ndarray:
        return np.flatnonzero(self.added["unusual"].fill_null(False).to_numpy())

    @property
    def labelled(self) -> bool:
        """Whether the file has the true values too."""
        return set(self.model.labels.names) <= set(self.own.columns)

    def lines(self, rows: np.ndarray) -> tuple[list[str], list[Line]]:
        """The header, and a line for each of these rows."""
        added, shown = self.added[rows], self._naming()
        own = [*zip(*cells_of(self.own[rows, shown]), strict=True)] if shown else []
        answers = [(title, *cells) for title, cells in self._answers(added)]
        columns = [*own[:1], *answers, *own[1:]]
        header, *cells = map(list, zip(*columns, strict=True))
        flags = added["unusual"].fill_null(False)
        return header, list(map(Line, (rows + 1).tolist(), cells, flags))

    def _naming(self) -> list[str]:
        """The file's columns that say which sample a row is, and its true values."""
        if self.model.schema.recordings:
            return self.own.columns[:MOST_OWN]
        name = naming_column(self.own, self.model)
        targets = [one for one in self.model.labels.names if one in self.own.columns]
        return [*filter(None, [name]), *targets][:MOST_OWN]

    def _answers(self, added: pl.DataFrame) -> list[tuple[str, list[str]]]:
        labels, share = self.model.labels, f"{self.coverage or 0:.0%}"
        columns = []
        for name in labels.names:
            suffix = "" if labels.flat else f"_{name}"
            spell = figure if labels.task == "regression" else str
            columns.append((f"Predicted {name}", list(map(spell, added[f"prediction{suffix}"]))))
            if f"lower{suffix}" in added:
                ends = zip(added[f"lower{suffix}"], added[f"upper{suffix}"], strict=True)
                columns.append((f"{share} interval", [" to ".join(map(figure, e)) for e in ends]))
        if labels.task == "classification":
            surest = added[:, 1 : 1 + len(labels.classes)].max_horizontal()
            columns.append(("Probability", [f"{one:.1%}" for one in surest]))
        if "prediction_set" in added:
            sets = [one.replace("|", " | ") or "none" for one in added["prediction_set"]]
            columns.append((f"{share} set", sets))
        return columns

    def explained(self, row: int) -> Why:
        """`row` counts from 0."""
        model, labels = self.model, self.model.labels
        starts = np.cumsum([0, *(table.n_rows for table in self._tables)])
        piece = int(np.searchsorted(starts, row, "right")) - 1
        table, rows = self._tables[piece], np.array([row - starts[piece]])
        explainer = Explainer(model, background_for(model, table, None, notices := list[Notice]()))
        cells, estimates = table.cells(rows), predict.estimates(model, table, rows)
        notes = [notice.text for notice in notices]
        if model.detector and row in self.unusual_rows:
            scores = model.detector.scores_of(Table.of(cells, table.schema))
            reason = model.detector.reason_of(scores[0])
            notes.append(f"Do not rely on this answer. It is unusual: {reason}.")

        outputs = range(min(len(labels.outputs), MOST_TARGETS))
        spell = figure if labels.task == "regression" else "{:.1%}".format
        pictures = []
        for output in [int(estimates.argmax())] if labels.task == "classification" else outputs:
            explanation = explain_row(explainer, cells, estimates, output)
            caption = (
                f"The answer for {labels.outputs[output]!r} starts from the mean, "
                f"{spell(explainer.base[output])}, and ends at {spell(estimates[0, output])}. Blue "
                "raises it, and orange lowers it."
            )
            pictures.append(drawn(partial(explanation.plot, row=0), caption))
        return Why(row + 1, pictures, notes)


def predicting_words(upload: Upload) -> tuple[str, ...]:
    choices = upload.about.choices
    return "predict", MODEL, upload.source(choices), *flag_words(choices)


answers_for = lru_cache(maxsize=2)(Answers)

"""A log: one long table of readings, each row of which is answered from the last few."""

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.base.remedies import remedy
from ceptron.data.inputs.recordings import Recordings
from ceptron.data.recordings.features import span_edges
from ceptron.data.recordings.given import Recording, Windowing, are_recordings
from ceptron.data.recordings.tables import conform_recordings, learn_recordings
from ceptron.data.schema import Schema
from ceptron.data.sources import Tabular
from ceptron.data.table import Table, transferred


class Logs(Recordings):
    name = "one log"
    sample_noun = row_noun = "row"
    counting, compact_classes = ", counting from 1", False
    reason_words = Recordings.reason_words | {
        "range": "a reading outside the training range",
        "mahalanobis": "readings that do not go together as they did in training",
        "nearest_cluster": "far from every stretch of the training log",
        "unseen": "too few rows before it, or a sensor without a value",
    }

    @classmethod
    def holds(cls, X: Tabular, windowing: Windowing) -> bool:
        return any(windowing.checked()) and not are_recordings(X)

    @classmethod
    def describes(cls, schema: Schema) -> bool:
        return schema.recordings is not None and schema.recordings.is_log

    @classmethod
    def learn(cls, X: Tabular, windowing: Windowing, notices: list[Notice]) -> Table:
        if windowing.step not in (None, 1):
            advice = remedy("Leave out {step}, or give a list of recordings.")
            raise CeptronError("One table is one log, which has an answer for each row.", advice)
        return learn_recordings(_as_log(X), windowing._replace(step=1), notices, log=True)

    def conform(self, X: Tabular, notices: list[Notice], reader: str) -> Table:
        if are_recordings(X):
            raise CeptronError(
                "X holds recordings, but the model was trained on one log. Give it one table.",
                code="other kind of input",
            )
        return transferred(conform_recordings(_as_log(X), self.schema, notices))

    @property
    def memory(self) -> int:
        return self.sampling.window

    def summary(self) -> list[str]:
        return [f"It answers each row from the last {self.memory:,}.", *super().summary()[1:]]

    @property
    def key_names(self) -> list[str]:
        return []

    @property
    def level_columns(self) -> np.ndarray:
        return self.families["latest"]

    @property
    def range_columns(self) -> np.ndarray:
        return self.level_columns

    def levels(self, cells: np.ndarray) -> np.ndarray:
        lengths = np.diff(span_edges(self.memory))
        spans = self._by_sensor(cells[:, self._columns_of("latest", len(lengths))])
        return spans.repeat(lengths, axis=2)[..., ::-1]

    def input_values(self, cells: np.ndarray) -> np.ndarray:
        return cells[:, self.level_columns]


def _as_log(X: Tabular) -> list[Recording]:
    return [X if isinstance(X, Recording) else Recording(X, "the log")]

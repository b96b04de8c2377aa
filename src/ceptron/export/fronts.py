"""The front stage of an export: from what its user gives, to the cells at which the graphs start.

Each kind of input has one, and nothing else among the exports asks which kind it has.
"""

from typing import TYPE_CHECKING

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice
from ceptron.data.inputs import Logs, Recordings, Rows, Spectra
from ceptron.export import precision
from ceptron.export.c.front import CFront
from ceptron.export.c.logs import CLog
from ceptron.export.c.parts import CParts
from ceptron.export.c.recordings import CRecordings
from ceptron.export.graph import Float, PredictionGraph, UnusualGraph
from ceptron.model.model import Model

if TYPE_CHECKING:
    from ceptron.export.onnx.file import OnnxFile

FEATURE_TOLERANCE = 1e-3  # for recordings, whose running sums round more than one row does


class Front:
    """The front stage for rows and spectra, whose values are the cells."""

    takes = "values"
    has_formula = True
    c_front = CFront  # the functions of the C, with their state and their comment

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def real(self) -> Float:
        """The type of the raw inputs and of predicted numbers."""
        return np.float64 if self.needs_double() else np.float32

    def needs_double(self) -> bool:
        """Tell whether float32 would blur the inputs or the predictions."""
        return precision.blurs_targets(self.model.target) or precision.blurs_cells(self.model)

    def onnx_cells(self, file: "OnnxFile", notices: list[Notice]) -> str:
        """Give the file its inputs, and return the name of the cells that they make."""
        from ceptron.export.onnx.rows import row_cells

        return row_cells(file, notices)

    def c_parts(self, real: Float, checked: bool, prefix: str = "model") -> CParts:
        """Plan the C for inputs of type `real`, with the checks for unusual rows or without."""
        checks = UnusualGraph(self.model, real) if checked else None
        return CParts(self.c_front, PredictionGraph(self.model, real), checks, prefix)


class RecordingsFront(Front):
    """The front stage for recordings, which go in as raw readings."""

    takes = "readings"
    has_formula = False
    c_front = CRecordings

    def __init__(self, model: Model) -> None:
        self.model, self.sampling = model, Recordings(model.schema).sampling

    def needs_double(self) -> bool:
        # Unless they are precise, the readings were rounded to float32 in training too.
        target = self.model.target
        return self.sampling.precise or precision.blurs_targets(target, FEATURE_TOLERANCE)

    def onnx_cells(self, file: "OnnxFile", notices: list[Notice]) -> str:
        from ceptron.export.onnx.recordings import recording_cells

        return recording_cells(file, self.sampling)


class LogFront(RecordingsFront):
    """The front stage for a log, whose latest row gets the answer."""

    c_front = CLog


FRONTS = {Rows: Front, Spectra: Front, Recordings: RecordingsFront, Logs: LogFront}


def front_of(model: Model) -> Front:
    """Return the front stage for the model's kind of input."""
    if (front := FRONTS.get(type(model.kind))) is None:
        raise CeptronError(f"A model of {model.kind.name} cannot be exported. Save it instead.")
    return front(model)


def needed_float(model: Model) -> Float:
    """Return the type of the raw inputs and of the predicted numbers of the model's exports."""
    return front_of(model).real

"""Values of an ONNX graph on which arithmetic adds operators, so that code reads as NumPy does."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ceptron.export.onnx.builder import OPERATORS, OnnxBuilder

END = 2**62  # of a slice
UFUNCS = OPERATORS | {"floor": "Floor", "less": "Less"}


class Tensor(NDArrayOperatorsMixin):
    """A named value, whose rows are readings or samples."""

    def __init__(self, builder: OnnxBuilder, name: str) -> None:
        self.builder, self.name = builder, name

    def op(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        """Add an operator whose first input this is."""
        return self._made(operator, self, *others, **attributes)

    def _made(self, operator: str, *operands: Any, **attributes: Any) -> "Tensor":
        names = [one.name if isinstance(one, Tensor) else one for one in operands]
        return Tensor(self.builder, self.builder(operator, *names, **attributes))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **_: Any) -> "Tensor":
        operands = [one if isinstance(one, Tensor) else np.asarray(one, float) for one in inputs]
        return self._made(UFUNCS[ufunc.__name__], *operands)

    def cast(self, dtype: type) -> "Tensor":
        """Convert it to another type."""
        return Tensor(self.builder, self.builder.cast(self.name, dtype))

    def rows(self, positions: "Tensor") -> "Tensor":
        """Pick rows by a column of whole numbers."""
        return self.op("Gather", positions.cast(np.int64).op("Reshape", [-1]))

    def sliced(self, start: int, stop: int = END) -> "Tensor":
        """Pick a stretch of rows."""
        return self.op("Slice", [start], [stop], [0])

    def length(self) -> "Tensor":
        """Count the rows."""
        return self.op("Shape").op("Gather", 0).cast(float)

    def delayed(self, lag: int = 1) -> "Tensor":
        """Move the rows down, with zeros at the top."""
        return self.op("Pad", [lag, 0, 0, 0]).sliced(0, -lag)

    def total(self) -> "Tensor":
        """Sum the rows."""
        return self.op("ReduceSum", [0])

    def counted(self) -> "Tensor":
        """Make a column of the whole numbers below this one."""
        return self._made("Range", 0.0, self, 1.0).op("Unsqueeze", [1])

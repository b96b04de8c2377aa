"""The memory that a distilled model's C may take."""

from dataclasses import dataclass, replace

from ceptron.export import c_parts
from ceptron.export.c_memory import CORTEX, buffer_bytes, feature_bytes, own_bytes, whole_bytes
from ceptron.export.c_parts import CParts
from ceptron.export.graph import Float, UnusualGraph
from ceptron.model.model import Model

SMALL_CHIP = 32 * 1024  # bytes of flash, beside which there are only 2 kB of RAM
BUFFER_BYTES, BUFFER_BYTES_BESIDE_STATE = 1000, 400


@dataclass(frozen=True)
class Budget:
    max_bytes: int
    real: Float
    whole: bool  # the maths library counts, and so does the RAM of a small chip
    checked: bool = True  # the check for unusual rows counts

    def size(self, model: Model) -> int:
        return (whole_bytes if self.whole else own_bytes)(c_parts(model, self.real, self.checked))

    def allows(self, model: Model) -> bool:
        parts = c_parts(model, self.real, self.checked)
        if not self.whole:
            return own_bytes(parts) <= self.max_bytes
        return whole_bytes(parts) <= self.max_bytes and buffer_bytes(parts) <= self.buffers(model)

    def allows_checks(self, model: Model, max_bytes: float) -> bool:
        """Tell whether the tables and the code of the checks alone fit in `max_bytes`."""
        parts = CParts(UnusualGraph(model, self.real))
        size = own_bytes(parts) - feature_bytes(parts, CORTEX)
        return size <= max_bytes and buffer_bytes(parts) <= self.buffers(model)

    def ever_looser(self, model: Model) -> list["Budget"]:
        """Each is for when no network fits the one before. The last, of rows, is for a formula."""
        unchecked = replace(self, checked=False)
        network_alone = [] if model.schema.recordings else [replace(unchecked, whole=False)]
        return [self, unchecked, *network_alone]

    def buffers(self, model: Model) -> float:
        """The most RAM for values in between."""
        if self.max_bytes > SMALL_CHIP:
            return float("inf")
        return BUFFER_BYTES_BESIDE_STATE if model.schema.recordings else BUFFER_BYTES

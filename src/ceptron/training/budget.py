"""The memory that a distilled model's C may take."""

from dataclasses import dataclass, replace

from ceptron.export import c_parts
from ceptron.export.c_memory import buffer_bytes, own_bytes, whole_bytes
from ceptron.export.graph import Float
from ceptron.model.model import Model

SMALL_CHIP = 32 * 1024  # bytes of flash, beside which there are only 2 kB of RAM
BUFFER_BYTES, BUFFER_BYTES_BESIDE_STATE = 1000, 400
LEAST_OWN = 1500  # about the bytes of the smallest network, with the check of its range


@dataclass(frozen=True)
class Budget:
    max_bytes: int
    real: Float
    # Besides the network, the maths library counts, the check for unusual rows, and a chip's RAM.
    whole: bool

    def size(self, model: Model) -> int:
        return (whole_bytes if self.whole else own_bytes)(c_parts(model, self.real, self.whole))

    def allows(self, model: Model) -> bool:
        parts = c_parts(model, self.real, self.whole)
        if not self.whole:
            return own_bytes(parts) <= self.max_bytes
        return whole_bytes(parts) <= self.max_bytes and buffer_bytes(parts) <= self.buffers(model)

    def fitting(self, model: Model) -> "Budget":
        """Of the network alone, if no C could be so small. That is for a formula."""
        parts = c_parts(model, self.real, checked=False)
        affordable = whole_bytes(parts) - own_bytes(parts) + LEAST_OWN <= self.max_bytes
        return replace(self, whole=affordable or bool(model.schema.recordings))

    def buffers(self, model: Model) -> float:
        """The most RAM for values in between."""
        if self.max_bytes > SMALL_CHIP:
            return float("inf")
        return BUFFER_BYTES_BESIDE_STATE if model.schema.recordings else BUFFER_BYTES

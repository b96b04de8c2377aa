"""The memory that a distilled model's C may take."""

from dataclasses import dataclass, replace

from ceptron.export.c.boards import UNO
from ceptron.export.c.parts import CParts
from ceptron.export.fronts import front_of
from ceptron.export.graph import Float, UnusualGraph
from ceptron.model.model import Model

SMALL_CHIP = 32 * 1024  # bytes of flash, beside which there are only 2 kB of RAM


@dataclass(frozen=True)
class Budget:
    """A limit on the flash, and what counts against it."""

    max_bytes: int
    real: Float
    whole: bool  # the maths library counts, and so does the RAM of a small chip
    checked: bool = True  # the check for unusual rows counts

    def size(self, model: Model) -> int:
        """Count the bytes of flash that the model takes from this budget."""
        parts = self._parts(model)
        return parts.memory.flash if self.whole else parts.own_bytes()

    def allows(self, model: Model) -> bool:
        """Tell whether the model fits."""
        parts = self._parts(model)
        if not self.whole:
            return parts.own_bytes() <= self.max_bytes
        if model.filters and self.max_bytes <= SMALL_CHIP and parts.memory.ram > UNO.ram:
            return False
        return parts.memory.flash <= self.max_bytes and self._spares_ram(parts)

    def allows_checks(self, model: Model, max_bytes: float) -> bool:
        """Tell whether the tables and the code of the checks alone fit in `max_bytes`."""
        parts = CParts(front_of(model).c_front, UnusualGraph(model, self.real))
        return parts.own_bytes(front=False) <= max_bytes and self._spares_ram(parts)

    def ever_looser(self, model: Model) -> list["Budget"]:
        """List budgets, each for when no network fits the one before. The last suits a formula."""
        unchecked = replace(self, checked=False)
        network_alone = [replace(unchecked, whole=False)] if front_of(model).has_formula else []
        return [self, unchecked, *network_alone]

    def _parts(self, model: Model) -> CParts:
        return front_of(model).c_parts(self.real, self.checked and model.detector is not None)

    def _spares_ram(self, parts: CParts) -> bool:
        return self.max_bytes > SMALL_CHIP or parts.buffer_bytes <= parts.front.spare_bytes

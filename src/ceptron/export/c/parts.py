"""What a model's C consists of. It is counted many times before it is spelled once."""

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.export.c.front import CFront
from ceptron.export.c.library import CLibrary
from ceptron.export.c.memory import AVR, CORTEX, Chip, Memory
from ceptron.export.c.program import CProgram
from ceptron.export.graph import Graph

NAME_BYTES, AVR_NAME_BYTES = 8, 3  # beside a class's letters: a pointer, a zero, any alignment
FRAMES, SINE_FRAMES = 200, 600  # bytes of stack besides the buffers; and what a sine adds
# On a Cortex-M, double multiplies our code and the maths functions, and adds its own arithmetic.
DOUBLE_CODE, DOUBLE_FUNCTIONS, DOUBLE_ARITHMETIC = 1.3, 1.5, 8000


class CParts:
    """The front stage, the programs by their signatures, and the library that they all share."""

    def __init__(
        self, front: type[CFront], graph: Graph, checks: Graph | None = None, prefix: str = "model"
    ) -> None:
        self.model, self.needs_double = graph.model, graph.real is np.float64
        self.library = CLibrary(prefix)
        self.front = front(graph, self.library, checks is not None)
        self._front_code = self.library.code.copy()
        graphs = [graph, checks] if checks else [graph]
        self.programs = {
            signature: CProgram(own, self.library, self.front)
            for signature, own in zip(self.front.signatures, graphs, strict=True)
        }
        labels = self.model.labels
        self.classes = labels.classes if labels.task == "classification" else ()
        self._letters = sum(len(str(one).encode(errors="replace")) for one in self.classes)
        self.buffer_bytes = max(program.buffer_bytes for program in self.programs.values())

    def own_bytes(self, chip: Chip = CORTEX, front: bool = True) -> int:
        """Estimate the flash of the tables and the code, without the maths library."""
        tables = sum(
            values.size * (chip.integer if values.dtype == np.int32 else values.itemsize)
            for values in self.library.constants.values()
        )
        tally = self.library.code if front else self.library.code - self._front_code
        code = sum(chip.code[thing] * count for thing, count in tally.items())
        names = self._letters + NAME_BYTES * len(self.classes)
        return tables + names + round(code * (DOUBLE_CODE if self.needs_double else 1))

    @cached_property
    def memory(self) -> Memory:
        """The flash and the RAM. AVR has no double."""
        flash, maths = {}, self.library.maths
        for chip in [CORTEX] if self.needs_double else [AVR, CORTEX]:
            functions = sum(chip.maths[name] for name in maths)
            if self.needs_double:
                functions = round(DOUBLE_FUNCTIONS * functions) + DOUBLE_ARITHMETIC
            flash[chip.name] = self.own_bytes(chip) + chip.arithmetic + functions
        stack = self.buffer_bytes + self.front.stack_bytes + FRAMES + SINE_FRAMES * ("sin" in maths)
        names = self._letters + AVR_NAME_BYTES * len(self.classes)
        return Memory(flash, self.front.state_bytes, stack, names)

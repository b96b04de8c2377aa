"""What a model's C consists of. It is counted many times before it is spelled once."""

from dataclasses import replace

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.export.c.front import CFront
from ceptron.export.c.library import CLibrary
from ceptron.export.c.memory import AVR, CORTEX, FRAMES, SINE_FRAMES, Chip, Memory
from ceptron.export.c.program import CProgram
from ceptron.export.graph import Graph

NAME_BYTES = 8  # beside a class's letters: its pointer, its closing zero and its alignment


class CParts:
    """The front stage, the programs by their signatures, and the library that they all share."""

    def __init__(
        self, front: type[CFront], graph: Graph, checks: Graph | None = None, prefix: str = "model"
    ) -> None:
        self.model, self.needs_double = graph.model, graph.real is np.float64
        self.library = CLibrary(prefix)
        self.front = front(graph, self.library, checks is not None)
        self._front_code = replace(self.library.code)
        graphs = [graph, checks] if checks else [graph]
        self.programs = {
            signature: CProgram(own, self.library, self.front.cell)
            for signature, own in zip(self.front.signatures, graphs, strict=True)
        }
        labels = self.model.labels
        self.classes = labels.classes if labels.task == "classification" else ()

    def own_bytes(self, chip: Chip) -> int:
        """Estimate the flash of the tables and the code, without the maths library."""
        tables = sum(map(chip.table_bytes, self.library.constants.values()))
        return tables + self._names + chip.code_bytes(self.library.code, self.needs_double)

    @cached_property
    def memory(self) -> Memory:
        """The flash and the RAM. AVR has no double."""
        double, maths = self.needs_double, self.library.maths
        buffers = max(program.buffer_bytes for program in self.programs.values())
        return Memory(
            {
                chip.name: self.own_bytes(chip) + chip.library_bytes(maths, double)
                for chip in ([CORTEX] if double else [AVR, CORTEX])
            },
            own=self.own_bytes(CORTEX),
            front=CORTEX.code_bytes(self._front_code, double),
            state=self.front.state_bytes,
            stack=buffers + self.front.stack_bytes + FRAMES + SINE_FRAMES * ("sin" in maths),
            buffers=buffers,
            names=self._names,
        )

    @cached_property
    def _names(self) -> int:
        return sum(len(str(label).encode(errors="replace")) + NAME_BYTES for label in self.classes)

"""The flash and the RAM that a model's C takes on a microcontroller.

The figures for code are a little above what GCC makes at -Os, with avr-libc and with newlib. The
tests link some models and compare.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

FRAMES, SINE_FRAMES = 200, 600  # bytes of stack besides the buffers; and what a sine adds
# On a Cortex-M, double multiplies our code and the maths functions, and adds its own arithmetic.
DOUBLE_CODE, DOUBLE_FUNCTIONS, DOUBLE_ARITHMETIC = 1.3, 1.5, 8000


@dataclass
class Code:
    """A tally of some code, which is kept as that is written."""

    lines: int = 0  # of generated code
    operations: int = 0  # in those lines: loops, tests, calls, casts, arithmetic and table reads
    statements: int = 0  # of the templates

    def add(self, other: "Code") -> None:
        """Count some more code."""
        self.lines += other.lines
        self.operations += other.operations
        self.statements += other.statements


class Chip(NamedTuple):
    """The bytes of flash that each thing takes on a family of chips."""

    name: str
    integer: int
    line: int
    operation: int
    statement: int
    arithmetic: int  # in software
    functions: dict[str, int]  # of the maths library

    def code_bytes(self, code: Code, double: bool) -> int:
        """Estimate the flash that some code takes."""
        size = self.line * code.lines + self.operation * code.operations
        return round((size + self.statement * code.statements) * (DOUBLE_CODE if double else 1))

    def table_bytes(self, values: np.ndarray) -> int:
        """Count the flash that a table takes."""
        return values.size * (self.integer if values.dtype == np.int32 else values.itemsize)

    def library_bytes(self, functions: set[str], double: bool) -> int:
        """Estimate the flash of the arithmetic and of these maths functions."""
        size = sum(self.functions[name] for name in functions)
        size = round(DOUBLE_FUNCTIONS * size) + DOUBLE_ARITHMETIC if double else size
        return self.arithmetic + size


AVR = Chip(
    "AVR", 2, 10, 27, 35, 1400,
    {"exp": 540, "log": 400, "sin": 360, "tanh": 700, "fmod": 250, "sqrt": 220},
)  # fmt: skip
# The M0, since it has no floating-point unit. One that has needs less.
CORTEX = Chip(
    "ARM Cortex-M", 4, 10, 8, 21, 4800,
    {"exp": 800, "log": 900, "sin": 4800, "tanh": 1250, "fmod": 750, "sqrt": 430},
)  # fmt: skip


@dataclass(frozen=True)
class Memory:
    """The bytes that a model's C takes."""

    flash_by_chip: dict[str, int]  # with the maths library, on each chip that can run it
    own: int  # of flash on a Cortex-M, without the library
    front: int  # of those, for the front stage
    state: int  # of RAM, which the caller owns
    stack: int
    buffers: int  # of the stack, for the values in between
    names: int  # of the classes, which AVR copies to RAM

    @property
    def flash(self) -> int:
        """The most flash on any chip."""
        return max(self.flash_by_chip.values())

    @property
    def ram(self) -> int:
        """The most RAM on any chip."""
        return self.state + self.stack + self.names

    def lines(self) -> list[str]:
        """State the flash and the RAM in a sentence each."""
        by_chip = [f"{size:,} on {name}" for name, size in self.flash_by_chip.items()]
        uses = {
            "of state": self.state,
            "of stack": self.stack,
            "for the classes' names on AVR": self.names,
        }
        return [
            f"Flash: about {self.flash:,} bytes, with the maths library, at -Os: "
            f"{' and '.join(by_chip)}.",
            f"RAM: about {self.ram:,} bytes: "
            f"{', '.join(f'{size:,} {use}' for use, size in uses.items() if size)}.",
        ]

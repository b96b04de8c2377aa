"""The flash and the RAM that a model's C takes on a microcontroller.

The figures for code are a little above what GCC makes at -Os, with avr-libc and with newlib. The
tests link some models and compare.
"""

import re
from typing import NamedTuple

import numpy as np

from ceptron.export.c_parts import CParts

FRAMES, FEATURE_FRAMES, SINE_FRAMES = 200, 120, 600  # of stack, besides the buffers
DOUBLE_CODE, DOUBLE_FUNCTIONS, DOUBLE_ARITHMETIC = 1.3, 1.5, 8000  # on a Cortex-M


class Chip(NamedTuple):
    """Bytes of flash for each thing."""

    name: str
    integer: int
    line: int  # of a program
    call: float
    statement: int  # of a helper
    features: tuple[int, int, int]  # of recordings; and what a clock and a window add
    arithmetic: int  # in software
    functions: dict[str, int]


AVR = Chip(
    "AVR", 2, 10, 27, 35, (4200, 800, 400), 1400,
    {"exp": 540, "log": 400, "sin": 360, "tanh": 700, "fmod": 250, "sqrt": 220},
)  # fmt: skip
# The M0, since it has no floating-point unit. One that has needs less.
CORTEX = Chip(
    "ARM Cortex-M", 4, 10, 8, 21, (1800, 350, 150), 4800,
    {"exp": 800, "log": 900, "sin": 4800, "tanh": 1250, "fmod": 750, "sqrt": 430},
)  # fmt: skip


def own_bytes(parts: CParts, chip: Chip = CORTEX) -> int:
    """Its tables and its code, without the library's."""
    tables = sum(
        values.size * (chip.integer if values.dtype == np.int32 else values.itemsize)
        for values in parts.library.constants.values()
    )
    lines = [line for program in parts.programs for line in program.body]
    code = chip.line * len(lines) + chip.call * sum(line.count("(") for line in lines)
    code += chip.statement * sum(text.count(";") for text in parts.library.functions.values())
    code *= DOUBLE_CODE if parts.needs_double else 1
    return tables + _name_bytes(parts) + round(code) + feature_bytes(parts, chip)


def feature_bytes(parts: CParts, chip: Chip) -> int:
    schema = parts.model.schema.recordings
    code = np.dot(chip.features, [1, bool(schema.clock), bool(schema.window)]) if schema else 0
    return round(code * (DOUBLE_CODE if parts.needs_double else 1))


def _name_bytes(parts: CParts) -> int:
    labels = parts.model.labels
    classes = labels.classes if labels.task == "classification" else ()
    return sum(len(str(label).encode(errors="replace")) + 8 for label in classes)


def _maths_functions(parts: CParts) -> set[str]:
    text = "".join([*parts.library.functions.values(), parts.features])
    return set(re.findall(rf"\b({'|'.join(AVR.functions)})f?\(", text))


def flash_by_chip(parts: CParts) -> dict[str, int]:
    """With the maths library. AVR has no double."""
    sizes = {}
    for chip in [CORTEX] if parts.needs_double else [AVR, CORTEX]:
        functions = sum(chip.functions[name] for name in _maths_functions(parts))
        if parts.needs_double:
            functions = round(DOUBLE_FUNCTIONS * functions) + DOUBLE_ARITHMETIC
        sizes[chip.name] = own_bytes(parts, chip) + chip.arithmetic + functions
    return sizes


def whole_bytes(parts: CParts) -> int:
    return max(flash_by_chip(parts).values())


def buffer_bytes(parts: CParts) -> int:
    return max(program.buffer_bytes for program in parts.programs)


def memory_lines(parts: CParts) -> list[str]:
    stack = buffer_bytes(parts) + FRAMES + (SINE_FRAMES if "sin" in _maths_functions(parts) else 0)
    state, names = 0, _name_bytes(parts)
    if recordings := parts.recordings:
        state = recordings.state_bytes
        stack += FEATURE_FRAMES + (recordings.summary_bytes if recordings.overlapping else 0)
    uses = {"of state": state, "of stack": stack, "for the classes' names on AVR": names}
    by_chip = [f"{size:,} on {name}" for name, size in flash_by_chip(parts).items()]
    return [
        f"Flash: about {whole_bytes(parts):,} bytes, with the maths library, at -Os: "
        f"{' and '.join(by_chip)}.",
        f"RAM: about {sum(uses.values()):,} bytes: "
        f"{', '.join(f'{size:,} {use}' for use, size in uses.items() if size)}.",
    ]

"""C99 in one file that needs no other, with no heap, and a header to go beside it."""

import re
import textwrap

from ceptron.base.errors import CeptronError, shorten
from ceptron.base.outputs import HEADER_MARK
from ceptron.export.c import templates
from ceptron.export.c.boards import AVR_REACH
from ceptron.export.c.comment import comment
from ceptron.export.c.library import C_TYPES, c_literals
from ceptron.export.c.memory import AVR
from ceptron.export.c.parts import CParts
from ceptron.export.c.program import CProgram

LONGEST_STRING = 4095  # bytes that a C99 compiler must accept


def c_prefix(name: str) -> str:
    """Turn a file's name into the start of every symbol, so that several models link together."""
    prefix = re.sub(r"[\W_]+", "_", name, flags=re.ASCII).strip("_")[:40]
    return prefix if prefix[:1].isalpha() else f"model_{prefix}".rstrip("_")


def c_files(parts: CParts) -> tuple[str, str]:
    """Spell the source and its header."""
    prefix, front = parts.library.prefix, parts.front

    declarations, tables = [f"{signature};" for signature in front.public], []
    if parts.classes:
        classes = f"const char *const {prefix}_classes[{len(parts.classes)}]"
        declarations.append(f"extern {classes};")
        tables.append(_array(classes, [_string(label) for label in parts.classes], 1))
    for table, values in parts.library.constants.items():
        dtype = values.dtype.type
        declaration = f"static const {C_TYPES[dtype]} {table}[{len(values)}] CEPTRON_FLASH"
        tables.append(_array(declaration, c_literals(values), 7 if values.itemsize > 1 else 20))

    # The source repeats the header under one guard: it stands alone, yet both may be included.
    interface = "\n".join(
        [
            f"#ifndef CEPTRON_{prefix}_H\n#define CEPTRON_{prefix}_H",
            *([templates.NEEDS_DOUBLE] if parts.needs_double else []),
            *([front.types] if front.types else []),
            '\n#ifdef __cplusplus\nextern "C" {\n#endif',
            *declarations,
            "#ifdef __cplusplus\n}\n#endif\n\n#endif",
        ]
    )
    about = comment(parts, declarations)
    sections = [
        about,
        interface,
        templates.TOO_LARGE if parts.own_bytes(AVR) > AVR_REACH else "",
        templates.EXACT_MATHS,
        templates.PRELUDE,
        *tables,
        *parts.library.functions.values(),
        front.before,
        *(_definition(program, signature) for signature, program in parts.programs.items()),
        front.after,
        templates.USUAL_MATHS,
    ]
    source = "\n\n".join(section.strip() for section in sections if section)
    return f"{source}\n", f"{about}\n\n/* {HEADER_MARK} */\n{interface}\n"


def _definition(program: CProgram, signature: str) -> str:
    buffers = [f"{C_TYPES[one.dtype]} {one.name}[{one.size}];" for one in program.buffers]
    body = textwrap.indent("\n".join(buffers + program.body), "    ")
    return f"{signature}\n{{\n{body}\n}}"


def _array(declaration: str, items: list[str], per_line: int) -> str:
    lines = [", ".join(items[at : at + per_line]) for at in range(0, len(items), per_line)]
    return declaration + " = {\n" + "".join(f"    {line},\n" for line in lines) + "};"


def _string(label: object) -> str:
    data = str(label).encode(errors="replace")
    if len(data) > LONGEST_STRING:
        raise CeptronError(
            f"The class {shorten(str(label))!r} is too long for a C string. Shorten it."
        )
    return (
        '"'
        + "".join(chr(b) if 32 <= b < 127 and chr(b) not in '"\\?*' else f"\\{b:03o}" for b in data)
        + '"'
    )

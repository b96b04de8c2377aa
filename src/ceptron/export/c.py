"""C99 in one file, with no heap and no header but <math.h>."""

import re
import textwrap

from ceptron.base.errors import CeptronError, shorten
from ceptron.export.c_program import C_TYPES, CProgram, c_literal
from ceptron.export.graph import Graph
from ceptron.export.wording import blank_words, meaning, quoted, title
from ceptron.model.detector import REASONS

LONGEST_STRING = 4095  # bytes that a C99 compiler must accept
OUTPUTS = {
    "classification": (
        "Outputs are probabilities. The function returns the number of the likeliest class."
    ),
    "multilabel": "Outputs are probabilities. A label applies where its probability exceeds 0.5.",
    "regression": "Outputs are in the targets' own units.",
}


def c_source(graph: Graph, checks: Graph | None, name: str) -> str:
    """Every symbol starts with `name`, so that several models link together."""
    prefix = re.sub(r"[\W_]+", "_", name, flags=re.ASCII).strip("_")[:40]
    if not prefix[:1].isalpha():
        prefix = f"model_{prefix}".rstrip("_")
    program, labels = CProgram(graph, prefix), graph.model.labels
    classifies = labels.task == "classification"

    inputs = f"const {C_TYPES[graph.real]} input[{len(graph.model.schema.columns)}]"
    outputs = f"{C_TYPES[graph.dtype(graph.output)]} output[{graph.output.width}]"
    signature = f"{'int' if classifies else 'void'} {prefix}_predict({inputs}, {outputs})"
    declarations, definitions = [signature + ";"], []
    if classifies:
        classes = f"const char *const {prefix}_classes[{len(labels.classes)}]"
        declarations.append(f"extern {classes};")
        definitions.append(_array(classes, [_string(label) for label in labels.classes], 1))
    definitions += _definitions(program, signature)
    checker = CProgram(checks, f"{prefix}_unusual") if checks else None
    if checker:
        declarations.append(f"int {prefix}_unusual({inputs});")
        definitions += _definitions(checker, declarations[-1].rstrip(";"))

    sections = [
        "/*\n"
        + "".join(f" * {line}".rstrip() + "\n" for line in _comment(program, checker, declarations))
        + " */",
        "#include <math.h>",
        "\n".join(
            [
                '#ifdef __cplusplus\nextern "C" {\n#endif',
                *declarations,
                "#ifdef __cplusplus\n}\n#endif",
            ]
        ),
        *definitions,
    ]
    return "\n\n".join(sections) + "\n"


def _definitions(program: CProgram, signature: str) -> list[str]:
    """Its constants, its helpers and the function itself."""
    constants = []
    for name, values in program.constants.items():
        dtype = values.dtype.type
        literals = [c_literal(value, dtype) for value in values]
        declaration = f"static const {C_TYPES[dtype]} {name}[{len(values)}]"
        constants.append(_array(declaration, literals, 7))
    buffers = [f"{C_TYPES[one.dtype]} {one.name}[{one.size}];" for one in program.buffers]
    body = textwrap.indent("\n".join(buffers + program.body), "    ")
    return [*constants, *program.functions.values(), f"{signature}\n{{\n{body}\n}}"]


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


def _check_comment(checker: CProgram | None) -> list[str]:
    if checker is None:
        return []
    return [
        f"{checker.prefix} returns 0 for an ordinary row. Otherwise do not trust the answer:",
        *(f"    {number}  {reason}" for number, reason in enumerate(REASONS, 1)),
        f"It takes {checker.flash_bytes:,} bytes of the flash below.",
        "",
    ]


def _comment(program: CProgram, checker: CProgram | None, declarations: list[str]) -> list[str]:
    model, programs = program.graph.model, [program, *filter(None, [checker])]
    flash, stack = (
        sum(one.flash_bytes for one in programs),
        max(one.stack_bytes for one in programs),
    )
    lines = [title(model), "", *(f"    {line}" for line in declarations), ""]
    lines.append(
        "Inputs are raw values, in this order. NAN is a blank, and -1 a category that is not "
        "listed."
    )
    for at, column in enumerate(model.schema.columns):
        lines.append(f"    input[{at}]  {quoted(column.name)}: {meaning(column)}")
        lines += [f"        {code} = {quoted(word)}" for code, word in enumerate(column.categories)]
    return [
        *lines,
        *blank_words(model.schema),
        "",
        OUTPUTS[model.labels.task],
        *(f"    output[{at}]  {quoted(name)}" for at, name in enumerate(model.labels.outputs)),
        "",
        *_check_comment(checker),
        f"Flash: about {flash:,} bytes, besides the functions of <math.h>.",
        f"RAM: about {stack:,} bytes of stack. No heap and no state, so it is reentrant.",
        "Link with -lm. Do not compile with -ffast-math, which cannot tell a blank.",
    ]

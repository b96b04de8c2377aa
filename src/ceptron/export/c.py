"""C99 in one file, with no heap and no header but <math.h>."""

import re
import textwrap
from string import Template
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, shorten
from ceptron.export.c_library import FUNCTIONS
from ceptron.export.precision import needs_double
from ceptron.export.wording import meaning, quoted, title
from ceptron.model.model import Model
from ceptron.model.network import Network
from ceptron.model.target import Target
from ceptron.preprocessing.encoder import (
    Binned,
    Blanks,
    Cycle,
    Encoder,
    OneHot,
    Operation,
    Projected,
    Scaled,
)

DTYPES: dict[str, Any] = {
    "float": np.float32,
    "double": np.float64,
    "int": np.int32,
    "long": np.int32,
}
LONGEST_STRING = 4095  # bytes that a C99 compiler must accept
# Of machine code, a little more than GCC makes for a Cortex-M at -Os.
STATEMENT_BYTES, FUNCTION_BYTES, FRAME_BYTES = 40, 80, 256


def _literal(value: Any, kind: str) -> str:
    return str(DTYPES[kind](value)) + "f" * (kind == "float")


def _string(label: Any) -> str:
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


class Program:
    """The constants, functions, buffers and statements of one model.

    They are counted before they are spelled.
    """

    def __init__(self, model: Model, prefix: str = "model", double: bool | None = None) -> None:
        self.model, self.prefix = model, prefix
        self.real = "double" if (needs_double(model) if double is None else double) else "float"
        self.narrow = "(float)" * (self.real == "double")
        self.arrays: list[tuple[str, np.ndarray]] = []
        self.called: set[str] = set()
        self.buffers: dict[str, tuple[str, int]] = {}
        self.body: list[str] = []

        width = model.target.width
        self._loop(width, f"{self._buffer('scores', width)}[j] = 0.0f;")
        for at, encoder in enumerate(model.encoders):
            self._encode(encoder)
            for member in (member for member in model.members if member.encoder == at):
                result = self._forward(member.network)
                self._loop(width, f"scores[j] += {_literal(member.weight, 'float')} * {result}[j];")
        self.body.append("")
        if model.calibration:
            scale, shift = (
                _literal(model.calibration.scale, "float"),
                self._array("float", model.calibration.shift),
            )
            self._loop(width, f"scores[j] = scores[j] * {scale} + {shift}[j];")
        self._activate(model.target.activation, "scores", width)
        self._decode(model.target)

    @property
    def flash_bytes(self) -> int:
        """Constants and code, without the C library's own functions."""
        labels = self.model.target.labels
        names = sum(
            len(str(label).encode(errors="replace")) + 8
            for label in labels.classes
            if labels.task == "classes"
        )
        code = STATEMENT_BYTES * sum(map(bool, self.body)) + FUNCTION_BYTES * (len(self.called) + 1)
        return (
            sum(array.nbytes for _, array in self.arrays)
            + names
            + code * (3 if self.narrow else 2) // 2
        )

    @property
    def stack_bytes(self) -> int:
        return (
            sum(np.dtype(DTYPES[kind]).itemsize * size for kind, size in self.buffers.values())
            + FRAME_BYTES
        )

    def _array(self, kind: str, values: Any) -> str:
        self.arrays.append((kind, np.asarray(values, DTYPES[kind]).ravel()))
        return f"{self.prefix}_k{len(self.arrays)}"

    def _buffer(self, name: str, size: int, kind: str = "float") -> str:
        self.buffers[name] = kind, max(size, self.buffers.get(name, (kind, 0))[1])
        return name

    def _call(self, function: str, *arguments: Any) -> str:
        self.called.add(function)
        return f"{self.prefix}_{function}({', '.join(map(str, arguments))})"

    def _loop(self, count: int, statement: str) -> None:
        self.body.append(f"for (int j = 0; j < {count}; j++) {statement}")

    def _cell(self, columns: np.ndarray) -> str:
        return (
            "input[j]"
            if np.array_equal(columns, range(len(columns)))
            else f"input[{self._array('int', columns)}[j]]"
        )

    def _scaled(self, part: Scaled) -> str:
        terms = self._array(self.real, np.column_stack([part.fill, part.center, part.scale]))
        return self._call(
            "scaled",
            self._cell(part.columns),
            f"{terms} + 3 * j",
            _literal(part.softness, self.real),
        )

    def _encode(self, encoder: Encoder) -> None:
        self.body.append("")
        self._buffer("x", encoder.width)
        at = 0
        for part in encoder.parts:
            self._operation(part, at)
            at += part.width

    def _operation(self, part: Operation, at: int) -> None:
        out = f"x[{at} + j]" if at else "x[j]"
        match part:
            case Scaled():
                self._loop(part.width, f"{out} = {self.narrow}{self._scaled(part)};")
            case Projected(source=source):
                self._loop(
                    source.width,
                    f"{self._buffer('u', source.width, self.real)}[j] = {self._scaled(source)};",
                )
                terms = self._array(self.real, np.vstack([part.offset, part.matrix]).T)
                self.body.append(
                    self._call("project", "u", source.width, f"x + {at}", part.width, terms) + ";"
                )
            case Binned():
                fill, knots = (
                    self._array(self.real, part.fill),
                    self._array(self.real, np.concatenate(part.knots)),
                )
                ends = self._array("long", np.cumsum([0, *map(len, part.knots)]))
                own = f"{knots} + {ends}[j]", f"(int)({ends}[j + 1] - {ends}[j])"
                self._loop(
                    part.width,
                    f"{out} = "
                    f"{self._call('position', self._cell(part.columns), fill + '[j]', *own)};",
                )
            case Blanks():
                self._loop(part.width, f"{out} = isnan({self._cell(part.columns)}) ? 1.0f : 0.0f;")
            case OneHot():
                miss = (
                    f"fabs{'f' * (not self.narrow)}(input[{part.column}] - "
                    f"{self._array(self.real, part.codes)}[j])"
                )
                self._loop(
                    part.width, f"{out} = {miss} < {_literal(0.5, self.real)} ? 1.0f : 0.0f;"
                )
            case Cycle():
                self.body.append(
                    self._call("cycle", f"input[{part.column}]", float(part.period), f"x + {at}")
                    + ";"
                )

    def _forward(self, network: Network) -> str:
        """Returns the buffer that then holds the scores."""
        source = "x"
        if curves := network.curves:
            source = self._buffer("a", network.sizes[0])
            tables = self._array("int", curves.knots), self._array("float", curves.table)
            call = self._call(
                "curves", "x", network.n_inputs, source, len(curves.knots), curves.units, *tables
            )
            self.body.append(call + ";")
        for n, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
            if n:
                self._activate(network.activations[n - 1], source, len(weights))
            out = self._buffer("b" if source == "a" else "a", len(biases))
            terms = self._array("float", np.vstack([biases, weights]).T)
            self.body.append(
                self._call("layer", source, len(weights), out, len(biases), terms) + ";"
            )
            source = out
        return source

    def _activate(self, name: str, buffer: str, count: int) -> None:
        if name != "identity":
            self.body.append(self._call(name, buffer, count) + ";")

    def _decode(self, target: Target) -> None:
        task, width = target.labels.task, target.width
        kind = self.real if task == "numbers" else "float"
        value = "(double)" * (kind == "double") + "scores[j]"
        if not target.unscaled:
            value = (
                f"{self._array(kind, target.offset)}[j] + {self._array(kind, target.scale)}[j] * "
                f"{value}"
            )
        self._loop(width, f"output[j] = {value};")
        bounds = target.inner_bounds(DTYPES[kind]) if task == "numbers" else (0.0, 1.0)
        if task != "classes" or target.single:
            for sign, bound in zip("<>", bounds, strict=True):
                if np.isfinite(bound):
                    self._loop(
                        width,
                        "if (output[j] {0} {1}) output[j] = {1};".format(
                            sign, _literal(bound, kind)
                        ),
                    )
        if target.single:
            self.body += ["output[1] = output[0];", "output[0] = 1.0f - output[1];"]
        elif task == "classes" and not target.normalised:
            self.body.append(self._call("normalise", "output", width) + ";")
        if task == "classes":
            self.body.append("int best = 0;")
            self._loop(len(target.labels.classes), "if (output[j] > output[best]) best = j;")
            self.body.append("return best;")


def c_source(model: Model, name: str) -> str:
    """Every symbol starts with `name`, so that several models link together."""
    prefix = re.sub(r"[\W_]+", "_", name, flags=re.ASCII).strip("_")[:40]
    prefix = prefix if prefix[:1].isalpha() else f"model_{prefix}".rstrip("_")
    program, labels = Program(model, prefix), model.target.labels
    results = labels.classes if labels.task == "classes" else labels.names
    signature = (
        f"{'int' if labels.task == 'classes' else 'void'} {prefix}_predict(const {program.real} "
        f"input[{len(model.schema.columns)}], "
        f"{program.real if labels.task == 'numbers' else 'float'} output[{len(results)}])"
    )
    declarations, definitions = [signature + ";"], []
    if labels.task == "classes":
        declarations.append(f"extern const char *const {prefix}_classes[{len(results)}];")
        strings = "".join(f"    {_string(label)},\n" for label in results)
        definitions.append(f"const char *const {prefix}_classes[{len(results)}] = {{\n{strings}}};")
    for number, (kind, array) in enumerate(program.arrays, 1):
        literals = [_literal(value, kind) + "," for value in array]
        lines = "".join(
            f"    {' '.join(literals[at : at + 7])}\n" for at in range(0, len(literals), 7)
        )
        definitions.append(f"static const {kind} {prefix}_k{number}[{len(array)}] = {{\n{lines}}};")
    words = {
        "p": prefix,
        "real": program.real,
        "f": "f" * (not program.narrow),
        "narrow": program.narrow,
    }
    functions = [
        Template(text).substitute(words).strip()
        for key, text in FUNCTIONS.items()
        if key in program.called
    ]
    body = [
        *(f"{kind} {buffer}[{size}];" for buffer, (kind, size) in program.buffers.items()),
        *program.body,
    ]
    sections = [
        "/*\n"
        + "".join(f" * {line}".rstrip() + "\n" for line in _header(program, declarations, results))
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
        *functions,
        signature + "\n{\n" + textwrap.indent("\n".join(body), "    ") + "\n}\n",
    ]
    return "\n\n".join(sections)


def _header(program: Program, declarations: list[str], results: tuple[Any, ...]) -> list[str]:
    model, task = program.model, program.model.target.labels.task
    lines = [title(model), "", *(f"    {line}" for line in declarations), ""]
    lines += [
        "Inputs are raw values, in this order. "
        "NAN is a blank, and -1 a category that is not listed."
    ]
    for at, column in enumerate(model.schema.columns):
        lines.append(f"    input[{at}]  {quoted(column.name)}: {meaning(column)}")
        lines += [f"        {code} = {quoted(word)}" for code, word in enumerate(column.categories)]
    outputs = {
        "classes": (
            "Outputs are probabilities. The function returns the number of the likeliest class."
        ),
        "tags": "Outputs are probabilities. A label applies where its probability exceeds 0.5.",
        "numbers": "Outputs are in the targets' own units.",
    }
    return [
        *lines,
        "",
        outputs[task],
        *(f"    output[{at}]  {quoted(result)}" for at, result in enumerate(results)),
        "",
        f"Flash: about {program.flash_bytes:,} bytes, besides the functions of <math.h>.",
        f"RAM: about {program.stack_bytes:,} bytes of stack. "
        "No heap and no state, so it is reentrant.",
        "Link with -lm. Do not compile with -ffast-math, which cannot tell a blank.",
    ]

"""The tables and the helpers of one C file, which all its code shares."""

import math
from collections import Counter
from string import Template

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, DTypeLike

from ceptron.base.primitives import Elementwise
from ceptron.export.c import templates
from ceptron.export.c.templates import Helper
from ceptron.export.graph import Float, unknown_primitive
from ceptron.export.wording import INFIX, infix

C_TYPES: dict[DTypeLike, str] = {
    np.float32: "float",
    np.float64: "double",
    np.int32: "int",
    np.int16: "short",
    np.int8: "signed char",
}


def c_literal(value: float, dtype: type) -> str:
    """Spell a number in C, with all the digits of its type."""
    if not math.isfinite(value):
        name = str(value).upper().replace("INF", "INFINITY")
        return name if dtype is np.float32 else f"(double){name}"
    return str(dtype(value)) + ("f" if dtype is np.float32 else "")


def c_literals(values: np.ndarray) -> list[str]:
    """Spell a whole table. polars finds the shortest digits twenty times as quickly."""
    dtype = values.dtype.type
    if not np.isfinite(values).all():
        return [c_literal(value, dtype) for value in values]
    return (pl.Series(values).cast(pl.String) + ("f" if dtype is np.float32 else "")).to_list()


class CLibrary:
    """The tables and the helpers that have been asked for, each once and under the prefix."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.constants: dict[str, np.ndarray] = {}
        self.functions: dict[str, str] = {}
        self.code = Counter[str]()  # of each thing in `Chip.code`
        self.maths: set[str] = set()  # the functions of <math.h> that they link
        self._names: dict[tuple[str, bytes], str] = {}

    def constant(self, values: ArrayLike, dtype: DTypeLike) -> str:
        """Add a table, and return its name."""
        array = np.asarray(values, dtype).ravel()
        name = f"{self.prefix}_k{len(self.constants) + 1}"
        name = self._names.setdefault((array.dtype.str, array.tobytes()), name)
        self.constants[name] = array
        return name

    def function(self, helper: Helper, takes: Float, gives: Float | None = None) -> str:
        """Add a helper for these types, and return its name."""
        T, U = C_TYPES[takes], C_TYPES[gives or takes]
        name = f"{self.prefix}_{helper.name}_{T[0]}{U[0]}"
        if name not in self.functions:
            text = self.spell(helper.template, takes, name=name, U=U, **templates.BITS[T])
            self.functions[name] = text
            self.code["statement"] += helper.statements
            self.maths.update([helper.links] if helper.links else [])
        return name

    def apply(self, function: str, dtype: Float, *operands: str) -> str:
        """Spell an element-wise function of some expressions."""
        if function in INFIX:
            return infix(function, operands)
        if function not in templates.EXPRESSIONS:
            raise unknown_primitive(Elementwise(function), "C")
        expression, links = templates.EXPRESSIONS[function]
        parameters = "$T x" if len(operands) == 1 else "$T x, $T y"
        linkage = "static CEPTRON_APART" if function in templates.APART else "static"
        template = f"{linkage} $T $name({parameters}) {{ return {expression}; }}"
        name = self.function(Helper(function, template, 1, links), dtype)
        return f"{name}({', '.join(operands)})"

    def spell(self, template: str, real: Float, **words: object) -> str:
        """Fill in a template for the type `real`."""
        if "$blank" in template:
            words["blank"] = self.function(templates.BLANK, real)
        suffix = "f" if real is np.float32 else ""
        return Template(template).substitute(words, T=C_TYPES[real], f=suffix, P=self.prefix)

"""A small model as arithmetic that can be followed by hand, one line for each quantity."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.base.units import EXP_CEILING
from ceptron.export.wording import meaning, quoted, title
from ceptron.model.model import Model
from ceptron.model.network import Network
from ceptron.model.target import FLOOR
from ceptron.preprocessing.encoder import (
    LARGEST,
    Binned,
    Blanks,
    Cycle,
    OneHot,
    Operation,
    Projected,
    Scaled,
)

MOST_WEIGHTS = 5000
DEFINITIONS = {
    "fill": "fill(x, v) is x, or v where x is blank",
    "blank": "blank(x) is 1 where x is blank, or else 0",
    "equals": "equals(x, text) is 1 where x is that text, or else 0",
    "soft": "soft(u, s) = u / sqrt(1 + (u/s)^2)",
    "between": (
        "between(x, [a, b, ...], [p, q, ...]) joins (a, p), (b, q), ... "
        "by lines, and is level outside them"
    ),
    "relu": "relu(z) = max(z, 0)",
    "logistic": "logistic(z) = 1 / (1 + exp(-z))",
    "silu": "silu(z) = z / (1 + exp(-z))",
    "squareplus": "squareplus(z) = (z + sqrt(z^2 + 0.5)) / 2",
}


def _number(value: Any, digits: int = 8) -> str:
    return f"{float(value):.{digits}g}"


def _list(values: Sequence[Any] | np.ndarray, digits: int = 8) -> str:
    return "[" + ", ".join(_number(value, digits) for value in values) + "]"


def _sum(constant: float, factors: Any, names: Sequence[str], digits: int = 8) -> str:
    terms = [
        f"{'-+'[int(f >= 0)]} {_number(abs(f), digits)}*{name}"
        for f, name in zip(factors, names, strict=True)
        if f
    ]
    return " ".join([_number(constant, digits), *terms]).removeprefix("0 + ")


class _Sheet:
    def __init__(self, model: Model) -> None:
        self.categories = [column.categories for column in model.schema.columns]
        self.lines: list[str] = []
        self.counts: dict[str, int] = {}

    def heading(self, text: str) -> None:
        self.lines += ["", f"# {text}"]

    def define(self, stem: str, expression: str, remark: str = "") -> str:
        self.counts[stem] = self.counts.get(stem, 0) + 1
        name = f"{stem}{self.counts[stem]}"
        self.lines.append(f"{name} = {expression}" + f"  # {remark}" * bool(remark))
        return name


def formula(model: Model) -> str:
    parts = [
        part for encoder in model.encoders for part in encoder.parts if isinstance(part, Projected)
    ]
    weights = sum(member.network.n_parameters for member in model.members) + sum(
        part.matrix.size for part in parts
    )
    if weights > MOST_WEIGHTS:
        raise CeptronError(
            f"A formula of {weights:,} weights could not be read; the limit is {MOST_WEIGHTS:,}. "
            "Distill the model "
            "first (--max-bytes 4000 --data FILE, or ceptron.distill), train a smaller one, or "
            "export to .c or .onnx."
        )
    sheet, scores = _Sheet(model), []
    for at, encoder in enumerate(model.encoders):
        sheet.heading("The inputs, as the network sees them")
        inputs = [name for part in encoder.parts for name in _operation(sheet, part)]
        for member in (member for member in model.members if member.encoder == at):
            scores.append((member.weight, _network(sheet, member.network, inputs)))
    summed = scores[0][1]
    if len(scores) > 1 or scores[0][0] != 1 or model.calibration:
        sheet.heading("The scores, weighted and calibrated")
        stretch, shifts = (
            (model.calibration.scale, model.calibration.shift) if model.calibration else (1, None)
        )
        factors = [stretch * weight for weight, _ in scores]
        summed = [
            sheet.define(
                "s",
                _sum(0 if shifts is None else shifts[k], factors, [own[k] for _, own in scores]),
            )
            for k in range(len(summed))
        ]
    _results(sheet, model, summed)

    head = [title(model), "Work down the page, from these raw values:"]
    for at, column in enumerate(model.schema.columns, 1):
        head.append(f"  x{at} is {quoted(column.name)}, {meaning(column)}")
    body = "\n".join(sheet.lines)
    if used := [f"  {text}" for name, text in DEFINITIONS.items() if f"{name}(" in body]:
        head += ["where", *used]
    head.append(f"A scaled value beyond {LARGEST:g} in size is held at that size.")
    return "".join(f"# {line}\n" for line in head) + body + "\n"


def _operation(sheet: _Sheet, part: Operation, stem: str = "u") -> Iterator[Any]:
    match part:
        case Scaled():
            for column, fill, center, scale in zip(
                part.columns, part.fill, part.center, part.scale, strict=True
            ):
                # Enough digits to place the centre within a billionth of the spread.
                digits = min(17, 9 + int(np.log10(max(abs(center * scale), abs(fill * scale), 1))))
                value = f"fill(x{column + 1}, {_number(fill, digits)})"
                if center or scale != 1:
                    value = (
                        f"({value} {'+-'[int(center >= 0)]} {_number(abs(center), digits)}) * "
                        f"{_number(scale, 9)}"
                    )
                yield sheet.define(
                    stem, f"soft({value}, {part.softness:g})" if part.softness else value
                )
        case Projected():
            names = list(_operation(sheet, part.source, "v"))
            for offset, factors in zip(part.offset, part.matrix.T, strict=True):
                yield sheet.define(stem, _sum(offset, factors, names, 12))
        case Binned():
            for column, fill, knots in zip(part.columns, part.fill, part.knots, strict=True):
                # The start of a `between`.
                yield f"fill(x{column + 1}, {_number(fill, 15)}), {_list(knots, 15)}"
        case Blanks():
            yield from (sheet.define(stem, f"blank(x{column + 1})") for column in part.columns)
        case OneHot():
            words = sheet.categories[part.column]
            yield from (
                sheet.define(stem, f"equals(x{part.column + 1}, {quoted(words[code])})")
                for code in part.codes
            )
        case Cycle():
            for wave in ("sin", "cos"):
                yield sheet.define(
                    stem, f"fill({wave}(2*pi * x{part.column + 1} / {part.period:.12g}), 0)"
                )


def _network(sheet: _Sheet, network: Network, names: list[str]) -> list[str]:
    if curves := network.curves:
        sheet.heading("Learned curves of single inputs")
        tables = np.split(curves.table, curves.first_rows[1:])
        pairs = [
            (start, values)
            for start, table in zip(names, tables, strict=False)
            for values in table.T
        ]
        names = [
            sheet.define("c", f"between({start}, {_list(values)})") for start, values in pairs
        ] + names[len(tables) :]
    for n, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True), 1):
        last, activation = n == len(network.weights), network.activations[n - 1]
        sheet.heading("The output scores" if last else f"Hidden layer {n}")
        sums = [_sum(bias, factors, names) for bias, factors in zip(biases, weights.T, strict=True)]
        plain = last or activation == "identity"
        names = [
            sheet.define("z" if last else "h", one if plain else f"{activation}({one})")
            for one in sums
        ]
    return names


def _results(sheet: _Sheet, model: Model, scores: list[str]) -> None:
    target, labels = model.target, model.target.labels
    sheet.heading("The prediction" if labels.task == "numbers" else "The probabilities")
    if target.activation == "softmax":
        sheet.lines.append(f"top = max({', '.join(scores)})")
        powers = [sheet.define("e", f"exp({score} - top)") for score in scores]
        sheet.lines.append(f"total = {' + '.join(powers)}")
        values = [f"{power} / total" for power in powers]
    else:
        form = {"identity": "{}", "exp": f"exp(min({{}}, {EXP_CEILING:g}))"}.get(target.activation)
        values = [(form or target.activation + "({})").format(score) for score in scores]
    if not target.unscaled:
        values = [
            _sum(a, [b], [value], 15)
            for a, b, value in zip(target.offset, target.scale, values, strict=True)
        ]

    if labels.task == "classes" and not target.single:
        if not target.normalised:
            values = [sheet.define("o", value) for value in values]
            values = [
                sheet.define("q", f"max({value}, {FLOOR:g} / (1 - min({value}, 0)))")
                for value in values
            ]
            sheet.lines.append(f"q = {' + '.join(values)}")
            values = [f"{value} / q" for value in values]
    elif labels.task == "numbers" or not (target.unscaled and target.activation == "logistic"):
        for pick, bound in zip(
            ("max", "min"), target.bounds if labels.task == "numbers" else (0, 1), strict=True
        ):
            values = [
                f"{pick}({value}, {bound!r})" if np.isfinite(bound) else value for value in values
            ]
    if target.single:
        values = [f"1 - {(second := sheet.define('o', values[0]))}", second]
    for value, name in zip(
        values, labels.classes if labels.task == "classes" else labels.names, strict=True
    ):
        sheet.define("y" if labels.task == "numbers" else "p", value, quoted(name))
    if labels.task != "numbers":
        rule = "the class of the largest" if labels.task == "classes" else "every label above 0.5"
        sheet.lines.append(f"# The prediction is {rule}.")

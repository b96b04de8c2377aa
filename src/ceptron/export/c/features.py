"""Features of recordings in C, from whatever graph describes them.

A microcontroller has little RAM, so no feature is stored: each is computed when it is needed. It
has little flash too, so a value that several others need gets a function of its own.
"""

import textwrap
from collections import Counter
from itertools import accumulate

from ceptron.base.primitives import Constant, Elementwise, Filter, Node, Reduction
from ceptron.data.recordings.running import (
    COUNT,
    FIRST,
    LEVEL,
    POSITION,
    ArraySum,
    Midrange,
    Running,
    Trace,
)
from ceptron.data.recordings.summary import FeatureSet
from ceptron.export.c.library import C_TYPES, CLibrary, c_literal
from ceptron.export.c.running import sort_of
from ceptron.export.c.templates import START, Helper
from ceptron.export.graph import Float, unknown_primitive

TYPES = """
/* Running statistics. */
typedef struct {
    unsigned long count; /* of the samples so far */
    $T sensors[$S][$size]; /* each sensor's first value, and then what it keeps of the others */
} ${P}_summary;"""

SUMMARY = """
static void ${P}_clear(${P}_summary *summary)
{
    unsigned char *bytes = (unsigned char *)summary;
    for (unsigned long i = 0; i < sizeof *summary; i++) bytes[i] = 0;
    for (int s = 0; s < $S; s++) summary->sensors[s][0] = ($T)NAN;
}

static CEPTRON_APART void ${P}_note(${P}_summary *summary, const $T *sample)
{
    const unsigned long count = ++summary->count;
    const $T n = ($T)count;
    for (int s = 0; s < $S; s++) {
        $T *own = summary->sensors[s];
        if ($blank(own[0])) own[0] = sample[s];
        const $T level = $blank(sample[s]) ? 0 : sample[s] - own[0];
$updates
    }
}
$functions

/* Each feature comes for one sensor after another. The last cell is blank for too few samples. */
static CEPTRON_APART $T ${P}_feature(const ${P}_summary *summary, int number)
{
    const $T *own = summary->sensors[number % $S];
    const int k = number / $S;
    if (k < $width && $blank(own[0])) return own[0];
    switch (k) {
$cases
    }$wide
    return summary->count < $enough ? ($T)NAN : 1;
}"""
MOST_CASES = 8
SUMMARY_STATEMENTS = 5  # fewer than it has, since the tally of its parts is generous

FUNCTION = """
static $linkage$T $name(const ${P}_summary *summary, const $T *own$index)
{
    (void)summary, (void)own;
$body
}"""
MIDRANGE = """
$T low = ($T)INFINITY, high = -low;
for (int k = 0; k < $width; k++) {
    const $T x = $x;
    if (x < low) low = x;
    if (x > high) high = x;
}
return (low + high) / 2;"""
REDUCTION = """
$T all = $start;
for (int k = 0; k < $width; k++) all = $step;
return all;"""
ARRAY_SUM = Helper("array_sum", """
static $T $name(const ${P}_summary *summary, $T (*value)(const ${P}_summary *, const $T *))
{
    $T sum = 0;
    for (unsigned s = 0; s < sizeof summary->sensors / sizeof *summary->sensors; s++)
        if (!$blank(summary->sensors[s][0])) sum += value(summary, summary->sensors[s]);
    return sum;
}""", statements=5)  # fmt: skip
SQUARE = Helper("square", "static $T $name($T x) { return x * x; }", 1)  # computes x only once


class CFeatures:
    """The `definitions` of `clear`, `note` and `feature`, and the `types` that they work on.

    `words` has the number of sensors `S`, and the samples that are `enough`.
    """

    def __init__(
        self, features: FeatureSet, library: CLibrary, real: Float, n_initial: int, **words: int
    ) -> None:
        self.library, self.real, self._words = library, real, words
        self.n_sensors, self._features = words["S"], features.nodes.values()
        self._sorts = {node: sort_of(node, n_initial, real) for node in features.running}
        *places, self.size = accumulate((sort.size for sort in self._sorts.values()), initial=1)
        self._places: dict[Node, int] = dict(zip(features.running, places, strict=True))
        self._uses = Counter(one for node in features.steps.nodes for one in set(node.inputs))
        self._functions: dict[Node, tuple[str, str]] = {}  # each one's name and definition

        updates, (cases, wide) = _block(self._updates(features), 2), self._cases(features)
        library.code.update(line=len(features.running), statement=SUMMARY_STATEMENTS)
        functions = "\n".join(text for _, text in self._functions.values())
        self.types = self._spell(TYPES, size=self.size)
        self.definitions = self._spell(
            SUMMARY,
            updates=updates,
            functions=functions,
            cases=_block(cases),
            wide=wide,
            width=len(features.names),
        )

    def trace(self) -> tuple[Trace, str, str]:
        """Find the trace, and spell where a sensor has its `own` bins and their mean."""
        [(bins, mean)] = (one.inputs for one in self._features if one.width > MOST_CASES)
        assert isinstance(bins, Trace)
        return bins, f"own + {self._places[bins]}", self._value(mean, "0")

    def _updates(self, features: FeatureSet) -> list[str]:
        """Spell the statements by which one sensor's statistics take a sample."""
        names: dict[Node, str] = {LEVEL: "level", POSITION: "(n - 1)"}
        nodes = [one for node, steps in features.running.items() for one in (*steps.nodes, node)]
        signals = {one.inputs[0] for one in features.running}
        signals |= {source for one in nodes if one not in self._sorts for source in one.inputs}
        lines = []
        for node in nodes:
            if isinstance(node, Running):
                text = self._running(node, self._sorts[node].add, x=names[node.inputs[0]])
            else:
                text = self._apply(node, [names[source] for source in node.inputs])
            if node in signals:
                names[node] = f"x{len(names) - 1}"
                text = f"const {C_TYPES[self.real]} {names[node]} = {text}"
            lines.append(f"{text};")
        return lines

    def _cases(self, features: FeatureSet) -> tuple[list[str], str]:
        """Spell the cases of the switch, and after it the features that would need too many."""
        lines, wide, first = [], "", 0
        for name, node in features.nodes.items():
            value, stop = self._value(node, f"k - {first}"), first + node.width
            if node.width > MOST_CASES:
                wide += f"\n    if (k < {stop}) return {value}; /* {name.format('N')} */"
            else:
                labels = " ".join(f"case {k}:" for k in range(first, stop))
                lines.append(f"/* {name.format('N')} */ {labels} return {value};")
            first = stop
        return lines, wide

    def _value(self, node: Node, k: str) -> str:
        """Spell the value number `k` of a statistic or a feature, for the sensor `own`."""
        shared = isinstance(node.primitive, Elementwise) and self._uses[node] > 1
        if not (shared or isinstance(node, Midrange) or isinstance(node.primitive, Reduction)):
            return self._in_place(node, k)
        self.library.code["operation"] += 1
        return f"{self._function(node)}(summary, own{f', {k}' if node.width > 1 else ''})"

    def _in_place(self, node: Node, k: str) -> str:
        """Spell that value without a function of its own."""
        if node in (FIRST, COUNT):
            return "own[0]" if node is FIRST else self._spell("($T)summary->count")
        match node, node.primitive:
            case Running() as running, _:
                return self._running(running, self._sorts[running].value, k=k)
            case ArraySum(), _:
                adding = self.library.function(ARRAY_SUM, self.real)
                return f"{adding}(summary, {self._function(node.inputs[0])})"
            case _, Filter(starts) as band if band.only_picks and node.width == 1:
                return self._value(node.inputs[0], str(starts[0]))
        return self._apply(node, [self._value(one, k) for one in node.inputs])

    def _function(self, node: Node) -> str:
        """Define a function for the node's values, once, and return its name."""
        if node not in self._functions:
            body = _block([self._body(node).strip()])
            name = f"{self.library.prefix}_value{len(self._functions) + 1}"
            index = ", int k" if node.width > 1 else ""
            linkage = "CEPTRON_APART " if self._uses[node] > 1 else ""
            text = self._spell(FUNCTION, linkage=linkage, name=name, index=index, body=body)
            self._functions[node] = name, text
        return self._functions[node][0]

    def _body(self, node: Node) -> str:
        match node, node.primitive, *node.inputs:
            case Midrange(), _, Node() as x:
                return self._spell(MIDRANGE, x=self._value(x, "k"), width=x.width)
            case _, Reduction(function), Node() as x:
                start = c_literal(START[function], self.real)
                step = self.library.apply(function, self.real, "all", self._value(x, "k"))
                return self._spell(REDUCTION, start=start, step=step, width=x.width)
        return f"return {self._in_place(node, 'k')};"

    def _apply(self, node: Node, operands: list[str]) -> str:
        self.library.code["operation"] += bool(operands)
        match node.primitive:
            case Constant(values):
                return c_literal(values.item(), self.real)
            case Elementwise("multiply") if node.inputs[0] is node.inputs[1]:
                return f"{self.library.function(SQUARE, self.real)}({operands[0]})"
            case Elementwise(function):
                return self.library.apply(function, self.real, *operands)
        raise unknown_primitive(node.primitive, "C")

    def _running(self, node: Running, template: str, **words: str) -> str:
        name = self.library.function(self._sorts[node].helper, self.real)
        at, other = self._places[node], self._places.get(node.inputs[-1])
        return self._spell(template, name=name, at=at, other=other, **words)

    def _spell(self, template: str, **words: object) -> str:
        return self.library.spell(template, self.real, **self._words, **words)


def _block(lines: list[str], depth: int = 1) -> str:
    return textwrap.indent("\n".join(lines), "    " * depth)

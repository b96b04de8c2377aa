"""Each sort of running statistic in C, a sample at a time, as `data.recordings.running` has it.

`kept` points at a node's own values in the state, and `count` and `n` are the samples so far. The
helpers that many nodes call stay apart, since GCC would otherwise spend flash on copies of them.
"""

from string import Template
from typing import NamedTuple

from ceptron.data.recordings import running
from ceptron.data.recordings.running import KNOTS, PARTS
from ceptron.export.c.library import c_literal
from ceptron.export.c.templates import Helper
from ceptron.export.graph import Float, unknown_primitive


class Sort(NamedTuple):
    """The C of a running node, whose calls `$name` its helper.

    `$at` is where it keeps its values among the sensor's `own`, and `$other` its last input.
    """

    size: int  # of what it keeps for each sensor
    helper: Helper
    add: str  # takes the sample `$x`; its value is the node's own signal, if it has one
    value: str = "own[$at]"  # number `$k` of its values


CHANGE = Helper("change", """
static $T $name($T *kept, $T x)
{
    const $T before = *kept;
    *kept = x;
    return x - before;
}""", statements=3)  # fmt: skip

SMOOTH = Helper("smooth", """
static CEPTRON_APART $T $name($T *kept, $T x, $T share)
{
    return *kept += share * (x - *kept);
}""", statements=1)  # fmt: skip

KEEP = "static CEPTRON_APART void $name($T *kept, $T x) { %s }"
ACCUMULATE = {
    "add": Helper("keep_sum", KEEP % "*kept += x;", statements=1),
    "maximum": Helper("keep_greatest", KEEP % "if (x > *kept) *kept = x;", statements=1),
    "minimum": Helper("keep_least", KEEP % "if (x < *kept) *kept = x;", statements=1),
}

MOMENTS = Helper("moments", """
/* As by Welford (1962) and Pebay (2008), which keeps the digits of a float. */
static void $name($T *kept, $T x, $T n)
{
    const $T away = x - kept[0], move = away / n, square = away * move * (n - 1);
    kept[2] += move * (square * (n - 2) - 3 * kept[1]);
    kept[1] += square;
    kept[0] += move;
}""", statements=4)  # fmt: skip

PART_MEANS = Helper("parts", Template("""
/* The knots are the sums of the first 1, 2, 3... strides of samples. */
static void $name($T *knots, $T sum, unsigned long count)
{
    const int grown = count >= $KNOTS;
    for (; count >= $KNOTS; count /= 2)
        if (count % 2) return;
    if (grown && count == $KNOTS / 2)
        for (int k = 0; k < $KNOTS / 2 - 1; k++) knots[k] = knots[2 * k + 1];
    knots[count - 1] = sum;
}

/* The sum over the first k parts. Here a sample has the length $PARTS. knots[mean] is the mean. */
static $T ${name}_sum(const ${P}_summary *summary, const $T *knots, int mean, int k)
{
    const unsigned long count = summary->count;
    unsigned long edge = count * (unsigned)k, rest = count * $PARTS, stride = $PARTS;
    const $T *knot = knots;
    $T low = 0;
    while (stride <= count / ($KNOTS / $PARTS)) stride *= 2;
    for (; edge >= stride; edge -= stride, rest -= stride) low = *knot++;
    if (!edge) return low;
    const $T high = rest < stride ? knots[mean] * ($T)count : *knot;
    return low + (high - low) * (($T)edge / ($T)(rest < stride ? rest : stride));
}

static $T ${name}_mean(const ${P}_summary *summary, const $T *knots, int mean, int k)
{
    const $T sum = ${name}_sum(summary, knots, mean, k + 1) - ${name}_sum(summary, knots, mean, k);
    return sum * $PARTS / ($T)summary->count;
}""").safe_substitute(KNOTS=KNOTS, PARTS=PARTS), statements=20)  # fmt: skip


TRACE = Helper("trace", """
/* `count` samples lie in bins of a stride each. The stride doubles when the bins are full. */
static void $name($T *bins, $T x, unsigned long count, unsigned long stride, int capacity)
{
    unsigned long room = stride * (unsigned)capacity;
    for (; count > room; room *= 2, stride *= 2)
        if (count == room + 1)
            for (int k = 0; k < capacity / 2; k++) bins[k] = (bins[2 * k] + bins[2 * k + 1]) / 2;
    bins += (count - 1) / stride;
    *bins = (count - 1) % stride ? *bins + (x - *bins) / ($T)((count - 1) % stride + 1) : x;
}

static int ${name}_last(unsigned long count, unsigned long stride, int capacity)
{
    while (count > stride * (unsigned)capacity) stride *= 2;
    return (int)((count - 1) / stride);
}

/* Interpolates at a share of the way from the first bin to the last. */
static $T ${name}_at(const $T *bins, int last, $T share)
{
    const $T place = share * ($T)last;
    const int k = (int)place;
    return k < last ? bins[k] + (bins[k + 1] - bins[k]) * (place - ($T)k) : bins[last];
}""", statements=22)  # fmt: skip


def sort_of(node: running.Running, n_initial: int, real: Float) -> Sort:
    """Return the C of a running node."""
    match node:
        case running.Change():
            return Sort(1, CHANGE, "$name(own + $at, $x)")
        case running.Smoothed(share=share):
            return Sort(1, SMOOTH, f"$name(own + $at, $x, {c_literal(share, real)})")
        case running.Accumulated(function=function):
            return Sort(1, ACCUMULATE[function], "$name(own + $at, $x)")
        case running.InitialMean():
            return Sort(1, SMOOTH, f"if (count <= {n_initial}) $name(own + $at, $x, 1 / n)")
        case running.SpanMean(start=start, stop=stop):
            within = f"count > {start} && count <= {stop}"
            return Sort(1, SMOOTH, f"if ({within}) $name(own + $at, $x, 1 / (n - {start}))")
        case running.Trace(capacity=capacity, stride=stride):
            sizes, step = f"count, {stride}, {capacity}", c_literal(1 / (node.width - 1), real)
            last = f"${{name}}_last(summary->{sizes})"
            value = f"${{name}}_at(own + $at, {last}, ($T)($k) * {step})"
            return Sort(capacity, TRACE, f"$name(own + $at, $x, {sizes})", value)
        case running.Moments():
            return Sort(3, MOMENTS, "$name(own + $at, $x, n)", "own[$at + $k]")
        case running.PartMeans():
            mean = "${name}_mean(summary, own + $at, $other - $at, $k)"
            return Sort(KNOTS - 1, PART_MEANS, "$name(own + $at, own[$other] * n, count)", mean)
    raise unknown_primitive(node, "C")

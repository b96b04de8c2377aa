"""A bank of filters in C. It reads a recording's bins where they are, to spare RAM and time."""

from string import Template

from ceptron.base.filter_bank import TAPS
from ceptron.export.c.features import CFeatures
from ceptron.export.c.running import TRACE
from ceptron.export.c.templates import Helper

POOL = Helper("pool", """
/* The share of the times at which a filter fires, less its usual share. `places` has its sensor,
   its first time, the one after its last, and its taps. `terms` has its ramp and that share. */
static $T $name(const $T *line, int last, $T mean, const short *places, const $T *terms)
{
    const int first = CEPTRON_short(places + 1), stop = CEPTRON_short(places + 2);
    const $T gain = CEPTRON_$T(terms), offset = CEPTRON_$T(terms + 1);
    const $T low = -offset / gain, high = (1 - offset) / gain;
    $T sum = 0;
    int fired = 0;
    for (int time = first; time < stop; time++) {
        $T z = 0;
        int unpaired = 0;
        for (int tap = 0; tap < $taps; tap++) {
            const int at = time + CEPTRON_short(places + 3 + tap);
            if (at < 0 || at >= $length) continue;
            const $T x = last == $length - 1
                ? line[at * $step] : ${trace}_at(line, last, ($T)at * (($T)1 / ($length - 1)));
            z += tap < $taps / 2 ? x : -x;
            unpaired += tap < $taps / 2 ? 1 : -1;
        }
        if (unpaired) z -= ($T)unpaired * mean;
        if ($blank(z)) z = 0;
        if (z >= high) fired++;
        else if (z > low) sum += z * gain + offset;
    }
    return (sum + ($T)fired) / ($T)(stop - first) - CEPTRON_$T(terms + 2);
}""", statements=30)  # fmt: skip

IN_PLACE = Helper("pool_bins", """
static $T $name(const ${P}_summary *summary, const short *places, const $T *terms)
{
    const $T *own = summary->sensors[CEPTRON_short(places)];
    const int last = ${trace}_last(summary->count, $stride, $capacity);
    return $pool($bins, last, $mean, places, terms);
}""", statements=5)  # fmt: skip


def pooled(features: CFeatures, buffer: str | None, places: str, terms: str) -> str:
    """Spell one filter's share. A `buffer` has the traces if they were changed on their way."""
    library, real = features.library, features.real
    trace, bins, mean = features.trace()
    words = {"taps": TAPS, "length": trace.width, "trace": library.function(TRACE, real)}

    def defined(helper: Helper, **more: object) -> str:
        text = Template(helper.template).safe_substitute(words, **more)
        return library.function(helper._replace(template=text), real)

    pool = defined(POOL, step=features.n_sensors if buffer else 1)
    if buffer:
        return (
            f"{pool}({buffer} + CEPTRON_short({places}), {trace.width - 1}, 0, {places}, {terms})"
        )
    sizes = {"stride": trace.stride, "capacity": trace.capacity}
    return (
        f"{defined(IN_PLACE, pool=pool, bins=bins, mean=mean, **sizes)}(input, {places}, {terms})"
    )

"""The C that turns raw readings into a model's features, as `data.recordings` does in NumPy.

`$P` is the prefix of the model's names. No feature is stored: each is computed when it is needed.
"""

import numpy as np

from ceptron.data.recordings.features import FLOOR, PER_SENSOR, TINY, least_readings
from ceptron.data.recordings.sampling import EARLY, LONGEST_GAP
from ceptron.data.recordings.summary import KNOTS, SMOOTHINGS, STRETCHES
from ceptron.data.schema import RecordingSchema
from ceptron.export.c_program import CLibrary, c_literal
from ceptron.export.graph import Float
from ceptron.model.detector import UNSEEN

SENSOR_VALUES = 10 + 4 * len(SMOOTHINGS) + KNOTS - 1

TYPES = """
/* Running statistics. Levels are measured from the sensor's first value. */
typedef struct {
    $T first, last, baseline, mean, squares, cubes, least, greatest, bends, moments;
    struct { $T value, sizes, rise, fall; } steps[$scales]; /* moving averages */
    $T knots[$knots - 1]; /* the sums of the first 1, 2, 3... strides of samples */
} ${P}_sensor;

typedef struct {
    ${P}_sensor sensors[$S];
    unsigned long count;
    unsigned char shift; /* a stride is 2 to this power */
} ${P}_summary;

/* The caller owns it, and need not look inside. */
typedef struct {
$fields
} ${P}_state;"""

SUMMARY = """
static void ${P}_clear(${P}_summary *summary)
{
    unsigned char *bytes = (unsigned char *)summary;
    for (unsigned long i = 0; i < sizeof *summary; i++) bytes[i] = 0;
    for (int s = 0; s < $S; s++) summary->sensors[s].first = ($T)NAN;
}

/* The moments are updated as by Welford (1962) and Pebay (2008). */
static CEPTRON_APART void ${P}_note(${P}_summary *summary, const $T *sample)
{
    const unsigned long count = ++summary->count;
    const $T n = ($T)count;
    const int full = count >> summary->shift == $knots;
    if (full) summary->shift++;
    for (int s = 0; s < $S; s++) {
        ${P}_sensor *own = summary->sensors + s;
        if ($blank(own->first)) own->first = sample[s];
        const $T x = $blank(sample[s]) ? 0 : sample[s] - own->first;
        const $T step = x - own->last, away = x - own->mean, move = away / n;
        const $T square = away * move * (n - 1);
        own->cubes += move * (square * (n - 2) - 3 * own->squares);
        own->squares += square;
        own->mean += move;
        own->last = x;
        if (count <= $n_baseline) own->baseline = own->mean;
        if (x < own->least) own->least = x;
        if (x > own->greatest) own->greatest = x;
        own->bends += fabs$f(step - own->steps[0].value);
        own->moments += fabs$f(step) * (n - 1);
        for (int k = 0; k < $scales; k++) {
            const $T share = CEPTRON_$T($shares + k);
            const $T value = share * step + (1 - share) * own->steps[k].value;
            own->steps[k].value = value;
            own->steps[k].sizes += fabs$f(value);
            if (value > own->steps[k].rise) own->steps[k].rise = value;
            if (value < own->steps[k].fall) own->steps[k].fall = value;
        }
        for (int k = 0; full && k < $knots / 2 - 1; k++) own->knots[k] = own->knots[2 * k + 1];
        if (count >> summary->shift << summary->shift == count)
            own->knots[(count >> summary->shift) - 1] = own->mean * n;
    }
}

/* The sum over the first k of $parts equal parts of the recording. */
static $T ${P}_sum(const ${P}_summary *summary, const ${P}_sensor *own, int k)
{
    const unsigned long count = summary->count, edge = count * (unsigned)k;
    const unsigned long below = edge / $parts >> summary->shift, start = below << summary->shift;
    const int last = below == count >> summary->shift;
    const $T low = below ? own->knots[below - 1] : 0;
    const $T high = last ? own->mean * ($T)count : own->knots[below];
    const unsigned long width = last ? count - start : 1UL << summary->shift;
    return width ? low + (high - low) * (($T)(edge - $parts * start) / ($T)($parts * width)) : low;
}

static $T ${P}_part(const ${P}_summary *summary, const ${P}_sensor *own, int k)
{
    const $T sum = ${P}_sum(summary, own, k + 1) - ${P}_sum(summary, own, k);
    return sum * $parts / ($T)summary->count;
}

static $T ${P}_ratio($T x, $T y) { return x / (y > $tiny ? y : $tiny); }

/* The level (0), the peak change (1), the same over the baseline (2), or the mean change over it
   (3). `least` gets a small share of the sensor's range, in the same unit. */
static $T ${P}_response(const ${P}_summary *summary, const ${P}_sensor *own, int kind, $T *least)
{
    $T value = own->mean - own->baseline;
    *least = $floor * (own->greatest - own->least);
    if (kind == 0) return own->first + own->mean;
    if (kind < 3) {
        $T low = ${P}_part(summary, own, 0), high = low;
        for (int k = 1; k < $parts; k++) {
            const $T part = ${P}_part(summary, own, k);
            if (part < low) low = part;
            if (part > high) high = part;
        }
        value = low + high - 2 * own->baseline;
    }
    if (kind == 1) return value;
    const $T size = fabs$f(own->first + own->baseline) + *least;
    *least = ${P}_ratio(*least, size);
    return ${P}_ratio(value, size);
}

static $T ${P}_pattern(const ${P}_summary *summary, const ${P}_sensor *own, int kind)
{
    $T squares = 0, wanted = 0, least;
    for (const ${P}_sensor *one = summary->sensors; one < summary->sensors + $S; one++) {
        if ($blank(one->first)) continue;
        const $T value = ${P}_response(summary, one, kind, &least);
        squares += value * value + least * least;
        if (one == own) wanted = value;
    }
    return ${P}_ratio(wanted, sqrt$f(squares));
}

/* Each kind of feature comes for one sensor after another. */
static CEPTRON_APART $T ${P}_feature(const ${P}_summary *summary, int number)
{
    const ${P}_sensor *own = summary->sensors + number % $S;
    const int kind = number / $S;
    if (kind == $kinds) return summary->count < $enough ? ($T)NAN : 1;
    if ($blank(own->first)) return own->first;
    const $T n = ($T)summary->count, deviation = sqrt$f(own->squares / n);
    const $T steps = own->steps[0].sizes;
    $T least;
    if (kind >= $share_of_the_level) return ${P}_pattern(summary, own, kind - $share_of_the_level);
    if (kind >= $mean_step) {
        const int k = (kind - $mean_step) / 3, which = (kind - $mean_step) % 3;
        if (which == 0) return own->steps[k].sizes / n;
        return which == 1 ? own->steps[k].rise : own->steps[k].fall;
    }
    switch (kind) {
    case $baseline: return own->first + own->baseline;
    case $mean: return own->first + own->mean;
    case $deviation: return deviation;
    case $least: return own->first + own->least;
    case $greatest: return own->first + own->greatest;
    case $change: return own->mean - own->baseline;
    case $peak_change: return ${P}_response(summary, own, 1, &least);
    case $relative_peak_change: return ${P}_response(summary, own, 2, &least);
    case $relative_change: return ${P}_response(summary, own, 3, &least);
    case $skewness: return ${P}_ratio(${P}_ratio(own->cubes, deviation), own->squares);
    case $roughness: return ${P}_ratio(steps / n, deviation);
    case $jitter: return ${P}_ratio(own->bends, steps);
    case $time_of_change: return ${P}_ratio(own->moments / n, steps);
    default: break;
    }
    if (kind < $shape_of_part_1)
        return own->first + ${P}_part(summary, own, kind - $mean_of_part_1);
    return ${P}_ratio(${P}_part(summary, own, kind - $shape_of_part_1) - own->mean, deviation);
}"""

# What the state holds; how it takes a sample, telling whether a window is complete; and how the
# answer gets at the summary.
WHOLE = (
    "    ${P}_summary summary;",
    """
    ${P}_note(&state->summary, sample);
    return 0;""",
    """
    const ${P}_summary *summary = &state->summary;
    if (!summary->count) return -1;""",
)
SEPARATE = (
    "    ${P}_summary summary;\n    unsigned long place; /* since the window began */",
    """
    const unsigned long place = state->place;
    state->place = (place + 1) % $step;
    if (place == 0) ${P}_clear(&state->summary);
    if (place < $window) ${P}_note(&state->summary, sample);
    return place + 1 == $window;""",
    """
    const ${P}_summary *summary = &state->summary;
    if (summary->count < $window) return -1;""",
)
OVERLAPPING = (
    "    $T ring[$window][$S];\n"
    "    unsigned long place, waited; /* of the oldest; since the first */",
    """
    for (int s = 0; s < $S; s++) state->ring[state->place][s] = sample[s];
    state->place = (state->place + 1) % $window;
    if (++state->waited == $window + $step) state->waited = $window;
    return state->waited == $window;""",
    """
    ${P}_summary summary[1];
    if (state->waited < $window) return -1;
    ${P}_clear(summary);
    for (unsigned long i = 0; i < $window; i++)
        ${P}_note(summary, state->ring[(state->place + i) % $window]);""",
)

TAKE = """
static int ${P}_take(${P}_state *state, const $T *sample)
{$take
}

void ${P}_reset(${P}_state *state)
{
    unsigned char *bytes = (unsigned char *)state;
    for (unsigned long i = 0; i < sizeof *state; i++) bytes[i] = 0;
    for (int s = 0; s < $S; s++) state->latest[s] = ($T)NAN;$clear
}"""

STEADY = """
int ${P}_add(${P}_state *state, const $T reading[$S])
{
    for (int s = 0; s < $S; s++)
        if ($present) state->latest[s] = reading[s];
    return ${P}_take(state, state->latest)$ready;
}"""

CLOCKED = """
/* Takes the samples up to the latest reading, but stops where a window is complete. */
static int ${P}_catch_up(${P}_state *state)
{
    while (state->started && state->phase >= -$early) {
        $T sample[$S], back = state->phase / (state->gap > $early ? state->gap : $early);
        back = back < 0 ? 0 : back > 1 ? 1 : back;
        for (int s = 0; s < $S; s++) {
            sample[s] = state->latest[s];
            if (!$blank(state->before[s])) sample[s] += back * (state->before[s] - sample[s]);
        }
        state->phase -= 1;
        if (${P}_take(state, sample)) return 1;
    }
    return 0;
}

int ${P}_add(${P}_state *state, const $T reading[$S], $T elapsed)
{
    const $T gap = $blank(elapsed) ? 1 : elapsed / $interval;
    while (${P}_catch_up(state)) continue;
    for (int s = 0; s < $S; s++) {
        state->before[s] = state->latest[s];
        if ($present) state->latest[s] = reading[s];
    }
    state->gap = !state->started || gap < 0 ? 0 : gap > $longest_gap ? $longest_gap : gap;
    state->phase += state->gap;
    state->started = 1;
    return ${P}_catch_up(state)$ready;
}"""

ANSWER = """
int ${P}_answer(const ${P}_state *state, $outputs, int *unknown)
{
    *unknown = $too_few;$summarise
    *unknown = $check;
    $predict;
}"""


class CRecordings:
    def __init__(self, schema: RecordingSchema, real: Float, library: CLibrary) -> None:
        self.schema, self.real, self.library = schema, real, library
        self.overlapping = schema.step < schema.window
        self._form = OVERLAPPING if self.overlapping else SEPARATE if schema.window else WHOLE
        numbers = {
            name.replace(" ", "_"): at for at, name in enumerate(PER_SENSOR) if "," not in name
        }
        literals = {
            "tiny": TINY,
            "floor": FLOOR,
            "early": EARLY,
            "interval": schema.interval,
            "longest_gap": LONGEST_GAP,
        }
        self._words: dict[str, object] = {
            **numbers,
            **{name: c_literal(value, real) for name, value in literals.items()},
            "S": len(schema.sensors.columns),
            "kinds": len(PER_SENSOR),
            "scales": len(SMOOTHINGS),
            "shares": library.constant(SMOOTHINGS, real),
            "knots": KNOTS,
            "parts": STRETCHES,
            "n_baseline": schema.n_baseline,
            "enough": least_readings(schema.shortest),
            "window": f"{schema.window}UL",
            "step": f"{schema.step}UL",
        }

    def _spell(self, template: str, **parts: str) -> str:
        """The `parts` are templates too."""
        for name, part in parts.items():
            template = template.replace(f"${name}", part)
        return self.library.spell(template, self.real, **self._words)

    @property
    def types(self) -> str:
        fields = [self._form[0], "    $T latest[$S]; /* of each sensor */"]
        if self.schema.clock:
            fields.append(
                "    $T before[$S], gap, phase; /* the last two in the model's intervals */"
            )
            fields.append("    int started;")
        return self._spell(TYPES, fields="\n".join(fields))

    @property
    def features(self) -> str:
        return self._spell(SUMMARY)

    def calls(self, outputs: str, classifies: bool, checked: bool) -> str:
        """`reset`, `add` and `answer`, around the model's own `predict` and `unusual`."""
        sensors, (_, take, summarise) = self.schema.sensors, self._form
        present = ["!$blank(reading[s])"]
        for number in sensors.missing.numbers:
            literal = c_literal(number, self.real)
            present.append(f"(reading[s] < {literal} || reading[s] > {literal})")
        predict = "${P}_predict(summary, output)"
        return self._spell(
            "\n".join([TAKE, CLOCKED if self.schema.clock else STEADY, ANSWER]),
            take=take,
            clear="" if self.overlapping else "\n    ${P}_clear(&state->summary);",
            present=" && ".join(present),
            ready="" if self.schema.window else " || state->summary.count >= $enough",
            summarise=summarise,
            outputs=outputs,
            check="${P}_unusual(summary)" if checked else "summary->count < $enough ? $too_few : 0",
            too_few=str(UNSEEN + 1),
            predict=f"return {predict}" if classifies else f"{predict};\n    return 0",
        )

    @property
    def summary_bytes(self) -> int:
        return len(self.schema.sensors.columns) * SENSOR_VALUES * np.dtype(self.real).itemsize + 16

    @property
    def state_bytes(self) -> int:
        schema, row = self.schema, len(self.schema.sensors.columns) * np.dtype(self.real).itemsize
        own = schema.window * row if self.overlapping else self.summary_bytes
        return own + row + 16 + (row + 24 if schema.clock else 0)

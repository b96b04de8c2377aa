"""The front of the C for recordings: `reset`, `add` and `answer`, around a state of the caller's.

It takes samples from raw readings as `data.recordings.sampling` does.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.data.inputs import Recordings
from ceptron.data.recordings.features import feature_set, least_readings
from ceptron.data.recordings.overflow import periods_of
from ceptron.data.recordings.sampling import EARLY, coarse_gap, pause_gap, paused_gap
from ceptron.data.schema import RecordingSchema
from ceptron.export.c.features import CFeatures
from ceptron.export.c.filter_bank import pooled
from ceptron.export.c.front import CFront
from ceptron.export.c.library import CLibrary, c_literal
from ceptron.export.graph import Float, Graph
from ceptron.export.wording import quoted
from ceptron.outliers import CHECKS
from ceptron.outliers.unseen import Unseen

FRAMES = 120  # bytes of stack for the calls that compute a feature
COUNTERS = 16  # bytes for the whole numbers of a struct and its padding, on any chip
# What a clock and a window add to the flash.
CLOCK_CODE, WINDOW_CODE = {"operation": 16, "statement": 14}, {"operation": 11, "statement": 3}
BLUR = 1e-3  # of an interval; a period that the type of `elapsed` rounds by more is not added

STATE = """
/* The caller owns it, and need not look inside. */
typedef struct {
$fields
    $T latest[$S]; /* of each sensor */$clock
} ${P}_state;"""
CLOCK_FIELDS = """
    $T before[$S], gap, phase; /* the last two in the model's intervals */
    long coarse; /* the samples between readings that lie far apart, less the others */$marks
    int started;"""


class Form(NamedTuple):
    """The C that depends on whether the model has windows, and on whether they overlap."""

    fields: str  # of the state
    take: str  # a sample, and return whether a window is complete
    summarise: str  # declare the summary, or return if there is nothing to answer for
    tally: str  # count a sample's `mark`, 1 if it is coarse and else -1, before it is taken
    resume: str = ""  # after a pause


WHOLE = Form(
    "    ${P}_summary summary;",
    """
    ${P}_note(&state->summary, sample);
    return 0;""",
    """
    const ${P}_summary *summary = &state->summary;
    if (!summary->count) return -1;""",
    "state->coarse += mark;",
)
SEPARATE = Form(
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
    "if (state->place < $window) state->coarse = mark + (state->place ? state->coarse : 0);",
    "state->place = 0;\n        ${P}_clear(&state->summary);",
)
OVERLAPPING = Form(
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
    "state->coarse += mark - state->marks[state->place];\n"
    "        state->marks[state->place] = mark;",
    "state->waited = 0;",
)

TAKE = """
static int ${P}_take(${P}_state *state, const $T *sample)
{$take
}

$reset
{
    unsigned char *bytes = (unsigned char *)state;
    for (unsigned long i = 0; i < sizeof *state; i++) bytes[i] = 0;
    for (int s = 0; s < $S; s++) state->latest[s] = ($T)NAN;$clear
}"""

STEADY = """
$add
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
        const signed char mark = state->gap > $coarse_gap ? 1 : -1;
        back = back < 0 ? 0 : back > 1 ? 1 : back;
        for (int s = 0; s < $S; s++) {
            sample[s] = state->latest[s];
            if (!$blank(state->before[s])) sample[s] += back * (state->before[s] - sample[s]);
        }
        state->phase -= 1;
        $tally
        if (${P}_take(state, sample)) return 1;
    }
    return 0;
}

$add
{
    $T gap;$unwrap
    gap = $blank(elapsed) || elapsed < 0 ? 1 : elapsed / $interval;
    while (${P}_catch_up(state)) continue;
    for (int s = 0; s < $S; s++) {
        state->before[s] = state->latest[s];
        if ($present) state->latest[s] = reading[s];
    }
    if (gap > $pause_gap) { /* a pause */
        $pause
    }
    state->gap = state->started ? gap : 0;
    state->phase += state->gap;
    state->started = 1;
    return ${P}_catch_up(state)$ready;
}"""

ANSWER = """
$answer
{
    *unknown = $too_few;$summarise
    *unknown = $coarse$check;
    $predict;
}"""


class CRecordings(CFront):
    """The front for recordings, whose programs read each cell from a summary of the samples."""

    linkage, parameter = "static CEPTRON_APART ", "const ${P}_summary *input"
    input_name, spare_bytes = "reading", 400  # the state takes the rest

    def __init__(self, graph: Graph, library: CLibrary, checked: bool) -> None:
        super().__init__(graph, library, checked)
        self.schema = schema = Recordings(graph.model.schema).sampling
        n_sensors, overlapping = len(schema.sensors.columns), schema.step < schema.window
        self.form = OVERLAPPING if overlapping else SEPARATE if schema.window else WHOLE
        sizes = {"S": n_sensors, "enough": least_readings(schema.shortest)}
        # Without filters, the trace would only take RAM.
        kept = feature_set(schema if graph.model.filters else replace(schema, trace=()))
        self._features = features = CFeatures(kept, library, graph.real, schema.n_baseline, **sizes)
        words: dict[str, object] = {**sizes}
        for name, part in self._parts(graph.real).items():  # each may name those before it
            words[name] = library.spell(part, graph.real, **words)
        self.types, self.before = f"{features.types}\n{words['state']}", features.definitions
        self.public = [str(words[name]) for name in ("reset", "add", "answer")]
        self.after = str(words["calls"])

        library.code.update(CLOCK_CODE if schema.clock else {})
        library.code["statement"] += str(words["unwrap"]).count("elapsed >")
        library.code.update(WINDOW_CODE if schema.window else {})
        row = n_sensors * np.dtype(graph.real).itemsize
        summary = features.size * row + COUNTERS
        self.state_bytes = (schema.window * row if overlapping else summary) + row + COUNTERS
        self.state_bytes += (
            row + 5 * 8 + schema.window * overlapping if schema.clock or schema.is_log else 0
        )
        self.stack_bytes = FRAMES + (summary if overlapping else 0)

    def cell(self, at: str) -> str:
        self.library.code["operation"] += 1
        return f"{self.prefix}_feature(input, {at})"

    def pooled(self, buffer: str | None, places: str, terms: str) -> str:
        return pooled(self._features, buffer, places, terms)

    def _calling(self) -> list[str]:
        schema, prefix = self.schema, self.prefix
        lines = [f"Call {prefix}_reset before each recording, and {prefix}_add for each reading."]
        if schema.window:
            lines += [
                f"That returns 1 when {prefix}_answer is due: after {schema.window} readings, and "
                f"then after every {schema.step}.",
                f"{prefix}_answer returns -1 while it has no whole window.",
            ]
        else:
            lines += [
                f"That returns 1 from {least_readings(schema.shortest)} readings on, which are "
                f"enough to answer; training had {schema.shortest} to {schema.longest}.",
                f"{prefix}_answer answers for the recording so far, or returns -1 if that is "
                "empty.",
            ]
        return lines

    def _sampling(self) -> str:
        return f"Readings are interpolated to one every {self.schema.interval:.6g}, and counted so."

    def usage(self) -> list[str]:
        lines = self._calling()
        if clock := self.schema.clock:
            timed = clock.kind == "date" or clock.date_order
            unit = "seconds" if timed else f"the unit of {quoted(clock.name)}"
            lines += [
                f"`elapsed` is the time since the reading before, in {unit}.",
                "Subtract two counters in their own unsigned type, which is right when they "
                "overflow too.",
                "A negative time is taken for an overflow, so call reset if the clock restarts.",
                self._sampling(),
            ]
        else:
            lines.append("Readings must come at the same rate as in training.")
        order = "A reading has raw values, in this order. NAN repeats the sensor's last value."
        return [*lines, "", order]

    def check_usage(self) -> str:
        if self.checked:
            return "`unknown` is 0 for an ordinary recording."
        return "The check is left out, so `unknown` only tells of too few readings."

    def _parts(self, real: Float) -> dict[str, str]:
        """Choose the templates that suit the model, by their names in the later ones."""
        schema, form, present = self.schema, self.form, ["!$blank(reading[s])"]
        for number in schema.sensors.missing.numbers:
            literal = c_literal(number, real)
            present.append(f"(reading[s] < {literal} || reading[s] > {literal})")
        predict, short = "${P}_predict(summary, output)", "summary->count < $enough ? $too_few : 0"
        anew = f"state->phase = 0;\n        state->started = 0;\n        {form.resume}"
        return {
            "early": c_literal(EARLY, real),
            "interval": c_literal(schema.interval, real),
            "coarse_gap": c_literal(coarse_gap(schema), real),
            "pause_gap": c_literal(pause_gap(schema), real),
            "window": f"{schema.window}UL",
            "step": f"{schema.step}UL",
            "too_few": str(CHECKS[Unseen]),
            **form._asdict(),
            "unwrap": _unwrapping(schema, real),
            "pause": anew if schema.window and schema.usual_gap else f"gap = {paused_gap(schema)};",
            "coarse": "state->coarse > 0 ? $too_few : " if schema.clock else "",
            "marks": "\n    signed char marks[$window];" if form is OVERLAPPING else "",
            "clock": CLOCK_FIELDS if schema.clock else "",
            "state": STATE,
            "elapsed": ", $T elapsed" if schema.clock else "",
            "reset": "void ${P}_reset(${P}_state *state)",
            "add": "int ${P}_add(${P}_state *state, const $T reading[$S]$elapsed)",
            "answer": f"int ${{P}}_answer(const ${{P}}_state *state, {self.outputs}, int *unknown)",
            "clear": "" if form is OVERLAPPING else "\n    ${P}_clear(&state->summary);",
            "present": " && ".join(present),
            "ready": "" if schema.window else " || state->summary.count >= $enough",
            "check": "${P}_unusual(summary)" if self.checked else short,
            "predict": f"return {predict}" if self.classifies else f"{predict};\n    return 0",
            "calls": "\n".join([TAKE, CLOCKED if schema.clock else STEADY, ANSWER]),
        }


def _unwrapping(schema: RecordingSchema, real: Float) -> str:
    """Spell how a negative time gets its period. One that stays negative counts as an interval."""
    if not (clock := schema.clock):
        return ""
    whole = 2**24 * (schema.interval >= 1)  # up to which a float holds whole ticks exactly
    periods = [
        c_literal(length, real)
        for length, _ in periods_of(clock)
        if length > schema.interval
        if np.spacing(real(length)) <= BLUR * schema.interval
        or (length <= whole and length % 1 == 0)
    ]
    if not periods:
        return ""
    lines = [f"elapsed += {''.join(f'elapsed > -{one} ? {one} : ' for one in periods)}0;"]
    if clock.kind != "date":  # its own period may be one of those that were left out
        lines.append("if (elapsed > $pause_gap * $interval) elapsed = -1;")
    return "\n        ".join(["\n    if (elapsed < 0) { /* an overflow */", *lines]) + "\n    }"

"""The front of the C for a log, whose state holds the last rows as they came."""

from ceptron.export.c.recordings import ANSWER, TAKE, CRecordings
from ceptron.export.graph import Float

FIELDS = """
    long coarse; /* the rows that are made up or lie far apart, less the others */
    signed char marks[$window];"""

ADD = """
$add
{
    int far = 0;$timing
    for (int s = 0; s < $S; s++)
        if ($present) state->latest[s] = reading[s];
    if (!state->waited) far = 0;
    do { /* the first row stands in for those before it too */
        const signed char mark = far || state->waited + 1 < $window ? 1 : -1;
        $tally
    } while (!${P}_take(state, state->latest));
    return 1;
}"""
TIMING = """$unwrap
    if (!$blank(elapsed)) {
        far = elapsed / $interval > $coarse_gap;
        if (elapsed / $interval > $pause_gap) state->waited = 0;
    }"""


class CLog(CRecordings):
    def _calling(self) -> list[str]:
        prefix, window = self.prefix, self.schema.window
        return [
            f"Call {prefix}_reset once, and {prefix}_add for each row of the log.",
            f"{prefix}_answer then answers from the last {window}, or returns -1 before the first.",
        ]

    def _sampling(self) -> str:
        return (
            f"Rows should come every {self.schema.interval:.6g}. A long pause clears the history."
        )

    def _parts(self, real: Float) -> dict[str, str]:
        parts = super()._parts(real) | {
            "clock": FIELDS,
            "coarse": "state->coarse > 0 ? $too_few : ",
        }
        del parts["calls"]
        timing = TIMING if self.schema.clock else ""
        return parts | {"timing": timing, "calls": "\n".join([TAKE, ADD, ANSWER])}

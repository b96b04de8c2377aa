"""Running a model's checks: which rows are unlike any that trained it, and why."""

import math
from collections.abc import Iterable
from functools import partial, reduce
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import Notice, count
from ceptron.base.primitives import Node, elementwise, joined
from ceptron.data.inputs import kind_of
from ceptron.data.schema import Schema
from ceptron.data.table import Table
from ceptron.model.engines import KERNEL_ROWS, on_kernels
from ceptron.model.reference import Reference
from ceptron.outliers import CHECKS
from ceptron.outliers.check import Context, nothing
from ceptron.outliers.distances import Distances
from ceptron.outliers.unseen import Unseen

if TYPE_CHECKING:
    from ceptron.kernels.program import Program

UNSEEN = CHECKS[Unseen] - 1  # its column among the scores
FALSE_ALARMS = 0.05  # the most that is expected of ordinary rows, by all the checks together
WORKING_WIDTH = 1024  # about the values that the checks make of a row; larger blocks are far slower
RESULT_WIDTH = 16  # the values that are kept of a row while it is scored
SLACK = 0.01  # around a limit, within which float32 cannot tell
EXPLAINED_ROWS = 1000  # bounds the time spent on the details of a warning


class Detector:
    """Scores have a column for each reason code. A score above 1 makes the row unusual."""

    def __init__(self, schema: Schema, reference: Reference) -> None:
        self.schema, self.reference, self.kind = schema, reference, kind_of(schema)
        self.context = Context(schema, reference, reference.checks)
        self.checks = [check for check in reference.checks if check.limit < math.inf]
        self._by_column = [
            [check for check in self.checks if CHECKS[type(check)] == code]
            for code in range(1, max(CHECKS.values()) + 1)
        ]
        self._joint = np.array([not all(check.bare for check in own) for own in self._by_column])
        self._used = False

    def __reduce__(self) -> tuple[type, tuple[Schema, Reference]]:
        return Detector, (self.schema, self.reference)  # a program's pointers cannot be copied

    @cached_property
    def reasons(self) -> tuple[str, ...]:
        """Why a row is unusual, in words, for each column of the scores."""
        firsts = {code: method for method, code in reversed(CHECKS.items())}
        methods = (firsts[code] for code in sorted(firsts))
        return tuple(self.kind.reason_words.get(one.name, one.reason) for one in methods)

    def reason_of(self, scores: np.ndarray) -> str:
        """Word the first check that one row's scores fail, or return "" if they pass."""
        return next(compress(self.reasons, scores > 1), "")

    @cached_property
    def scores(self) -> Node:
        """The scores of rows of cells, in primitives."""
        greater = partial(elementwise, "maximum")
        columns = [
            reduce(greater, [check.score(self.context) for check in own]) if own else nothing()
            for own in self._by_column
        ]
        # Whatever fills a blank may not go with the other columns, but the blank is the reason.
        unseen, scores, joint = self.context.find(Unseen), joined(*columns), self._joint
        if not unseen or not joint.any():
            return scores
        return scores * (1 - self.context.distance(unseen) * joint)

    def scores_of(self, table: Table) -> np.ndarray:
        """Score every row. Rounding changes no flag, since near a limit float64 decides."""
        scores = np.full((table.n_rows, len(self._by_column)), np.nan)
        with np.errstate(all="ignore"):
            if self._compiles(table.n_rows):
                for span in table.spans(width=len(self.schema.columns) + RESULT_WIDTH):
                    scores[span] = self._program(table.cells(span))
            margins = np.abs(scores - 1)
            unsure = np.flatnonzero(~((margins > SLACK) & (margins < np.inf)))
            close = np.unique(unsure // scores.shape[1])
            for span in table.spans(len(close), WORKING_WIDTH):
                scores[close[span]] = self.scores(table.cells(close[span]))
        return scores

    def scores_so_far(self, table: Table, early: np.ndarray) -> np.ndarray:
        """Score the `early` recordings only by what the rest of them cannot undo."""
        if not early.any():
            return self.scores_of(table)
        cells, quantiles = table.cells(slice(None)).copy(), self.reference.quantiles
        cells[early] = self.kind.as_if_over(cells[early], quantiles[len(quantiles) // 2])
        scores = self.scores_of(Table.of(cells, self.schema))
        return np.where(early[:, None] & self._joint, 0, scores)

    def clears(self, cells: np.ndarray) -> bool:
        """Tell quickly whether a few rows are surely ordinary."""
        with np.errstate(all="ignore"):
            scores = self._program if self._compiles(len(cells)) else self.scores
            return bool(scores(cells).max() < 1 - SLACK)

    def _compiles(self, n_rows: int) -> bool:
        once, self._used = not self._used and n_rows < KERNEL_ROWS, True  # not worth a program
        return not once and on_kernels(n_rows)

    @cached_property
    def _program(self) -> "Program":
        from ceptron.kernels.program import Program

        exact = {self.context.distance(check) for check in self.checks if check.cancels}
        program = Program(len(self.schema.columns), rough=True, exact=exact)
        return program.finished(program.lines_of(self.scores))

    def distances_of(self, tables: Table | Iterable[Table]) -> Distances:
        """Measure every row of a table, or of its pieces, by every check."""
        tables = [tables] if isinstance(tables, Table) else tables
        node = joined(*(check.score(self.context) * check.limit for check in self.checks))
        parts = [node(one.cells(span)) for one in tables for span in one.spans(width=WORKING_WIDTH)]
        columns = np.concatenate([np.zeros((0, node.width)), *parts]).T.clip(0)
        limits = {check.name: check.limit for check in self.checks}
        return Distances(dict(zip(limits, columns, strict=True)), limits)

    def notices_of(self, table: Table, scores: np.ndarray, first_row: int = 0) -> list[Notice]:
        """Make a notice if more rows are unusual than chance explains, or if one is far out."""
        if not len(scores):
            return []
        n_held = self.reference.n_held
        alarms = np.array(
            [own[0].alarm(len(scores), n_held) if own else np.inf for own in self._by_column]
        )
        share = np.mean((scores > np.where(alarms < np.inf, 1, np.inf)).any(axis=1))
        luck = math.sqrt(FALSE_ALARMS * (1 / len(scores) + 1 / n_held))
        alarming = share > min(FALSE_ALARMS + 4 * luck, 0.75) or (scores > alarms).any()
        return [self._notice(table, scores, first_row)] if alarming else []

    def _notice(self, table: Table, scores: np.ndarray, first_row: int) -> Notice:
        found = np.flatnonzero(flagged(scores))
        found = found[np.argsort(-scores[found].max(axis=1), kind="stable")]
        columns, parts = (scores[found] > 1).argmax(axis=1), []
        for column in dict.fromkeys(columns.tolist()):
            rows, [check, *_] = found[columns == column], self._by_column[column]
            cells, least = table.cells(rows[:EXPLAINED_ROWS]), scores[rows, column].min()
            words = check.explain(self.context, self.reasons[column], cells, least)
            parts.append(f"{table.spell_rows(rows, first_row)}: {words}.")
        noun, counting = self.kind.row_noun, self.kind.counting
        text = (
            f"The model has seen nothing like some of these {noun}s, so do not trust its answers "
            f"for them. Unusual: {len(found):,} of {count(table.n_rows, noun)}{counting}. "
            f"{' '.join(parts)} Check the units and the instrument, or train on such {noun}s too."
        )
        return Notice("unusual", text, facts={"count": len(found)})


def flagged(scores: np.ndarray) -> np.ndarray:
    """Tell which rows fail any check."""
    return np.max(scores, axis=1) > 1

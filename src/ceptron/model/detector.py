"""Which rows are unlike any that trained the model, and why."""

import math
from itertools import compress

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import Notice, count, listing
from ceptron.data.inputs import kind_of
from ceptron.data.schema import Schema
from ceptron.data.table import Table
from ceptron.model.reference import Limits, Reference
from ceptron.model.screen import DOUBT, Screen
from ceptron.preprocessing.encoder import KERNEL_ROWS
from ceptron.preprocessing.primitives import Concat, Node, Rescale, cells_node, joined

# The checks, as columns of the scores. Of those that a row fails, the first is its reason.
RANGE, SUBSPACE, CLUSTERS, UNSEEN = range(4)
FALSE_ALARMS = 0.05  # the most that is expected of ordinary rows
LEAST_LIMITS = np.array([0.5, 3.5, 1.5])  # or the outermost rows of any tidy table would be flagged
FAR = 20  # times the limit of the range
DATE_RANGES = 10  # later dates are to be expected, so their unit is this many training ranges
WORKING_WIDTH = 1024  # about the values that the checks make of a row; larger blocks are far slower
SCREENED_WIDTH = 32  # the values that the screen makes of a row, besides those of its columns
LEAST_ALARM, ALARM_ODDS = 2, 10  # times the farthest held-out row; tables for one false warning


class Detector:
    def __init__(self, schema: Schema, reference: Reference, n_rows: int) -> None:
        self.schema, self.reference, self.n_rows = schema, reference, n_rows
        self.kind = kind_of(schema)
        self.limits = reference.limits or _guessed_limits(reference, n_rows)

        # A value may pass the range by about the length of the tail that it continues.
        low, lower, upper, high = reference.quantiles[[0, 1, -2, -1]]
        half_span = high / 2 - low / 2
        varies = (half_span > 1e-300) & (high > np.nextafter(low, np.inf))
        least = np.where(varies, half_span / 10, np.where(np.abs(low) > 1e-300, np.abs(low), 1) / 4)
        units = least + np.array([lower - low, high - upper]).clip(0)
        dates = schema.positions("date")
        units[:, dates] = 20 * DATE_RANGES * least[dates]
        measured = np.setdiff1d(schema.positions("number", "date"), schema.cropped)
        if reference.mahalanobis:  # features that the model does not use would only add noise
            measured = self.kind.range_columns
            if np.isfinite(self.limits.usual[SUBSPACE]):  # a small chip has no room for more
                measured = np.union1d(measured, reference.mahalanobis.columns)
        self.columns = measured[reference.blank_share[measured] < 1]
        self._ends, self._units = np.array([low, high])[:, self.columns], units[:, self.columns]

    @cached_property
    def _excess(self) -> Node:
        """Rows of cells x `columns`, twice: how far below the range, and how far above it."""
        (low, high), (below, above), states = self._ends, self._units, self.reference.states

        def of(x: Node) -> Node:
            sides = Rescale(low, low, -1 / below), Rescale(high, high, 1 / above)
            return joined(*(Node(side, x) for side in sides))

        plain = of(cells_node(self.columns))
        return plain.apply("minimum", of(states.undone(self.columns))) if states else plain

    def distances(self, made: np.ndarray | None = None) -> Node:
        """Rows of cells x the first three checks. One that is not `made` is 0."""
        reference, nothing = self.reference, cells_node(0).apply("is_blank") * 0
        gaussian, clusters = reference.mahalanobis, reference.clusters
        read = reference.states.undone if reference.states else cells_node
        checks = [
            self._excess.max() if len(self.columns) else None,
            gaussian.distance_of(read(gaussian.columns)) if gaussian else None,
            clusters.distance_of(read(clusters.columns)) if clusters else None,
        ]
        made = np.ones(len(checks), bool) if made is None else made
        return joined(
            *(one if one and on else nothing for one, on in zip(checks, made, strict=True))
        )

    @cached_property
    def _unseen(self) -> Node:
        """Of rows of cells: 1 for a category or a blank that training never had."""
        schema = self.schema
        # Where most categories are rare, a new one is nothing unusual. Nor is it where one training
        # row in twenty had a category too rare to keep, and so has the code -1 at that quantile.
        closed = [
            at
            for at in schema.positions("category")
            if 0 < len(schema.columns[at].categories) <= max(self.n_rows / 5, 10)
            and self.reference.quantiles[1, at] > -1
        ]
        complete = np.flatnonzero(self.reference.blank_share == 0)
        return joined(
            cells_node(0).apply("is_blank") * 0,
            cells_node(closed).apply("equals", -1),
            cells_node(np.intersect1d(complete, self.kind.blank_columns)).apply("is_blank"),
        ).max()

    @cached_property
    def scores(self) -> Node:
        """Rows of cells x the checks. A score above 1 fails its check."""
        usual, unseen = self.limits.usual, self._unseen
        distances = self.distances(np.isfinite(usual))
        scores = distances * (1 / usual)
        if middle := self.limits.middle:
            nearness = distances.take([SUBSPACE]) * (1 / middle)
            scores = joined(
                scores.take([RANGE, SUBSPACE]), scores.take([CLUSTERS]).apply("minimum", nearness)
            )
        if centroids := self.reference.centroids:
            scores = scores.apply("maximum", centroids.distance * np.eye(3)[CLUSTERS])
        # Whatever fills a blank may well lie off the subspace, but the blank is the reason.
        return Node(Concat(), scores * (1 - unseen * np.array([0, 1, 1])), unseen * 2)

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why a row is unusual, in words, for each column of the scores."""
        return self.kind.unusual_reasons

    def reason_of(self, scores: np.ndarray) -> str:
        """Word the first check that one row's scores fail, or return "" if they pass."""
        return next(compress(self.reasons, scores > 1), "")

    def scores_of(self, table: Table) -> np.ndarray:
        """`scores` for every row, but that a check which it passes may score 0."""
        scores, many = np.zeros((UNSEEN + 1, table.n_rows)).T, table.n_rows >= KERNEL_ROWS
        for span in table.spans(width=len(self.schema.columns) + SCREENED_WIDTH):
            scores[span, CLUSTERS] = self.screened(table.cells(span), not table.finite, many)
        doubtful = np.flatnonzero(np.isnan(scores[:, CLUSTERS]))
        for span in table.spans(len(doubtful), WORKING_WIDTH):
            scores[doubtful[span]] = self.scores(table.cells(doubtful[span]))
        return scores

    def screened(self, cells: np.ndarray, blanks: bool, many: bool) -> np.ndarray:
        """Quickly, for each row: 0, the score of the clusters if it fails only that, or NaN."""
        if self.kind.families:  # derived features took far longer than any check
            return np.full(len(cells), np.nan)
        screen, (low, high) = self._for_many if many else self._for_few, self._bounds
        with np.errstate(all="ignore"):
            x = np.ascontiguousarray(self._undone(cells) if self._undone else cells)
            scores = screen(x, blanks) if screen else np.zeros(len(x))
            if many and x.dtype == np.float32:  # then a cell that equals a bound may be beyond it
                low, high = self._bounds.astype(np.float32)
        if (beyond := (x <= low) | (x >= high)).any():
            scores[np.flatnonzero(beyond) // x.shape[1]] = np.nan
        if blanks or not self.schema.all_numbers:
            scores[self._unseen(cells)[:, 0] > 0] = np.nan
        return scores

    @cached_property
    def _undone(self) -> Node | None:
        states = self.reference.states
        return states.undone(np.arange(len(self.schema.columns))) if states else None

    @cached_property
    def _for_few(self) -> Screen | None:
        return self._screen(many=False)

    @cached_property
    def _for_many(self) -> Screen | None:
        return self._screen(many=True)

    def _screen(self, many: bool) -> Screen | None:
        reference, made = self.reference, np.isfinite(self.limits.usual)
        if reference.mahalanobis is None or not made[SUBSPACE]:
            return None
        clusters = reference.clusters if made[CLUSTERS] else None
        return Screen(reference.mahalanobis, clusters, self.limits, many)

    @cached_property
    def _bounds(self) -> np.ndarray:
        """2 x 1 x columns: values between these surely pass the range."""
        bounds = np.outer([-np.inf, np.inf], np.ones(len(self.schema.columns)))
        with np.errstate(over="ignore"):
            reach = (1 - DOUBT) * self.limits.usual[RANGE] * self._units
            bounds[:, self.columns] = self._ends + reach * [[-1], [1]]
        return bounds[:, None]

    def notices_of(self, table: Table, scores: np.ndarray, first_row: int = 0) -> list[Notice]:
        """From the scores of every row."""
        alarming = self._alarming(scores, table.n_rows)
        return [self._notice(table, scores, first_row)] if alarming else []

    def _alarms(self, n_rows: int) -> np.ndarray:
        """The scores that chance would hardly give even one of this many ordinary rows."""
        limits = self.limits
        beyond_held = np.maximum(limits.greatest / limits.usual, 1)
        growth = np.full(3, 1 + 5 * math.sqrt(n_rows / limits.n_held))  # of the longest tails
        if self._tail_index:
            own = (ALARM_ODDS * n_rows / limits.n_held) ** self._tail_index
            growth[SUBSPACE] = min(max(own, LEAST_ALARM), growth[SUBSPACE])
        return beyond_held * growth

    @cached_property
    def _tail_index(self) -> float:
        """The power of the rows' number with which the farthest grows, by Hill's estimator."""
        held = self.reference.mahalanobis.distances if self.reference.mahalanobis else np.zeros(0)
        top = held[-max(len(held) // 10, 10) :]
        return float(np.log(top[1:] / top[0]).mean()) if len(top) >= 10 and top[0] > 0 else 0.0

    def _alarming(self, scores: np.ndarray, n_rows: int) -> bool:
        """A few ordinary rows are always flagged, so a warning needs many, or one far out."""
        if not len(scores):
            return False
        scores = scores[:, :UNSEEN]  # which has notices of its own
        luck = math.sqrt(FALSE_ALARMS * (1 / len(scores) + 1 / self.limits.n_held))
        many = flagged(scores).mean() > min(FALSE_ALARMS + 4 * luck, 0.75)
        return bool(many or (scores > self._alarms(n_rows)).any())

    def _notice(self, table: Table, scores: np.ndarray, first_row: int) -> Notice:
        found = np.flatnonzero(flagged(scores))
        found = found[np.argsort(-scores[found].max(axis=1), kind="stable")]
        reasons, parts = (scores[found] > 1).argmax(axis=1), []
        for reason in dict.fromkeys(reasons.tolist()):
            rows = found[reasons == reason]
            words = self.kind.unusual_reasons[reason]
            if reason == RANGE:
                if scores[rows, RANGE].min() > FAR:
                    words = words.replace("outside", "far outside")
                words += f", in {listing(self.columns_beyond(table.cells(rows[:1000])), 4)}"
            parts.append(f"{table.spell_rows(rows, first_row)}: {words}.")
        noun, counting = self.kind.row_noun, self.kind.counting
        text = (
            f"The model has seen nothing like some of these {noun}s, so do not trust its answers "
            f"for them. Unusual: {len(found):,} of {count(table.n_rows, noun)}{counting}. "
            f"{' '.join(parts)} Check the units and the instrument, or train on such {noun}s too."
        )
        return Notice("unusual", text)

    def columns_beyond(self, cells: np.ndarray) -> list[str]:
        """The names of those that pass the range in any of these rows, the furthest first."""
        excess = self._excess(cells).reshape(-1, len(self.columns)).max(axis=0)
        order = np.argsort(-excess, kind="stable")
        beyond = self.columns[order[excess[order] > self.limits.usual[RANGE]]]
        return [self.schema.names[column] for column in beyond]


def flagged(scores: np.ndarray) -> np.ndarray:
    return np.max(scores, axis=1) > 1


def limit_of(held: np.ndarray, false_alarms: float) -> float:
    """The distance that this share of new rows will pass, if they are like the `held` ones."""
    rank = false_alarms * (len(held) + 1)  # counted from the greatest
    if rank < 1:  # beyond the greatest, the tail is taken to fall with the fifth power
        return float(held.max(initial=0) * rank**-0.2)
    return float(np.interp(rank, 1 + np.arange(len(held)), np.sort(held)[::-1]))


def _guessed_limits(reference: Reference, n_rows: int) -> Limits:
    """For a bare fit or an older model, which has held-out Mahalanobis distances at most."""
    held = np.append(0, reference.mahalanobis.distances if reference.mahalanobis else [])
    # The fewer the rows for each column, the further ordinary rows pass the range.
    beyond = 1 + math.log1p(10 * reference.quantiles.shape[1] / max(n_rows, 1))
    usual = np.maximum([LEAST_LIMITS[RANGE] * beyond, limit_of(held, 0.03), np.inf], LEAST_LIMITS)
    return Limits(usual, np.array([2 * usual[RANGE], held.max(), 0]), len(held))

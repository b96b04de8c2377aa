"""Which rows are unlike any that trained the model, and why."""

import math

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import Notice, count, listing
from ceptron.data.profile import evenly
from ceptron.data.recordings.features import family_columns
from ceptron.data.schema import Schema
from ceptron.data.table import Table
from ceptron.model.reference import Limits, Reference
from ceptron.preprocessing.primitives import Concat, Node, Rescale, cells_node, joined

# The checks, as columns of the scores. Of those that a row fails, the first is its reason.
RANGE, SUBSPACE, CLUSTERS, UNSEEN = range(4)
REASONS = (
    "a value outside the training range",
    "columns that do not go together as they did in training (off the training rows' subspace)",
    "far from every training row",
    "a category, or a blank, that training never had",
)
RECORDING_REASONS = (
    "a feature outside the training range",
    "features that do not go together as they did in training",
    "far from every kind of training recording",
    "too few readings, or a sensor without a value",
)
FALSE_ALARMS = 0.05  # the most that is expected of ordinary rows
LEAST_LIMITS = np.array([0.5, 3.5, 1.5])  # or the outermost rows of any tidy table would be flagged
FAR = 20  # times the limit of the range
DATE_RANGES = 10  # later dates are to be expected, so their unit is this many training ranges
WORKING_WIDTH = 1024  # about the values that the checks make of a row; larger blocks are far slower


class Detector:
    def __init__(self, schema: Schema, reference: Reference, n_rows: int) -> None:
        self.schema, self.reference, self.n_rows = schema, reference, n_rows
        self.limits = reference.limits or _guessed_limits(reference, n_rows)

        # A value may pass the range by about the length of the tail that it continues.
        low, lower, upper, high = reference.quantiles[[0, 1, -2, -1]]
        half_span = high / 2 - low / 2
        least = np.where(half_span > 1e-300, half_span / 10, np.where(high, np.abs(high), 1) / 4)
        units = least + np.array([lower - low, high - upper]).clip(0)
        dates = schema.positions("date")
        units[:, dates] = 20 * DATE_RANGES * least[dates]
        measured = np.setdiff1d(schema.positions("number", "date"), schema.cropped)
        if schema.recordings and reference.mahalanobis:  # unused features would only add noise
            measured = family_columns(["baseline", "level"], len(schema.raw.columns))
            if np.isfinite(self.limits.usual[SUBSPACE]):  # a small chip has no room for more
                measured = np.union1d(measured, reference.mahalanobis.columns)
        self.columns = measured[reference.blank_share[measured] < 1]
        self._ends, self._units = np.array([low, high])[:, self.columns], units[:, self.columns]

    def bounds(self, limit: float) -> np.ndarray:
        """The least and the greatest value of each of `columns` that are within this limit."""
        with np.errstate(over="ignore"):
            return self._ends + limit * self._units * [[-1], [1]]

    def distances(self, made: np.ndarray | None = None) -> Node:
        """Rows of cells x the first three checks. One that is not `made` is 0."""
        reference, nothing = self.reference, cells_node(0).apply("is_blank") * 0
        x, (low, high), (below, above) = cells_node(self.columns), self._ends, self._units
        sides = [Node(Rescale(low, low, -1 / below), x), Node(Rescale(high, high, 1 / above), x)]
        checks = [
            joined(*sides).max() if x.width else None,
            reference.mahalanobis.distance if reference.mahalanobis else None,
            reference.clusters.distance if reference.clusters else None,
        ]
        made = np.ones(len(checks), bool) if made is None else made
        return joined(
            *(one if one and on else nothing for one, on in zip(checks, made, strict=True))
        )

    @cached_property
    def scores(self) -> Node:
        """Rows of cells x the checks. A score above 1 fails its check."""
        schema, usual = self.schema, self.limits.usual
        # Where most categories are rare, a new one is nothing unusual. Nor is it where one training
        # row in twenty had a category too rare to keep, and so has the code -1 at that quantile.
        closed = [
            at
            for at in schema.positions("category")
            if 0 < len(schema.columns[at].categories) <= max(self.n_rows / 5, 10)
            and self.reference.quantiles[1, at] > -1
        ]
        complete = np.flatnonzero(self.reference.blank_share == 0)
        if schema.recordings:  # a sensor's features are blank together, so the first one tells
            complete = complete[
                (complete < len(schema.raw.columns)) | (complete == len(schema.columns) - 1)
            ]
        unseen = joined(
            cells_node(0).apply("is_blank") * 0,
            cells_node(closed).apply("equals", -1),
            cells_node(np.setdiff1d(complete, schema.cropped)).apply("is_blank"),
        ).max()
        # Whatever fills a blank may well lie off the subspace, but the blank is the reason.
        scores = self.distances(np.isfinite(usual)) * (1 / usual)
        if centroids := self.reference.centroids:
            scores = scores.apply("maximum", centroids.distance * np.eye(3)[CLUSTERS])
        return Node(Concat(), scores * (1 - unseen * np.array([0, 1, 1])), unseen * 2)

    def scores_of(self, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
        n_rows = table.n_rows if rows is None else len(rows)
        scores = np.zeros((n_rows, len(REASONS)))
        for span in table.spans(n_rows, WORKING_WIDTH):
            scores[span] = self.scores(table.cells(span if rows is None else rows[span]))
        return scores

    def notices(self, table: Table, most_rows: int, first_row: int = 0) -> list[Notice]:
        """From the range of every row, and the other checks on a sample of `most_rows`."""
        rows = evenly(np.arange(table.n_rows), most_rows)
        if len(rows) < table.n_rows:
            low, high = self.bounds(self._alarms(table.n_rows)[RANGE] * self.limits.usual[RANGE])
            least, greatest = (ends[self.columns] for ends in table.extremes)
            if not ((least >= low) & (greatest <= high)).all():
                spans = (table.cells(span)[:, self.columns] for span in table.spans())
                beyond = np.concatenate([((x < low) | (x > high)).any(axis=1) for x in spans])
                rows = np.arange(table.n_rows) if beyond.any() else rows
        if not self._alarming(scores := self.scores_of(table, rows), table.n_rows):
            return []
        if len(rows) < table.n_rows:  # so that the warning counts and names them truly
            scores = self.scores_of(table)
        return [self._notice(table, scores, first_row)]

    def notices_of(self, table: Table, scores: np.ndarray, first_row: int = 0) -> list[Notice]:
        """From the scores of every row."""
        alarming = self._alarming(scores, table.n_rows)
        return [self._notice(table, scores, first_row)] if alarming else []

    def _alarms(self, n_rows: int) -> np.ndarray:
        """The scores that chance would hardly give even one of this many ordinary rows."""
        limits = self.limits
        beyond_held = np.maximum(limits.greatest / limits.usual, 1)
        return beyond_held * (1 + 5 * math.sqrt(n_rows / limits.n_held))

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
            words = reasons_of(self.schema)[reason]
            if reason == RANGE:
                if scores[rows, RANGE].min() > FAR:
                    words = words.replace("outside", "far outside")
                words += f", in {listing(self.columns_beyond(table.cells(rows[:1000])), 4)}"
            parts.append(f"{table.spell_rows(rows, first_row)}: {words}.")
        noun, counting = table.schema.row_noun, "" if table.origins else ", counting from 1"
        text = (
            f"The model has seen nothing like some of these {noun}s, so do not trust its answers "
            f"for them. Unusual: {len(found):,} of {count(table.n_rows, noun)}{counting}. "
            f"{' '.join(parts)} Check the units and the instrument, or train on such {noun}s too."
        )
        return Notice("unusual", text)

    def columns_beyond(self, cells: np.ndarray) -> list[str]:
        """The names of those that pass the range in any of these rows, the furthest first."""
        x = np.array([np.fmin.reduce(cells), np.fmax.reduce(cells)])[:, self.columns]
        with np.errstate(over="ignore"):
            excess = np.fmax.reduce((x - self._ends) * [[-1], [1]] / self._units)
        order = np.argsort(-excess, kind="stable")
        beyond = self.columns[order[excess[order] > self.limits.usual[RANGE]]]
        return [self.schema.names[column] for column in beyond]


def reasons_of(schema: Schema) -> tuple[str, ...]:
    return RECORDING_REASONS if schema.recordings else REASONS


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

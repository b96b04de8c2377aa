"""Whether the inputs of each batch have moved together, beyond what its mix of targets explains.

The mean of a batch is tested in each column, and by Hotelling's T² and Q, as a single row is.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation.control_limits import (
    LEAST_COMPARED,
    LUCK,
    ORDINARY,
    TINY,
    Layout,
    reach,
    skewed,
)
from ceptron.model.model import Model
from ceptron.model.reference import Reference
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.tails import fence

MOST_CELLS, LEAST_ROWS = 3_000_000, 30  # of all batches, and of each: they bound time and memory
TRIVIAL = 0.06  # of the spread. Any batch may stray so, which keeps a limit above about a quarter
BATCH_WORTH = 4  # the most rows that a batch's mean is worth, in telling what a mix does
MOST_OWN_SAY = 1 / 3  # a batch that decides more of what its mix does could hide its drift
MOST_CURVED = 4  # targets, on which the inputs may depend by a curve; more would need many rows
MOST_MIX = 100  # standard deviations of a target, beyond which a value is simply wrong
MOST_DOF = 30  # of a sum of squares; the tails of real rows are too long to count on more
MOST_SKEW = 2.0  # of a row; the batch's own scatter guards against a longer tail
LEAST_DOF = 5  # of the scatter within batches; with fewer, the limits of single rows set the scale
MOST_OFF_CENTRE = 1.2  # a mean lies within 1 of its rows' medians, unless wild rows went into it
ONE_COLUMN = 0.7  # a column that explains this share of a joint shift is its cause
CERTAIN = 3.0  # standard errors, by which training must have varied more than a batch, to count
MOST_PAIRED = 400  # rows whose products are taken, which bounds the time


class Shift(NamedTuple):
    excess: float = np.nan  # as a multiple of its limit, if it can be told
    columns: tuple[str, ...] = ()  # that have moved by themselves, the furthest first


class _Moves(NamedTuple):
    """Batches x values."""

    shifts: np.ndarray
    variances: np.ndarray  # of the shifts, without drift
    shares: np.ndarray  # of a row's variance, which the batch's mean has


def has_learned_since(model: Model) -> bool:
    """Tell whether the model has taken in other rows than those that its summary describes."""
    later = ("adapted", "transferred", "trained further")
    return any(origin.action in later for origin in model.record.origins)


def input_shifts(
    model: Model, data: Dataset, layout: Layout, false_alarms: float, by_mix: bool = True
) -> list[Shift]:
    """Compare the inputs of each batch with those of training. `false_alarms` is for one batch."""
    n_batches, reference, schema = len(layout.sizes), model.reference, model.schema
    stale, numbers = has_learned_since(model), schema.positions("number")
    if not reference or not reference.n_summarised or (stale and n_batches < LEAST_COMPARED):
        return [Shift()] * n_batches
    varying = reference.quantiles[1, numbers] < reference.quantiles[-2, numbers]
    if not len(columns := np.setdiff1d(numbers[varying], schema.cropped)):
        return [Shift()] * n_batches
    most = max(MOST_CELLS // (len(schema.columns) * n_batches), LEAST_ROWS)
    rows = np.concatenate([evenly(own, most) for own in layout.members])
    cells = data.table.cells(data.rows[rows]).astype(float)
    if reference.states:  # a rare state that training had too
        states = reference.states.columns
        cells[:, states] = reference.states.undone(states)(cells)
    gaussian = next((one for one in reference.checks if isinstance(one, Mahalanobis)), None)
    if gaussian:
        kept = _tame(_whitened(gaussian, cells), layout.take(rows)[0])
        rows, cells = rows[kept], cells[kept]
    mix = _mix(model, data.y[rows]) if by_mix else np.zeros((len(rows), 0))
    mix = mix.clip(-MOST_MIX, MOST_MIX)
    test = _Test(model, reference, layout.take(rows)[0], mix, stale)
    each = test.by_column(cells, columns, false_alarms / 2)
    excess, causes = each.max(axis=1), np.full(n_batches, -1)
    if gaussian:
        joint, causes = test.jointly(gaussian, cells, false_alarms / 2)
        excess = np.fmax(excess, joint)
    found = []
    for own, greatest, cause in zip(each, excess.tolist(), causes, strict=True):
        moved = columns[np.argsort(-own)[: np.count_nonzero(own > 1)]]
        found.append(Shift(greatest, tuple(schema.names[at] for at in _or(moved, cause))))
    return found


def _or(columns: np.ndarray, cause: int) -> list[int]:
    return columns.tolist() or [cause] * int(cause >= 0)


@dataclass(frozen=True)
class _Test:
    model: Model
    reference: Reference
    layout: Layout
    mix: np.ndarray  # rows x terms
    stale: bool  # the batches are compared with the middle one, since the summary is outdated

    @property
    def n_trained(self) -> int:
        """The training rows behind the summary and the axes. A quick fit has two for each held."""
        return min(self.reference.n_summarised, 2 * self.reference.n_held)

    def by_column(self, cells: np.ndarray, columns: np.ndarray, false_alarms: float) -> np.ndarray:
        """Compute batches x columns of shifts over their limits, with the values winsorised."""
        quantiles, background = self.reference.quantiles[:, columns], self.reference.background
        low, high = quantiles[[1, -2]]
        knots = (quantiles.clip(low, high) - low) / (high - low)
        middles, steps = (knots[1:] + knots[:-1]) / 2, np.diff(knots, axis=0)
        spread = np.sqrt(middles.var(axis=0) + np.square(steps).mean(axis=0) / 12)

        def standard(cells: np.ndarray) -> np.ndarray:
            shares = (cells[:, columns].clip(low, high) - low) / (high - low)
            return np.nan_to_num((shares - middles.mean(axis=0)) / spread)

        # Between two quantiles the values may lie anywhere, and the rows may have had weights.
        doubt = np.square(steps / spread / len(steps)).sum(axis=0) / 12
        doubt += 0 if background is None else np.square(standard(background).mean(axis=0))
        values, rare = standard(cells), false_alarms / 2 / len(columns)
        moves = self._moves(values, 1 - self.reference.blank_share[columns], rare, self.stale)
        skew = np.mean((middles - middles.mean(axis=0)) ** 3, axis=0) / spread**3
        thirds = (skew * np.sign(moves.shifts)).clip(0, MOST_SKEW) * np.square(moves.shares)
        return np.abs(moves.shifts) / skewed(reach(rare), moves.variances + doubt, thirds)

    def jointly(
        self, gaussian: Mahalanobis, cells: np.ndarray, false_alarms: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Compute each batch's T² or Q over its limit, and find any one column behind it, or -1."""
        centre, (width, n_axes) = self._centre(gaussian), gaussian.axes.shape
        stale, n_batches = self.stale or centre is None, len(self.layout.sizes)
        if stale and n_batches < LEAST_COMPARED:
            return np.full(n_batches, np.nan), np.full(n_batches, -1)
        values = _whitened(gaussian, cells) - (0 if centre is None else centre)
        misses = values - self.layout.means(values)[self.layout.batches]
        dof = len(values) - n_batches
        # Turned so that any direction in which batches differed in training has an axis to itself.
        along = misses @ gaussian.axes
        axes = gaussian.axes @ np.linalg.eigh(along.T @ along)[1]
        excess, shifts = np.zeros(n_batches), np.zeros((n_batches, width))
        if n_axes:
            moves = self._moves(values @ axes, np.ones(n_axes), None, stale, floor=1.0)
            t2 = (np.square(moves.shifts) / moves.variances).mean(axis=1)
            # Rows that did not shape the axes lie further out along the least of them.
            unshaped = 1 + n_axes / (self.n_trained + dof)
            excess = t2 / unshaped / _ratio(false_alarms / 2, n_axes, moves.shares)
            shifts += moves.shifts @ axes.T
        if n_axes < width:
            across, misses = values - values @ axes @ axes.T, misses - along @ gaussian.axes.T
            profile = np.square(misses).sum(axis=0) + TINY
            trained = profile / profile.sum() * (width - n_axes)
            floor = 1.0 if dof >= LEAST_DOF else max(gaussian.limit**2 / (width - n_axes), 1)
            moves = self._moves(across, trained, None, stale, floor)
            q = np.square(moves.shifts).sum(axis=1) / moves.variances.sum(axis=1)
            limit = _ratio(false_alarms / 2, _directions(misses), moves.shares, dof)
            excess, shifts = np.maximum(excess, q / limit), shifts + moves.shifts
        return np.sqrt(excess), _causes(gaussian, shifts)

    def _centre(self, gaussian: Mahalanobis) -> np.ndarray | None:
        """Whiten the mean of the training rows. An older model has it only in its background."""
        reference, n_axes = self.reference, gaussian.axes.shape[1]
        if gaussian.mean.size:
            return gaussian.whitened(gaussian.mean)
        if reference.background is None or reference.states:
            return None
        n_known = np.count_nonzero(~np.isnan(cells := reference.background[:, gaussian.columns]), 0)
        filled = 1 - reference.blank_share[gaussian.columns]
        mean = gaussian.bounded(cells).sum(axis=0) / np.maximum(n_known, 1) * filled
        along = np.square(mean @ gaussian.axes)
        across = (mean @ mean - along.sum()) / gaussian.variances[max(n_axes - 1, 0)]
        off_centre = along @ (1 / gaussian.variances[:-1]) + across
        return gaussian.whitened(mean) if off_centre <= MOST_OFF_CENTRE**2 else None

    def _moves(
        self,
        values: np.ndarray,
        trained: np.ndarray,
        false_alarms: float | None,
        stale: bool,
        floor: float = 0.0,
    ) -> _Moves:
        """Measure the shifts of values that had the mean 0 and the variances `trained`.

        A row's variance is taken to be at least `floor` times those, and is otherwise raised to
        make up for its own error at such a rate of `false_alarms`.
        """
        layout = self.layout
        shifts, leverages, slopes = _without_mix(values, self.mix, layout)
        scatter = layout.scatter(values - self.mix @ slopes)
        dof, within = max(scatter.dof - self.mix.shape[1], 1), scatter.within
        variance = np.maximum(within, floor * trained)
        if false_alarms:
            wider = np.square(
                reach(false_alarms, np.array([dof, self.n_trained])) / reach(false_alarms)
            )
            cautious = within * scatter.dof / dof * wider[0] if dof >= LEAST_DOF else np.inf
            variance = np.maximum(within, np.minimum(cautious, trained * wider[1]))
        of_training = scatter.training_share(self.model.record, self.n_trained)
        spare = trained - np.square(slopes).sum(axis=0) - within
        doubt = np.sqrt(2 * (trained**2 * of_training + np.square(trained - spare) / dof))
        # The least of many variances is low by chance.
        certain = CERTAIN if false_alarms else max(CERTAIN, np.sqrt(2 * min(len(trained), 32)))
        ordinary = layout.ordinary_variance(scatter, shifts, spare, doubt, certain)
        variances = np.maximum(variance * scatter.share, scatter.own_error) + ORDINARY * ordinary
        whole = np.maximum(trained, within)
        variances += whole * (leverages[:, None] + TRIVIAL**2)
        middle, of_middle = (
            np.median(shifts, axis=0),
            np.pi / 2 * np.median(variances, axis=0) / len(shifts),
        )
        of_mean = whole * of_training
        if stale:
            shifts, of_mean = shifts - middle, of_middle
        elif false_alarms and len(shifts) >= LEAST_COMPARED:
            # Batches that agree with the training rows place the mean better than those alone.
            both = of_mean + of_middle
            say = of_mean / both * (np.square(middle) < LUCK**2 * both)
            shifts, of_mean = shifts - say * middle, (1 - say) * of_mean
        variances += of_mean
        return _Moves(shifts, variances, np.minimum(scatter.share + ordinary / whole, 1))


def _mix(model: Model, y: np.ndarray) -> np.ndarray:
    """Describe rows by their targets, in terms that are white in the training rows."""
    target, held = model.target.with_baseline(y, None), model.record.held_out
    if y.ndim == 1:  # a class that the model does not know gets a term too
        rates = np.append(target.dummy, 0)
        terms = (y[:, None] == [*range(len(target.dummy)), -1]) - rates
        return terms / np.sqrt(np.maximum(rates, 1 / max(model.record.n_rows, len(y))))
    given, known = target.transformed(y), target.transformed(y if held is None else held.y)
    centre = model.labels.means(known, None)
    if not target.statistic:  # the held-out rows may be only the latest
        known = known + target.transformed(target.dummy) - centre
        centre = target.transformed(target.dummy)
    given, known = (np.where(np.isnan(own), centre, own) - centre for own in (given, known))
    if held is not None and model.labels.task == "regression" and y.shape[1] <= MOST_CURVED:
        knots = np.quantile(known, [0.2, 0.5, 0.8], axis=0)
        given, known = (
            np.hstack([own, *np.maximum(own, knots[:, None])]) for own in (given, known)
        )
    mean, spread = known.mean(axis=0), np.where(np.ptp(known, axis=0), known.std(axis=0), 1)
    scaled = (known - mean) / spread
    variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    return (given - mean) / spread @ axes / np.sqrt(variances.clip(1 / len(scaled)))


def _without_mix(
    values: np.ndarray, mix: np.ndarray, layout: Layout
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regress values on the mix, mostly within batches, where no drift can mislead.

    Return each batch's mean less what its mix does, the share of a row's variance that this
    correction has, and the slopes. A ridge stands for no slope being above the training spread.
    """
    means, mixes = layout.means(values), layout.means(mix)
    worth = 1 if layout.units is None else len(np.unique(layout.units)) / len(values)
    worth = 1 if layout.whole_units else worth
    inner, weights = mix - mixes[layout.batches], 1 / (1 / layout.sizes + 1 / BATCH_WORTH)
    outer = mixes.T * weights
    inverse = np.linalg.inv(worth * (inner.T @ inner + outer @ mixes) + np.eye(mix.shape[1]))
    slopes = inverse @ (worth * (inner.T @ values + outer @ means))
    leverages = np.einsum("ij,ij->i", mixes @ inverse, mixes)
    say = worth * weights * leverages
    told = say <= MOST_OWN_SAY
    shifts = (means - mixes @ slopes) / (1 - say)[:, None]  # as if the batch had no say
    leverages = np.where(told, leverages / (1 - say), np.square(mixes).sum(axis=1))
    return np.where(told[:, None], shifts, means), leverages, slopes


def _whitened(gaussian: Mahalanobis, cells: np.ndarray) -> np.ndarray:
    return gaussian.whitened(gaussian.bounded(cells[:, gaussian.columns]))


def _tame(values: np.ndarray, layout: Layout) -> np.ndarray:
    """Mark the rows that are not far from the rest of their batch, and so at least half of each."""
    distances, halves = np.zeros((2, len(values)))
    for own in layout.members:
        distances[own] = np.linalg.norm(values[own] - np.median(values[own], axis=0), axis=1)
        halves[own] = np.median(distances[own])
    return distances <= np.maximum(fence(distances), halves)


def _directions(misses: np.ndarray) -> float:
    """Count the equal directions that would scatter as these rows do (Satterthwaite, 1946)."""
    some = misses[evenly(np.arange(len(misses)), MOST_PAIRED)]
    products = some @ some.T
    return max(np.trace(products) ** 2 / (np.square(products).sum() + TINY), 1)


def _ratio(
    false_alarms: float, directions: float, shares: np.ndarray, dof: float = np.inf
) -> np.ndarray:
    """Find the limit of a mean of so many squares. A batch of few rows has a longer tail."""
    from scipy.special import fdtri

    own = 1 / (1 / directions + 1 / MOST_DOF / (1 + 0.1 / np.median(shares, axis=1)))
    return fdtri(own, np.clip(dof * directions, LEAST_DOF, 1e6), 1 - false_alarms)


def _causes(gaussian: Mahalanobis, shifts: np.ndarray) -> np.ndarray:
    """Find for each whitened shift the one column that would give most of it, or -1."""
    gains = 1 / gaussian.variances
    alone = np.square(gaussian.axes) @ (gains[:-1] - gains[-1]) + gains[-1]
    explained = np.square(gaussian.whitened(shifts)) / np.maximum(alone, TINY)
    enough = explained.max(axis=1) > ONE_COLUMN * np.square(shifts).sum(axis=1)
    return np.where(enough, gaussian.columns[explained.argmax(axis=1)], -1)

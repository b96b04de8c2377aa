"""How far the mean of a batch strays by chance, which sets the limits of a control chart.

See Shewhart (1931), "Economic Control of Quality of Manufactured Product". His limits assume
independent rows. Here repeats, serial correlation and the ordinary variation of batches widen them.
"""

from dataclasses import dataclass

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.levels import level_means, level_sums
from ceptron.model.record import Record

TINY = 1e-12  # stands for a variance of zero, of values whose spread is about 1
LEAST_BATCHES = 8  # fewer cannot show how batches vary, if some of them have drifted
LEAST_COMPARED = 3  # batches, of which the middle one can stand for the training rows
LUCK = 2.0  # standard errors, by which the training rows may have differed from their kind
DIFFERING = 2.5  # times the variance that chance gives batches, which luck seldom passes
LEAST_SERIAL = 5  # rows of a typical batch; in fewer, a correlation of neighbours is mostly bias
MOST_SERIAL = 0.98  # at which a hundred rows count as one
MEDIAN_SQUARE = 0.455  # of a standard normal value
ORDINARY = 1.25  # times the variance of batches, since the mean of training rests on a few too
OWN_SCATTER = 1.5  # times the usual variance, beyond which a batch is judged by its own


@dataclass(frozen=True, eq=False)
class Scatter:
    """How some values vary within and between batches. The last axis is that of the values."""

    means: np.ndarray  # of each batch
    within: np.ndarray  # the variance of a row about its batch's mean
    own: np.ndarray  # the same in each batch alone
    share: np.ndarray  # of that variance, which each batch's mean has: 1/n for independent rows
    serial: np.ndarray  # how many neighbouring units count as one
    alike: np.ndarray  # the correlation of the rows of one unit
    dof: int  # the degrees of freedom of `within`

    @property
    def own_error(self) -> np.ndarray:
        """The variance of each mean by its own rows, so that one wild row moves no batch."""
        return self.own * self.share / OWN_SCATTER

    def training_share(self, record: Record, n_rows: float) -> np.ndarray:
        """Compute the share of a row's variance that the mean of so many training rows has."""
        score, n_units = record.score, n_rows
        if score and score.groups:
            n_units = min(score.groups * max(n_rows / score.rows, 1), n_rows)
        return np.minimum(self.serial * (self.alike / n_units + (1 - self.alike) / n_rows), 1)


@dataclass(frozen=True, eq=False)
class Layout:
    """Which batch each row is in. They are numbered from 0, and each has some rows."""

    batches: np.ndarray
    weights: np.ndarray
    units: np.ndarray | None = None  # rows that share one are not independent
    varied: bool = False  # such batches differed in training too, as an input's levels may

    def take(self, rows: np.ndarray) -> tuple["Layout", np.ndarray]:
        """Keep some rows. Return their layout, and the batches that are left."""
        left, batches = np.unique(self.batches[rows], return_inverse=True)
        units = None if self.units is None else self.units[rows]
        return Layout(batches, self.weights[rows], units, self.varied), left

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.batches)

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The rows of each batch."""
        return np.split(np.argsort(self.batches, kind="stable"), self.sizes.cumsum()[:-1])

    def means(self, values: np.ndarray) -> np.ndarray:
        """Average rows x values into batches x values."""
        return level_means(values, self.batches, self.weights)

    @cached_property
    def _parts(self) -> np.ndarray | None:
        """Number the units of each batch in their order, if the batches have several."""
        if self.units is None:
            return None
        pairs = self.batches * (self.units.max() + 1) + self.units
        _, firsts, parts = np.unique(pairs, return_index=True, return_inverse=True)
        if len(firsts) < 1.5 * len(self.sizes) + 2:  # too few are left to show their variance
            return None
        return np.lexsort([firsts, self.batches[firsts]]).argsort()[parts]

    @property
    def whole_units(self) -> bool:
        """Whether the batches are the units themselves, or nearly."""
        return self.units is not None and self._parts is None

    def scatter(self, values: np.ndarray, most_serial: float = np.inf) -> Scatter:
        """Measure how rows x values vary, with each unit of a batch as one measurement."""
        parts = self._parts
        if parts is None:
            parts = np.argsort(self.batches, kind="stable").argsort()
        owners, weights = np.zeros(parts.max() + 1, np.int64), np.bincount(parts, self.weights)
        owners[parts] = self.batches
        means, of_parts = self.means(values), level_means(values, parts, self.weights)
        misses, counts = of_parts - means[owners], np.bincount(owners)[:, None]
        dof, squares = len(owners) - len(means), level_sums(np.square(misses), owners)
        between = squares.sum(axis=0) / max(dof, 1) + TINY
        repeats = np.square(values - of_parts[parts]).mean(axis=0)
        within = between + repeats
        # What the repeats average away is known only as well as the units' variance is.
        kept = np.minimum(between * (1 + 3 / np.sqrt(max(dof, 1))) / within, 1)
        serial = _serial(misses, owners).clip(max=most_serial)
        kish = np.bincount(owners, np.square(weights)) / np.square(np.bincount(owners, weights))
        own = squares / np.maximum(counts - 1, 1) + repeats
        share = np.minimum(kish[:, None] * serial, 1) * kept
        alike = kept
        if self.whole_units:  # as far as most of them differ
            among = _robust_variance(means)
            alike = np.full(len(kept), np.mean(among / (among + within)))
        return Scatter(means, within, own, share, serial, alike, dof)

    def ordinary_variance(
        self,
        scatter: Scatter,
        shifts: np.ndarray,
        spare: np.ndarray,
        doubt: np.ndarray,
        certain: float = np.inf,
    ) -> np.ndarray:
        """Estimate the variance of batches that have not drifted, beyond that of their rows.

        The training rows varied more than those of one batch by `spare`, give or take `doubt`. That
        counts if it is `certain` times its doubt, or if most of the batches' `shifts` agree.
        """
        variance = np.where(spare > certain * doubt, spare, 0)
        chance, central = (
            scatter.within * np.median(scatter.share, axis=0),
            _robust_variance(shifts),
        )
        few, differ = len(shifts) < LEAST_BATCHES, np.median(central / chance) > DIFFERING
        # Groups may or may not differ. A few are enough to show that most of their values do not.
        possible = self.varied or self.whole_units
        if (possible and (differ or len(shifts) < LEAST_COMPARED)) or (self.varied and few):
            variance = np.maximum(variance, spare.clip(0) + doubt / 2)
        if few:
            return variance
        # A step or a trend hardly widens the moving range, nor a few drifted batches the median.
        moving = np.median(np.square(np.diff(shifts, axis=0)), axis=0) / 2 / MEDIAN_SQUARE
        seen = np.minimum(moving, central) - chance
        unsure = 4 / np.sqrt(len(shifts))  # the relative error of such a variance, twice over
        most = seen * (1 + unsure)
        borne_out = np.minimum(spare.clip(most, most * (1 + 2 * unsure)), spare + LUCK * doubt)
        return np.maximum(variance, np.where(seen > unsure * chance, borne_out, 0))


def reach(false_alarms: float | np.ndarray, dof: float | np.ndarray = np.inf) -> np.ndarray:
    """Count the standard errors that a mean passes so seldom on one side, by Student's t."""
    from scipy.special import stdtrit

    return -stdtrit(np.clip(dof, 1, 1e9), false_alarms)


def skewed(reach: np.ndarray, variance: np.ndarray, third: np.ndarray) -> np.ndarray:
    """Place a limit on the long side of a mean with these moments (Cornish and Fisher, 1938)."""
    return reach * np.sqrt(variance) + (reach**2 - 1) / 6 * third / variance


def _robust_variance(values: np.ndarray) -> np.ndarray:
    return np.median(np.square(values - np.median(values, axis=0)), axis=0) / MEDIAN_SQUARE


def _serial(misses: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Count the neighbours that are worth one independent value, as in an AR(1) process."""
    size, pairs = len(owners) / (owners[-1] + 1), np.diff(owners) == 0
    if size < LEAST_SERIAL:
        return np.ones(misses.shape[1])
    products = np.einsum("ij,ij,i->j", misses[1:], misses[:-1], pairs)
    lagged = products / (np.square(misses).sum(axis=0) + TINY)
    lagged += (1 + 4 * lagged) / size  # which taking out each batch's mean has cost
    lagged = np.where(lagged > 3 / np.sqrt(len(owners)), lagged.clip(max=MOST_SERIAL), 0)
    return (1 + lagged) / (1 - lagged)

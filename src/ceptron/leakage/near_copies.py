"""Finding tight sets of rows, at a cost that grows no faster than the table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ceptron.leakage.likeness import connected, squared_distances, whitening

CELL_ROWS = 360  # that are all compared with one another
NEIGHBOURS = 40  # bounds the size of a set that can be seen
GAP = 4.0  # times the usual; by chance, about 3% of rows then lie in a closed set
TIGHTER = 0.7  # a ratio of squared distances, which leaves room for loose repeats
PARTITIONS = 4  # of a large table into cells, so that few twins are parted in all of them
CUT_COMPONENTS = 10  # later ones are more likely noise
RUN_TOGETHER = 0.1  # of the rows, in sets that are larger than any that can be seen
MERGED = 5  # times the usual size, beyond which doubtful links have made a set too large
DOUBTS = 4  # kinds of link: within a set, to the nearest row, mutual, and merely close
ROUNDS = 3  # of learning in which directions repeats differ
GAIN = 0.1  # in the share of rows in sets, that such learning must bring


class Neighbours(NamedTuple):
    """Each row's nearest others, and the tight set that it lies in, if any."""

    nearest: np.ndarray  # rows x neighbours, the nearest first
    squares: np.ndarray  # their squared distances
    n_twins: np.ndarray  # so many of the first share its set

    @property
    def share(self) -> float:
        """The share of the rows that lie in a set."""
        return float(np.mean(self.n_twins > 0))

    @property
    def one_scatter(self) -> bool:
        """Whether most sets are tighter than most gaps, as the noise of one method makes them.

        The clusters of a population come in every size.
        """
        rows = np.flatnonzero(self.n_twins)
        widths, gaps = (self.squares[rows, self.n_twins[rows] - back] for back in (1, 0))
        return bool(np.quantile(widths, 0.75) < TIGHTER * np.quantile(gaps, 0.25))


def neighbours_in(x: np.ndarray) -> Neighbours:
    """Find the sets that end in a wide gap, and that most of their members agree on.

    Among scattered points, k · log(r[k + 1] / r[k]) is exponential with the same mean for every k,
    which only their dimension sets. So a gap is measured against the usual one.
    """
    squares, most = squared_distances(x), min(NEIGHBOURS, max(len(x) // 7, 2))
    np.fill_diagonal(squares, np.inf)
    # Sorting values is many times quicker than sorting their places, so the last bits hold those.
    mask = 2 ** len(x).bit_length() - 1
    keyed = np.maximum(squares, 0, dtype=np.float32).view(np.int32) & ~mask
    nearest = np.sort(keyed | np.arange(len(x), dtype=np.int32))[:, : most + 1] & mask
    squares = np.sort(np.take_along_axis(squares, nearest, 1))
    squares = squares.clip(1e-5 * squares[:, -1].mean() + 1e-30)  # below which float32 is noise
    gaps = np.diff(np.log(squares), axis=1) * np.arange(1, most + 1)
    usual = np.sort(gaps, axis=None)[int(gaps.size * (1 - np.exp(-1)))]  # the mean, robustly
    n_twins = np.where(gaps.max(axis=1) > GAP * usual, gaps.argmax(axis=1) + 1, 0)

    # A set is known by the sum of its members' random keys.
    keys = np.random.default_rng(0).integers(2**50, size=len(x))
    sums = keys + (keys[nearest] * (np.arange(most + 1) < n_twins[:, None])).sum(axis=1)
    _, sets, votes = np.unique(sums, return_inverse=True, return_counts=True)
    return Neighbours(nearest, squares, n_twins * (votes[sets] >= np.maximum((n_twins + 1) / 2, 2)))


def _discounting(x: np.ndarray) -> np.ndarray:
    """Learn a matrix that shrinks the directions in which nearest rows differ.

    Repeats may differ widely in a few, such as a spectrum's offset or the room's temperature.
    """
    white = whitening(x - x.mean(axis=0))
    matrix, components = white, x @ white
    for _ in range(ROUNDS):
        squares = squared_distances(x @ matrix)
        np.fill_diagonal(squares, np.inf)
        closest = np.argsort(squares.min(axis=1))[: len(x) * 7 // 10]  # the rest may lack a twin
        steps = components[closest] - components[squares.argmin(axis=1)[closest]]
        variances, axes = np.linalg.eigh(steps.T @ steps)
        matrix = white @ axes / np.sqrt(variances + 0.02 * variances.mean() + 1e-12)
    return matrix


def cells_in(x: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Yield the rows in small cells, by halving them along random directions."""
    rng, waiting = np.random.default_rng(seed), [np.arange(len(x))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= CELL_ROWS:
            yield rows
            continue
        along = np.argpartition(x[rows] @ rng.normal(size=x.shape[1]), len(rows) // 2)
        halves = np.split(rows[along], [len(rows) // 2])
        waiting += halves


def first_look(x: np.ndarray, learn: bool) -> tuple[np.ndarray, np.ndarray, Neighbours]:
    """Give the view of the rows that shows their sets best, one cell of it, and the sets there."""
    cell = np.arange(len(x))
    if len(x) > CELL_ROWS:  # the cuts weigh components alike, since the first may be a nuisance
        leading = whitening(x[:: len(x) // CELL_ROWS])[:, -CUT_COMPONENTS:]
        cell = next(cells_in(x @ leading, 0))
    found = neighbours_in(x[cell])
    if learn and found.share < 1 - GAIN:
        matrix = _discounting(x[cell])
        if (other := neighbours_in(x[cell] @ matrix)).share > found.share + GAIN:
            x, found = x @ matrix, other
            if len(x) > CELL_ROWS:  # cuts in this view part fewer twins
                cell = next(cells_in(x, 0))
                found = neighbours_in(x[cell])
    return x, cell, found


def tight_sets(x: np.ndarray, seen: Neighbours) -> np.ndarray | None:
    """Number every row by its set, unless the sets run together, as mere clusters do.

    A row that is in none joins those that are about as close as the twins that were `seen`. To join
    too many does little harm, so ever more doubtful links count, as long as the sets stay apart.
    """
    closed = np.flatnonzero(seen.n_twins)
    reach = 2 * np.quantile(seen.squares[closed, seen.n_twins[closed] - 1], 0.75)
    n_usual = float(np.quantile(seen.n_twins[closed], 0.75))
    seeds = range(PARTITIONS if len(x) > CELL_ROWS else 1)
    parts = [_links(x, rows, n_usual, reach) for seed in seeds for rows in cells_in(x, seed)]
    ends, doubts, squares = map(np.hstack, zip(*parts, strict=True))
    least = np.full(len(x), np.inf)
    np.minimum.at(least, ends[0], squares)
    doubts[(doubts == 1) & (squares > 1.01 * least[ends[0]])] = 2  # another cell had a nearer one
    for most in reversed(range(DOUBTS)):
        sets = connected(ends[:, doubts <= most], len(x))
        largest = min(2 * NEIGHBOURS, len(x) / 5, MERGED * (n_usual + 1) if most else np.inf)
        if np.mean(np.bincount(sets)[sets] > largest) < RUN_TOGETHER:
            return sets
    return None


def _links(
    x: np.ndarray, rows: np.ndarray, n_usual: float, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the links in one cell: 2 x their rows, how doubtful each is, and its squared length."""
    nearest, squares, n_twins = neighbours_in(x[rows])
    ranks, own = np.arange(nearest.shape[1]), np.arange(len(rows))[:, None]
    close = (n_twins == 0)[:, None] & (ranks < n_usual) & (squares <= reach)
    listed = np.zeros((len(rows), len(rows)), bool)
    listed[own, nearest] = ranks < n_usual
    kinds = [ranks < n_twins[:, None], close & (ranks == 0), close & listed[nearest, own], close]
    doubts = np.select(kinds, range(DOUBTS), DOUBTS)
    at, rank = np.nonzero(doubts < DOUBTS)
    return rows[[at, nearest[at, rank]]], doubts[at, rank], squares[at, rank]

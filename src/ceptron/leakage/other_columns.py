"""What the rest of a table says of columns that give the target: a leak, or honest inputs."""

import re

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.data.profile import evenly
from ceptron.leakage.restatements import EXACT, NEAR, Restatement, ranks, unit_columns

MOST_COLUMNS, MOST_LEVELS, NEIGHBOUR_ROWS = 48, 8, 400  # they bound the time
NEIGHBOURS = 5  # the usual number, which follows a curve and still averages some noise
# Shares of the target's variance.
TELLING = 0.04  # that the others explain, if they bear on the target at all
POOR = 0.01  # that they leave, if the score depends on the columns in doubt
POOR_FOR_CLASSES = 0.15  # more, since the borders of easy classes take about so much
SENSOR = 0.8  # that a column explains alone, if it measures the target; two causes cannot both
SLIGHT = 0.001  # that a column leaves, if its noise is less than that of most sensors
GAP = 10  # times what a column in doubt leaves, that the others must leave
SURE_CUT = 400  # rows, in which easy classes no longer meet at a clean border by chance
MANY = 4  # other columns; a calibration has fewer that do not bear on its target


class OtherColumns:
    """The columns of some rows that do not restate the target, and how well they predict it.

    A leak stands apart from inputs that bear on the target, but far less. The inputs of a
    simulation have only unrelated columns beside them, and a sensor has others like it, or columns
    that correct it.
    """

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        classes: bool,
        names: list[str],
        words: np.ndarray,
        found: list[Restatement],
    ) -> None:
        self.x, self.y, self.classes, self.names, self.words = x, y, classes, names, words
        taken = sorted({at for one in found for at in one.columns})
        varied = np.fmin.reduce(x) < np.fmax.reduce(x)
        varied[taken] = False
        self.n_taken, self.all_columns = len(taken), np.flatnonzero(varied)
        self.any_apart = any(one.miss > NEAR / 2 for one in found)
        columns = evenly(self.all_columns, MOST_COLUMNS)
        if parts := [at for one in found if one.way == "together" for at in one.columns]:
            whole = ~np.isnan(x[:, parts]).any(axis=1)  # the rest of a mixture tells nothing more
            left = _unexplained(
                unit_columns(x[whole][:, parts]), unit_columns(x[whole][:, columns])
            )
            columns = columns[left > SLIGHT]
        self.columns = columns

    def accused(self, found: list[Restatement]) -> list[Restatement]:
        """Keep the likely leaks. Beside one, any column that is far ahead of these is another."""
        leaks = list(filter(self._is_leak, found))
        return leaks and [
            one for one in found if one in leaks or 0 < one.miss < min(SLIGHT, self._left / GAP)
        ]

    def _is_leak(self, one: Restatement) -> bool:
        """Tell whether these columns are likelier a leak than honest inputs."""
        n_others = len(self.all_columns)
        if not len(self.columns):
            return False
        named = self.words[one.columns[0]] or not self._numbered(one.columns)
        if one.way == "blank":
            return True
        if one.weighted and not (named and self._tell):
            return False
        poor = POOR_FOR_CLASSES if self.classes else POOR
        if not one.miss:
            if one.way == "together" and not self.classes and self._left < poor:
                return False
            if one.cut and len(self.y) < SURE_CUT and (self.any_apart or self._left < poor):
                return False
            # Simulations often cut or add some of their inputs, but seldom merely copy one.
            telling = named or (one.way == "alone" and not one.cut)
            return (telling and n_others + self.n_taken > 2) or self._tell
        # Classes may lie well apart in a measurement, but seldom in one of many alone.
        if self.classes and one.miss > NEAR / 2 and not (named and n_others >= 3 * self.n_taken):
            return False
        if n_others < self.n_taken or self._left < max(poor, GAP * min(one.miss, NEAR)):
            return False
        if not self.classes and (self._has_peers(one) or self._correct(one)):
            return False
        odd = self._numbered(tuple(self.columns)) or (n_others >= MANY and one.miss < SLIGHT)
        return self._tell or (named and odd)

    def _numbered(self, columns: tuple[int, ...]) -> bool:
        """Tell whether the names are mere letters, or differ from another's only in a number."""
        stems = {at: _stem(self.names[at]) for at in (*columns, *self.columns)}
        others = [stems[at] for at in self.columns]
        return all(
            len(stems[at]) < 2 or others.count(stems[at]) > (at in self.columns) for at in columns
        )

    @cached_property
    def _features(self) -> np.ndarray:
        """Each number and its rank, and a mark for each common category."""
        parts = []
        for at in self.columns:
            cells = self.x[:, at]
            if self.words[at]:
                levels, counts = np.unique(cells, return_counts=True)
                parts += [cells == level for level in levels[np.argsort(-counts)[:MOST_LEVELS]]]
            else:
                parts += [cells, np.where(np.isnan(cells), np.nan, ranks(cells))]
        return unit_columns(np.array(parts, float).T)

    @cached_property
    def _left(self) -> float:
        """The share of the variance that ridge regression or neighbours leave, on unseen rows."""
        x, y = self._features, self.y
        if self.classes:
            marks = (y[:, None] == np.unique(y)).astype(float)
            targets = [marks - marks.mean(axis=0)]
        else:
            targets = [unit_columns(own)[:, None] for own in (y, ranks(y))]
        axes, sizes, _ = np.linalg.svd(x, full_matrices=False)
        near = x[:NEIGHBOUR_ROWS]
        distances = np.square(near).sum(axis=1) - 2 * near @ near.T
        np.fill_diagonal(distances, np.inf)
        nearest = np.argpartition(distances, NEIGHBOURS)[:, :NEIGHBOURS]
        shares = []
        for target in targets:
            misses = [target[: len(near)] - target[nearest].mean(axis=1)]
            for penalty in (EXACT, 1e-3, 0.3):
                shrunk = axes * (sizes**2 / (sizes**2 + penalty))
                leverage = (shrunk * axes).sum(axis=1) + 1 / len(y)
                misses.append(
                    (target - shrunk @ (axes.T @ target)) / (1 - leverage).clip(1e-9)[:, None]
                )
            for own in misses:
                whole = np.square(target[: len(own)]).sum()
                shares.append(np.square(own).sum() / whole if whole else 1.0)
        return float(min(shares))

    @property
    def _tell(self) -> bool:
        """Whether they bear on the target, by more than chance gives on so few rows."""
        return 1 - self._left > max(TELLING, 8 / len(self.y))

    def _has_peers(self, one: Restatement) -> bool:
        """Tell whether they measure the target too, less well: several, or one of a like name."""
        numbers = self.columns[~self.words[self.columns]]
        fits = np.square(unit_columns(self.y) @ unit_columns(self.x[:, numbers]))
        stems = {_stem(self.names[at]) for at in numbers[fits > 0.5]}
        return int((fits > SENSOR).sum()) > 1 or _stem(self.names[one.columns[0]]) in stems

    def _correct(self, one: Restatement) -> bool:
        """Tell whether they explain where a column departs from the target, as no noise does."""
        if one.way != "alone":  # the search for a sum has tried them all
            return False
        cells = self.x[:, one.columns[0]]
        known = ~np.isnan(cells)
        y, placed = unit_columns(self.y[known]), ranks(self.y[known])
        own = unit_columns(np.column_stack([cells[known], ranks(cells[known])]))
        logs = np.log(self.y[known]) if self.y.min() > 0 else y
        curve = unit_columns(np.column_stack([y, logs, np.vander(placed, 6)[:, :-1]]))
        others = self._features[known]
        wider = np.column_stack(
            [curve, unit_columns(others), unit_columns(others * placed[:, None])]
        )
        wider = wider[:, : len(y) // 2]
        share = 0.75 - 3 * np.sqrt(wider.shape[1]) / len(y)
        # A quarter of the departure, beyond what so many columns explain by chance.
        return bool((_unexplained(wider, own) < share * _unexplained(curve, own)).any())


def _stem(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name)


def _unexplained(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Compute the share of each column of `y` that least squares leaves, adjusted for its size."""
    weights, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-8)
    return np.square(y - x @ weights).sum(axis=0) * len(y) / max(len(y) - rank, 1)

"""The closed set of operations that turn cells into a network's inputs.

Every exporter covers all of them.
"""

from dataclasses import dataclass

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.data.table import Table

KERNEL_ROWS = 2048  # below this, NumPy finishes before the kernels could load
MOST_GAIN = 4  # a projection that magnifies more would magnify float32's rounding too
LARGEST = 1e20  # inputs are held below this, which leaves float32 room for the weights


def _pick(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (
        cells if len(columns) == cells.shape[1] else cells[:, columns]
    )  # columns are in rising order


@dataclass(frozen=True, eq=False)
class Scaled:
    """u = (x − center) · scale, with `fill` for a blank x.

    A `softness` s then clips it: u / √(1 + (u/s)²).
    """

    columns: np.ndarray
    fill: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    softness: float = 0.0

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached_property
    def unchanged(self) -> bool:
        return not self.softness and not self.center.any() and bool((self.scale == 1).all())

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        x = _pick(cells, self.columns)
        with np.errstate(over="ignore"):
            u = (x - self.center) * self.scale  # in float64, so 1.7e9 ± 10 keeps its digits
        if (blank := np.isnan(u)).any():
            np.copyto(u, (self.fill - self.center) * self.scale, where=blank)
        u.clip(-LARGEST, LARGEST, out=u)
        return u / np.sqrt(1 + np.square(u / self.softness)) if self.softness else u


@dataclass(frozen=True, eq=False)
class Projected:
    """Linear combinations of scaled columns: source · matrix + offset."""

    source: Scaled
    matrix: np.ndarray
    offset: np.ndarray

    @property
    def width(self) -> int:
        return len(self.offset)

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        return self.source(cells) @ self.matrix + self.offset


@dataclass(frozen=True, eq=False)
class Blanks:
    """1 where the cell is blank."""

    columns: np.ndarray

    @property
    def width(self) -> int:
        return len(self.columns)

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        return np.isnan(cells[:, self.columns])


@dataclass(frozen=True, eq=False)
class OneHot:
    """One input for each of `codes`. Any other category, and a blank, is all zeros."""

    column: int
    codes: np.ndarray

    @property
    def width(self) -> int:
        return len(self.codes)

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        return cells[:, self.column, None] == self.codes


@dataclass(frozen=True, eq=False)
class Cycle:
    """The sine and cosine of a date's phase within `period` seconds. A blank is two zeros."""

    column: int
    period: float
    width = 2

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        angle = cells[:, self.column] % self.period * (2 * np.pi / self.period)
        return np.nan_to_num(np.column_stack([np.sin(angle), np.cos(angle)]))


@dataclass(frozen=True, eq=False)
class Binned:
    """Where each value lies among its column's rising `knots`: 2.5 is halfway from the third to the
    fourth.

    Values beyond the ends take the end's position. These are the inputs of a network's learned
    curves.
    """

    columns: np.ndarray
    fill: np.ndarray
    knots: tuple[np.ndarray, ...]

    @property
    def width(self) -> int:
        return len(self.columns)

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        x = cells[:, self.columns].T
        x = np.where(np.isnan(x), self.fill[:, None], x)
        return np.array(
            [
                np.interp(v, knots, np.arange(len(knots)))
                for v, knots in zip(x, self.knots, strict=True)
            ]
        ).T


Operation = Scaled | Projected | Binned | Blanks | OneHot | Cycle


@dataclass(frozen=True, eq=False)
class Encoder:
    """Operations whose results stand side by side."""

    parts: tuple[Operation, ...]

    @cached_property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    def passes(self, table: Table) -> bool:
        """Whether encoding would leave the table's cells as they are."""
        first = self.parts[0]
        plain = (
            isinstance(first, Scaled)
            and first.unchanged
            and first.width == self.width == len(table.schema.columns)
        )
        return plain and bool(np.abs(table.extremes).max() < LARGEST)  # false with any blank

    def write(self, cells: np.ndarray, out: np.ndarray) -> np.ndarray:
        """The same in float32 and on the kernels, for many rows."""
        from ceptron.kernels import encoding

        at = 0
        for part in self.parts:
            if isinstance(part, Scaled):
                terms = np.array([part.center, part.scale, (part.fill - part.center) * part.scale])
                encoding.rescale(_pick(cells, part.columns), terms, LARGEST, part.softness, out, at)
            elif isinstance(part, Projected) and np.abs(part.matrix).max() < MOST_GAIN:
                scaled = Encoder((part.source,)).write(
                    cells, np.empty((len(cells), part.source.width), np.float32)
                )
                np.add(
                    scaled @ part.matrix.astype(np.float32),
                    part.offset.astype(np.float32),
                    out=out[:, at : at + part.width],
                )
            elif isinstance(part, Binned):
                encoding.place(_pick(cells, part.columns), part.fill, part.knots, out, at)
            else:
                out[:, at : at + part.width] = part(cells)
            at += part.width
        return out

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        results = [part(cells) for part in self.parts]
        return results[0] if len(results) == 1 else np.concatenate(results, axis=1, dtype=float)

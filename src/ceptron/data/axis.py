"""The axis that a run of column names spells out, such as wavelengths, and moving between axes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.data.headings import axis_meaning

LEAST_CHANNELS, LEAST_WORDED = 8, 20  # of a measured axis; if its names have words but no unit
NUMBERED = re.compile(r"(.*?)((?:^-)?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(\D*)", re.DOTALL)
PER_CENTIMETRE = re.compile(r"cm\W{0,2}[-−_]1|1/cm")  # its 1 is not the column's number
UNIT = re.compile(r"(?<![a-z])(nm|cm|wl|wn|wave[a-z]*|[uµμ]m|hz|ev|ppm|m/?z)(?![a-z])")
WIDEST_GAP = 3  # steps, across which a value may be interpolated


@dataclass(frozen=True, eq=False)
class Axis:
    """The positions, such as wavelengths, that some columns stand for."""

    columns: np.ndarray  # side by side in the table
    positions: np.ndarray  # rising or falling
    measured: bool = False  # or else they only count the columns, as in s1, s2, s3

    @classmethod
    def counting(cls, columns: np.ndarray) -> "Axis":
        return cls(columns, np.arange(len(columns), dtype=float))

    def __len__(self) -> int:
        return len(self.columns)

    def part(self, kept: np.ndarray | slice) -> "Axis":
        return Axis(self.columns[kept], self.positions[kept], self.measured)

    @property
    def step(self) -> float:
        return float(np.median(np.abs(np.diff(self.positions))))

    def __str__(self) -> str:
        return f"{len(self):,} channels from {self.positions[0]:g} to {self.positions[-1]:g}"


def spell_positions(positions: np.ndarray) -> list[str]:
    """Spell positions as the names of columns."""
    spelled = [f"{position:.7g}" for position in positions]  # float32, as many files have, holds 7
    return spelled if len(set(spelled)) == len(spelled) else list(map(repr, positions.tolist()))


def find_axis(names: Sequence[str]) -> Axis | None:
    """Find the longest run of names that differ only in a number, if that rises or falls."""
    matches = [NUMBERED.fullmatch(PER_CENTIMETRE.sub("cm", name.strip().lower())) for name in names]
    runs = groupby(enumerate(matches), lambda entry: entry[1] and (entry[1][1], entry[1][3]))
    found = [
        (affixes, [(column, float(match[2].replace(",", "."))) for column, match in run if match])
        for affixes, run in runs
        if affixes
    ]
    if not found:
        return None
    affixes, run = max(found, key=lambda one: len(one[1]))
    columns, positions = map(np.array, zip(*run, strict=True))
    steps = np.diff(positions)
    if len(run) < 2 or not np.isfinite(steps).all() or not ((steps > 0).all() or (steps < 0).all()):
        return None
    return Axis(columns, positions, _is_measured(positions, " ".join(affixes)))


def heading_of(axis: Axis, names: Sequence[str]) -> str:
    """Tell the unit that the names of an axis state, such as nm, or return ""."""
    units = axis_meaning(names[axis.columns[0]]).units if axis.measured else []
    return "wavelengths" if units[1:] else "".join(units)


def _is_measured(positions: np.ndarray, words: str) -> bool:
    """Tell an axis from a count of the columns, some years, or a few such as p10 and p20."""
    if len(positions) < LEAST_CHANNELS or UNIT.search(words):
        return len(positions) >= LEAST_CHANNELS
    by_ones = not (positions % 1).any() and np.median(np.abs(np.diff(positions))) == 1
    if words.strip(" x"):  # R puts an X before a number
        return not by_ones and len(positions) >= LEAST_WORDED
    years = len(positions) < 100 and 1800 <= positions.min() <= positions.max() <= 2100
    return not (by_ones and (positions.min() < 50 or years))


def check_covers(given: Axis, wanted: Axis, whose: str) -> None:
    """Refuse an axis that lacks part of the wanted one, beyond one step at either end."""
    known, step = np.sort(given.positions), max(given.step, wanted.step)
    beyond = np.maximum(known[0] - wanted.positions, wanted.positions - known[-1])
    after = np.searchsorted(known, wanted.positions).clip(1, len(known) - 1)
    gaps = np.diff(known)
    # An axis may be uneven, so a gap is measured against its neighbours too.
    beside = np.minimum(np.append(gaps[1:], np.inf), np.append(np.inf, gaps[:-1]))
    too_wide = gaps > WIDEST_GAP * 1.001 * np.maximum(step, beside)
    in_gap = too_wide[after - 1] & ~np.isin(wanted.positions, known)
    lacking = wanted.positions[(beyond > 1.001 * wanted.step) | in_gap]
    if len(lacking):
        raise CeptronError(
            f"The spectra have {given}, which do not cover {whose} {wanted}: {len(lacking):,} "
            f"lie outside them or in a gap, the first at {lacking[0]:g}.",
            remedy(
                "Check the unit and the range, or train on the range that both share, with Crop "
                "(crop:LOW:HIGH) in {preprocessing}."
            ),
            "short axis",
            position=float(lacking[0]),
        )


def interpolate(values: np.ndarray, given: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Move rows of `values` to other positions, by the cubic through the four nearest points.

    A line would blunt each peak, and a spline would spread one blank over the whole spectrum.
    """
    order = np.argsort(given)
    known = given[order]
    # A little beyond the ends, the trend goes on. Further out, nothing reads the value.
    wanted = wanted.clip(2 * known[0] - known[1], 2 * known[-1] - known[-2])
    count = min(4, len(known))
    after = np.searchsorted(known, wanted).clip(1, len(known) - 1)
    nodes = (after - 2).clip(0, len(known) - count)[:, None] + np.arange(count)
    weights = _lagrange(known[nodes], wanted, np.ones(nodes.shape, bool))
    # Beyond the ends, and through points that crowd together, a cubic would magnify the noise.
    wild = np.abs(weights).sum(axis=1) > 2
    pair = (nodes == after[:, None]) | (nodes == after[:, None] - 1)
    weights[wild] = _lagrange(known[nodes], wanted, pair)[wild]
    result = np.zeros((len(values), len(wanted)))
    for columns, weight in zip(order[nodes].T, weights.T, strict=True):
        result += np.where(weight != 0, values[:, columns], 0) * weight
    return result


def _lagrange(nodes: np.ndarray, at: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Compute, for each row of `nodes`, the weights of the polynomial through those `used`."""
    weights = used.astype(float)
    for own in range(nodes.shape[1]):
        for other in set(range(nodes.shape[1])) - {own}:
            factor = (at - nodes[:, other]) / (nodes[:, own] - nodes[:, other])
            weights[:, own] *= np.where(used[:, other], factor, 1)
    return weights

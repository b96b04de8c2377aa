"""Rows whose own arithmetic shows them to be statistics of the rows above, in any language.

A real sample may equal a statistic too, so each match is weighed by how unlikely a sample is to
give it. That evidence is counted in digits: 3 stands for a chance of 1 in 1,000.
"""

import re
from collections.abc import Sequence

import numpy as np

from ceptron.data.text import BLANK_NUMBERS
from ceptron.io.layout.rows import Row, is_value
from ceptron.io.layout.statistics import COUNT, LEAST, MEAN, MEDIAN, MOST, STATISTICS, SUM
from ceptron.io.layout.tally import TAIL_ROWS, Summary, Tally, last_digit, numbers_of

MOST_ROWS = 14  # of one block; there are hardly more statistics
MOST_GROUPED = 300  # rows above a subtotal; it bounds the search
MOST_TRIED = 4  # of the rows that might end one group; likewise
LEAST_SAMPLES = 2  # above a block
SURE = 4.5  # digits of evidence, so that about one table in 100,000 could lose a sample
# What a row's label adds: if it is unlike those of the samples; if it names the statistic; and if
# it is like theirs, as S25 is below S24, which settles it.
UNUSUAL, NAMED, USUAL = 2.0, 3.5, -np.inf
COST = 0.4  # of each row, so that a sample above a block is not taken in for nothing
MISMATCH = 2.0  # of a cell that is something else, as where a formula misses a row
DESIGNED = 4.0  # of each cell at the centre of a design, whose response may well be the mean
NOISE = 0.3  # of each further column, since rounding alone makes columns seem independent
LEVELS = 10  # at most, of a factor in a design
_DIGITS = re.compile(r"\d+")


class _Pending(str):
    """A blank in place of a formula that was never computed."""


PENDING = _Pending()


class Tail:
    """The last rows of a table, in the columns that `earlier` follows. That has any others."""

    def __init__(self, rows: Sequence[Row], earlier: Tally) -> None:
        self.rows, self.earlier, self._shapes = rows, earlier, dict[int, list[str]]()
        self.values = numbers_of(rows, len(earlier.columns))
        with np.errstate(all="ignore"):
            self.digits = last_digit(self.values)

    def shapes(self, at: int) -> list[str]:
        """Spell each cell of a column with 0 for any digits, so that S9 is like S10."""
        if at not in self._shapes:
            self._shapes[at] = [_DIGITS.sub("0", row[at].strip()) for row in self.rows]
        return self._shapes[at]

    def count_closing(self) -> int:
        """Count the rows at the end that are statistics of all the others."""
        end = len(self.rows)
        if not (starts := range(max(LEAST_SAMPLES, end - MOST_ROWS), end)):
            return 0
        with np.errstate(all="ignore"):
            trials = _Trials(self, 0, starts)
            found = {end - top: trials.evidence(range(top, end)) for top in trials.promising()}
        return max(sorted(found), key=found.__getitem__) if max([0, *found.values()]) > SURE else 0

    def subtotals(self) -> list[int]:
        """Find the statistics below each group of rows from the top, if several have as many."""
        blocks, total = list[range](), 0.0
        with np.errstate(all="ignore"):
            while found := self._next_block(blocks[-1] if blocks else range(0)):
                blocks.append(found[1])
                total += found[0]
        sure = len(blocks) > 1 and total > 2 * SURE
        return [at for rows in blocks for at in rows if sure]

    def _next_block(self, last: range) -> tuple[float, range] | None:
        start = last.stop
        values = self.values[start : start + MOST_GROUPED]
        sums, counts = np.nancumsum(values, axis=0)[:-1], np.cumsum(values == values, axis=0)[:-1]
        below, digits = values[1:], self.digits[start + 1 : start + len(values)]
        near = np.abs(sums / counts - below) <= digits
        near |= np.abs(sums - below) <= digits * counts**0.5
        fitting = near.any(axis=1) & (near | np.isnan(below) | (counts == 0)).all(axis=1)
        ends = (start + 1 + np.flatnonzero(fitting)).tolist()
        for end in [one for one in ends if one >= start + LEAST_SAMPLES][:MOST_TRIED]:
            trial = _Trials(self, start, range(end, end + 1))
            sizes = [len(last)] if last else range(1, MOST_ROWS // 2)
            blocks = [range(end, end + size) for size in sizes if end + size <= len(self.rows)]
            weighed = [(trial.evidence(rows), rows) for rows in blocks]
            best = max(weighed, key=lambda one: one[0], default=None)
            if best and best[0] > COST:
                return best
        return None


class _Trials:
    """Suppositions that the samples run from row `first` to one of the `tops` of a block."""

    def __init__(self, tail: Tail, first: int, tops: range) -> None:
        self.tail, self.first, self.tops = tail, first, tops
        ends = np.subtract(tops, first)
        self.summary = own = Summary(tail.values[first : tops[-1]], ends, tail.earlier)
        self.numeric = (own.n[-1] >= LEAST_SAMPLES) & (own.n[0] > 0)  # 25% may be a label
        # For each top, the last digit that the samples show.
        self.digit = np.fmin.accumulate(tail.digits[first : tops[-1]])[-len(tops) :]
        rounded = np.where(self.digit < 1, self.digit, 0)
        self.expected = np.array([one.of(own) for one in STATISTICS])
        self.play = np.array([one.play(own) * rounded + 1e-11 * own.sd for one in STATISTICS])

    def promising(self) -> list[int]:
        """List the tops that could start a block, which is far quicker than to weigh each."""
        values, digits = (own[self.tops[0] :] for own in (self.tail.values, self.tail.digits))
        near = np.abs(self.expected - values) <= self.play + digits
        cells = (self.numeric & ~np.isnan(values)).sum(axis=1)
        near[SUM] |= near[MEAN] | near[COUNT]
        fitting = (3 * near.sum(axis=2) >= 2 * cells).any(axis=0)
        return [
            top
            for top, fits in zip(self.tops, fitting, strict=True)
            if fits or self._label(top, top)[1]
        ]

    def evidence(self, rows: range) -> float:
        """Weigh the evidence for all these rows together, which is 0 if one is a sample."""
        total, taken, strangers = 0.0, set[int](), 0
        for at in rows:
            cells = self.numeric & ~np.isnan(self.tail.values[at])
            labelled, label = self._label(at, rows.start)
            if labelled == USUAL:
                return 0
            naming = {n for n, one in enumerate(STATISTICS) if label and one.is_named_by(label)}
            # Several odd labels are no more than one, since controls may follow the samples.
            bonus = min(labelled, 2 * COST) if taken else labelled
            if labelled == UNUSUAL and not taken and self._is_sparse(cells, rows.start):
                bonus += UNUSUAL
            weights = {
                statistic: weight + (labelled + NAMED if statistic in naming else bonus)
                for statistic, weight in self._matches(at, rows.start, cells, labelled > 0).items()
                if statistic not in taken
            }
            if labelled == UNUSUAL and naming - taken:  # three such will do with no arithmetic
                weights[min(naming - taken)] = max(weights.get(min(naming - taken), 0), UNUSUAL)
            if weights and max(weights.values()) >= 0:
                total += max(weights.values()) - COST
                taken.add(max(weights, key=weights.__getitem__))
            elif labelled == UNUSUAL and not cells.any():  # a title, or a remark
                total += COST * (at == rows.start)
            elif labelled == UNUSUAL and taken:  # such as a quartile
                strangers += 1
            else:
                return 0
        if not (naming or labelled) and taken in ({LEAST}, {MOST}):  # as a sample may well be
            return 0
        return (
            total - COST * strangers
            if strangers < len(taken) or total > SURE + COST * strangers
            else 0
        )

    def _is_sparse(self, cells: np.ndarray, top: int) -> bool:
        """Tell a row that lacks most of the numbers that every sample has."""
        full = self.numeric & ~np.isnan(self.tail.values[self.first : top]).any(axis=0)
        return bool(2 * (full & cells).sum() < full.sum())

    def _matches(self, at: int, top: int, cells: np.ndarray, lenient: bool) -> dict[int, float]:
        """Weigh each statistic that a row's `cells` give, as far as they are rounded."""
        trial, values = top - self.tops[0], self.tail.values[at]
        errors, sd = np.abs(self.expected[:, trial] - values), self.summary.sd[trial]
        shown = np.maximum(0.501 * self.tail.digits[at], 1e-11 * (np.abs(values) + sd))
        loose = shown + self.play[:, trial]
        windows = np.where(errors <= shown, shown, np.where(errors <= loose, loose, np.nan))
        # The median of a long table is not known, but it lies within a deviation of the mean.
        windows[MEDIAN, np.isnan(errors[MEDIAN]) & (errors[MEAN] <= sd + shown)] = np.inf
        # A row of totals may have a sum in one column, and a mean or a count in the next.
        if (errors[SUM] <= loose[SUM]).any():
            windows[SUM] = np.fmin(windows[SUM], 3 * np.fmin(windows[MEAN], windows[COUNT]))
        matching = cells & ~np.isnan(windows)
        wrong = cells.sum() - matching.sum(axis=1)
        fitting = matching.any(axis=1) & (wrong <= lenient * cells.sum() / 3)
        return {
            one: self._surprise(at, top, windows[one], matching[one]) - MISMATCH * wrong[one]
            for one in np.flatnonzero(fitting).tolist()
        }

    def _surprise(self, row: int, top: int, window: np.ndarray, matching: np.ndarray) -> float:
        """Add up how unlikely a sample is to lie so near to a statistic, in each column."""
        values, digits = self.tail.values[row], self.tail.digits[row]
        own, samples = self.summary, self.tail.values[self.first : top][-TAIL_ROWS:]
        facts = (own.n, own.mean, own.sd, own.least, own.most, self.digit)
        n, mean, sd, least, most, digit = (one[top - self.tops[0]] for one in facts)
        near = np.abs(samples - values) <= window
        if near[:, matching].all(axis=1).any():  # a sample does
            return 0
        span, middle = most - least, (most + least) / 2
        inside = (least <= values) & (values <= most)
        # A design's centre is a round number in the middle of a factor, or the mean of a mixture.
        even = np.abs(mean - middle) <= 1e-3 * span  # as a factor or a counter is
        central = np.abs(values - middle) <= window + span / np.where(even, 1e3, 2 * n)
        mixed = inside & _are_shares(samples, digit)
        designed = (matching & (span > 0) & ((central & even) | mixed)).any()
        discount = DESIGNED * designed * (inside & (digits >= digit))
        levels = 1 + (np.diff(np.sort(samples, axis=0), axis=0) > 0).sum(axis=0)
        planned = mixed | (central & (even | (digits > digit)))
        planned |= inside & (levels <= min(LEVELS, 0.75 * len(samples))) & (20 * digits > digit)
        planned |= (values == 0) | (span == 0) | (even & (values == n))

        scores = np.nan_to_num(samples - mean)
        scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-300)
        shared, total, counted = np.square(scores.T @ scores), 0.0, list[int]()
        for at in np.flatnonzero(matching & ~planned).tolist():
            # Only what earlier columns leave open is a surprise, as in a smooth spectrum.
            free = max(0, 1 - shared[at, counted].max(initial=0)) ** 0.5
            if inside[at]:
                spread = 2.5 * sd[at] * free * (values[at] not in values[counted])
            else:  # a small number has few digits with which to surprise
                spread = free * min(2.5 * sd[at] + abs(values[at] - mean[at]), 4 * abs(values[at]))
            chance = max(2 * window[at] / spread, near[:, at].mean())
            total += max(0, -np.log10(chance) - discount[at] - NOISE * bool(counted))
            counted.append(at)
        return total

    def _label(self, row: int, top: int) -> tuple[float, str]:
        """Find what stands before a row's numbers, and what that adds to the evidence."""
        weight, rows = 0.0, self.tail.rows
        for at, cell in enumerate(map(str.strip, rows[row])):
            if self.numeric[at] and not np.isnan(self.tail.values[row, at]):
                break
            shapes = self.tail.shapes(at)
            usual = set(shapes[self.first : top])
            repeated = sum(one[at].strip() == cell for one in rows[row - 1 : row + 2]) > 1
            if cell.lower() in BLANK_NUMBERS:
                if "" not in usual and not (at and self.numeric[at]):
                    weight = UNUSUAL / 2
            elif shapes[row] in usual:
                weight = weight or USUAL
            elif repeated and not self.numeric[at]:  # a last class, or the title of a block
                continue
            elif not is_value(cell) or ("%" in cell and not self.numeric[at]):
                # Among free names, any is unlike the others.
                return UNUSUAL * bool(self.numeric[at] or 2 * len(usual) <= top - self.first), cell
        return weight, ""


def _are_shares(samples: np.ndarray, digit: np.ndarray) -> np.ndarray:
    """Tell the neighbouring columns that have the same sum in each row, as a mixture's do."""
    sums = np.pad(np.nancumsum(samples, axis=1), ((0, 0), (1, 0)))
    steady = np.ptp(sums[:, :, None] - sums[:, None], axis=0) <= 2 * np.nanmin([*digit, 1])
    found = np.zeros(samples.shape[1], bool)
    for start, stop in np.argwhere(np.triu(steady, 2)):
        found[start:stop] = True
    return found

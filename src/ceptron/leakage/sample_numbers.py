"""Sample numbers: an input that only counts the rows, and gives the target of a sorted table away.

A dose or a year may be whole and rising too. So the name, the spacing and the way in which the
target follows the column all count.
"""

import re
from typing import Literal, NamedTuple

import numpy as np

from ceptron.base.errors import Notice, listing
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.leakage.leak import Leak
from ceptron.leakage.likeness import numbers_of, targets_of

_THING = "sample|specimen|subject|patient|record|case|item|obs|observation|entry|serial|lab|row"
_COUNT = r"index|idx|no|nr|num|number|#"
NUMBER_NAME = re.compile(
    rf"(?i)(.*[\W_])?(u{{0,2}}id)\W*|.*(?-i:[a-z](ID|Id))|unnamed.*|\W*({_THING}|{_COUNT})\W*"
    rf"|({_THING}|run|test|line)[\W_]*({_COUNT}|id|code)\W*"
)
# What is measured or set, or any name with a unit in brackets.
QUANTITY_NAME = re.compile(
    r"(?i)(?<![a-z])(age|amount|angle|conc[a-z]*|count|current|cycle|date|day|depth|distance|dos"
    r"(e|age)|duration|epoch|force|freq[a-z]*|generation|height|hour|income|iteration|length|load"
    r"|mass|minute|month|position|power|pressure|price|rate|rpm|second|size|speed|step|temp[a-z]*"
    r"|time[a-z]*|volt[a-z]*|volume|wave[a-z]*|week|weight|width|year|[mk]g|[cmnk]m|m[lsv]|ppm|hz)"
    r"s?(?![a-z])|^(?-i:[xt])$"
    rf"|^(?!({_THING}|{_COUNT})\b).*[(\[].+[)\]]"
)
LEAST_ROWS = 10  # fewer whole numbers are often all different by chance
PROBE_ROWS, MOST_ROWS, MOST_COLUMNS = 48, 2000, 8  # these bound the time
DISTINCT = 0.8  # of the numbers; with more repeats they name specimens, or are measured
STRAYS = 0.02  # of the rows of a sorted table, that may have been added or corrected later
LONG_RUN = 5  # rows of one class, which chance seldom gives again and again
WIDEST_GAP = 200  # on average, between the numbers of a laboratory that has other work too
CHANCE = 4.0  # standard errors, beyond which the target follows a column

Spacing = Literal["named", "consecutive", "gaps", "even", "sparse"]


class SampleNumbers(NamedTuple):
    position: int
    name: str
    # "sure": its name says so, or the rows were numbered after sorting. "idle": the target does not
    # follow it. The others may be quantities, which the target follows in "steps" or as a "trend".
    verdict: Literal["sure", "idle", "steps", "trend"]


def sample_numbers(data: Dataset) -> list[SampleNumbers]:
    """Find the inputs that may only number the rows, as long as another input is left."""
    table, schema = data.table, data.table.schema
    if len(data.rows) < LEAST_ROWS or not len(data.kind.given_columns) or table.sparse:
        return []
    found = []
    for at in _candidates(data):
        name = schema.names[at]
        if spacing := spacing_of(name, data.column(at)):
            verdict = "sure" if spacing == "named" else _verdict(data, at, spacing)
            found += [SampleNumbers(at, name, verdict)] if verdict else []
    return found if len(found) < sum(not one.unused for one in schema.columns) else []


def without_sample_numbers(data: Dataset) -> Dataset:
    found = sample_numbers(data)
    if doubtful := [one.name for one in found if one.verdict == "steps"]:
        text = (
            f"The rows are sorted by {listing(doubtful)}, and so is the target. If that only "
            "numbers the samples, the score flatters: leave the column out."
        )
        data = data.with_notices(Notice("sorted by an input", text, facts={"columns": doubtful}))
    if not (sure := [one for one in found if one.verdict == "sure"]):
        return data
    names = [one.name for one in sure]
    text = (
        f"Left out {listing(names)}, which only numbers the rows. If it is a quantity, name it "
        "with its unit, as in 'dose (mg)', or add 0.5 to it."
    )
    data = data.with_notices(Notice("row numbers", text, facts={"columns": names}))
    return data.without_columns([one.position for one in sure])


SAMPLE_NUMBERS = Leak(
    "sample numbers", "sample numbers", without_sample_numbers, LEAST_ROWS, of_columns=True
)


def spacing_of(name: str, cells: np.ndarray) -> Spacing | None:
    """Tell in which way a column looks like sample numbers, if in any, whatever the target is."""
    values = cells[~np.isnan(cells)].astype(float)
    if len(values) < max(LEAST_ROWS, len(cells) / 2) or (values % 1).any():
        return None
    gaps = np.diff(np.unique(values))
    n, repeats = len(values), len(values) - len(gaps) - 1
    if repeats > (1 - DISTINCT) * n:
        return None
    if NUMBER_NAME.fullmatch(name):
        return "named"
    if QUANTITY_NAME.search(in_words(name)):
        return None
    if np.mean(gaps == np.median(gaps)) >= 0.95 and repeats <= n / 10:
        return "consecutive" if np.median(gaps) == 1 else "even"
    # Measured values would collide, as birthdays do. Numbers that are handed out do not.
    places = min(gaps.sum() + 1, n * np.median(gaps) / np.log(2))
    expected = max(n + places * np.expm1(-n / places), 1e-9)
    if repeats <= min(expected / 2, expected - 2.5 * np.sqrt(expected)):
        return "gaps"
    return "sparse" if _runs_one_way(values) else None


def in_words(name: str) -> str:
    """Set the words of a name such as "heatTime" apart."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def _candidates(data: Dataset) -> list[int]:
    """Screen for whole numbers that hardly repeat. Those that are named or rising come first."""
    schema, cells = data.table.schema, data.table.cells(evenly(data.rows, PROBE_ROWS))
    whole = np.flatnonzero(~(np.floor(cells) < cells).any(axis=0))
    cells = cells[:, whole]
    varied = (np.diff(np.sort(cells, axis=0), axis=0) > 0).mean(axis=0) > 0.25
    falls = (np.diff(cells, axis=0) < 0).mean(axis=0)
    ranked = sorted(
        (not NUMBER_NAME.fullmatch(column.name), 0.1 < share < 0.9, at)
        for at, share in zip(whole[varied].tolist(), falls[varied].tolist(), strict=True)
        if (column := schema.columns[at]).kind == "number" and column.date_order is None
        if column.name not in data.kept
    )
    return sorted(at for *_, at in ranked[:MOST_COLUMNS])


def _runs_one_way(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) <= 0.05)


def _verdict(
    data: Dataset, at: int, spacing: Spacing
) -> Literal["sure", "idle", "steps", "trend"] | None:
    """Judge a column by the way in which the target follows it. It is None for a quantity."""
    cells = data.column(at)
    values, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
    # In the column's order, without the repeated numbers, which may have strayed.
    order = evenly(firsts[(counts == 1) & ~np.isnan(values)], MOST_ROWS)
    if len(order) < LEAST_ROWS:
        return None
    rising, handed_out = _runs_one_way(cells[~np.isnan(cells)]), spacing in ("consecutive", "gaps")
    y = data.y[order].reshape(len(order), -1)
    if data.labels.task == "regression":
        is_sorted, in_blocks = any(_is_sorted(cells[order], own) for own in y.T), False
    else:
        strays = STRAYS * len(y) * (spacing == "gaps")
        is_sorted, in_blocks = map(any, zip(*(_blocks(own, strays) for own in y.T), strict=True))
    # No number comes twice, and they are neither as even as doses nor as far apart as measurements.
    strictly = rising and len(values) == len(cells) and spacing != "even"
    strictly &= bool(np.ptp(values) < WIDEST_GAP * len(values))
    if (is_sorted and (handed_out or strictly)) or (in_blocks and spacing == "gaps"):
        return "sure"
    if rising and (is_sorted or (in_blocks and handed_out)):
        return "steps"
    if not handed_out or not (rising or spacing == "consecutive"):
        return None
    if _follows(data, at, data.rows[order]):
        return "trend" if rising else None
    return "idle"


def _blocks(y: np.ndarray, most_strays: float) -> tuple[bool, bool]:
    """Tell whether each class makes one run; and whether all the runs are long, as batches are."""
    classes = np.unique(np.nan_to_num(y), return_inverse=True)[1]
    lengths = _run_lengths(classes)
    # A stray stands alone within a long run, and not where noise blurs a threshold.
    beside = np.minimum(np.append(0, lengths[:-1]), np.append(lengths[1:], 0))
    if (strays := (lengths == 1) & (beside >= LONG_RUN)).sum() <= most_strays:
        classes = classes[~np.repeat(strays, lengths)]
    lengths, sizes = _run_lengths(classes), np.bincount(classes)
    if len(classes) - sizes.max() < 3 or np.median(sizes) < 3:  # so few lie together by chance
        return False, False
    return len(lengths) == np.count_nonzero(sizes), lengths.min() >= LONG_RUN


def _run_lengths(classes: np.ndarray) -> np.ndarray:
    return np.diff(np.flatnonzero(np.diff(classes, prepend=-1, append=-1)))


def _is_sorted(x: np.ndarray, y: np.ndarray) -> bool:
    """Tell values that were sorted, and so rise by fits and starts, from a curve that rises."""
    slopes = np.diff(y[known := ~np.isnan(y)]) / np.diff(x[known])
    if not slopes.any() or ((slopes < 0).any() and (slopes > 0).any()):
        return False
    sums = np.abs(slopes[1:] + slopes[:-1])
    # It is a half for the gaps between random values, and near 0 for a smooth curve.
    return bool(sums.any() and np.mean(np.abs(np.diff(slopes))[sums > 0] / sums[sums > 0]) > 0.35)


def _follows(data: Dataset, at: int, rows: np.ndarray) -> bool:
    """Tell whether what the other inputs leave of the target has a trend or waves along `rows`."""
    n, y = len(rows), targets_of(data, rows)
    x = np.column_stack([np.ones(n), numbers_of(data, rows, but=[at])[:, : n // 4]])
    both = np.column_stack([y, np.arange(n)])
    both -= x @ np.linalg.lstsq(x, both, rcond=1e-6)[0]
    both /= np.maximum(np.linalg.norm(both, axis=0), 1e-9)
    y, line = both[:, :-1], both[:, -1]
    correlation = min(max(np.abs(line @ y).max(), (y[1:] * y[:-1]).sum(axis=0).max()), 1 - 1e-9)
    return bool(np.arctanh(correlation) * np.sqrt(n - x.shape[1]) > CHANCE)

"""Columns that restate the target: they are named, since only the user knows if they are inputs.

See Kaufman, Rosset and Perlich (2011), "Leakage in Data Mining: Formulation, Detection, and
Avoidance".
"""

import numpy as np

from ceptron.base.errors import Notice, listing
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.leakage.leak import Leak
from ceptron.leakage.other_columns import GAP, OtherColumns
from ceptron.leakage.restatements import (
    Restatement,
    by_arithmetic,
    by_blanks,
    by_codes,
    by_order,
    unit_columns,
)

LEAST_ROWS = 30  # in fewer, a column can follow the target by chance
# These bound the time: of the screen, which every fit pays, and of the search after a sign.
SCREENED_ROWS, SEARCHED_ROWS, POOL_ROWS = 240, 1000, 20_000
MOST_CELLS, MOST_COLUMNS, MOST_TARGETS, MOST_SUMS = 150_000, 48, 12, 3
WAYS = {  # for one column, and for several
    "alone": ("The column {} alone gives {} {}.", "The columns {} each give {} {}."),
    "together": ("", "The columns {} together give {} {}."),
    "blank": ("Whether {} is blank gives {} away.", "Whether {} are blank gives {} away."),
}


def with_restatements_named(data: Dataset) -> Dataset:
    """Add a notice of any columns from which a target follows."""
    sentences, columns = [], dict[str, None]()
    for at, target in enumerate(data.labels.names[:MOST_TARGETS]):
        found = _restatements(data, at)
        names = data.table.schema.raw.names
        sets = [[one] for one in found if one.way == "together"]
        sets += [[one for one in found if one.way == way] for way in ("alone", "blank")]
        for alike in filter(None, sets):
            own = [names[at] for at in sorted(at for one in alike for at in one.columns)]
            closely = "almost exactly" if any(one.miss for one in alike) else "exactly"
            text = WAYS[alike[0].way][len(own) > 1]
            sentences.append(text.format(listing(own, len(own)), f"the target {target!r}", closely))
            columns |= dict.fromkeys(own)
    if not columns:
        return data
    it, is_ = ("them", "they are") if len(columns) > 1 else ("it", "it is")
    text = (
        f"{' '.join(sentences)} If {is_} derived from the target, or not known when you predict, "
        "the score is far better than new samples will get."
    )
    advice = remedy(
        f"If so, leave {it} out. In a call of train, {{ignore}} does that, and {{keep}} says that "
        f"{is_} honest.",
        ignore=list(columns),
        keep=list(columns),
    )
    return data.with_notices(Notice(RESTATED_TARGET.code, text, advice, {"columns": list(columns)}))


RESTATED_TARGET = Leak(
    "restated target",
    "columns that restate the target",
    with_restatements_named,
    LEAST_ROWS,
    of_columns=True,
)


def _restatements(data: Dataset, target: int) -> list[Restatement]:
    """Find the columns that restate one target, by their positions among the inputs."""
    schema, classes = data.table.schema.raw, data.labels.task != "regression"
    all_y = data.all_y if data.all_y.ndim == 1 else data.all_y[:, target]
    pool = evenly(data.rows, POOL_ROWS)
    pool = pool[all_y[pool] >= 0 if classes else ~np.isnan(all_y[pool])]
    if len(pool) < LEAST_ROWS or len(schema.columns) < 2 or all_y[pool].min() == all_y[pool].max():
        return []
    candidates = _candidates(data)
    if not len(candidates):
        return []
    words = np.array([column.kind == "category" for column in schema.columns])
    most_rows = max(MOST_CELLS // len(data.table.schema.columns), 2 * LEAST_ROWS)
    n_searched = 0
    for n_rows in (min(SCREENED_ROWS, most_rows), min(SEARCHED_ROWS, 4 * most_rows)):
        if n_searched == len(pool):
            break
        rows = _sample(pool, all_y[pool] if classes else None, n_rows)
        x, y = data.kind.input_values(data.table.cells(rows)).astype(float), all_y[rows]
        if y.min() == y.max():
            return []
        units = data.take(rows).units
        n_units = (
            len(rows) if units is None else len(set(zip(units.tolist(), y.tolist(), strict=True)))
        )
        candidates = _likeliest(x, y, classes, candidates, words)
        found = [
            one._replace(columns=tuple(candidates[list(one.columns)].tolist()))
            for one in _search(x[:, candidates], y, classes, words[candidates], n_units)
        ]
        if not len(data.kind.given_columns):  # the mean of a sensor may well follow the target
            found = [one for one in found if not one.miss and not one.cut]
        if not found:
            return []
        n_searched = len(rows)
    others = OtherColumns(x, y, classes, schema.names, words, found)
    return others.accused(found)


def _candidates(data: Dataset) -> np.ndarray:
    """List the inputs but for dates, the channels of a spectrum, and those that were asked for."""
    schema = data.table.schema.raw
    open_ = np.array(
        [not (one.unused or one.kind == "date" or one.name in data.kept) for one in schema.columns]
    )
    if schema.axis and schema.axis.measured:
        open_[schema.axis.columns] = False
    return np.flatnonzero(open_)


def _sample(pool: np.ndarray, classes: np.ndarray | None, n_rows: int) -> np.ndarray:
    """Pick shuffled rows, with enough of each of any `classes`."""
    rows = evenly(pool, n_rows)
    if classes is not None and len(pool) > n_rows:
        sizes = np.bincount(classes.astype(np.int64))
        least = n_rows // (4 * int(np.count_nonzero(sizes)))
        rare = np.flatnonzero(sizes * n_rows < least * len(pool))
        rows = np.unique(np.concatenate([rows, *(evenly(pool[classes == k], least) for k in rare)]))
    return np.random.default_rng(0).permutation(rows)


def _likeliest(
    x: np.ndarray, y: np.ndarray, classes: bool, candidates: np.ndarray, words: np.ndarray
) -> np.ndarray:
    """Keep the candidates of a wide table whose values or blanks go most with the target."""
    if len(candidates) <= MOST_COLUMNS:
        return candidates
    target = unit_columns((y[:, None] == np.unique(y)).astype(float) if classes else y[:, None])
    cells = x[:, candidates]
    fits = np.square(target.T @ unit_columns(cells)).sum(axis=0)
    if (blank := np.isnan(cells)).any():
        fits = np.maximum(fits, np.square(target.T @ unit_columns(blank * 1.0)).sum(axis=0))
    fits += words[candidates] / 4  # the order of their codes means nothing
    return candidates[np.sort(np.argsort(-fits)[:MOST_COLUMNS])]


def _search(
    x: np.ndarray, y: np.ndarray, classes: bool, words: np.ndarray, n_units: int
) -> list[Restatement]:
    """Try each way of restating on the columns that the earlier ways have left."""
    x, found = x.copy(), list[Restatement]()

    def take(more: list[Restatement]) -> None:
        for one in more:
            found.append(one)
            x[:, one.columns] = 0

    take(by_blanks(x, y, classes))
    take(by_codes(x, y, words, n_units))
    if words.any() and not classes:  # bins have names, which are in no order
        x[:, words] = np.column_stack([_by_mean(cells, y) for cells in x[:, words].T])
    ordered = by_order(np.where(words & classes, 0, x), y, classes)
    take([one for one in ordered if not one.miss])
    x[:, words] = 0
    # The greater part of a sum is near the target too, and two noisy copies have a close mean.
    near = {one.columns[0]: one for one in ordered if one.miss and not words[one.columns[0]]}
    for _ in range(0 if classes else MOST_SUMS):
        whole = by_arithmetic(x, y)
        if whole is None or any(
            at in near and near[at].miss < GAP * whole.miss for at in whole.columns
        ):
            break
        take([whole])
    return found + [one for at, one in near.items() if x[:, at].any()]


def _by_mean(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Number the categories in the order of their mean targets, unless they are too many."""
    _, at, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    if len(sizes) > len(y) / 10:
        return np.zeros(len(y))
    places = np.argsort(np.argsort(np.bincount(at, y) / sizes))
    return np.where(np.isnan(codes), np.nan, places[at])

"""Permutation importance and partial dependence: which columns a model relies on, and how."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.data.sources import Tabular
from ceptron.diagnostics.subjects import (
    ColumnKey,
    Subject,
    column_position,
    dataset_of,
    estimate_variants,
    has_targets,
    model_of,
    ranked,
    with_columns,
)
from ceptron.evaluation.metrics import metric_of
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed

WORK = 1e11  # weights x rows over all the shuffles: a few seconds
MOST_BLOCKS, REFINED_BLOCKS = 64, 4  # of neighbouring columns, in a wide table
MOST_CATEGORIES, RESPONSE_POINTS, RESPONSE_ROWS = 12, 15, 100
SHOWN_COLUMNS, SHOWN_OUTPUTS = 12, 4


@dataclass(frozen=True, eq=False)
class Response:
    """The partial dependence of the estimates on one column.

    Attributes
    ----------
    values : list of float or str
        Values of the column: numbers, categories or dates.
    outputs : ndarray of shape (n_values, n_outputs)
        The mean estimate with every row set to that value.
    """

    values: Sequence[float | str]
    outputs: np.ndarray


@dataclass(frozen=True, eq=False)
class Sensitivity(Displayed):
    """What `sensitivity` returns.

    Attributes
    ----------
    measure : str
        What the importances are, such as "rise in log loss".
    importances : dict of str to float
        For every column, the greatest first.
    responses : dict of str to Response
        The partial dependence on some columns.
    outputs : tuple
        The classes or targets that the responses are of.
    note : str
        A caution on reading the importances.
    """

    measure: str
    importances: dict[str, float]
    responses: dict[str, Response]
    outputs: tuple[object, ...]
    note: str

    def __repr__(self) -> str:
        names = list(self.importances)[:SHOWN_COLUMNS]
        width = max(map(len, names))
        lines = [f"  {name:<{width}}  {self.importances[name]:.4g}" for name in names]
        return "\n".join([f"The {self.measure} when a column is shuffled:", *lines, self.note])

    def plot(self, ax: Axes | None = None, column: str | None = None) -> Axes:
        """Draw the greatest importances, or the response to one column.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. The default is a new figure.
        column : str, optional
            A key of `responses`. Of many classes, the four that respond most are drawn.

        Returns
        -------
        matplotlib Axes
        """
        if column is None:
            return charts.bars(ax, self.importances, self.measure)
        if column not in self.responses:
            raise CeptronError(
                f"There is no response to {column!r}, only to {listing(self.responses)}. "
                "Pass columns=."
            )
        response = self.responses[column]
        shown = np.argsort(-np.ptp(response.outputs, axis=0))[:SHOWN_OUTPUTS]
        series = {str(self.outputs[at]): response.outputs[:, at] for at in sorted(shown)}
        return charts.lines(ax, response.values, series, column, "mean prediction")


def sensitivity(
    model: Subject,
    X: Tabular,
    y: Tabular = None,
    *,
    columns: Iterable[ColumnKey] | None = None,
    random_state: int = 0,
) -> Sensitivity:
    """Find which columns a model relies on, and how it responds to them.

    A column's importance is the rise in the loss when that column is shuffled. Beyond 256 columns,
    neighbours are shuffled in blocks, and singly only in the leading blocks.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        A fitted estimator.
    X : table of shape (n_rows, n_columns)
        The rows to shuffle. At most 1,000 are used.
    y : array-like, optional
        Their targets. Without them, the importance is how far the estimates move.
    columns : list of str or int, optional
        Names, or positions from 0, of the columns whose partial dependence is wanted. The default
        is the six most important.
    random_state : int, default=0
        The seed of the shuffle.

    Returns
    -------
    Sensitivity

    References
    ----------
    Breiman (2001), "Random forests", for permutation importance.
    Friedman (2001), "Greedy function approximation: a gradient boosting machine", for partial
    dependence.
    """
    model = model_of(model)
    data = dataset_of(model, X, y)
    names = model.schema.names
    n_blocks = MOST_BLOCKS if len(names) > 4 * MOST_BLOCKS else len(names)
    blocks = np.array_split(np.arange(len(names)), n_blocks)
    sizes = np.array([len(block) for block in blocks])
    n_shuffles = n_blocks + REFINED_BLOCKS * sizes.max()
    n_rows = int(np.clip(WORK / model.n_parameters / n_shuffles, 60, 1000))
    data = data.take(evenly(data.rows, n_rows))

    cells = data.table.cells(data.rows).astype(float)
    shuffled = np.random.default_rng(random_state).permutation(cells)
    original = predict.estimates(model, data.table, data.rows)
    measure = _measure(model, data, original)

    def rises(groups: Iterable[np.ndarray]) -> np.ndarray:
        variants = (with_columns(cells, group, shuffled[:, group]) for group in groups)
        losses = map(measure.loss, estimate_variants(model, variants))
        return np.fromiter(losses, float) - measure.loss(original)

    by_block = rises(blocks)
    by_column = np.repeat(by_block / sizes, sizes)
    note = "Columns that say the same hide one another's importance here, but not in explain."
    if n_blocks < len(names):
        leading = np.concatenate([blocks[at] for at in np.argsort(-by_block)[:REFINED_BLOCKS]])
        by_column[leading] = rises(leading)
        note += (
            f" Neighbours were shuffled in blocks of about {sizes.max()}, and singly only in the "
            "leading blocks."
        )
    importances = ranked(model, by_column)

    if columns is None:
        columns = list(importances)[:6]
    positions = [column_position(model, column) for column in columns]
    responses = {names[at]: _partial_dependence(model, cells, at) for at in positions}
    return Sensitivity(measure.name, importances, responses, model.labels.outputs, note)


class _Measure(NamedTuple):
    name: str
    loss: Callable[[np.ndarray], float]  # of estimates


def _measure(model: Model, data: Dataset, original: np.ndarray) -> _Measure:
    metric = metric_of(model.target)
    if not has_targets(data):
        return _Measure("mean change in prediction", lambda new: np.abs(new - original).mean())
    if model.labels.task == "regression":
        return _Measure(f"rise in {metric.error_name}", lambda new: metric.mean_error(new, data.y))
    return _Measure("rise in log loss", lambda new: metric.row_losses(new, data.y).mean())


def _partial_dependence(model: Model, cells: np.ndarray, at: int) -> Response:
    column = model.schema.columns[at]
    known = cells[~np.isnan(cells[:, at]), at]
    if column.kind == "category":
        counts = np.bincount(known[known >= 0].astype(int), minlength=1)
        n_shown = np.clip(np.count_nonzero(counts), 1, MOST_CATEGORIES)
        grid = np.argsort(-counts, kind="stable")[:n_shown]
        values = [column.categories[code] if column.categories else "any" for code in grid]
    else:
        levels = np.linspace(0.02, 0.98, RESPONSE_POINTS)
        grid = np.unique(np.quantile(known if len(known) else 0.0, levels, method="nearest"))
        values = grid.tolist()
    if column.kind == "date":
        values = np.datetime_as_string(grid.astype("M8[s]"), "D").tolist()
    sample = evenly(cells, RESPONSE_ROWS)
    variants = (with_columns(sample, at, value) for value in grid)
    return Response(values, np.mean(list(estimate_variants(model, variants)), axis=1))

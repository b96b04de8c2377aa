"""Permutation importance and partial dependence: which columns a model relies on, and how."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.base.remedies import remedy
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
    spell_sizes,
    with_columns,
)
from ceptron.evaluation.metrics import metric_of
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed

WORK = 1e11  # weights x rows over all the shuffles: a few seconds
MOST_BLOCKS, REFINED_BLOCKS = 64, 4  # of neighbouring columns; they bound a wide table's shuffles
RESPONSE_POINTS, RESPONSE_ROWS = 15, 100  # they bound the predictions for one partial dependence
SHOWN_OUTPUTS = 4  # one for each style of line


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
        names = list(self.importances)[: charts.MOST_BARS]
        sizes = {name: f"{self.importances[name]:.4g}" for name in names}
        heading = f"The {self.measure} when a column is shuffled:"
        return f"{spell_sizes(heading, sizes)}\n{self.note}"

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
            text = f"There is no response to {column!r}, only to {listing(self.responses)}."
            advice = remedy("Pass {columns} to sensitivity.", columns=[column])
            raise CeptronError(text, advice, "no response", column=column)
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
    measure, loss = _loss(model, data, original)

    def rises(groups: Iterable[np.ndarray]) -> np.ndarray:
        variants = (with_columns(cells, group, shuffled[:, group]) for group in groups)
        losses = map(loss, estimate_variants(model, variants))
        return np.fromiter(losses, float) - loss(original)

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
    return Sensitivity(measure, importances, responses, model.labels.outputs, note)


def _loss(
    model: Model, data: Dataset, original: np.ndarray
) -> tuple[str, Callable[[np.ndarray], float]]:
    """Return the name of the measure of importance, and the loss of estimates that it rests on."""
    metric = metric_of(model.target)
    if not has_targets(data):
        return "mean change in prediction", lambda new: np.abs(new - original).mean()
    if model.labels.task == "regression":
        return f"rise in {metric.error_name}", lambda new: metric.mean_error(new, data.y)
    return "rise in log loss", lambda new: metric.row_losses(new, data.y).mean()


def _partial_dependence(model: Model, cells: np.ndarray, at: int) -> Response:
    column = model.schema.columns[at]
    known = cells[~np.isnan(cells[:, at]), at]
    if column.kind == "category":
        counts = np.bincount(known[known >= 0].astype(int), minlength=1)
        n_shown = np.clip(np.count_nonzero(counts), 1, charts.MOST_BARS)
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

"""Which inputs a model relies on, and how its output responds to them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.data.profile import evenly
from ceptron.diagnostics.subjects import estimate_cells, is_labelled, model_of, rows_of
from ceptron.evaluation.metrics import metric_of
from ceptron.model.model import Model

WORK = 1e11  # weights x rows over all the shuffles: a few seconds
MOST_BLOCKS, REFINED_BLOCKS = 64, 4
MOST_CATEGORIES, CURVE_POINTS, CURVE_ROWS = 12, 15, 100


@dataclass(frozen=True, eq=False)
class Response:
    values: list[Any]  # of the column
    outputs: np.ndarray  # values x outputs: the mean estimate with every row set to that value


@dataclass(frozen=True, eq=False)
class Sensitivity:
    measure: str
    importances: dict[str, float]  # for every column, the greatest first
    responses: dict[str, Response]
    outputs: tuple[Any, ...]  # the classes or targets
    note: str

    def __repr__(self) -> str:
        top = list(self.importances.items())[:12]
        width = max(len(name) for name, _ in top)
        lines = [f"  {name:<{width}}  {value:.4g}" for name, value in top]
        return "\n".join([f"The {self.measure} when a column is shuffled:", *lines, self.note])

    def plot(self, ax: Any = None, column: str | None = None) -> Any:
        """The most important columns, or the response to one `column`."""
        from ceptron.plots import charts

        if column is None:
            names = list(self.importances)[:12]
            return charts.bars(
                ax, names, np.array([self.importances[name] for name in names]), self.measure
            )
        if column not in self.responses:
            raise CeptronError(
                f"There is no response to {column!r}, only to {listing(self.responses)}. "
                "Pass columns=."
            )
        response = self.responses[column]
        moving = np.sort(
            np.argsort(-np.ptp(response.outputs, axis=0))[:4]
        )  # of many classes, those that respond most
        series = {str(self.outputs[at]): response.outputs[:, at] for at in moving}
        return charts.lines(ax, response.values, series, column, "mean prediction")


def sensitivity(
    model: Any, X: Any, y: Any = None, *, columns: Any = None, random_state: int = 0
) -> Sensitivity:
    """Shuffle each column, and measure the rise in the loss; or without `y`, how far the
    predictions move.

    Response curves are drawn for `columns`, or for the six that matter most.
    """
    fitted, rng = model_of(model), np.random.default_rng(random_state)
    data, names, labels = rows_of(fitted, X, y), fitted.schema.names, fitted.labels
    blocks = np.array_split(
        np.arange(len(names)), MOST_BLOCKS if len(names) > 4 * MOST_BLOCKS else len(names)
    )
    trials = len(blocks) + REFINED_BLOCKS * len(blocks[0])
    weights = sum(member.network.n_parameters for member in fitted.members)
    rows = evenly(data.rows, int(np.clip(WORK / weights / trials, 60, 1000)))
    cells, values, order = (
        data.table.cells(rows).astype(float),
        data.all_y[rows],
        rng.permutation(len(rows)),
    )
    original = estimate_cells(fitted, cells)

    def loss(estimated: np.ndarray) -> float:
        if not is_labelled(data):
            return float(np.abs(estimated - original).mean())
        if labels.task == "regression":
            return metric_of(fitted.target).mean_error(estimated, values)
        return float(metric_of(fitted.target).row_losses(estimated, values).mean())

    def rises(groups: list[np.ndarray]) -> list[float]:
        found, size = (
            list[float](),
            max(1, 2_000_000 // cells.size),
        )  # many shuffles at once run on the kernels
        for first in range(0, len(groups), size):
            stack = np.repeat(cells[None], len(groups[first : first + size]), axis=0)
            for copy, group in zip(stack, groups[first:], strict=False):
                copy[:, group] = cells[:, group][order]
            found += map(loss, np.split(estimate_cells(fitted, np.concatenate(stack)), len(stack)))
        return [value - loss(original) for value in found]

    by_block, sizes = np.array(rises(blocks)), np.array([len(block) for block in blocks])
    scores, note = (
        np.repeat(by_block / sizes, sizes),
        "Columns that carry the same information share their importance.",
    )
    if len(blocks) < len(names):
        refined = np.concatenate([blocks[at] for at in np.argsort(-by_block)[:REFINED_BLOCKS]])
        scores[refined] = rises(list(refined[:, None]))
        note += (
            f" Neighbours were shuffled in blocks of about {sizes[0]}, and singly only in the "
            "leading blocks."
        )
    importances = {names[at]: float(scores[at]) for at in np.argsort(-scores, kind="stable")}
    chosen = (
        list(importances)[:6]
        if columns is None
        else [names[column_position(fitted, one)] for one in columns]
    )
    responses = {name: _response(fitted, cells, names.index(name)) for name in chosen}
    measure = "rise in RMSE" if labels.task == "regression" else "rise in log loss"
    outputs = labels.classes if labels.task == "classification" else labels.names
    return Sensitivity(
        measure if is_labelled(data) else "mean change in prediction",
        importances,
        responses,
        outputs,
        note,
    )


def column_position(model: Model, column: Any) -> int:
    names = model.schema.names
    if column in names or (isinstance(column, int | np.integer) and 0 <= column < len(names)):
        return names.index(column) if column in names else int(column)
    raise CeptronError(
        f"The model has no column {column!r}. Give a position from 0, or one of {listing(names)}."
    )


def _response(model: Model, cells: np.ndarray, at: int) -> Response:
    column, known = model.schema.columns[at], cells[~np.isnan(cells[:, at]), at]
    grid: Any = (
        np.unique(np.quantile(known, np.linspace(0.02, 0.98, CURVE_POINTS), method="nearest"))
        if len(known)
        else np.zeros(1)
    )
    shown = (
        grid.astype(np.int64).astype("M8[s]").astype("M8[D]").astype(str).tolist()
        if column.kind == "date"
        else grid.tolist()
    )
    if column.kind == "category":
        counts = np.bincount(known[known >= 0].astype(np.int64), minlength=1)
        grid = np.argsort(-counts, kind="stable")[
            : np.clip(np.count_nonzero(counts), 1, MOST_CATEGORIES)
        ]
        shown = [column.categories[code] for code in grid]
    stack = np.repeat(cells[None, evenly(np.arange(len(cells)), CURVE_ROWS)], len(grid), axis=0)
    stack[:, :, at] = grid[:, None]
    return Response(
        shown, np.mean(np.split(estimate_cells(model, np.concatenate(stack)), len(grid)), axis=1)
    )

"""Decision regions over two columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError, listing
from ceptron.data.profile import Profile
from ceptron.diagnostics.importance import column_position, sensitivity
from ceptron.diagnostics.subjects import estimate_cells, is_labelled, model_of, rows_of


@dataclass(frozen=True, eq=False)
class Regions:
    columns: tuple[str, str]
    x: np.ndarray
    y: np.ndarray
    grid: np.ndarray  # y x x: positions in `classes`, or the first predicted number or tag
    classes: tuple[Any, ...]
    points: np.ndarray  # the given rows in this plane
    values: np.ndarray | None
    note: str

    def __repr__(self) -> str:
        shares = [
            f"{name} {np.mean(self.grid == k):.0%}"
            for k, name in enumerate(self.classes)
            if (self.grid == k).any()
        ]
        content = (
            ", ".join(shares) or f"predictions from {self.grid.min():.4g} to {self.grid.max():.4g}"
        )
        return f"Over {listing(self.columns)}: {content}. {self.note}".strip()

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        ax = charts.surface(ax, self.x, self.y, self.grid, len(self.classes), self.columns)
        return (
            ax
            if self.values is None
            else charts.scatter(ax, self.points, self.values, self.classes, "")
        )


def regions(
    model: Any, X: Any, y: Any = None, *, columns: Any = None, resolution: int = 150
) -> Regions:
    """The prediction over a grid of two numeric `columns`, by default those that matter most."""
    check_whole("resolution", resolution, least=2, most=2000)
    fitted = model_of(model)
    data, names, numeric = (
        rows_of(fitted, X, y),
        fitted.schema.names,
        fitted.schema.positions("number").tolist(),
    )
    if columns is None:
        ranked = sensitivity(fitted, data, columns=()).importances if len(numeric) > 2 else names
        pair = sorted([at for at in map(names.index, ranked) if at in numeric][:2])
    else:
        pair = [column_position(fitted, column) for column in columns]
    if len(set(pair)) != 2 or len(pair) != 2 or not set(pair) <= set(numeric):
        raise CeptronError(
            "Decision regions need two different numeric columns. "
            "For one, see sensitivity's responses."
        )
    profile = Profile(data.table, data.rows, None)
    typical, low, high = profile.quartiles[1], profile.moments.low[pair], profile.moments.high[pair]
    for at in fitted.schema.positions("category"):
        typical[at] = np.bincount(
            np.nan_to_num(profile.sample[:, at]).clip(0).astype(np.int64)
        ).argmax()
    margin = np.where(high > low, 0.1 * (high - low), 1)
    xs, ys = np.linspace(low - margin, high + margin, resolution).T
    parts = []
    for band in np.array_split(ys, min(resolution, 1 + resolution**2 * len(names) // 2_000_000)):
        cells = np.tile(typical, (len(band) * resolution, 1))
        cells[:, pair] = np.column_stack([np.tile(xs, len(band)), band.repeat(resolution)])
        parts.append(estimate_cells(fitted, cells))
    labels, estimated = fitted.labels, np.concatenate(parts)
    classes = labels.classes if labels.task == "classification" else ()
    grid = (estimated.argmax(axis=1) if classes else estimated[:, 0]).reshape(
        resolution, resolution
    )
    values = (
        data.all_y[profile.sample_rows].reshape(len(profile.sample), -1)[:, 0]
        if is_labelled(data)
        else None
    )
    note = "The other columns are held at their typical values." * (len(names) > 2)
    return Regions(
        (names[pair[0]], names[pair[1]]),
        xs,
        ys,
        grid,
        classes,
        profile.sample[:, pair],
        values,
        note,
    )

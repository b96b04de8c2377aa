"""A control chart: panels above one another, each with a figure for every batch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ceptron.base.integers import ceil_div
from ceptron.plots import Axes
from ceptron.plots.canvas import COLOURS, chart
from ceptron.plots.charts import GREY, short_label

MOST_TICKS = 12  # names of batches along the axis, of which more would overlap
MOST_MARKED = 6  # drifted batches that are named beside their points
LETTER, LINE = 0.02, 0.09  # the width and the height of such a name, as shares of a panel
LOGARITHMIC = 12  # times its limit, beyond which one value would flatten all the others


class Panel(NamedTuple):
    """Each array has a value for each batch, or NaN."""

    title: str
    values: np.ndarray
    beyond: np.ndarray  # whether the batch has drifted by this figure
    centre: float | None
    low: np.ndarray
    high: np.ndarray
    shares: bool = False  # to be shown as percentages
    floor: float | None = None  # of the axis


@chart
def control_chart(
    ax: Axes, names: Sequence[str], drifted: np.ndarray, panels: Sequence[Panel], xlabel: str
) -> None:
    """Draw the first panel on `ax`, and the others below it within its place."""
    axes, place = [ax], ax.get_subplotspec()
    if place and panels[1:]:
        grid = place.subgridspec(len(panels), 1)
        ax.set_subplotspec(grid[0])
        axes += [ax.figure.add_subplot(grid[at], sharex=ax) for at in range(1, len(panels))]
    ax.set_xlim(-0.5 - len(names) / 50, len(names) * 1.02 - 0.5)
    for own, panel in zip(axes, panels, strict=False):
        _draw(own, panel, names, drifted)
        own.tick_params(labelbottom=own is axes[-1])
    ticks = range(0, len(names), ceil_div(len(names), MOST_TICKS))
    labels = [short_label(names[at], 16) for at in ticks]
    slanted = len(ticks) * max(map(len, labels)) > 36
    turn: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    axes[-1].set_xticks(ticks, labels, parse_math=False, size=9, **turn)
    axes[-1].set_xlabel(short_label(xlabel, 48), parse_math=False)


def _draw(ax: Axes, panel: Panel, names: Sequence[str], drifted: np.ndarray) -> None:
    at, values, size = np.arange(len(names)), panel.values, 5 if len(names) <= 60 else 2.5
    for limit in (panel.low, panel.high):
        edges = np.append(at, len(at)) - 0.5
        ax.stairs(limit, edges, baseline=None, color=COLOURS[1], linestyle="--", linewidth=1)
    if panel.centre is not None:
        ax.axhline(panel.centre, color=GREY, linewidth=1)
    ax.plot(at, values, "o-", color=COLOURS[0], markersize=size, linewidth=size / 5)
    elsewhere = drifted & ~panel.beyond
    ax.plot(at[elsewhere], values[elsewhere], "o", color=COLOURS[1], mfc="none", ms=size + 3)
    ax.plot(at[panel.beyond], values[panel.beyond], "D", color=COLOURS[1], markersize=size + 1)
    ax.set_ylabel(short_label(panel.title, 24), parse_math=False, size=9)
    ax.locator_params("y", nbins=4)
    ax.margins(y=0.16)
    if panel.shares:
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%" if share <= 1 else "")
    elif panel.floor == 0 and (values > LOGARITHMIC * (limit := np.nanmin(panel.high))).any():
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(limit)))
        ax.yaxis.set_major_formatter("{x:g}")
    ax.set_ylim(panel.floor, None)
    _name_points(ax, panel, names)


def _name_points(ax: Axes, panel: Panel, names: Sequence[str]) -> None:
    """Name the furthest points that are beyond a limit, where a name hides no point or name."""
    values, n_named = panel.values, 0
    points = np.column_stack([range(len(names)), values])
    taken = places = (ax.transScale + ax.transLimits).transform(points)  # as shares of the axes
    furthest = np.argsort(-np.abs(values - (panel.centre or 0)), kind="stable")
    for at in furthest[panel.beyond[furthest]]:
        (x, y), name = places[at], short_label(names[at], 16)
        half = LETTER * (len(name) + 1) / 2
        x, y = np.clip(x, half, 1 - half), y + (-LINE if values[at] < (panel.centre or 0) else LINE)
        if not n_named or not (np.abs(taken - (x, y)) < (half, 0.7 * LINE)).all(axis=1).any():
            place: dict[str, Any] = {"ha": "center", "va": "center", "transform": ax.transAxes}
            ax.text(x, y, name, size=8, parse_math=False, **place)
            taken = np.vstack([taken, (x - half, y), (x, y), (x + half, y)])
            if (n_named := n_named + 1) == MOST_MARKED:
                return

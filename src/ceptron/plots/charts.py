"""Each function draws one kind of chart on the axes that it is given."""

from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from ceptron.plots.canvas import COLOURS, MARKERS, chart

MOST_POINTS = 600
LEGEND_CLASSES = 7  # beyond this, each class is named at its centre instead


def label(name: object, most: int = 24) -> str:
    """Long names lose their middle, since they often differ only at the end."""
    text = "".join(character if character.isprintable() else " " for character in str(name))
    return text if len(text) <= most else text[: most // 2] + "…" + text[-((most - 1) // 2) :]


def _legend(ax: Any, handles: Sequence[Any], names: Sequence[object], **place: Any) -> None:
    # A leading "_" would hide the entry.
    ax.legend(
        handles,
        [" " + label(name) for name in names],
        handletextpad=0.2,
        columnspacing=0.8,
        **place,
    )


@chart
def lines(
    ax: Any,
    x: Sequence[Any] | np.ndarray,
    series: Mapping[str, np.ndarray],
    xlabel: str,
    ylabel: str,
    errors: np.ndarray | None = None,
    log: bool = False,
) -> None:
    """`x` is numbers or names. `errors` are bars on the first series."""
    named = isinstance(x[0], str)
    at = np.arange(len(x)) if named else np.asarray(x)
    marker = "o" if len(at) <= 12 else None
    styles = ["-", "--", ":", "-."] * len(series)
    handles = [
        ax.plot(at, y, style, marker=marker, markersize=4)[0]
        for y, style in zip(series.values(), styles, strict=False)
    ]
    if errors is not None:
        ax.errorbar(
            at, next(iter(series.values())), errors, fmt="none", capsize=3, color=COLOURS[0]
        )
    if named:
        ax.set_xticks(
            at, [label(name, 16) for name in x], rotation=40, ha="right", parse_math=False
        )
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=at.dtype.kind == "i"))
    if log:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
    if len(series) > 1:
        _legend(ax, handles, list(series))
    ax.set_xlabel(label(xlabel, 48), parse_math=False)
    ax.set_ylabel(label(ylabel, 40), parse_math=False)


@chart
def bars(
    ax: Any, names: Sequence[object], values: np.ndarray, xlabel: str, limit: float | None = None
) -> None:
    ax.barh(np.arange(len(names)), values)
    ax.set_yticks(np.arange(len(names)), [label(name) for name in names], parse_math=False)
    if limit is not None:
        ax.axvline(limit, color=COLOURS[1], linestyle="--")
    ax.invert_yaxis()
    ax.set_xlabel(xlabel)


def _spread(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:MOST_POINTS]


@chart
def scatter(
    ax: Any, points: np.ndarray, values: np.ndarray, classes: Sequence[object], title: str
) -> None:
    """Points in the plane, by class number; or with no `classes`, shaded by value."""
    shown = _spread(len(points))
    points, values = points[shown], values[shown]
    ax.set_title(title)
    ax.locator_params(nbins=5)
    if not classes:
        shades = ax.scatter(*points.T, c=values, s=10, linewidths=0)
        ax.figure.colorbar(shades, ax=ax, label="target").solids.set_rasterized(False)
        return
    handles, names, size = [], [], 12 if len(points) > 30 else 70
    common = len(commonprefix([str(name) for name in classes]).rstrip("0123456789"))  # noqa: RUF071
    common *= all(len(str(name)) > common for name in classes)
    for k, name in enumerate(classes):
        if len(own := points[values == k]):
            style = {"color": COLOURS[k % len(COLOURS)], "marker": MARKERS[k % len(MARKERS)]}
            handles.append(ax.scatter(*own.T, s=size, alpha=0.7, linewidths=0, **style))
            names.append(name)
            if LEGEND_CLASSES < len(classes) <= 40:
                ax.annotate(
                    label(str(name)[common:], 8),
                    np.median(own, axis=0),
                    ha="center",
                    size=8,
                    weight="bold",
                )
    if len(classes) <= LEGEND_CLASSES:
        # Below the axes, where its markers cannot be taken for points.
        drop, across = (
            -0.17 if ax.get_xlabel() else -0.08,
            3 if max(len(str(name)) for name in classes) < 14 else 2,
        )
        _legend(ax, handles, names, loc="upper center", bbox_to_anchor=(0.5, drop), ncols=across)


@chart
def surface(
    ax: Any, x: np.ndarray, y: np.ndarray, heights: np.ndarray, classes: int, names: Sequence[str]
) -> None:
    """Decision regions, or for `classes=0` the predicted number, over a grid."""
    if classes:
        colours = ListedColormap([COLOURS[k % len(COLOURS)] for k in range(classes)])
        extent = (x[0], x[-1], y[0], y[-1])
        ax.imshow(
            heights,
            colours,
            vmin=-0.5,
            vmax=classes - 0.5,
            extent=extent,
            origin="lower",
            aspect="auto",
            alpha=0.2,
            interpolation="nearest",
        )
    else:
        ax.contourf(x, y, heights, 12, alpha=0.4)
    ax.set_xlabel(label(names[0]), parse_math=False)
    ax.set_ylabel(label(names[1]), parse_math=False)


@chart
def agreement(ax: Any, said: np.ndarray, found: np.ndarray, xlabel: str, ylabel: str) -> None:
    """Points that should lie on the diagonal."""
    shown, few = _spread(len(said)), len(said) <= 20
    ax.axline((said.mean(),) * 2, slope=1, color="#999999", linestyle="--", linewidth=1)
    ax.plot(
        *((said, found) if few else (said[shown], found[shown])),
        "o-" if few else ".",
        alpha=1 if few else 0.4,
        markersize=5,
    )
    ax.locator_params(nbins=5)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if few and said.min() >= 0 and said.max() <= 1:
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))


@chart
def residuals(ax: Any, predicted: np.ndarray, truth: np.ndarray, name: str) -> None:
    shown = _spread(len(truth))
    ax.axhline(0, color="#999999", linestyle="--", linewidth=1)
    ax.plot(predicted[shown], (truth - predicted)[shown], ".", alpha=0.4, markersize=5)
    ax.locator_params(nbins=5)
    ax.set(xlabel=f"predicted {label(name)}", ylabel="true − predicted")


@chart
def confusion(ax: Any, counts: np.ndarray, classes: Sequence[object]) -> None:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.pcolormesh(
        np.sqrt(shares), cmap="Blues", vmin=0, vmax=1
    )  # the root makes rare mistakes visible
    size, ticks = 10 if len(classes) <= 10 else 7, np.arange(len(classes)) + 0.5
    names = [label(name, 14) for name in classes]
    turn = 90 * (max(map(len, names)) * len(names) > 36 and max(map(len, names)) > 1)
    ax.set_xticks(ticks, names, rotation=turn, size=size, parse_math=False)
    ax.set_yticks(ticks, names, size=size, parse_math=False)
    for row, column in np.argwhere(counts) if len(classes) <= 12 else ():
        colour = "white" if shares[row, column] > 0.4 else "black"
        ax.text(
            column + 0.5,
            row + 0.5,
            counts[row, column],
            ha="center",
            va="center",
            color=colour,
            size=9,
        )
    ax.invert_yaxis()
    ax.set(xlabel="predicted", ylabel="true")

"""A look at a table before any model: its spectra, its principal components, and its odd rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ceptron.base.errors import count, figure
from ceptron.data.channels import recognised_channels
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation.unusual import fit_reference
from ceptron.outliers.hotelling import InfluencePlot, t2_and_q
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.plots import Axes, charts
from ceptron.plots.canvas import svg
from ceptron.preprocessing.despike import Despike
from ceptron.preprocessing.scalers import RobustScaler
from ceptron.preprocessing.scatter import SNV
from ceptron.preprocessing.step import Features
from ceptron.preprocessing.whiten import leading_eigenpairs
from ceptron.report.section import MOST_LISTED, Picture, Section, Table

MOST_ROWS, MOST_CELLS = 20_000, 8_000_000  # that are looked at; they bound the time
MOST_SPECTRA, MOST_POINTS, MOST_SETS = 48, 700, 6  # in a picture
TALL = 0.05  # of a spectrum's range; a lower spike does no harm


@dataclass(frozen=True)
class Overview:
    """The sections of the page, and the names of the rows that deserve a look."""

    sections: list[Section]
    odd: list[str]
    spiked: list[str]


def overview_of(data: Dataset, labelled: bool) -> Overview:
    """Look at the rows in use. Unless they are `labelled`, their target means nothing."""
    schema = data.table.schema
    data = data.take(evenly(data.rows, min(MOST_ROWS, max(MOST_CELLS // len(schema.columns), 200))))
    axis = recognised_channels(profile := data.profile())
    data = replace(data, table=replace(data.table, schema=schema.with_channels(axis)))
    features, cells = Features.of(profile, spectrum=axis), data.table.cells(data.rows).astype(float)
    sections, spiked, plot = [], [], _influence(data, cells)
    if axis:
        places = np.searchsorted(schema.positions("number", "date"), axis.columns)
        raw, mended = (own.x(cells)[:, places] for own in (features, features.then(Despike())))
        x = features.then(Despike()).then(SNV()).x(cells)[:, places]
        sections.append(_spectra(data, axis.positions, raw, x, labelled))
        heights = (raw - mended).max(axis=1) / (np.ptp(mended, axis=1) + 1e-300)
        if len(found := np.flatnonzero(heights > TALL)):
            where = axis.positions[(raw - mended).argmax(axis=1)]
            spiked = [data.spell_row(row) for row in data.rows[found]]
            sections.append(
                _spikes(spiked, where[found], axis.positions, raw[found], mended[found])
            )
    else:
        x = features.then(RobustScaler()).x(cells) if features.x.width else cells[:, :0]
    sections += _components(data, x, labelled, bool(axis))
    odd = [data.spell_row(row) for row in plot.rows[plot.outliers]] if plot else []
    return Overview(
        [*sections, *([_odd(plot, odd, data.kind.row_noun)] if plot else [])], odd, spiked
    )


def _sets(data: Dataset, labelled: bool) -> dict[str, np.ndarray]:
    """Mark the rows of each class, or of each third of a number."""
    if not labelled:
        return {"spectra": np.ones(len(data.rows), bool)}
    if data.labels.task == "classification":
        return {str(name): data.y == at for at, name in enumerate(data.labels.classes[:MOST_SETS])}
    y, name = data.y[:, 0], data.labels.names[0]
    low, high = np.nanquantile(y, [1 / 3, 2 / 3])
    return {
        f"{name} to {figure(low)}": y <= low,
        "between": (y > low) & (y <= high),
        f"above {figure(high)}": y > high,
    }


def _spectra(
    data: Dataset, positions: np.ndarray, raw: np.ndarray, snv: np.ndarray, labelled: bool
) -> Section:
    marked = {name: np.flatnonzero(own) for name, own in _sets(data, labelled).items() if own.any()}
    shown, written = evenly(np.arange(len(positions)), MOST_POINTS), data.table.schema.dialect

    def draw(ax: Axes, values: np.ndarray, ylabel: str) -> None:
        some = {name: evenly(own, MOST_SPECTRA // len(marked)) for name, own in marked.items()}
        charts.spectra(
            ax, {name: (positions[shown], values[own][:, shown]) for name, own in some.items()}
        )
        charts.name_axes(ax, written.axis or charts.ALONG, ylabel)

    departures = snv - snv.mean(axis=0)
    pictures = [
        Picture(svg(partial(draw, values=raw, ylabel=written.ordinate)), "As they were measured."),
        Picture(
            svg(partial(draw, values=departures, ylabel="departure")),
            "After SNV, less the mean spectrum.",
        ),
    ]
    text = f"Up to {MOST_SPECTRA} of them. A stretch that is only noise can be cut out."
    return Section("The spectra", text, pictures)


def _spikes(
    names: list[str], where: np.ndarray, positions: np.ndarray, raw: np.ndarray, mended: np.ndarray
) -> Section:
    def draw(ax: Axes) -> None:
        charts.spectra(ax, {"measured": (positions, raw[:1]), "despiked": (positions, mended[:1])})
        charts.name_axes(ax, charts.ALONG, "")

    rows = [(name, f"{at:g}") for name, at in zip(names[:MOST_LISTED], where, strict=False)]
    text = (
        f"In {count(len(names), 'spectrum')}, one or two channels stand far above their "
        "neighbours, as a cosmic ray leaves them. The step despike removes that."
    )
    return Section(
        "Spikes", text, [Picture(svg(draw), names[0])], [Table([("Spectrum", "At"), *rows])]
    )


def _components(data: Dataset, x: np.ndarray, labelled: bool, spectral: bool) -> Iterator[Section]:
    x = x - x.mean(axis=0)
    variances, axes = leading_eigenpairs(x, 4 if x.shape[1] > 1 else 0)
    shares, scores = variances / max(np.square(x).sum(), 1e-300), x @ axes
    classes: Sequence[object] = data.labels.classes if data.labels.task == "classification" else ()
    values = data.y.reshape(len(x), -1)[:, 0]

    def draw(ax: Axes, first: int) -> None:
        charts.name_axes(ax, *(f"component {k + 1} ({shares[k]:.0%})" for k in (first, first + 1)))
        name = data.labels.names[0] if labelled else ""
        charts.scatter(
            ax, scores[:, first : first + 2], values, classes if labelled else ["all"], "", name
        )

    text = (
        f"Of the {'despiked spectra after SNV' if spectral else 'scaled numbers'}, with each one's "
        "share of the variance. Clusters that are not the classes may be batches or instruments."
    )
    if pictures := [Picture(svg(partial(draw, first=at))) for at in range(0, len(shares) - 1, 2)]:
        yield Section("Principal components", text, pictures)


def _influence(data: Dataset, cells: np.ndarray) -> InfluencePlot | None:
    reference = fit_reference(data, seed=0)
    gaussian = next((one for one in reference.checks if isinstance(one, Mahalanobis)), None)
    if gaussian is None or reference.influence is None:
        return None
    t2, q = t2_and_q(gaussian, cells, reference.influence.components).T
    return InfluencePlot(data.rows, t2, q, reference.influence)


def _odd(plot: InfluencePlot, names: list[str], noun: str) -> Section:
    limits, beyond = (plot.limits.t2, plot.limits.q), plot.outliers
    rows = [
        (f"{number}. {name}", figure(plot.t2[at]), figure(plot.q[at]))
        for number, (name, at) in enumerate(zip(names[:MOST_LISTED], beyond, strict=False), 1)
    ]
    text = (
        f"{len(names):,} of {count(len(plot.rows), noun)} pass a dashed limit, as about 1 in 100 "
        "ordinary ones does for each. One that is far beyond may be a faulty measurement."
    )
    picture = Picture(svg(lambda ax: charts.influence(ax, plot.t2, plot.q, limits, beyond)))
    tables = [Table([("Beyond a limit", "T²", "Q"), *rows])] if rows else []
    return Section("Odd samples", text, [picture], tables, ["T2", "Q"])

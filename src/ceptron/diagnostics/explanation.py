"""Why a model gave each answer."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError, Notice, count, listing, warning_of_notices
from ceptron.data.inputs import InputKind, kind_of
from ceptron.data.schema import Schema
from ceptron.data.sources import Tabular
from ceptron.data.table import Table
from ceptron.diagnostics.attribution.backgrounds import background_for
from ceptron.diagnostics.attribution.bands import importance_curve, leading, smoothed, summarised
from ceptron.diagnostics.attribution.explainer import Explainer
from ceptron.diagnostics.attribution.timeline import Stretch, Timeline
from ceptron.diagnostics.subjects import Subject, greatest_first, model_of, spell_sizes
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed

SHOWN_PARTS = 7  # of one row; with the bar for the others, they fit a low picture


@dataclass(frozen=True, eq=False)
class Explanation(Displayed):
    """What `explain` returns. ``values.sum(axis=1) + base`` is the prediction, or the probability.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_columns) or (n_rows, n_columns, n_outputs)
        Each column's part in each row's answer. The last axis is that of `predict_proba`, or of
        `predict` for several targets.
    base : float or ndarray of shape (n_outputs,)
        The mean answer for the background rows.
    columns : tuple of str
        The names of the columns, or of the sensors.
    outputs : tuple
        The classes, labels or targets.
    data : ndarray of shape (n_rows, n_columns)
        The rows as the model read them: a category as its number, a date as seconds since 1970,
        and a sensor as its mean reading.
    """

    values: np.ndarray
    base: float | np.ndarray
    columns: tuple[str, ...]
    outputs: tuple[object, ...]
    data: np.ndarray
    _schema: Schema
    _timeline: Timeline | None = None

    @property
    def importances(self) -> dict[str, float]:
        """Each column's mean absolute part, over the rows and the outputs, the greatest first."""
        sizes = np.abs(self._parts).mean(axis=(0, 2))
        return greatest_first(dict(zip(self.columns, sizes.tolist(), strict=True)))

    def __repr__(self) -> str:
        sizes = leading(self._schema, summarised(self._schema, self._parts), charts.MOST_BARS)
        samples = count(len(self.values), self._kind.sample_noun)
        return spell_sizes(f"The mean size of each part, in {samples}:", dict(sizes))

    def plot(self, ax: Axes | None = None, row: int | None = None, output: object = None) -> Axes:
        """Draw the importances, or the parts of one row. A spectrum's lie along its axis.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. The default is a new figure.
        row : int, optional
            A position from 0.
        output : optional
            One of `outputs`. The default is all of them; or for a row, the one that it raises most.

        Returns
        -------
        matplotlib Axes
        """
        if row is not None:
            return self._plot_row(ax, row, self._output_of(row, output))
        own = slice(None) if output is None else [self._output_of(0, output)]
        return self._plot_sizes(ax, self._parts[:, :, own])

    def stretch(self, row: int, output: object = None) -> Stretch:
        """Name the sensor and the stretch of time that did most for one answer.

        Parameters
        ----------
        row, output
            As for `plot`.

        Returns
        -------
        named tuple
            The `sensor`, and the `first` and the `last` reading, counting from 1.
        """
        timeline = self._in_time()
        sensor, steps = timeline.stretch(row, self._output_of(row, output))
        return Stretch(self.columns[sensor], *timeline.readings(row, steps))

    def plot_stretch(self, ax: Axes | None = None, row: int = 0, output: object = None) -> Axes:
        """Draw one recording, with the sensor and the stretch of time that did most for its answer.

        Parameters
        ----------
        ax, row, output
            As for `plot`.

        Returns
        -------
        matplotlib Axes
        """
        timeline, (name, first, last) = self._in_time(), self.stretch(row, output)
        levels, start = timeline.levels[row], timeline.starts[row]
        edges = np.linspace(start, start + timeline.lengths[row], levels.shape[1] + 1)
        places, at = (edges[:-1] + edges[1:] + 1) / 2, self.columns.index(name)
        labels = self._time_noun, self._schema.titled(name)
        return charts.stretch(ax, places, levels, at, (first, last), *labels)

    def _in_time(self) -> Timeline:
        if self._timeline is None:
            raise CeptronError("Only recordings and logs have a stretch of time. Use plot.")
        return self._timeline

    def _output_of(self, row: int, output: object) -> int:
        check_whole("row", row, least=0, most=len(self.values) - 1)
        if output is None:
            return int(self._parts[row].sum(axis=0).argmax())
        if output not in self.outputs:
            raise CeptronError(f"There is no output {output!r}, only {listing(self.outputs)}.")
        return self.outputs.index(output)

    def to_shap(self) -> Any:
        """Convert to a `shap.Explanation`, for shap's own plots. This alone needs shap."""
        try:
            import shap
        except ImportError:
            raise CeptronError("to_shap needs the shap package. Run: pip install shap") from None
        shape = (len(self.values), *self.values.shape[2:])
        columns = self._schema.raw.columns
        words = [[columns[at].spell(cell) for at, cell in enumerate(row)] for row in self.data]
        return shap.Explanation(
            self.values,
            base_values=np.broadcast_to(self.base, shape).copy(),
            data=self.data,
            display_data=None if self._schema.raw.all_numbers else np.array(words, object),
            feature_names=list(self.columns),
            output_names=list(map(str, self.outputs)) if self.values.ndim == 3 else None,
        )

    @property
    def _parts(self) -> np.ndarray:
        return self.values.reshape(*self.data.shape, -1)

    @property
    def _kind(self) -> InputKind:
        return kind_of(self._schema)

    @property
    def _time_noun(self) -> str:
        return "row" if self._kind.memory else "reading"

    def _plot_sizes(self, ax: Axes | None, parts: np.ndarray) -> Axes:
        axis = self._kind.curve
        if axis is None:
            return charts.bars(ax, summarised(self._schema, parts), "mean size of its part")
        curve = importance_curve(axis, parts)
        spectra = self.data[:, axis.columns]
        mean = np.nansum(spectra, axis=0) / np.maximum(np.isfinite(spectra).sum(axis=0), 1)
        labels = "importance", "mean spectrum", self._schema.headings.axis
        return charts.along_axis(ax, axis.positions, curve, mean, *labels)

    def _plot_row(self, ax: Axes | None, row: int, output: int) -> Axes:
        parts, axis = self._parts[row, :, output], self._kind.curve
        label = f"part in {self._schema.titled(str(self.outputs[output]))}"
        if axis is not None:
            [curve], spectrum = smoothed(parts[None, axis.columns]), self.data[row, axis.columns]
            labels = label, "its spectrum", self._schema.headings.axis
            return charts.along_axis(ax, axis.positions, curve, spectrum, *labels)
        order = np.argsort(-np.abs(parts), kind="stable")
        shown, rest = np.split(order, [SHOWN_PARTS + (len(order) == SHOWN_PARTS + 1)])
        spell = self._kind.spell
        named = [(self.columns[at], spell(self.data[row, at], at), parts[at]) for at in shown]
        if len(rest):
            named.append((f"{len(rest):,} others", "", parts[rest].sum()))
        return charts.signed_bars(ax, named, label)


def explain(model: Subject, X: Tabular, *, background: Tabular = None) -> Explanation:
    """Split each answer into one part for each column, through the preprocessing and the ensemble.

    A part is what the column's value adds to the answer, as against its values in some background
    rows. With up to seven columns the parts are exact Shapley values. With more, they come from
    back-propagating the differences from the background, which is close to that and far quicker.
    They show what the model uses, and not what causes the target.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        A fitted estimator.
    X : table of shape (n_rows, n_columns), or a list of recordings
        The rows to explain. A recording has one part for each sensor.
    background : like `X`, optional
        The rows to compare with, such as blanks or controls. Beyond 200, a summary of them is
        used. The default is the summary of the training rows that the model keeps.

    Returns
    -------
    Explanation

    References
    ----------
    Lundberg and Lee (2017), "A Unified Approach to Interpreting Model Predictions".
    Chen, Lundberg and Lee (2022), "Explaining a series of models by propagating Shapley values".
    """
    model = model_of(model)
    with warning_of_notices() as notices:
        table = _read(model, X, "X", notices)
        notices += predict.unusual_notices(model, table)
        given = None if background is None else _read(model, background, "background", notices)
        explainer = Explainer(model, background_for(model, table, given, notices))

    cells = table.cells(slice(None))
    logits = table.by_recording(predict.logits(model, table))
    estimates = predict.from_logits(model.target, model.calibration, logits)
    classes = model.labels.task == "classification"
    outputs = np.tile(np.arange(classes, estimates.shape[1]), (len(cells), 1))
    by_row = explainer.parts(cells, outputs)
    parts = explainer.summing(table.by_recording(by_row), estimates, outputs[: len(estimates)])
    if classes:  # the first loses what the others gain
        by_row, parts = (np.dstack([-own.sum(axis=2), own]) for own in (by_row, parts))
    timeline = Timeline.of(model.kind, table, np.arange(table.n_rows), by_row)
    if timeline and table.origins:
        timeline = timeline.by_recording(table.origins)
    one_number = model.labels.task == "regression" and model.labels.flat
    base = float(explainer.base[0]) if one_number else explainer.base
    return replace(
        explanation_of(model, table.by_recording(cells), parts, base), _timeline=timeline
    )


def explain_row(
    explainer: Explainer, table: Table, row: int, estimates: np.ndarray, output: int
) -> Explanation:
    """Explain one output for one row, given the model's `estimates` for it."""
    model, outputs, rows = explainer.model, np.array([[output]]), np.array([row])
    cells = table.cells(rows)
    parts = explainer.summing(explainer.parts(cells, outputs), estimates, outputs)
    base, name = float(explainer.base[output]), model.labels.outputs[output]
    timeline = Timeline.of(model.kind, table, rows, parts)
    return replace(explanation_of(model, cells, parts, base, (name,)), _timeline=timeline)


def spell_stretch(explanation: Explanation) -> str:
    """Write a caption for `plot_stretch`."""
    (sensor, first, last), noun = explanation.stretch(0), explanation._time_noun
    return f"{sensor!r} did most for that, in {noun}s {first:,} to {last:,} (shaded)."


def explanation_of(
    model: Model,
    cells: np.ndarray,
    parts: np.ndarray,
    base: float | np.ndarray,
    outputs: tuple[object, ...] | None = None,
) -> Explanation:
    """Make an `Explanation` from the parts of the model's own columns, rows x columns x outputs."""
    schema, values = model.schema, model.kind.sum_by_input(parts)
    return Explanation(
        values if np.ndim(base) else values[:, :, 0],
        base,
        tuple(schema.raw.names),
        outputs or tuple(model.labels.outputs),
        np.array(model.kind.input_values(cells), float),
        schema,
    )


def _read(model: Model, X: Tabular, name: str, notices: list[Notice]) -> Table:
    table = predict.read_rows(model, X, notices)
    if not table.n_rows:
        raise CeptronError(f"{name} has no rows.")
    return table

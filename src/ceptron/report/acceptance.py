"""The report on a model of one class: its rate, its acceptance plot, and what it rejected."""

from functools import partial

import numpy as np

from ceptron.base.files import PathLike
from ceptron.evaluation.acceptance import LEADING, acceptance_points
from ceptron.model.model import Model
from ceptron.model.wording import training_lines
from ceptron.outliers.distances import Distances
from ceptron.plots import charts
from ceptron.plots.canvas import svg
from ceptron.report.frame import write_sections
from ceptron.report.section import Picture, Section, Table

AXES = {
    "residual": "residual of the spectrum",
    "nearest_cluster": "distance to the nearest cluster",
    "mahalanobis": "Mahalanobis distance",
    "range": "excess over the range",
}
READING = (
    "A sample is accepted if it lies inside the dashed box. Both distances are in units of their "
    "limits, and the greater one is the sample's novelty."
)


def write_acceptance_report(
    model: Model,
    path: PathLike,
    notices: list[str],
    figures: list[tuple[str, str]],
    distances: Distances | None,
    labels: np.ndarray | None,
) -> None:
    """Draw the held-out training samples, and beside them any new ones by their `labels`."""
    own, names = (
        model.record.one_class,
        [one.name for one in model.detector.checks] if model.detector else [],
    )
    assert own is not None
    draw = partial(charts.acceptance, ylabel=AXES[next(one for one in LEADING if one in names)])
    held = {own.genuine or "genuine": own.held}
    pictures = [
        Picture(svg(partial(draw, sets=held)), "The training samples, each when it was held out.")
    ]
    if distances and labels is not None:
        points = acceptance_points(distances)
        order = sorted(np.unique(labels).tolist(), key=lambda name: name != own.genuine)
        sets = {name or "no class": points[labels == name] for name in order}
        pictures.append(Picture(svg(partial(draw, sets=sets)), "These samples."))
    sections = [Section("Acceptance plot", READING, pictures)]
    if figures:
        text = "The intervals count specimens, where those are known."
        sections.insert(
            0,
            Section("These samples", text, tables=[Table([("Figure", "Share"), *figures], False)]),
        )
    title = f"Model of one class{own.genuine and f', {own.genuine!r}'}"
    write_sections(path, title, " ".join(training_lines(model)), sections, notices)

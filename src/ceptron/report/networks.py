"""The sections on the networks themselves, which are folded away."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.base.remedies import Remedy
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.diagnostics.evidence import Evidence
from ceptron.diagnostics.scatter import discriminant
from ceptron.diagnostics.vc import capacity
from ceptron.model.model import Model
from ceptron.plots import charts
from ceptron.plots.canvas import svg
from ceptron.report.section import Picture, Section

HIDDEN_LAYER_ROWS, HIDDEN_LAYER_CELLS = 2000, 600_000  # they bound the discriminant's time
LEAST_EPOCHS = 3  # fewer make no curve
ENDINGS = {
    "max_iter": "It ran for all of its epochs. If the curve still falls, raise {max_iter}.",
    "time_limit": "The time limit ended it. If the curve still falls, raise {time_limit}.",
    "early_stopping": "It ended when the held-out rows stopped improving.",
    "validation_goal": "It ended when the held-out rows reached their goal.",
    "diverged": "It diverged.",
    "scikit-learn": "It was trained by scikit-learn.",
}


def network_sections(evidence: Evidence) -> Iterator[Section]:
    """Make the sections on training, the hidden layer and capacity, as far as they apply."""
    model = evidence.model
    return filter(None, [_training(model), _hidden_layer(model, evidence.data), _capacity(model)])


def _training(model: Model) -> Section | None:
    curves = model.curves()
    titles = {"train_loss": "training", "validation_loss": "validation"}
    series = {title: curves[name] for name, title in titles.items() if name in curves}
    if np.isfinite(curves["loss"]).sum() < LEAST_EPOCHS:
        return None
    text = f"The loss after each pass over the rows, as the mean of {len(model.members)} networks."
    if len(model.members) == 1:
        ending = Remedy(ENDINGS.get(model.stop_reason, "It ended when it stopped improving."))
        text = f"The loss after each pass over the rows. {ending}"
    epochs = np.arange(len(curves["loss"])) + 1
    picture = svg(lambda ax: charts.lines(ax, epochs, series, "epoch", "loss"))
    return Section("Training curves", text, [Picture(picture)], folded=True)


def _hidden_layer(model: Model, data: Dataset) -> Section | None:
    width = len(model.schema.columns) + model.target.width
    n_rows = int(np.clip(HIDDEN_LAYER_CELLS // width, 100, HIDDEN_LAYER_ROWS))
    try:
        result = discriminant(model, data.take(evenly(data.rows, n_rows)))
    except CeptronError:  # it has none
        return None
    share = result.criterion / max(result.ceiling, 1e-300)
    whose = "the leading network's" if len(model.members) > 1 else "the"
    text = (
        f"The given rows as {whose} last hidden layer sees them, beside the best linear view of "
        f"the inputs. That layer accounts for {share:.0%} of the targets' scatter."
    )
    pictures = [Picture(svg(partial(result.plot, what=what))) for what in ("hidden", "lda")]
    return Section("The hidden layer", text, pictures, folded=True)


def _capacity(model: Model) -> Section | None:
    """State the VC bound if it promises anything, which takes a small classifier and many rows."""
    if len(model.members) > 1 or not model.target.single or not model.record.n_rows:
        return None
    result = capacity(model, max_points=0)
    if result.gap_bound >= 1:
        return None
    return Section("Capacity", " ".join(repr(result).splitlines()), folded=True)

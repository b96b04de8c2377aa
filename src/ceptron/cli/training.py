"""A fit as the commands make it: with a score, a progress bar and its notices."""

import click

from ceptron.cli.output import show_notices
from ceptron.data.dataset import Dataset
from ceptron.model.model import Model
from ceptron.training.callbacks import Callbacks
from ceptron.training.checkpoints import Checkpoint
from ceptron.training.fit import fit_model
from ceptron.training.progress import ProgressBar
from ceptron.training.settings import Settings


def progress_bar(title: str) -> ProgressBar:
    """The app brings its own."""
    return click.get_current_context().find_object(ProgressBar) or ProgressBar(title)


def train_with_progress(
    data: Dataset, settings: Settings, checkpoint: Checkpoint | None = None
) -> Model:
    with progress_bar("Training") as bar:
        model = fit_model(
            data, settings, callbacks=Callbacks(bar, checkpoint=checkpoint), scored=True
        )
    show_notices(model.record.notices)
    return model

"""Fine-tuning on new rows, as `warm_start` and `partial_fit` do under solver="auto"."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.evaluation.judge import judged
from ceptron.model import predict
from ceptron.model.model import Member, Model, TrainState
from ceptron.parallel.threads import run_all
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import encode
from ceptron.training.ensemble.members.network import MemberAdam
from ceptron.training.linear.heads import has_curve
from ceptron.training.loop import PATIENCE, Stopping
from ceptron.training.network import TrainingSpec, best_restart, train_network
from ceptron.training.settings import FitParameters, Settings, refuse_change, refuse_together
from ceptron.training.starts import Start, derive_seed

GENTLE = 0.1  # of the recipe's rates, so that a trained network is moved and not remade
EPOCHS, BATCH_SIZE = 10, 128  # unless the user says: brief, since the members are trained already
# The settings that shaped the members.
FIXED = (
    "hidden_layer_sizes",
    "activation",
    "output_activation",
    "loss",
    "bounds",
    "preprocessing",
    "n_members",
    "effort",
)


def fine_tune(
    model: Model,
    data: Dataset,
    spec: TrainingSpec,
    n_jobs: int | None,
    callbacks: Callbacks,
    validation: Dataset | None = None,
) -> Model:
    """Train every member further on these rows, in parallel."""
    model = replace(model, target=model.target.admitting(data.y))
    encoded = encode(data, model.encoders, model.target)
    trainings = [encoded[encoder] for encoder in model.encoders]

    def tune(number: int, member: Member) -> Member:
        state = member.state or TrainState(derive_seed(model.record.seed, number))
        training = trainings[member.encoder].learning(member.outputs)
        watched = training.beside(validation).rows() if validation else None
        own = spec
        if has_curve(member.network):  # its steep pieces cancel only while the knots stay put
            own = replace(
                spec, solver=replace(cast(MemberAdam, spec.solver), layer_rates=(1, 0, 1))
            )
        tuned = train_network(own, training, Start(member.network, state), watched, callbacks)
        return member.continued_by(best_restart([tuned]).member)

    jobs = [partial(tune, number, member) for number, member in enumerate(model.members)]
    return replace(model, members=tuple(run_all(jobs, n_jobs)))


def continue_ensemble(
    model: Model, data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
    """Fine-tune an ensemble, and drop its score, sets and intervals, which no longer hold."""
    for name in FIXED:
        if name in model.record.given and settings.given.get(name) != model.record.given[name]:
            refuse_change(name)
    if settings.early_stopping and parameters.validation is None:
        refuse_together(
            "An ensemble has no unseen rows left to stop on when it trains further. Pass {X_val}."
        )

    epochs = 1 if parameters.partial else settings.max_iter or EPOCHS
    stopping = Stopping(
        epochs,
        settings.tol or 0.0,
        settings.n_iter_no_change or PATIENCE,
        bool(settings.early_stopping),
    )
    solver = MemberAdam(schedule="constant" if parameters.partial else "cosine", pace=GENTLE)
    spec = settings.training(solver, stopping, settings.rows_per_batch(data.n_rows, BATCH_SIZE))
    callbacks.observer.expect(len(model.members))
    validation = parameters.validation
    tuned = fine_tune(_uncalibrated(model), data, spec, settings.n_jobs, callbacks, validation)
    tuned = replace(tuned, conformal=()).with_record(
        given=settings.given, notices=data.notices, score=None, held_out=None
    )
    if validation is None:
        return tuned
    estimates = predict.estimates(tuned, validation.table, validation.rows)
    return judged(tuned, validation, estimates, "the validation rows")


def _uncalibrated(model: Model) -> Model:
    """Move the calibration inside the members, where new rows can correct it."""
    own = model.calibration
    if own is None or (own.scale == 1 and not own.shift.any()):
        return model
    members = tuple(member.followed_by(own.scale, own.shift) for member in model.members)
    rest = replace(own, scale=1.0, shift=np.zeros(model.target.width))
    return replace(model, members=members, calibration=rest)

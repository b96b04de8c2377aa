"""Fine-tuning on new rows: `adapt`, and `warm_start` and `partial_fit` under solver="auto"."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.evaluation import splits
from ceptron.evaluation.judge import judged, with_baseline
from ceptron.evaluation.stacking import NegativeLogLikelihood
from ceptron.model import predict
from ceptron.model.model import Member, Model, TrainState
from ceptron.parallel.threads import run_all
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import encode
from ceptron.training.ensemble.members import MemberAdam
from ceptron.training.loop import Stopping
from ceptron.training.network import TrainingSpec, best_restart, train_network
from ceptron.training.settings import FitParameters, Settings, refuse_change
from ceptron.training.starts import Start, derive_seed

GENTLE = 0.1  # of the recipe's rates, so that a trained network is moved and not remade
ADAPT_STEPS = (0, 3, 12, 50, 200)
FIXED = (
    "hidden_layer_sizes",
    "activation",
    "output_activation",
    "loss",
    "bounds",
    "preprocessing",
    "n_members",
)


def fine_tune(
    model: Model,
    data: Dataset,
    spec: TrainingSpec,
    n_jobs: int | None,
    callbacks: Callbacks,
    validation: Dataset | None = None,
) -> Model:
    encoded = encode(data, model.encoders, model.target)
    trainings = [encoded[encoder] for encoder in model.encoders]
    watched = [one.beside(validation).rows() if validation else None for one in trainings]

    def tune(number: int, member: Member) -> Member:
        state = member.state or TrainState(derive_seed(model.record.seed, number))
        at, start = member.encoder, Start(member.network, state)
        tuned = train_network(spec, trainings[at], start, watched[at], callbacks)
        return member.continued_by(best_restart([tuned]).member)

    jobs = [partial(tune, number, member) for number, member in enumerate(model.members)]
    return replace(model, members=tuple(run_all(jobs, n_jobs)))


def continue_ensemble(
    model: Model, data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
    """Every member learns from every row, so the old score no longer holds and is dropped."""
    for name in FIXED:
        if name in model.record.given and settings.given.get(name) != model.record.given[name]:
            refuse_change(name)
    if settings.early_stopping and parameters.validation is None:
        raise CeptronError(
            "An ensemble has no unseen rows left to stop on when it trains further. Pass X_val."
        )

    epochs = 1 if parameters.partial else settings.max_iter or 10
    stopping = Stopping(
        epochs, settings.tol or 0.0, settings.n_iter_no_change or 10, bool(settings.early_stopping)
    )
    solver = MemberAdam(schedule="constant" if parameters.partial else "cosine", pace=GENTLE)
    spec = settings.training(solver, stopping, settings.rows_per_batch(data.n_rows, 128))
    callbacks.observer.expect(len(model.members))
    tuned = fine_tune(model, data, spec, settings.n_jobs, callbacks, parameters.validation)
    return tuned.with_record(given=settings.given, notices=data.notices, score=None, held_out=None)


def adapt_model(model: Model, data: Dataset, n_jobs: int | None = None) -> Model:
    """Tune the members on a few new rows, for as many steps as cross-validation supports."""
    model = with_baseline(model, data)
    untuned = replace(model, members=tuple(replace(member, state=None) for member in model.members))

    # Stages x rows x outputs of held-out logits, after each number of steps.
    folds, parts = splits.folds(data, 4, model.record.seed), []
    for fold in folds:
        stages = [untuned]
        for done, wanted in pairwise(ADAPT_STEPS):
            stages.append(_stepped(stages[-1], data.take(fold.fitted), wanted - done, n_jobs))
        parts.append([predict.logits(stage, data.table, fold.held) for stage in stages])
    held, logits = (
        data.take(np.concatenate([fold.held for fold in folds])),
        np.concatenate(parts, axis=1),
    )

    # Each further stage must earn its place, or a few lucky rows would undo what many taught.
    nll = NegativeLogLikelihood(model.target, held)
    costs = [
        nll(predict.calibrated(model.calibration, own)) + stage for stage, own in enumerate(logits)
    ]
    best = int(np.argmin(costs))
    tuned = _stepped(untuned, data, ADAPT_STEPS[best], n_jobs) if best else untuned
    members = tuple(
        replace(old, network=new.network)
        for old, new in zip(untuned.members, tuned.members, strict=True)
    )

    # The old ranges would go on warning about the very rows that it has now been adapted to.
    reference = model.reference and model.reference.widened(data.table.cells(data.rows))
    adapted = replace(model, members=members, reference=reference).with_record(
        chosen=model.record.chosen
        | {"adapted_on_rows": len(held.rows), "adaptation_steps": ADAPT_STEPS[best]},
        notices=(*data.notices, *_absent_classes(held)),
    )
    estimates = predict.from_logits(model.target, model.calibration, logits[best])
    return judged(adapted, held, estimates, "cross-validation on the new rows")


def _stepped(model: Model, data: Dataset, steps: int, n_jobs: int | None) -> Model:
    batch_size = max(64, len(data.rows) // 3 + 1)
    epochs = ceil_div(steps, ceil_div(len(data.rows), batch_size))
    spec = TrainingSpec(MemberAdam(schedule="constant", pace=GENTLE), Stopping(epochs), batch_size)
    return fine_tune(model, data, spec, n_jobs, Callbacks())


def _absent_classes(data: Dataset) -> list[Notice]:
    if data.labels.task != "classification":
        return []
    present = np.unique(data.y)
    absent = [label for code, label in enumerate(data.labels.classes) if code not in present]
    if not absent:
        return []
    text = (
        f"The new rows have none of the classes {listing(absent)}, so the model may now "
        "overlook them."
    )
    return [Notice("absent classes", text)]

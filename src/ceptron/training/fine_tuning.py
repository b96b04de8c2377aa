"""Training a model's members further on new rows: `partial_fit` and `warm_start` under "auto", and
`adapt`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.model import predict
from ceptron.model.model import Member, Model, TrainState
from ceptron.parallel.threads import run_all
from ceptron.solvers.base import Problem
from ceptron.training import loop, splits
from ceptron.training.attempts import attempt, best_attempt
from ceptron.training.data import Data, Extras, encode, fitted_rows, informed
from ceptron.training.ensemble.members import MemberAdam
from ceptron.training.ensemble.stacking import surprise
from ceptron.training.hinting import HintSource
from ceptron.training.settings import Settings
from ceptron.training.starts import derive_seed
from ceptron.training.validation import validated

GENTLE = 0.1  # of the recipe's rates, so that a trained network is moved and not remade
ADAPT_STEPS = (3, 12, 50, 200)


def _advance(
    model: Model, data: Data, settings: Settings, extras: Extras, schedule: str, watch: loop.Watch
) -> Model:
    tables = [encode(data, encoder, model.target) for encoder in model.encoders]
    given = extras.validation
    held = [
        encode(given, encoder, model.target).rows(given.rows) if given else None
        for encoder in model.encoders
    ]
    stopping = loop.Stopping(
        settings.max_iter,
        settings.tol or 0.0,
        settings.n_iter_no_change or 10,
        bool(settings.early_stopping),
    )

    def one(number: int, member: Member) -> Member:
        encoder = model.encoders[member.encoder]
        problem = Problem(
            member.network,
            model.target,
            fitted_rows(data, tables[member.encoder], model.target),
            member.state or TrainState(derive_seed(model.record.chosen.get("seed", 0), number)),
            settings.max_iter,
            alpha=settings.alpha or 0.0,
            batch_size=data.count if settings.batch_size == "full" else settings.batch_size or 128,
            rate=settings.learning_rate_init or 0.0,
            dropout=settings.dropout or 0.0,
            hints=HintSource(settings.hints, data, extras.source, encoder, model.target)
            if settings.hints
            else None,
        )
        solver = MemberAdam(schedule=schedule, pace=GENTLE)
        return member.continued_by(
            best_attempt([attempt(solver, problem, stopping, held[member.encoder], watch)])[0]
        )

    jobs: list[Callable[[], Member]] = [partial(one, *pair) for pair in enumerate(model.members)]
    return replace(model, members=tuple(run_all(jobs, settings.n_jobs)))


def train_further(
    model: Model, data: Data, settings: Settings, extras: Extras, watch: loop.Watch
) -> Model:
    """Every member learns from every row, so the old score no longer describes the model and is
    dropped.
    """
    if extras.coef_init is not None or extras.intercept_init is not None:
        raise CeptronError(
            "coef_init and intercept_init cannot be combined with warm_start on a fitted model."
        )
    for name in (
        "hidden_layer_sizes",
        "activation",
        "output_activation",
        "loss",
        "bounds",
        "preprocessing",
        "n_members",
    ):
        if settings.given.get(name) != model.record.settings.get(name, settings.given.get(name)):
            raise CeptronError(
                f"{name} cannot change while a model trains further. Restore it, or fit afresh."
            )
    if settings.early_stopping and extras.validation is None:
        raise CeptronError(
            "An ensemble has no unseen rows left to stop on when it trains further. Pass X_val."
        )
    settings = replace(settings, max_iter=1 if extras.partial else settings.max_iter or 10)
    watch.observer.expect(len(model.members))
    moved = _advance(
        model, data, settings, extras, "constant" if extras.partial else "cosine", watch
    )
    return replace(
        moved,
        record=replace(
            model.record, settings=settings.given, notices=data.notices, score=None, held_out=None
        ),
    )


def adapt(model: Model, data: Data, n_jobs: int | None = None) -> Model:
    """Tune the members on a few new rows, for as many steps as cross-validation on those rows
    supports.
    """
    model = informed(model, data)
    seed, watch = model.record.chosen.get("seed", 0), loop.Watch()
    fresh = replace(model, members=tuple(replace(member, state=None) for member in model.members))

    def tuned(start: Model, rows: np.ndarray, steps: int) -> Model:
        batch = max(64, len(rows) // 3 + 1)
        settings = Settings(
            {}, seed, max_iter=-(-steps // -(-len(rows) // batch)), batch_size=batch, n_jobs=n_jobs
        )
        return _advance(start, data.take(rows), settings, Extras(), "constant", watch)

    parts = splits.folds(data, 4, seed)
    rows, held_scores = np.concatenate([held for _, held in parts]), []
    for fitted, held in parts:
        stages = [fresh]
        for more in np.diff([0, *ADAPT_STEPS]).tolist():
            stages.append(tuned(stages[-1], fitted, more))
        held_scores.append([predict.scores(stage, data.table, held) for stage in stages])
    scores = np.concatenate(held_scores, axis=1)
    values, weights = data.values[rows], data.take(rows).used(data.weights)
    measure = surprise(model.target, values, weights)
    # Each further stage must earn its place, or a few lucky rows would undo what many taught.
    best = int(
        np.argmin(
            [measure(predict.calibrated(model.calibration, s)) + n for n, s in enumerate(scores)]
        )
    )
    members = tuned(fresh, data.rows, ADAPT_STEPS[best - 1]).members if best else fresh.members
    members = tuple(
        replace(old, network=new.network, state=None)
        for old, new in zip(model.members, members, strict=True)
    )

    notices, labels = list(data.notices), model.target.labels
    if labels.task == "classes" and (
        absent := [c for k, c in enumerate(labels.classes) if k not in values]
    ):
        text = (
            f"The new rows have none of the classes {listing(absent)}, so the model may now "
            "overlook them."
        )
        notices.append(Notice("absent classes", text))
    chosen = model.record.chosen | {
        "adapted_on_rows": len(rows),
        "adaptation_steps": (0, *ADAPT_STEPS)[best],
    }
    # The old ranges would go on warning about the very rows that the model has now been adapted to.
    reference = model.reference and model.reference.widened(data.table.cells(data.rows))
    record = replace(model.record, chosen=chosen, notices=tuple(notices))
    estimated = predict.from_scores(model.target, model.calibration, scores[best])
    adapted = replace(model, members=members, reference=reference, record=record)
    return validated(adapted, data.take(rows), estimated, None, "cross-validation on the new rows")

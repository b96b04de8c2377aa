"""A named solver's model: plain networks, trained as told."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ceptron.base.errors import Notice
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.data.schema import Schema
from ceptron.evaluation import splits
from ceptron.model.model import History, Model, TrainState
from ceptron.model.record import Record
from ceptron.model.target import Target
from ceptron.parallel.cluster import spread
from ceptron.preprocessing.columns import MOST_CATEGORIES, blank_notices, fit_encoder, read_channels
from ceptron.preprocessing.encoder import Encoder
from ceptron.solvers.base import Solver
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import encode
from ceptron.training.health import Diverged
from ceptron.training.loop import PATIENCE, Stopping
from ceptron.training.network import Trained, best_restart, train_network
from ceptron.training.outputs import make_target
from ceptron.training.plain_settings import resolve
from ceptron.training.settings import FitParameters, Settings, layer_activations
from ceptron.training.starts import Start, derive_seed, random_network, with_given
from ceptron.training.statistics import TargetStatistics


@dataclass(frozen=True)
class Setup:
    """What the networks of one fit share, and where each starts."""

    schema: Schema
    encoder: Encoder
    target: Target
    starts: list[Start]
    notices: Sequence[Notice] = ()
    statistics: np.ndarray | None = None  # cross-fitted, for the training rows


def network_count(settings: Settings) -> int:
    """Count the networks that one fit trains."""
    return settings.n_restarts * (settings.n_members or 1)


def fit_plain(
    data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
    """Train the restarts of each member with the named solver, and keep each member's best."""
    solver, previous = settings.solver, parameters.previous
    assert solver is not None
    settings = resolve(settings, solver, parameters, data.n_rows)

    # Set rows aside to stop on.
    validation = parameters.validation
    if validation is None and settings.validation_fraction:
        split = splits.hold_out(data, settings.validation_fraction, settings.seed)
        data, validation = data.take(split.fitted), data.take(split.held)

    # Fix the preprocessing, the output layer and the starting weights.
    if previous:
        setup = _resumed(previous, solver, settings)
    else:
        setup = _fresh(data, solver, settings, parameters)
    encoder, target = setup.encoder, setup.target
    batch_size = min(settings.rows_per_batch(data.n_rows, data.n_rows), data.n_rows)
    rate = solver._default_rate(setup.starts[0].network, batch_size)
    settings = settings.for_target(target).with_defaults(learning_rate_init=rate or None)

    # Train every restart of every member.
    spec = settings.training(solver, _stopping(settings, solver, parameters), batch_size)
    training = encode(data, [encoder], target)[encoder].with_statistics(setup.statistics)
    watched = training.beside(validation) if validation else None

    def train(start: Start) -> Trained | Diverged:  # on a cluster, the worker encodes the rows
        return train_network(spec, training, start, watched.rows() if watched else None, callbacks)

    jobs = [partial(train, start) for start in setup.starts]
    restarts = spread(jobs, settings.n_jobs, callbacks.observer.finished)

    # Keep each member's best.
    n_members = settings.n_members or 1
    members, notices = [], [*data.notices, *setup.notices]
    for number in range(n_members):
        best = best_restart(restarts[number::n_members])
        notices += best.notices
        if not parameters.partial:
            notices += _unfinished(best.member.history, spec.stopping)
        if previous:
            members.append(previous.members[number].continued_by(best.member))
        else:
            members.append(replace(best.member, stacking_weight=1 / n_members))
    record = Record(settings.given, settings.chosen(), data.n_rows, tuple(dict.fromkeys(notices)))
    return Model(setup.schema, target, (encoder,), tuple(members), None, record)


def _fresh(data: Dataset, solver: Solver, settings: Settings, parameters: FitParameters) -> Setup:
    """Fit the preprocessing, choose the output layer and draw the starting weights."""
    profile, given = data.profile(), parameters.coef_init
    steps = settings.steps or []
    target = make_target(data, settings, given[-1].shape[1] if given else None)
    statistics = TargetStatistics(data, target, MOST_CATEGORIES, settings.seed)
    encoder = fit_encoder(profile, steps, parameters.partial, statistics.parts)
    spectrum = read_channels(profile, steps)
    schema = profile.schema.with_channels(spectrum)

    hidden = settings.hidden_layer_sizes or ()
    sizes = (encoder.width, *hidden, target.width)
    activations = (*layer_activations(settings.activation or (), len(hidden)), target.activation)
    solver._admit(sizes)
    starts = []
    for number in range(network_count(settings)):
        seed = derive_seed(settings.seed, number)
        network = random_network(sizes, activations, np.random.default_rng(seed), solver._bound)
        starts.append(
            Start(with_given(network, given, parameters.intercept_init), TrainState(seed))
        )
    notices = [*blank_notices(profile, data.n_rows, spectrum), *data.faults(schema)]
    cross_fitted = statistics.cross_fitted(data.rows)
    return Setup(schema, encoder, target, starts, notices, cross_fitted)


def _resumed(previous: Model, solver: Solver, settings: Settings) -> Setup:
    """Start from a fitted model, if the solver can train it."""
    target = previous.target
    solver._output_layer(target.labels, target.activation, target.loss)
    solver._admit(previous.members[0].network.sizes)
    starts = [
        Start(one.network, one.state or TrainState(settings.seed)) for one in previous.members
    ]
    return Setup(previous.schema, previous.encoders[0], target, starts)


def _stopping(settings: Settings, solver: Solver, parameters: FitParameters) -> Stopping:
    assert settings.max_iter is not None and settings.tol is not None
    patience = PATIENCE if settings.early_stopping else math.inf  # batch solvers watch the gradient
    return Stopping(
        1 if parameters.partial else settings.max_iter,
        settings.tol,
        settings.n_iter_no_change or patience,
        bool(settings.early_stopping),
        solver.gradient_tol,
        solver.change_tol,
        solver.validation_goal,
    )


def _unfinished(history: History, stopping: Stopping) -> list[Notice]:
    if history.stop_reason == "time_limit":
        advice = f"{{time_limit}} ended training after {history.epochs} epochs. More time may help."
        return [Notice("time limit", "", remedy(advice), {"epochs": history.epochs})]
    if history.stop_reason == "max_iter" and stopping.tol > 0:
        advice = "Training reached {max_iter} before it converged. More epochs may help."
        return [Notice("not converged", "", remedy(advice, max_iter=stopping.max_iter))]
    return []

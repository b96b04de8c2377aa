"""A named solver's model: plain networks, trained as told."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ceptron.base.errors import Notice
from ceptron.data.dataset import Dataset
from ceptron.data.schema import Schema
from ceptron.evaluation import splits
from ceptron.evaluation.linear import best_linear
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.rates import HeldLogits, at_the_rates, has_rates
from ceptron.evaluation.stacking import calibrate
from ceptron.model import predict
from ceptron.model.model import History, Model, TrainState
from ceptron.model.record import Record
from ceptron.model.target import Target
from ceptron.parallel.cluster import spread
from ceptron.preprocessing.columns import MOST_CATEGORIES, blank_notices, fit_encoder, read_channels
from ceptron.preprocessing.encoder import Encoder
from ceptron.solvers.base import Solver
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import encode
from ceptron.training.ensemble.cross_fitting import CrossFitting
from ceptron.training.ensemble.plan import linear_plan
from ceptron.training.health import Diverged
from ceptron.training.loop import Stopping
from ceptron.training.network import Trained, best_restart, train_network
from ceptron.training.outputs import make_target
from ceptron.training.plain_settings import resolve
from ceptron.training.retesting import Refit, validated
from ceptron.training.settings import FitParameters, Settings, layer_activations
from ceptron.training.starts import Start, derive_seed, random_network, with_given
from ceptron.training.statistics import TargetStatistics

ONE_SPLIT_ROWS = 2500  # from here on, a fifth of the rows is enough to judge a model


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
    return settings.n_restarts * (settings.n_members or 1)


def fit_plain(
    data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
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


def fit_plain_and_judge(
    data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
    """The model uses every row, so it is judged by further fits that each leave some out."""
    if data.n_units >= ONE_SPLIT_ROWS and not splits.has_few_groups(data):
        folds, method = [splits.hold_out(data, 0.2, settings.seed)], "held out from a second fit"
    else:
        folds = splits.folds(data, 5, settings.seed)
        method = f"{len(folds)}-fold cross-validation"
    callbacks.observer.expect((len(folds) + 1) * network_count(settings))

    def fit_in_turn(rows: np.ndarray, fits_left: int) -> Model:
        own_time = callbacks.within(callbacks.seconds_left / fits_left)
        return fit_plain(data.take(rows), settings, parameters, own_time)

    def held_out(parts: list[splits.Split]) -> tuple[Dataset, list[Target], list[np.ndarray]]:
        targets, logits = [], []
        for done, part in enumerate(parts):
            twin = fit_in_turn(part.fitted, len(parts) - done)
            targets.append(twin.target)
            logits.append(predict.logits(twin, data.table, part.held))
        return data.take(np.concatenate([part.held for part in parts])), targets, logits

    def estimated(targets: list[Target], logits: list[np.ndarray]) -> np.ndarray:
        if model.calibration:
            return predict.from_logits(model.target, model.calibration, np.concatenate(logits))
        pairs = zip(targets, logits, strict=True)
        return np.concatenate([predict.from_logits(target, None, own) for target, own in pairs])

    model = fit_in_turn(data.rows, len(folds) + 1)
    held, targets, logits = held_out(folds)
    if settings.calibration and data.labels.task != "regression":
        model = replace(model, calibration=calibrate(model.target, held, np.concatenate(logits)))
    if has_rates(model):
        fitted = predict.logits(model, data.table, held.rows)
        model = at_the_rates(model, data, HeldLogits(held.rows, np.concatenate(logits), fitted))
    estimates = estimated(targets, logits)

    def refit(parts: list[splits.Split]) -> Refit | None:
        if settings.time_limit or data.spill:  # the time is spent, or the other rows would leak
            return None
        callbacks.observer.expect(len(parts) * network_count(settings))
        blocks, own_targets, own_logits = held_out(parts)
        usual_error = metric_of(model.target).mean_error(estimates, held.y, held.sample_weight)
        return Refit(blocks, estimated(own_targets, own_logits), usual_error)

    linear = _linear_estimates(replace(data, spill=None), settings, folds)
    return validated(model, data, held, estimates, method + splits.manner(data), linear, refit)


def _linear_estimates(data: Dataset, settings: Settings, folds: list[splits.Split]) -> np.ndarray:
    """Those of the default's best linear member, for the held rows of each fold in turn."""
    own = Settings({}, settings.seed, n_jobs=settings.n_jobs)
    if data.labels.task == "regression":  # the baseline must estimate the same statistic
        own = replace(
            own, loss=settings.loss if settings.level else "squared_error", level=settings.level
        )
    crossing = CrossFitting(linear_plan(data, own, folds), data, None, own, Callbacks())
    held, logits = crossing.out_of_fold(crossing.run())
    estimates = best_linear(crossing.target, held, logits).estimates
    return estimates[np.searchsorted(held.rows, np.concatenate([fold.held for fold in folds]))]


def _fresh(data: Dataset, solver: Solver, settings: Settings, parameters: FitParameters) -> Setup:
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
    target = previous.target
    solver._output_layer(target.labels, target.activation, target.loss)
    solver._admit(previous.members[0].network.sizes)
    starts = [
        Start(one.network, one.state or TrainState(settings.seed)) for one in previous.members
    ]
    return Setup(previous.schema, previous.encoders[0], target, starts)


def _stopping(settings: Settings, solver: Solver, parameters: FitParameters) -> Stopping:
    assert settings.max_iter is not None and settings.tol is not None
    patience = 10 if settings.early_stopping else math.inf  # batch solvers watch the gradient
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
        text = f"time_limit ended training after {history.epochs} epochs. More time may help."
        return [Notice("time limit", text)]
    if history.stop_reason == "max_iter" and stopping.tol > 0:
        text = (
            f"Training reached max_iter={stopping.max_iter} before it converged. More epochs "
            "may help."
        )
        return [Notice("not converged", text)]
    return []

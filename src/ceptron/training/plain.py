"""Training one plain network, as a named solver does."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.profile import Profile
from ceptron.model.model import History, Model, Record, TrainState
from ceptron.model.network import Network
from ceptron.model.reference import Reference
from ceptron.parallel.cluster import spread
from ceptron.preprocessing.columns import blank_notices, make_encoder
from ceptron.solvers.base import Problem, Solver
from ceptron.training import loop, splits
from ceptron.training.attempts import Outcome, attempt, best_attempt
from ceptron.training.data import Data, Extras, encode, fitted_rows
from ceptron.training.hinting import HintSource
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings, from_plain, layer_activations
from ceptron.training.starts import derive_seed, given_arrays, random_network, with_given

DEFAULTS = {"hidden_layer_sizes": (100,), "activation": "relu", "max_iter": 200, "tol": 1e-4}
# The settings that only some solvers honour, each with the values that ask for nothing.
OPTIONAL: dict[str, tuple[Any, ...]] = {
    "alpha": (0,),
    "batch_size": ("full",),
    "learning_rate_init": (),
    "dropout": (0,),
    "hints": ((),),
}


def resolve(settings: Settings, solver: Solver, extras: Extras) -> Settings:
    """Fill in the solver's defaults, and refuse what it cannot honour."""
    for name, neutral in OPTIONAL.items():
        if getattr(settings, name) not in (None, *neutral) and name not in solver._defaults:
            raise CeptronError(
                f"solver={solver._name!r} cannot honour {name}. "
                "Leave it out, or choose another solver."
            )
    if not settings.early_stopping:
        if settings.validation_fraction is not None:
            raise CeptronError(
                "validation_fraction has no effect without early_stopping=True. "
                "Set both, or neither."
            )
        if solver.validation_goal is not None and extras.validation is None:
            raise CeptronError(
                "validation_goal needs validation rows. Set early_stopping=True, or pass X_val."
            )
    if (settings.n_init or 1) > 1 and (extras.coef_init is not None or extras.partial):
        raise CeptronError(
            "n_init compares whole fits from random starts, so not with coef_init or partial_fit."
        )
    if (settings.n_members or 1) > 1 and extras.coef_init is not None:
        raise CeptronError("coef_init starts one network, so n_members must be 1.")
    settings = settings.with_defaults(DEFAULTS | solver._defaults)
    return (
        replace(settings, preprocessing="standard")
        if settings.preprocessing == "auto"
        else settings
    )


def fit_plain(data: Data, settings: Settings, extras: Extras, watch: loop.Watch) -> Model:
    solver, previous, validation = settings.solver, extras.previous, extras.validation
    assert solver is not None
    weights = given_arrays("coef_init", extras.coef_init, 2)
    biases = given_arrays("intercept_init", extras.intercept_init, 1)
    if weights and settings.hidden_layer_sizes is None:
        settings = replace(
            settings, hidden_layer_sizes=tuple(matrix.shape[1] for matrix in weights[:-1])
        )
    if previous:
        settings = _continued(settings, previous, bool(weights or biases))
    settings = resolve(settings, solver, extras)
    if settings.early_stopping and validation is None:
        settings = settings.with_defaults({"validation_fraction": 0.1})
        data, validation = map(
            data.take, splits.hold_out(data, settings.validation_fraction, settings.seed)
        )

    notices = list(data.notices)
    if previous:
        target, encoder, reference = previous.target, previous.encoders[0], previous.reference
        solver._output_layer(data.labels, target.activation, target.loss, bool(settings.bounds))
        solver._admit(previous.members[0].network.sizes)
        starts = [
            (member.network, member.state or TrainState(settings.seed))
            for member in previous.members
        ]
    else:
        profile = Profile(data.table, data.rows, data.weights)
        encoder = make_encoder(profile, settings.preprocessing, more_to_come=extras.partial)
        reference = (
            None
            if extras.partial
            else Reference.of(profile, thorough=settings.preprocessing is not None)
        )
        notices += blank_notices(profile, data.count)
        target = make_target(data, settings, weights[-1].shape[1] if weights else None)
        sizes = (encoder.width, *settings.hidden_layer_sizes, target.width)
        activations = (*layer_activations(settings), target.activation)
        solver._admit(sizes)
        seeds = [
            derive_seed(settings.seed, start)
            for start in range((settings.n_init or 1) * (settings.n_members or 1))
        ]
        networks = (
            random_network(sizes, activations, np.random.default_rng(seed), solver._bound)
            for seed in seeds
        )
        starts = [
            (with_given(n, weights, biases), TrainState(seed))
            for n, seed in zip(networks, seeds, strict=True)
        ]

    batch = (
        data.count
        if settings.batch_size in (None, "full")
        else min(settings.batch_size, data.count)
    )
    settings = replace(settings, output_activation=target.activation, loss=target.loss)
    settings = settings.with_defaults(
        {"learning_rate_init": solver._default_rate(starts[0][0], batch) or None}
    )
    encoded = encode(data, encoder, target)
    held = (
        encoded
        if validation is None or validation.table is data.table
        else encode(validation, encoder, target)
    )
    hints = (
        HintSource(settings.hints, data, extras.source, encoder, target) if settings.hints else None
    )
    stopping = loop.Stopping(
        1 if extras.partial else settings.max_iter,
        settings.tol,
        settings.n_iter_no_change
        or (10 if settings.early_stopping else np.inf),  # batch solvers watch the gradient
        bool(settings.early_stopping),
        solver.gradient_tol,
        solver.change_tol,
        solver.validation_goal,
    )
    rates = {
        "alpha": settings.alpha,
        "rate": settings.learning_rate_init,
        "dropout": settings.dropout,
    }
    options: dict[str, Any] = {name: value or 0.0 for name, value in rates.items()} | {
        "batch_size": batch,
        "hints": hints,
    }

    def one(network: Network, state: TrainState) -> Outcome:
        problem = Problem(
            network,
            target,
            fitted_rows(data, encoded, target),
            state,
            stopping.max_iter,
            stopping.tol,
            **options,
        )
        return attempt(
            solver, problem, stopping, held.rows(validation.rows) if validation else None, watch
        )

    outcomes = spread(
        [partial(one, *start) for start in starts], settings.n_jobs, watch.observer.finished
    )
    count = settings.n_members or 1
    members = []
    for number in range(count):
        member, findings = best_attempt(outcomes[number::count])
        notices += findings if extras.partial else findings + _unfinished(member.history, settings)
        members.append(
            previous.members[number].continued_by(member)
            if previous
            else replace(member, weight=1 / count)
        )
    record = Record(settings.given, settings.chosen(), data.count, tuple(dict.fromkeys(notices)))
    return Model(data.table.schema, target, (encoder,), tuple(members), reference, record)


def _continued(settings: Settings, previous: Model, given_start: bool) -> Settings:
    """The settings for training `previous` further. Those that shaped it cannot change."""
    if given_start:
        raise CeptronError(
            "coef_init and intercept_init cannot be combined with warm_start on a fitted model."
        )
    if previous.record.chosen["solver"] == "auto":
        raise CeptronError(
            "The default ensemble cannot be continued by a named solver. "
            "Keep solver='auto', or fit afresh."
        )
    network, target = previous.members[0].network, previous.target
    shape = {
        "hidden_layer_sizes": network.sizes[1:-1],
        "activation": network.activations[:-1],
        "n_members": len(previous.members),
    }
    settings = replace(
        settings.with_defaults(shape), seed=previous.record.chosen.get("seed", settings.seed)
    )
    chosen, used = settings.chosen(), previous.record.chosen
    changed = {
        "hidden_layer_sizes": settings.hidden_layer_sizes != shape["hidden_layer_sizes"],
        "activation": settings.hidden_layer_sizes == shape["hidden_layer_sizes"]
        and layer_activations(settings) != shape["activation"],
        "n_members": settings.n_members != len(previous.members),
        "output_activation": settings.output_activation not in (None, target.activation),
        "loss": settings.loss not in (None, target.loss),
        "bounds": chosen.get("bounds") != used.get("bounds"),
        "preprocessing": chosen.get("preprocessing") not in ("auto", used.get("preprocessing")),
    }
    for name in filter(changed.get, changed):
        raise CeptronError(
            f"{name} cannot change while a model trains further. Restore it, or fit afresh."
        )
    return replace(settings, preprocessing=from_plain(used.get("preprocessing")))


def _unfinished(history: History, settings: Settings) -> list[Notice]:
    if history.stop_reason == "time_limit":
        return [
            Notice(
                "time limit",
                f"time_limit ended training after {history.epochs} epochs. More time may help.",
            )
        ]
    if history.stop_reason == "max_iter" and settings.tol > 0:
        text = (
            f"Training reached max_iter={settings.max_iter} before it converged. "
            "More epochs may help."
        )
        return [Notice("not converged", text)]
    return []

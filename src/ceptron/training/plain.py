"""Training one plain network, as a named solver does."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.features.encoder import Encoder
from ceptron.features.preprocessing import blank_notices, make_encoder
from ceptron.features.profile import Profile
from ceptron.features.reference import Reference
from ceptron.features.rows import EncodedTable, Rows
from ceptron.features.target import Target
from ceptron.model.model import History, Member, Model, Record, TrainState
from ceptron.solvers.base import Problem, Solver
from ceptron.training import loop, splits
from ceptron.training.data import Data
from ceptron.training.health import Checkup
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings, from_plain, layer_activations
from ceptron.training.starts import given_arrays, random_network, with_given

DEFAULTS = {"hidden_layer_sizes": (100,), "activation": "relu", "max_iter": 200, "tol": 1e-4, "n_iter_no_change": 10}
OPTIONAL = ("alpha", "batch_size", "learning_rate_init", "dropout", "n_members", "n_init", "calibration", "hints")
NEUTRAL: dict[str, tuple[Any, ...]] = {
    "dropout": (0,),
    "alpha": (0,),
    "n_members": (1,),
    "n_init": (1,),
    "calibration": (False,),
    "hints": ((), []),
}


@dataclass(frozen=True)
class Extras:
    """What `fit` may be given besides its rows."""

    validation: Data | None = None
    coef_init: Any = None
    intercept_init: Any = None
    previous: Model | None = None  # a model to train further
    partial: bool = False  # one epoch, and more rows will follow


def resolve(settings: Settings, solver: Solver) -> Settings:
    """Fill in the solver's defaults, and refuse what it cannot honour."""
    for name in OPTIONAL:
        if getattr(settings, name) not in (None, *NEUTRAL.get(name, ())) and name not in solver._defaults:
            raise CeptronError(f"solver={solver._name!r} cannot honour {name}. Leave it out, or choose another solver.")
    if settings.validation_fraction is not None and not settings.early_stopping:
        raise CeptronError("validation_fraction has no effect without early_stopping=True. Set both, or neither.")
    settings = settings.with_defaults(DEFAULTS | solver._defaults)
    return replace(settings, preprocessing="standard") if settings.preprocessing == "auto" else settings


def fit_plain(data: Data, settings: Settings, extras: Extras, watch: loop.Watch) -> Model:
    solver, previous, validation = settings.solver, extras.previous, extras.validation
    assert solver is not None
    weights = given_arrays("coef_init", extras.coef_init, 2)
    biases = given_arrays("intercept_init", extras.intercept_init, 1)
    if weights and settings.hidden_layer_sizes is None:
        settings = replace(settings, hidden_layer_sizes=tuple(matrix.shape[1] for matrix in weights[:-1]))
    if previous:
        settings = _continued(settings, previous, bool(weights or biases))
    settings = resolve(settings, solver)
    if settings.early_stopping and validation is None:
        settings = settings.with_defaults({"validation_fraction": 0.1})
        fitted, held = splits.hold_out(data, settings.validation_fraction, settings.seed)
        data, validation = data.take(fitted), data.take(held)

    notices = list(data.notices)
    if previous:
        target, encoder, reference = previous.target, previous.encoders[0], previous.reference
        network, state = previous.members[0].network, previous.members[0].state or TrainState(settings.seed)
    else:
        profile = Profile(data.table, data.rows, data.weights)
        encoder = make_encoder(profile, settings.preprocessing, more_to_come=extras.partial)
        reference = None if extras.partial else Reference.of(profile)
        notices += blank_notices(profile)
        target = make_target(data, settings, weights[-1].shape[1] if weights else None)
        sizes = (encoder.width, *settings.hidden_layer_sizes, target.width)
        activations = (*layer_activations(settings), target.activation)
        network = with_given(
            random_network(sizes, activations, np.random.default_rng(settings.seed), solver._bound), weights, biases
        )
        state = TrainState(settings.seed)

    encoded = encode(data, encoder, target)
    held_rows: Rows | None = None
    if validation is not None:
        held_rows = (encoded if validation.table is data.table else encode(validation, encoder, target)).rows(
            validation.rows
        )
    epochs = 1 if extras.partial else settings.max_iter
    problem = Problem(
        network,
        target,
        encoded.rows(data.rows),
        state,
        epochs,
        settings.alpha or 0.0,
        settings.batch_size or 1,
        settings.learning_rate_init or 0.0,
        settings.dropout or 0.0,
    )
    run = solver._start(problem)
    checkup = Checkup(run)
    stopping = loop.Stopping(epochs, settings.tol, settings.n_iter_no_change, bool(settings.early_stopping))
    member = loop.train(run, stopping, held_rows, watch)
    notices += checkup.conclude(member)
    if not extras.partial:
        notices += _unfinished(member.history, settings)
    if previous:
        member = _appended(previous.members[0], member)
    settings = replace(settings, output_activation=target.activation, loss=target.loss)
    record = Record(settings.given, settings.chosen(), len(data.rows), tuple(notices))
    return Model(data.table.schema, target, (encoder,), (member,), reference, record)


def encode(data: Data, encoder: Encoder, target: Target) -> EncodedTable:
    return EncodedTable(data.table, encoder, target.encode(data.values), data.weights)


def _continued(settings: Settings, previous: Model, given_start: bool) -> Settings:
    """The settings for training `previous` further. Those that shaped it cannot change."""
    if given_start:
        raise CeptronError("coef_init and intercept_init cannot be combined with warm_start on a fitted model.")
    if len(previous.members) > 1:
        raise CeptronError("An ensemble cannot be continued by a named solver. Keep solver='auto', or fit afresh.")
    network, target = previous.members[0].network, previous.target
    shape = {"hidden_layer_sizes": network.sizes[1:-1], "activation": network.activations[:-1]}
    settings = replace(settings.with_defaults(shape), seed=previous.record.chosen.get("seed", settings.seed))
    chosen, used = settings.chosen(), previous.record.chosen
    changed = {
        "hidden_layer_sizes": settings.hidden_layer_sizes != shape["hidden_layer_sizes"],
        "activation": settings.hidden_layer_sizes == shape["hidden_layer_sizes"]
        and layer_activations(settings) != shape["activation"],
        "output_activation": settings.output_activation not in (None, target.activation),
        "loss": settings.loss not in (None, target.loss),
        "bounds": chosen.get("bounds") != used.get("bounds"),
        "preprocessing": chosen.get("preprocessing") not in ("auto", used.get("preprocessing")),
    }
    for name in filter(changed.get, changed):
        raise CeptronError(f"{name} cannot change while a model trains further. Restore it, or fit afresh.")
    return replace(settings, preprocessing=from_plain(used.get("preprocessing")))


def _appended(earlier: Member, later: Member) -> Member:
    curves = {
        name: np.concatenate([earlier.history.curves.get(name, np.full(earlier.history.epochs, np.nan)), curve])
        for name, curve in later.history.curves.items()
    }
    return replace(later, history=History(curves, later.history.stop_reason))


def _unfinished(history: History, settings: Settings) -> list[Notice]:
    if history.stop_reason == "time_limit":
        return [Notice("time limit", f"time_limit ended training after {history.epochs} epochs. More time may help.")]
    if history.stop_reason == "max_iter" and settings.tol > 0:
        text = f"Training reached max_iter={settings.max_iter} before it converged. More epochs may help."
        return [Notice("not converged", text)]
    return []

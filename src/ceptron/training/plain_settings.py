"""The settings of a named solver: its defaults, and what it cannot honour."""

from dataclasses import replace

from ceptron.model.model import Model
from ceptron.model.record import Plain
from ceptron.solvers.base import Solver
from ceptron.training.loop import TOLERANCE
from ceptron.training.plain_values import from_plain, to_plain
from ceptron.training.settings import (
    FitParameters,
    Settings,
    layer_activations,
    refuse_change,
    refuse_together,
)

# scikit-learn's, unless a solver has its own.
DEFAULTS = {"hidden_layer_sizes": (100,), "activation": "relu", "max_iter": 200, "tol": TOLERANCE}
# The settings that only some solvers honour, each with the value that asks for nothing.
OPTIONAL = {
    "alpha": 0,
    "batch_size": "full",
    "learning_rate_init": None,
    "dropout": 0,
    "hints": None,
}


def resolve(settings: Settings, solver: Solver, parameters: FitParameters, n_rows: int) -> Settings:
    """Check the settings against the solver, and fill in those that the user left alone."""
    _check(settings, solver, parameters)
    if parameters.previous:
        settings = _inherited(settings, parameters.previous)
    if parameters.coef_init:
        hidden = tuple(matrix.shape[1] for matrix in parameters.coef_init[:-1])
        settings = settings.with_defaults(hidden_layer_sizes=hidden)
    if settings.early_stopping and parameters.validation is None:
        settings = settings.with_defaults(validation_fraction=0.1)
    if settings.preprocessing == "auto":
        settings = replace(settings, preprocessing="standard")
    defaults: dict[str, Plain] = DEFAULTS | solver._defaults
    defaults["max_iter"] = max(defaults["max_iter"], solver._least_patterns // n_rows)
    return settings.with_defaults(**defaults)


def _check(settings: Settings, solver: Solver, parameters: FitParameters) -> None:
    for name, neutral in OPTIONAL.items():
        if getattr(settings, name) not in (None, neutral) and name not in solver._defaults:
            advice = f"{{solver}} cannot honour {{{name}}}. Leave it out, or choose another solver."
            refuse_together(advice, solver=solver._name)
    if not settings.early_stopping:
        if settings.validation_fraction is not None:
            refuse_together(
                "{validation_fraction} has no effect without {early_stopping}. Set both, or "
                "neither.",
                early_stopping=True,
            )
        if solver.validation_goal is not None and parameters.validation is None:
            advice = (
                "{validation_goal} needs validation rows. Set {early_stopping}, or pass {X_val}."
            )
            refuse_together(advice, early_stopping=True)
    if settings.n_restarts > 1 and (parameters.coef_init or parameters.partial):
        refuse_together(
            "{n_init} compares whole fits from random starts, so not with {coef_init} or "
            "partial_fit."
        )
    if parameters.coef_init and settings.n_members not in (None, 1):
        refuse_together("{coef_init} starts one network, so {n_members} must be 1.")


def _inherited(settings: Settings, previous: Model) -> Settings:
    """Give the settings for going on from `previous`. Those that shaped it cannot change."""
    used, target = previous.record.chosen, previous.target
    if used["solver"] == "auto":
        refuse_together(
            "The default ensemble cannot be continued by a named solver. Keep {solver}, or fit "
            "afresh.",
            solver="auto",
        )
    network = previous.members[0].network
    hidden, activations = network.sizes[1:-1], network.activations[:-1]
    unchanged = {
        "hidden_layer_sizes": (None, hidden),
        "n_members": (None, len(previous.members)),
        "output_activation": (None, target.activation),
        "loss": (None, target.loss),
        "bounds": (from_plain(used.get("bounds")),),
    }
    for name, allowed in unchanged.items():
        if getattr(settings, name) not in allowed:
            refuse_change(name)
    if layer_activations(settings.activation or activations, len(hidden)) != activations:
        refuse_change("activation")
    if to_plain(settings.preprocessing) not in ("auto", used.get("preprocessing")):
        refuse_change("preprocessing")
    settings = settings.with_defaults(
        hidden_layer_sizes=hidden, activation=activations, n_members=len(previous.members)
    )
    preprocessing = from_plain(used.get("preprocessing"))
    return replace(settings, seed=used.get("seed", settings.seed), preprocessing=preprocessing)

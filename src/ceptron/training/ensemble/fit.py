"""`solver="auto"`: a cross-fitted ensemble, whose held-out rows stack, calibrate and score it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.evaluation.linear import best_linear
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.rates import HeldLogits, at_the_rates, has_rates
from ceptron.evaluation.splits import Split
from ceptron.evaluation.stacking import Stacking, stack
from ceptron.model import predict
from ceptron.model.model import Member, Model, per_output
from ceptron.model.record import Record
from ceptron.preprocessing.columns import blank_notices
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.callbacks import Callbacks
from ceptron.training.ensemble.cross_fitting import Candidate, CrossFitting, FoldFit, priors_of
from ceptron.training.ensemble.effort import EFFORTS, Effort, most_networks
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.ensemble.plan import Fold, Plan, Spec, make_plan
from ceptron.training.ensemble.recordings import describe_shares
from ceptron.training.ensemble.spectrum import describe_choice, describe_spectrum
from ceptron.training.linear.member import SolvedSpec
from ceptron.training.outputs import make_target
from ceptron.training.plain_values import to_plain
from ceptron.training.retesting import Refit, validated
from ceptron.training.settings import FitParameters, Settings

# The linear members join the ensemble only if the user has left all of these alone.
SHAPING = (
    "n_members",
    "hidden_layer_sizes",
    "activation",
    "max_iter",
    "learning_rate_init",
    "alpha",
)
MOST_TEAMS = 8  # each costs as much as a fit of one target
TIME_NOTICE = Notice(
    "time limit", "time_limit cut training short. More time may give a better model."
)


@dataclass(frozen=True)
class Stack:
    candidates: list[Candidate]
    stacking: Stacking
    held: Dataset
    logits: np.ndarray  # out of fold
    linear_estimates: np.ndarray | None


def fit_ensemble(
    data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
    if parameters.has_start:
        raise CeptronError(
            "coef_init and intercept_init start one plain network. Name a solver, such as 'adam'."
        )

    # Choose the members and the folds.
    profile = data.profile()
    effort, teams = EFFORTS[settings.effort], _teams(data, settings)
    plan = make_plan(data, profile, parameters.validation, settings, effort, teams)

    # Try each kind on the first folds, and train those that add something on the others.
    crossing = CrossFitting(plan, data, parameters.validation, settings, callbacks)
    candidates = crossing.run()

    # Weigh and calibrate them by their out-of-fold logits.
    stacked = _stack(crossing, [one for one in candidates if one.fits], settings)

    # Train the kinds that count once more, on all the rows.
    crossing.add_finals(stacked.candidates, stacked.stacking.weights.max(axis=1).tolist())

    # Put the model together, and judge it by the same logits.
    model = _assemble(stacked, crossing, plan, profile, data.n_rows)
    if has_rates(model) and not plan.truth_table:
        model = at_the_rates(model, data, _held_logits(stacked, crossing))
    notices = [
        *data.notices,
        *blank_notices(profile, data.n_rows, plan.spectrum),
        *data.faults(model.schema),
        *([TIME_NOTICE] if crossing.pace.saved else []),
    ]
    model = model.with_record(notices=tuple(notices))
    refit = partial(_refit, stacked, crossing, plan, data)
    estimates = predict.from_logits(plan.target, model.calibration, stacked.logits)
    model = validated(
        model, data, stacked.held, estimates, plan.method, stacked.linear_estimates, refit
    )
    return model.with_record(notices=(*model.record.notices, *_linear_notices(model, stacked)))


def cross_fitted(data: Dataset, settings: Settings) -> tuple[Dataset, np.ndarray]:
    """The rows, each held out in its turn, and an ensemble's estimates for them."""
    effort = replace(EFFORTS[settings.effort], fold_rows=data.n_rows, held_rows=data.n_rows)
    return _held_estimates(data, settings, effort, _teams(data, settings))


def _held_estimates(
    data: Dataset, settings: Settings, effort: Effort, teams: list[tuple[int, ...]]
) -> tuple[Dataset, np.ndarray]:
    plan = make_plan(data, data.profile(), None, settings, effort, teams)
    crossing = CrossFitting(plan, data, None, settings, Callbacks())
    stacked = _stack(crossing, crossing.run(), settings)
    calibration = stacked.stacking.calibration
    return stacked.held, predict.from_logits(plan.target, calibration, stacked.logits)


def _teams(data: Dataset, settings: Settings) -> list[tuple[int, ...]]:
    """Which targets share networks. A noisy one would keep a smooth one from being fitted closely.

    A few each get their own. Many are sorted by how well a quick fit of them all predicts each.
    """
    width = len(data.labels.names)
    if width == 1 or data.labels.task != "regression" or settings.n_members:
        return [()]
    target = make_target(data, settings)
    if target.separable and width <= MOST_TEAMS:
        return [(at,) for at in range(width)]
    if not target.separable or settings.time_limit:
        return [()]
    held, estimates = _held_estimates(replace(data, spill=None), settings, EFFORTS["fast"], [()])
    misses = target.transformed(estimates) - target.transformed(held.y)
    errors = np.sqrt(data.labels.means(np.square(misses / target.spreads), None))
    # Each team's errors are within a factor of 2.
    bands = np.log2(errors.max(initial=1e-9) / errors.clip(1e-9)).clip(0, MOST_TEAMS - 1) // 1
    return [tuple(np.flatnonzero(bands == band).tolist()) for band in np.unique(bands)]


def _held_logits(stacked: Stack, crossing: CrossFitting) -> HeldLogits | None:
    fitted = crossing.in_fold(stacked.candidates)
    if fitted is None:
        return None
    return HeldLogits(stacked.held.rows, stacked.logits, stacked.stacking.logits(fitted))


def _refit(
    stacked: Stack, crossing: CrossFitting, plan: Plan, data: Dataset, parts: list[Split]
) -> Refit | None:
    """The weightiest kind of member speaks for the ensemble, at a fraction of its cost."""
    if crossing.callbacks.expired():
        return None
    target, best = plan.target, np.unique(stacked.stacking.weights.argmax(axis=0))
    leaders = [stacked.candidates[at] for at in best]  # one for each target
    held, logits = crossing.out_of_fold(leaders)
    calibrated = stacked.stacking.calibration is not None
    stacking = stack(target, held, logits, priors_of(leaders, target.width), calibrated)
    usual = predict.from_logits(target, stacking.calibration, stacking.logits(logits))
    usual_error = metric_of(target).mean_error(usual, held.y, held.sample_weight)

    folds = [Fold(*part) for part in parts]
    plan = replace(plan, specs=[one.spec for one in leaders], folds=folds, trial_folds=0, finals=0)
    settings = replace(crossing.settings, time_limit=None)  # it keeps its epochs, or says nothing
    again = CrossFitting(plan, replace(data, spill=None), None, settings, crossing.callbacks)
    held, logits = again.out_of_fold(again.run())
    if crossing.callbacks.expired():
        return None
    estimates = predict.from_logits(target, stacking.calibration, stacking.logits(logits))
    return Refit(held, estimates, usual_error)


def _stack(crossing: CrossFitting, candidates: list[Candidate], settings: Settings) -> Stack:
    target = crossing.target
    held, logits = crossing.out_of_fold(candidates)
    joins, linear = np.array([_may_join(one.spec, settings) for one in candidates]), None
    baselines = np.flatnonzero([one.spec.baseline for one in candidates])
    if len(baselines):
        linear, likeliest = best_linear(target, held, logits[baselines])
        joins[np.delete(baselines, likeliest)] = False  # a second one would only add noise
    if crossing.plan.truth_table:
        joins &= [one.competes for one in candidates]
    candidates, logits = list(compress(candidates, joins)), logits[joins]
    priors, calibrated = priors_of(candidates, target.width), settings.calibration is not False
    weights, calibration = stack(target, held, logits, priors, calibrated)
    if settings.n_members or crossing.plan.truth_table:  # then none may drop out
        weights = weights + 1e-3 * (priors[:, : weights.shape[1]] > 0)
        weights /= weights.sum(axis=0)
    if calibration and crossing.plan.truth_table:
        calibration = replace(calibration, scale=1.0, shift=np.zeros(target.width), shares=None)
    stacking = Stacking(weights, calibration)
    return Stack(candidates, stacking, held, stacking.logits(logits), linear)


def _may_join(spec: Spec, settings: Settings) -> bool:
    if isinstance(spec, SolvedSpec) and settings.hints:  # which it cannot honour
        return False
    linear = spec.baseline or isinstance(spec, SolvedSpec)
    return not linear or all(getattr(settings, name) is None for name in SHAPING)


def _assemble(
    stacked: Stack, crossing: CrossFitting, plan: Plan, profile: Profile, n_rows: int
) -> Model:
    """From the networks of the candidates that have a stacking weight."""
    encoders: dict[Encoder, int] = {}
    members: list[Member] = []
    descriptions, settings = [], crossing.settings
    votes: list[tuple[str, float]] = []
    spectrum = describe_spectrum(plan.spectrum) if plan.spectrum else {}
    for at, candidate in enumerate(stacked.candidates):
        spec, fits, weights = candidate.spec, candidate.fits, stacked.stacking.weights[at]
        weight = float(weights.mean())
        tells_choice = plan.spectrum is not None and spec.baseline  # even if it gets no weight
        solution = None
        if isinstance(spec, SolvedSpec) and (weight or tells_choice):
            solution = crossing.solve_on_all(spec)
            if plan.spectrum and tells_choice:
                spectrum |= describe_choice(plan.spectrum, solution)
        if not weight:
            continue
        own = _networks(candidate, plan)
        own_encoder = spec.encoder
        if solution:
            own_encoder, member = solution.precisely(spec.encoder)
            own = [_with_validation_loss(member, fits.values())]
            votes += [(view.name, weight * share) for view, share in solution.view_shares.items()]
        elif isinstance(spec, MemberSpec):
            votes.append((spec.name, weight))
        if settings.n_members:  # the candidates take turns to fill that many places
            own = own[: ceil_div(settings.n_members - at, len(stacked.candidates))]
        else:
            own = own[: max(1, round(weights.max() * most_networks(n_rows)))]
        encoder = encoders.setdefault(own_encoder, len(encoders))
        each = per_output(weights / len(own))
        members += [replace(one, encoder=encoder, stacking_weight=each) for one in own]
        description = spec.describe() | {"members": len(own), "share": round(weight, 3)}
        if len(weights) > 1:
            pairs = zip(plan.target.labels.names, weights.round(3).tolist(), strict=True)
            description["targets"] = {name: share for name, share in pairs if share}
        descriptions.append(description)

    used = replace(settings.for_target(plan.target), n_members=len(members))
    chosen = {
        "solver": "auto",
        "effort": settings.effort,
        **used.chosen(),
        "members": to_plain(descriptions),
    }
    if spectrum:
        chosen["spectrum"] = to_plain(spectrum)
    if profile.schema.recordings and settings.steps is None:
        chosen["features"] = to_plain(describe_shares(votes))
    record = Record(settings.given, chosen, n_rows)
    return Model(
        profile.schema.with_channels(plan.spectrum),
        plan.target,
        tuple(encoders),
        tuple(members),
        None,
        record,
        stacked.stacking.calibration,
    )


def _networks(candidate: Candidate, plan: Plan) -> list[Member]:
    """Those that may join the model, with the finals first."""
    fits, n_folds = candidate.fits, len(plan.folds)
    of_folds = [fits[k].member for k in fits if k < n_folds]
    finals = [_with_validation_loss(fits[k].member, fits.values()) for k in fits if k >= n_folds]
    finals = [one for one in finals if one.history.stop_reason != "time_limit"]
    return (finals or of_folds[-1:]) if plan.least_finals else finals + of_folds


def _with_validation_loss(member: Member, fits: Iterable[FoldFit]) -> Member:
    """That of the folds, since it has seen every row itself."""
    losses = [fit.member.history.curves.get("validation_loss", ()) for fit in fits]
    losses = [own for own in losses if len(own) == member.history.epochs]
    if not losses:
        return member
    curves = member.history.curves | {"validation_loss": np.mean(losses, axis=0)}
    return replace(member, history=replace(member.history, curves=curves))


def _linear_notices(model: Model, stacked: Stack) -> list[Notice]:
    """On spectra the linear member is often the best, and a setting may have kept it out."""
    score, joined = model.record.score, any(one.spec.baseline for one in stacked.candidates)
    if joined or not model.schema.channels or score is None or score.linear is None:
        return []
    if score.from_error(score.linear) >= min(map(score.from_error, (score.low, score.high))):
        return []
    text = (
        f"A linear model does better on these spectra: its {score.name} is "
        f"{score.spell(score.linear)}, against {score.spell(score.value)}. To include it, leave "
        f"out hints and the settings {listing(SHAPING)}."
    )
    return [Notice("linear is better", text)]

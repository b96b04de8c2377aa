"""`solver="auto"`: a cross-fitted ensemble, whose held-out rows stack, calibrate and score it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.dataset import Dataset
from ceptron.evaluation import splits
from ceptron.evaluation.judge import judged
from ceptron.evaluation.stacking import calibrate, stack
from ceptron.model import predict
from ceptron.model.model import Member, Model
from ceptron.model.record import Record
from ceptron.model.reference import Reference
from ceptron.parallel.threads import thread_budget
from ceptron.preprocessing.columns import blank_notices
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.callbacks import Callbacks
from ceptron.training.ensemble import recipe
from ceptron.training.ensemble.cross_fitting import Candidate, CrossFitting, Fold
from ceptron.training.outputs import make_target
from ceptron.training.plain_values import to_plain
from ceptron.training.settings import FitParameters, Settings

STREAM_SHARE = 0.05  # of the sample that is held out, where the other rows wait on disk
# The linear baseline joins the ensemble only if the user has left all of these alone.
SHAPING = (
    "n_members",
    "hidden_layer_sizes",
    "activation",
    "max_iter",
    "learning_rate_init",
    "alpha",
)


def fit_ensemble(
    data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
    if parameters.has_start:
        raise CeptronError(
            "coef_init and intercept_init start one plain network. Name a solver, such as 'adam'."
        )

    # Plan the members and the folds.
    profile, target = data.profile(), make_target(data, settings)
    inputs = recipe.Inputs(profile, data.n_rows, settings.steps)
    planned = recipe.member_specs(inputs, settings)[: settings.n_members]
    n_folds = (
        math.ceil(settings.n_members / len(planned))
        if settings.n_members
        else recipe.fold_count(data.n_rows)
    )
    folds, method = plan_folds(data, settings, parameters.validation, n_folds)
    specs = planned = [*planned, recipe.linear_baseline(inputs)]
    if settings.time_limit and settings.max_iter is None:
        seconds = 0.8 * max(callbacks.seconds_left, 0) * thread_budget(settings.n_jobs)
        specs = recipe.shortened(specs, data.n_rows, target.width, seconds / len(folds))

    # Train a network of each on each fold.
    callbacks.observer.expect(len(specs) * len(folds) * settings.n_restarts)
    crossing = CrossFitting(specs, folds, data, parameters.validation, target, settings, callbacks)
    candidates = crossing.run()
    notices = [*data.notices, *blank_notices(profile, data.n_rows)]
    if specs != planned or any(_cut_short(one, len(folds)) for one in candidates):
        text = "time_limit cut training short. More time may give a better model."
        notices.append(Notice("time limit", text))
    candidates = [one for one in candidates if one.fits]

    # Stack them by their out-of-fold logits.
    held, logits = crossing.out_of_fold(candidates)
    linear = None
    if candidates[-1].spec.baseline:
        linear = predict.from_logits(target, calibrate(target, held, logits[-1]), logits[-1])
        if any(getattr(settings, name) is not None for name in SHAPING):
            candidates, logits = candidates[:-1], logits[:-1]
    priors = [one.spec.prior for one in candidates]
    weights, calibration = stack(target, held, logits, priors, settings.calibration is not False)
    if settings.n_members:  # then none may drop out
        weights = (weights + 1e-3) / (weights + 1e-3).sum()

    # Assemble the model, and judge it on the same logits.
    kept = _keep(candidates, weights, folds, settings.n_members)
    used = replace(
        settings, output_activation=target.activation, loss=target.loss, n_members=len(kept.members)
    )
    chosen = {"solver": "auto", **used.chosen(), "members": to_plain(kept.descriptions)}
    record = Record(settings.given, chosen, data.n_rows, tuple(notices))
    model = Model(
        data.table.schema,
        target,
        tuple(kept.encoders),
        tuple(kept.members),
        Reference.of(profile),
        record,
        calibration,
    )
    estimates = predict.from_logits(target, calibration, np.tensordot(weights, logits, 1))
    return judged(model, held, estimates, method, linear)


def plan_folds(
    data: Dataset, settings: Settings, validation: Dataset | None, n_folds: int
) -> tuple[list[Fold], str]:
    """The folds, and how a score describes their held-out rows."""
    share, seed = settings.validation_fraction, settings.seed
    if validation is not None:
        return [Fold(data.rows, validation.rows)] * n_folds, "the validation rows"
    if data.all_times is not None:
        # Networks that validate on later rows never see the latest, so a second set does.
        parts = [splits.hold_out(data, share, seed)] if share else splits.folds(data, 3, seed)
        folds = [Fold(*part, kept=False) for part in parts] + [Fold(data.rows, None)] * n_folds
        return folds, "forward in time" + splits.manner(replace(data, all_times=None))
    if share is None:
        share = STREAM_SHARE if data.spill else recipe.held_share(data.n_rows, n_folds)
    if n_folds == 1 or share > 0.5:
        parts = [splits.hold_out(data, share, seed)]
    else:
        parts = splits.folds(data, round(1 / share), seed, most=n_folds)
    return [Fold(*parts[k % len(parts)]) for k in range(n_folds)], "out of fold" + splits.manner(
        data
    )


def _cut_short(candidate: Candidate, n_folds: int) -> bool:
    reasons = [fit.member.history.stop_reason for fit in candidate.fits.values()]
    return len(reasons) < n_folds or "time_limit" in reasons


class Kept(NamedTuple):
    encoders: list[Encoder]
    members: list[Member]
    descriptions: list[dict[str, object]]


def _keep(
    candidates: list[Candidate], weights: np.ndarray, folds: list[Fold], n_members: int | None
) -> Kept:
    """The networks of the candidates that have a stacking weight."""
    kept = Kept([], [], [])
    for at, (candidate, weight) in enumerate(zip(candidates, weights.tolist(), strict=True)):
        if not weight:
            continue
        spec, fits = candidate.spec, candidate.fits
        own = [fits[k].member for k in fits if folds[k].kept] or [fits[max(fits)].member]
        if n_members:  # the candidates take turns to fill that many places
            own = own[: math.ceil((n_members - at) / len(candidates))]
        if spec.encoder not in kept.encoders:
            kept.encoders.append(spec.encoder)
        encoder = kept.encoders.index(spec.encoder)
        kept.members.extend(
            replace(one, encoder=encoder, stacking_weight=weight / len(own)) for one in own
        )
        kept.descriptions.append(spec.describe() | {"members": len(own), "share": round(weight, 3)})
    return kept

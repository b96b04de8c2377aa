"""`solver="auto"`: a cross-fitted ensemble, whose held-out rows weigh, calibrate and score it."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.profile import Profile
from ceptron.model.model import Member, Model, Record
from ceptron.model.predict import from_scores
from ceptron.model.reference import Reference
from ceptron.parallel.threads import thread_budget
from ceptron.preprocessing.columns import blank_notices
from ceptron.preprocessing.encoder import Encoder
from ceptron.training import loop, splits
from ceptron.training.data import Data, Extras
from ceptron.training.ensemble import recipe
from ceptron.training.ensemble.cross_fitting import Fold, Trained, Workshop, held_scores
from ceptron.training.ensemble.members import Design
from ceptron.training.ensemble.stacking import blend
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings, to_plain
from ceptron.training.validation import validated

STREAM_SHARE = 0.05  # of the sample that is held out, where the other rows wait on disk
SHAPING = (
    "n_members",
    "hidden_layer_sizes",
    "activation",
    "max_iter",
    "learning_rate_init",
    "alpha",
)


def plan_folds(
    data: Data, settings: Settings, given: Data | None, count: int
) -> tuple[list[Fold], str]:
    if given is not None:
        return [Fold(data.rows, given.rows)] * count, "the validation rows"
    if data.times is not None:
        # Networks that validate on later rows never see the latest ones, so the ensemble is a
        # second set that does.
        share = settings.validation_fraction
        parts = (
            [splits.hold_out(data, share, settings.seed)]
            if share
            else splits.folds(data, 3, settings.seed)
        )
        folds = [Fold(*part, kept=False) for part in parts] + [Fold(data.rows, None)] * count
        return folds, "forward in time" + ", by group" * (data.groups is not None)
    share = settings.validation_fraction or (
        STREAM_SHARE if data.spill else recipe.held_share(data.count, count)
    )
    if count == 1 or share > 0.5:
        parts = [splits.hold_out(data, share, settings.seed)]
    else:
        parts = splits.folds(data, round(1 / share), settings.seed, count)
    return [Fold(*parts[k % len(parts)]) for k in range(count)], "out of fold" + splits.manner(data)


def fit_ensemble(
    data: Data, plain_data: Data, settings: Settings, extras: Extras, watch: loop.Watch
) -> Model:
    """`plain_data` is `data` without class weights, and is what the score describes."""
    if extras.coef_init is not None or extras.intercept_init is not None:
        raise CeptronError(
            "coef_init and intercept_init start one plain network. Name a solver, such as 'adam'."
        )
    profile, target = Profile(data.table, data.rows, data.weights), make_target(data, settings)
    *kinds, linear = recipe.designs(profile, settings, data.count)
    kinds = kinds[: settings.n_members]
    count = (
        -(-settings.n_members // len(kinds))
        if settings.n_members
        else recipe.member_count(data.count)
    )
    folds, method = plan_folds(data, settings, extras.validation, count)
    kinds = planned = [*kinds, linear]
    if settings.time_limit and settings.max_iter is None:
        seconds = 0.8 * max(watch.deadline - time.monotonic(), 0) * thread_budget(settings.n_jobs)
        kinds = recipe.shortened(kinds, len(folds), data.count, target.width, seconds)

    watch.observer.expect(len(kinds) * len(folds) * (settings.n_init or 1))
    trained = Workshop(kinds, folds, data, target, settings, extras, watch).train_all()
    cut = kinds != planned or any(
        one is None or one[0].history.stop_reason == "time_limit" for row in trained for one in row
    )
    kinds, trained = (
        [kind for kind, row in zip(kinds, trained, strict=True) if any(row)],
        list(filter(any, trained)),
    )
    rows, scores = held_scores(trained, folds)
    held = (extras.validation or data).take(rows)
    values, weights = held.used(held.values), held.used(held.weights)
    # The linear networks join in only where the user has left the members' number and shape alone.
    has_linear = kinds[-1].name == "linear"
    voters = len(kinds) - (
        has_linear and any(getattr(settings, name) is not None for name in SHAPING)
    )
    priors = np.array([design.prior for design in kinds[:voters]])
    shares, calibration = blend(
        target, scores[:voters], values, weights, priors, settings.calibration is not False
    )
    if settings.n_members:
        shares = (shares + 1e-3) / (shares + 1e-3).sum()

    encoders, members, recorded = _keep(kinds, trained, folds, shares, settings.n_members)
    notices = [*data.notices, *blank_notices(profile, data.count)]
    if cut:
        notices.append(
            Notice(
                "time limit", "time_limit cut training short. More time may give a better model."
            )
        )
    chosen = replace(
        settings, output_activation=target.activation, loss=target.loss, n_members=len(members)
    ).chosen()
    record = Record(
        settings.given,
        {"solver": "auto"} | chosen | {"members": to_plain(recorded)},
        data.count,
        tuple(notices),
    )
    model = Model(
        data.table.schema,
        target,
        tuple(encoders),
        tuple(members),
        Reference.of(profile),
        record,
        calibration,
    )
    baseline = None
    if has_linear:
        own = blend(target, scores[-1:], values, weights, np.ones(1), True)[1]
        baseline = from_scores(target, own, scores[-1])
    estimated = from_scores(target, calibration, np.tensordot(shares, scores[:voters], 1))
    return validated(
        model, held if extras.validation else plain_data.take(rows), estimated, baseline, method
    )


def _keep(
    kinds: list[Design],
    trained: list[list[Trained]],
    folds: list[Fold],
    shares: np.ndarray,
    wanted: int | None,
) -> tuple[list[Encoder], list[Member], list[dict[str, Any]]]:
    """The networks of the kinds that have a share, their encoders, and a description of each such
    kind.
    """
    encoders = list(
        dict.fromkeys(design.encoder for design, share in zip(kinds, shares, strict=False) if share)
    )
    members, recorded = [], []
    for kind, (design, row, share) in enumerate(zip(kinds, trained, shares, strict=False)):
        done = [(one[0], fold.kept) for one, fold in zip(row, folds, strict=True) if one]
        kept = [member for member, keep in done if keep] or [done[-1][0]]
        if wanted:
            kept = kept[: len(range(kind, wanted, len(shares)))]
        if share:
            at = encoders.index(design.encoder)
            members += [
                replace(member, encoder=at, weight=float(share) / len(kept)) for member in kept
            ]
            recorded.append(
                design.describe() | {"members": len(kept), "share": round(float(share), 3)}
            )
    return encoders, members, recorded

"""The way into training, for the estimators and the command alike."""

import time
from dataclasses import replace

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.model import predict
from ceptron.model.engines import load_kernels
from ceptron.model.model import Model
from ceptron.parallel.cluster import share, sharing
from ceptron.parallel.threads import working
from ceptron.solvers import LBFGS, Adam
from ceptron.training import splits
from ceptron.training.checkpoints import Checkpoint
from ceptron.training.data import Data, Extras, informed, weigh_classes
from ceptron.training.ensemble.fit import fit_ensemble
from ceptron.training.ensemble.stacking import blend
from ceptron.training.fine_tuning import train_further
from ceptron.training.loop import Observer, Watch
from ceptron.training.plain import fit_plain
from ceptron.training.settings import Settings
from ceptron.training.validation import examined, validated

ONE_SPLIT_ROWS = 2500  # from here on, a fifth of the rows is enough to judge a model
# One network for a stream of chunks, whose length is unknown.
STREAM = {
    "solver": Adam(beta_2=0.95),
    "hidden_layer_sizes": (128, 128),
    "learning_rate_init": 0.002,
    "batch_size": 32,
}


def fit_model(
    data: Data,
    settings: Settings,
    extras: Extras | None = None,
    observer: Observer | None = None,
    scored: bool = False,
    checkpoint: Checkpoint | None = None,
) -> Model:
    """With `scored`, even a named solver's model gets a score on rows that it did not fit."""
    extras, observer = extras or Extras(), observer or Observer()
    if extras.partial and (settings.early_stopping or settings.class_weight == "balanced"):
        raise CeptronError(
            "partial_fit sees one chunk at a time, so it supports neither early_stopping nor "
            "class_weight='balanced'. Stop in your own loop, and give the class weights as a "
            "dictionary."
        )
    if extras.previous:
        extras = replace(extras, previous=informed(extras.previous, data))
    if settings.time_limit:
        load_kernels()  # a first compilation must not use up the time
    watch = Watch(observer, time.monotonic() + (settings.time_limit or np.inf), checkpoint)
    with working(settings.n_jobs), sharing():
        share(data.table)
        model = _fit(data, settings, extras, watch, scored)
        return model if extras.partial else examined(model, data)


def _fit(data: Data, settings: Settings, extras: Extras, watch: Watch, scored: bool) -> Model:
    weighed = weigh_classes(data, settings.class_weight)
    if extras.validation is not None:
        extras = replace(extras, validation=weigh_classes(extras.validation, settings.class_weight))

    if settings.solver is None:
        previous = extras.previous
        if previous and previous.record.chosen["solver"] == "auto":
            return train_further(previous, weighed, settings, extras, watch)
        if not previous and not extras.partial:
            return fit_ensemble(weighed, data, settings, extras, watch)
        shape = {"hidden_layer_sizes": previous.members[0].network.sizes[1:-1]} if previous else {}
        settings = settings.with_defaults(STREAM | shape)
    if settings.calibration and (extras.previous or extras.partial):
        raise CeptronError(
            "calibration needs rows that the model has never seen, so not warm_start or "
            "partial_fit."
        )
    if scored or settings.calibration:
        return _fit_and_validate(weighed, data, settings, extras, watch)
    watch.observer.expect((settings.n_init or 1) * (settings.n_members or 1))
    return fit_plain(weighed, settings, extras, watch)


def _fit_and_validate(
    data: Data, plain_data: Data, settings: Settings, extras: Extras, watch: Watch
) -> Model:
    """A named solver's model uses every row, so it is judged by further fits that each leave some
    out.
    """
    if len(data.rows) >= ONE_SPLIT_ROWS:
        parts, method = [splits.hold_out(data, 0.2, settings.seed)], "held out from a second fit"
    else:
        parts = splits.folds(data, 5, settings.seed)
        method = f"{len(parts)}-fold cross-validation"
    watch.observer.expect((len(parts) + 1) * (settings.n_init or 1) * (settings.n_members or 1))

    def fit_in_turn(rows: np.ndarray, fits_left: int) -> Model:
        now = time.monotonic()
        return fit_plain(
            data.take(rows),
            settings,
            extras,
            replace(watch, deadline=now + (watch.deadline - now) / fits_left),
        )

    model = fit_in_turn(data.rows, len(parts) + 1)
    scores, estimated, baseline = [], [], []
    linear = Settings({}, settings.seed, LBFGS(), hidden_layer_sizes=(), alpha=1.0, max_iter=60)
    for done, (fitted, held) in enumerate(parts):
        twin = fit_in_turn(fitted, len(parts) - done)
        scores.append(predict.scores(twin, data.table, held))
        estimated.append(predict.from_scores(twin.target, None, scores[-1]))
        baseline.append(
            predict.estimates(
                fit_plain(replace(data, rows=fitted, spill=None), linear, Extras(), Watch()),
                data.table,
                held,
            )
        )
    rows = np.concatenate([held for _, held in parts])
    if settings.calibration and data.labels.task != "numbers":
        weights = data.take(rows).used(data.weights)
        calibration = blend(
            model.target, np.concatenate(scores)[None], data.values[rows], weights, np.ones(1), True
        )[1]
        model = replace(model, calibration=calibration)
        estimated = [predict.from_scores(model.target, calibration, part) for part in scores]
    judged = plain_data.take(rows)
    return validated(
        model,
        judged,
        np.concatenate(estimated),
        np.concatenate(baseline),
        method + splits.manner(data),
    )

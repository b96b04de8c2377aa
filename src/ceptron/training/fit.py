"""The way into training, for the estimators and the command alike."""

import time
from dataclasses import replace

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.inference.predict import estimates
from ceptron.inference.scoring import score
from ceptron.model.model import Model
from ceptron.solvers import Adam
from ceptron.training import splits
from ceptron.training.data import Data, weigh_classes
from ceptron.training.loop import Observer, Watch
from ceptron.training.plain import Extras, fit_plain
from ceptron.training.settings import Settings

ONE_SPLIT_ROWS = 2500  # from here on, a fifth of the rows is enough to judge a model


def fit_model(data: Data, settings: Settings, extras: Extras | None = None, observer: Observer | None = None) -> Model:
    extras = extras or Extras()
    if extras.partial and (settings.early_stopping or settings.class_weight == "balanced"):
        raise CeptronError(
            "partial_fit sees one chunk at a time, so it supports neither early_stopping nor class_weight='balanced'. "
            "Stop in your own loop, and give the class weights as a dictionary."
        )
    watch = Watch(observer or Observer(), time.monotonic() + (settings.time_limit or np.inf))
    data = weigh_classes(data, settings.class_weight)
    if extras.validation is not None:
        extras = replace(extras, validation=weigh_classes(extras.validation, settings.class_weight))
    if settings.solver is None:
        settings = _one_sound_network(data, settings, extras.partial)
    return fit_plain(data, settings, extras, watch)


def _one_sound_network(data: Data, settings: Settings, partial: bool) -> Settings:
    steps_per_epoch = -(-len(data.rows) // 128)
    defaults = {
        "solver": Adam(beta_2=0.95, schedule="constant" if partial else "cosine"),
        "hidden_layer_sizes": (128, 128),
        "learning_rate_init": 0.002 if partial else 0.005,
        "batch_size": 128,
        "dropout": 0.15,
        "tol": 0,
        "max_iter": int(np.clip(4000 // steps_per_epoch, 10, 1000)),
    }
    return replace(
        settings, preprocessing="robust" if settings.preprocessing == "auto" else settings.preprocessing
    ).with_defaults(defaults)


def fit_scored(data: Data, settings: Settings, observer: Observer) -> Model:
    """A model with a score on rows that it did not fit: it is trained again without some rows, to predict those."""
    if len(data.rows) >= ONE_SPLIT_ROWS:
        parts, method = [splits.hold_out(data, 0.2, settings.seed)], "held out from a second fit"
    else:
        parts = splits.folds(data, 5, settings.seed)
        method = f"{len(parts)}-fold cross-validation"
    observer.expect((len(parts) + 1) * (settings.n_init or 1))
    if settings.time_limit:
        settings = replace(settings, time_limit=settings.time_limit / (len(parts) + 1))
    model = fit_model(data, settings, observer=observer)
    estimated = [
        estimates(fit_model(data.take(fitted), settings, observer=observer), data.table, held) for fitted, held in parts
    ]
    rows = np.concatenate([held for _, held in parts])
    weights, groups = (None if array is None else array[rows] for array in (data.weights, data.groups))
    result = score(
        model.target, np.concatenate(estimated), data.values[rows], method + splits.manner(data), weights, groups
    )
    return replace(model, record=replace(model.record, score=result))

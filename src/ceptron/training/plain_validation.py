"""Scoring and calibrating a named solver's model, by further fits that each leave some rows out."""

from dataclasses import replace

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.evaluation import splits
from ceptron.evaluation.judge import validated
from ceptron.evaluation.linear import best_linear
from ceptron.evaluation.rates import HeldLogits, at_the_rates, has_rates
from ceptron.evaluation.splits import Split
from ceptron.evaluation.stacking import calibrate
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.target import Target
from ceptron.training.callbacks import Callbacks
from ceptron.training.cross_fitting import CrossFit, FoldFit, cross_fit
from ceptron.training.ensemble.effort import FOLDS
from ceptron.training.ensemble.plan import linear_plan
from ceptron.training.ensemble.trainer import Trainer
from ceptron.training.plain import fit_plain, network_count
from ceptron.training.settings import FitParameters, Settings

ONE_SPLIT_ROWS = 2500  # from here on, one fold holds out enough rows to judge a model


def fit_plain_validated(
    data: Dataset, settings: Settings, parameters: FitParameters, callbacks: Callbacks
) -> Model:
    """Fit a named solver's model on every row, and judge it by cross-fitting its like."""
    if data.all_times is not None:
        folds = splits.forecasts(data)
        method = f"{len(folds)}-fold cross-validation"
    elif data.n_units >= ONE_SPLIT_ROWS and not splits.has_few_groups(data):
        folds = [splits.hold_out(data, 1 / FOLDS, settings.seed)]
        method = "rows held out from a second fit"
    else:
        folds = splits.folds(data, FOLDS, settings.seed)
        method = f"{len(folds)}-fold cross-validation"

    def fit(rows: np.ndarray, fits_left: int) -> Model:
        own_time = callbacks.within(callbacks.seconds_left / fits_left)
        return fit_plain(data.take(rows), settings, parameters, own_time)

    def learner(k: int, fold: Split) -> FoldFit[Target]:
        twin = fit(fold.fitted, len(folds) - k)
        return FoldFit(twin.target, predict.logits(twin, data.table, fold.held))

    callbacks.observer.expect((len(folds) + 1) * network_count(settings))
    model, [twins] = fit(data.rows, len(folds) + 1), cross_fit([learner], folds)
    held, logits = data.take(twins.held_rows), twins.held_outputs
    if settings.calibration and data.labels.task != "regression":
        model = replace(model, calibration=calibrate(model.target, held, logits))
    if has_rates(model):
        model = at_the_rates(model, data, HeldLogits(held.rows, logits))
    linear = _linear_estimates(replace(data, spill=None), settings, folds, held.rows)
    method += splits.manner(data)
    return validated(model, data, held, _estimates(model, twins), method, linear)


def _estimates(model: Model, twins: CrossFit[Target]) -> np.ndarray:
    """Decode held-out logits by the model's calibration, or else by each twin's own scale."""
    if model.calibration:
        return predict.from_logits(model.target, model.calibration, twins.held_outputs)
    return np.vstack(
        [predict.from_logits(own, None, logits) for own, logits in twins.fits.values()]
    )


def _linear_estimates(
    data: Dataset, settings: Settings, folds: list[Split], rows: np.ndarray
) -> np.ndarray:
    """Give the out-of-fold estimates of the default's best linear member for these rows."""
    own = Settings({}, settings.seed, n_jobs=settings.n_jobs)
    if data.labels.task == "regression":  # the baseline must estimate the same statistic
        loss = settings.loss if settings.level else "squared_error"
        own = replace(own, loss=loss, level=settings.level)
    trainer = Trainer(linear_plan(data, own, folds), data, None, own, Callbacks())
    trainer.fit_folds(baselines := trainer.candidates(), len(folds))
    held, logits = trainer.out_of_fold(baselines)
    return best_linear(trainer.plan.target, held, logits).estimates[
        np.searchsorted(held.rows, rows)
    ]

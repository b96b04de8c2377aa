"""The way into training, for the estimators and the command alike."""

from dataclasses import replace
from functools import partial

from ceptron.base.errors import CeptronError
from ceptron.data.dataset import Dataset
from ceptron.data.magnitudes import check_magnitudes
from ceptron.evaluation.judge import examined, with_baseline
from ceptron.evaluation.unusual import admitting, bare_reference, stream_reference, with_reference
from ceptron.leakage import without_leaks
from ceptron.leakage.training_rows import with_row_hashes
from ceptron.model.engines import load_kernels
from ceptron.model.model import Model
from ceptron.parallel.cluster import share, sharing
from ceptron.parallel.threads import working
from ceptron.solvers.adam import Adam
from ceptron.training.callbacks import Callbacks
from ceptron.training.cleaning import train_cleaned
from ceptron.training.ensemble.fit import fit_ensemble
from ceptron.training.fine_tuning import continue_ensemble
from ceptron.training.plain import fit_plain, fit_plain_and_judge, network_count
from ceptron.training.settings import FitParameters, Settings, refuse_change
from ceptron.training.truth_tables import is_truth_table, with_truth_table_notices

# One network for a stream of chunks, whose length is unknown.
STREAM = {"solver": Adam(beta_2=0.95), "learning_rate_init": 0.002, "batch_size": 32}
STREAM_LAYERS = (128, 128)


def fit_model(
    data: Dataset,
    settings: Settings,
    parameters: FitParameters | None = None,
    callbacks: Callbacks | None = None,
    scored: bool = False,
) -> Model:
    """With `scored`, even a named solver's model gets a score on rows that it did not fit."""
    parameters, callbacks = parameters or FitParameters(), callbacks or Callbacks()
    _check_combination(settings, parameters)
    check_magnitudes(data)
    previous = parameters.previous
    fresh = not previous and not parameters.partial
    judging = fresh and (settings.solver is None or scored or bool(settings.calibration))
    if judging or settings.early_stopping or settings.validation_fraction:
        data = without_leaks(data)
    data = data.with_class_weight(settings.class_weight)
    if parameters.validation:
        parameters = replace(
            parameters, validation=parameters.validation.with_class_weight(settings.class_weight)
        )
    if previous:
        parameters = replace(parameters, previous=with_baseline(previous, data))
    if settings.time_limit:
        load_kernels()  # a first compilation must not use up the time
        callbacks = callbacks.within(settings.time_limit)

    given = data  # with any rows that screening leaves out
    with working(settings.n_jobs), sharing():
        share(data.table)
        train = partial(_train, settings=settings, parameters=parameters, scored=scored)
        if judging:
            model, data = train_cleaned(train, data, settings, callbacks)
        elif previous:
            model = replace(train(data, callbacks), reference=previous.reference)
            model = admitting(model, data.table, data.rows)
        elif parameters.trial:
            return train(data, callbacks).stamped("trained")
        elif parameters.partial:
            model = replace(train(data, callbacks), reference=stream_reference(data))
        elif settings.preprocessing is None:
            model = replace(train(data, callbacks), reference=bare_reference(data))
        else:
            model = with_reference(train(data, callbacks), data, thorough=False)
        model = with_row_hashes(model, given)
        model = model.stamped("trained further" if previous else "trained", previous)
        if parameters.partial:
            return model
        model = examined(model, data)
        return with_truth_table_notices(model, data) if is_truth_table(data) else model


def _check_combination(settings: Settings, parameters: FitParameters) -> None:
    if parameters.partial and (settings.early_stopping or settings.class_weight == "balanced"):
        raise CeptronError(
            "partial_fit sees one chunk at a time, so it supports neither early_stopping nor "
            "class_weight='balanced'. Stop in your own loop, and give the class weights as a "
            "dictionary."
        )
    if parameters.previous and settings.level not in (None, parameters.previous.target.level):
        refuse_change(settings.level_argument)
    if parameters.previous and parameters.has_start:
        raise CeptronError(
            "coef_init and intercept_init cannot be combined with warm_start on a fitted model."
        )


def _train(
    data: Dataset, callbacks: Callbacks, settings: Settings, parameters: FitParameters, scored: bool
) -> Model:
    previous = parameters.previous
    if settings.solver is None:
        if previous and previous.record.chosen["solver"] == "auto":
            return continue_ensemble(previous, data, settings, parameters, callbacks)
        if not previous and not parameters.partial:
            return fit_ensemble(data, settings, parameters, callbacks)
        if settings.effort != Settings.effort:
            raise CeptronError(
                "effort sets how much the default ensemble spends, but this trains one network. "
                "Leave out effort, or start with fit."
            )
        hidden = previous.members[0].network.sizes[1:-1] if previous else STREAM_LAYERS
        settings = settings.with_defaults(**STREAM, hidden_layer_sizes=hidden)
    if settings.calibration and (previous or parameters.partial):
        raise CeptronError(
            "calibration needs rows that the model has never seen, so not warm_start or "
            "partial_fit."
        )
    if scored or settings.calibration:
        return fit_plain_and_judge(data, settings, parameters, callbacks)
    callbacks.observer.expect(network_count(settings))
    return fit_plain(data, settings, parameters, callbacks)

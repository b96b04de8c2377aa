"""`adapt`: moving a model by a few newly labelled rows, as far as cross-validation supports."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.errors import Notice, listing
from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.per_row import ClassWeight
from ceptron.evaluation import splits
from ceptron.evaluation.judge import judged, with_baseline, with_training_rmses
from ceptron.evaluation.metrics import each_target, metric_of
from ceptron.evaluation.splits import Split
from ceptron.evaluation.stacking import NegativeLogLikelihood, least_smoothing
from ceptron.evaluation.unusual import admitting
from ceptron.export.quantised import stored_like
from ceptron.leakage import without_leaks
from ceptron.leakage.training_rows import with_row_hashes
from ceptron.model import predict
from ceptron.model.engines import engine_for
from ceptron.model.model import Calibration, Model
from ceptron.model.network import Network
from ceptron.training.callbacks import Callbacks
from ceptron.training.cross_fitting import FoldFit, cross_fit
from ceptron.training.ensemble.members.network import MemberAdam
from ceptron.training.fine_tuning import GENTLE, fine_tune
from ceptron.training.loop import Stopping
from ceptron.training.network import TrainingSpec

CORRECTIONS = ("none", "bias", "slope and bias")
STEPS = (0, 3, 12, 50, 200)  # of fine-tuning, each about four times the last
FOLDS = 4  # bounds the cost, since each is fine-tuned
LOGIT_PRIOR = 2.0  # the deviation of a class's bias, without which a few rows would drive it far


def adapt_model(
    model: Model, data: Dataset, class_weight: ClassWeight | None, n_jobs: int | None = None
) -> Model:
    """Apply the correction and the fine-tuning that do best on the new rows, cross-validated."""
    split = not model.record.stated_independent
    data = without_leaks(data, split).with_class_weight(class_weight)
    absent = _absent_classes(data)
    if absent and 2 * len(absent) >= len(data.labels.classes):
        return _left_alone(model, data, absent).stamped("adapted", model)
    model = with_baseline(replace(model, target=model.target.admitting(data.y)), data)
    model = replace(model, members=tuple(replace(member, state=None) for member in model.members))
    folds = splits.folds(data, FOLDS, model.record.seed)

    def correcting(name: str, k: int, fold: Split) -> FoldFit[Model]:
        return tested(_corrected(model, data.take(fold.fitted), name), fold)

    def stepping(before: list[Model], steps: int, k: int, fold: Split) -> FoldFit[Model]:
        return tested(_stepped(before[k], data.take(fold.fitted), steps, n_jobs), fold)

    def tested(own: Model, fold: Split) -> FoldFit[Model]:
        return FoldFit(own, predict.logits(own, data.table, fold.held))

    # A bias would only learn to rule out the classes that the new rows lack.
    corrections = CORRECTIONS[:1] if absent else CORRECTIONS
    corrected = cross_fit([partial(correcting, name) for name in corrections], folds)
    held = data.take(corrected[0].held_rows)
    target = model.target
    nll = NegativeLogLikelihood(target, held)
    # Each of several targets has noise of its own size.
    each = each_target(target, held) if target.separable else ()
    likelihoods = {at: (NegativeLogLikelihood(own, rows), known) for at, own, rows, known in each}

    def cost(logits: np.ndarray) -> float:
        gains = predict.calibrated(model.calibration, logits) - model.target.baseline_logits()
        if not likelihoods:
            return nll(gains.ravel())
        return sum(own(gains[known, at]) for at, (own, known) in likelihoods.items())

    # Each further freedom costs 1, or a few lucky rows would undo what many taught.
    logits = {(name, 0): own.held_outputs for name, own in zip(corrections, corrected, strict=True)}
    regression = data.labels.task == "regression"
    freedoms = target.width
    costs = {key: cost(own) + at * freedoms for at, (key, own) in enumerate(logits.items())}

    # Numbers are fine-tuned after their bias, if that helps: few steps cannot move them far.
    start = int(np.argmin(list(costs.values())[:2])) if regression else 0
    stage = corrected[start]
    for number, (done, wanted) in enumerate(pairwise(STEPS), 1):
        [stage] = cross_fit([partial(stepping, stage.kept, wanted - done)], folds)
        key = (corrections[start], wanted)
        logits[key] = stage.held_outputs
        costs[key] = cost(logits[key]) + start * freedoms + number

    correction, steps = best = min(costs, key=costs.__getitem__)
    tuned = _corrected(model, data, correction)
    tuned = _stepped(tuned, data, steps, n_jobs) if steps else tuned
    members = tuple(
        replace(old, network=new.network)
        for old, new in zip(model.members, tuned.members, strict=True)
    )
    how = {"adapted_on_rows": len(held.rows), "correction": correction, "adaptation_steps": steps}
    calibration = _humbled(model, held, logits[best])
    adapted = replace(
        admitting(model, data.table, data.rows), members=members, calibration=calibration
    )
    adapted = with_row_hashes(adapted, data)
    adapted = with_training_rmses(adapted.stamped("adapted", model), data).with_record(
        chosen=model.record.chosen | how, notices=(*data.notices, *_absence_notices(absent))
    )
    estimates = predict.from_logits(model.target, calibration, logits[best])
    return judged(
        adapted, held, estimates, "cross-validation on the new rows" + splits.manner(data)
    )


def _humbled(model: Model, held: Dataset, logits: np.ndarray) -> Calibration | None:
    """Set the label smoothing by the new rows, since the old ones no longer vouch for it."""
    if model.labels.task == "regression":
        return model.calibration
    old = model.calibration or Calibration(1.0, np.zeros(model.target.width))
    choices = [
        replace(old, smoothing=float(one)) for one in np.geomspace(least_smoothing(held), 0.9, 12)
    ]

    def loss(calibration: Calibration) -> float:
        estimates = predict.from_logits(model.target, calibration, logits)
        losses = metric_of(model.target).row_losses(estimates, held.y)
        return float(np.average(losses, weights=held.loss_weight))

    return min(choices, key=loss)


def _corrected(model: Model, data: Dataset, correction: str) -> Model:
    """Fit a bias, or a slope and a bias, for each output: the routine update of a calibration.

    They go into the members' last layers, so that the model keeps its form.
    """
    if correction == "none":
        return model
    logits = predict.calibrated(model.calibration, predict.logits(model, data.table, data.rows))
    slopes, biases = _best_line(model, data, logits, correction == "slope and bias")
    if model.calibration:  # which comes after the members
        biases = (biases + (slopes - 1) * model.calibration.shift) / model.calibration.scale
    members = (
        replace(one, network=stored_like(one.followed_by(slopes, biases).network, one.network))
        for one in model.members
    )
    return replace(model, members=tuple(members))


def _best_line(
    model: Model, data: Dataset, logits: np.ndarray, sloped: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Find the slopes and biases of the logits that give the model's own loss its least value."""
    from scipy.optimize import minimize

    target, width = model.target, model.target.width
    engine = engine_for(Network.zeros((width, width), (target.activation,)), target)
    # Centred, the slope does not disturb the bias.
    center = logits.mean(axis=0)
    block = Block.of(logits - center, target.encode(data.y), data.loss_weight)
    prior = 0 if data.labels.task == "regression" else 1 / LOGIT_PRIOR**2 / len(data.rows)

    def cost(change: np.ndarray) -> tuple[float, np.ndarray]:
        engine.write(np.append(np.diag(1 + change[:width]), center + change[width:]))
        loss, gradient = engine.gradient([block])
        gradient = np.append(sloped * gradient[: -width : width + 1], gradient[-width:])
        return loss + prior * change @ change / 2, gradient + prior * change

    options = {"ftol": 1e-12, "gtol": 1e-7, "maxiter": 100}
    change = minimize(cost, np.zeros(2 * width), jac=True, method="L-BFGS-B", options=options).x
    return 1 + change[:width], change[width:] - change[:width] * center


def _stepped(model: Model, data: Dataset, steps: int, n_jobs: int | None) -> Model:
    """Fine-tune every member for so many steps."""
    batch_size = max(64, len(data.rows) // 3 + 1)
    epochs = ceil_div(steps, ceil_div(len(data.rows), batch_size))
    spec = TrainingSpec(MemberAdam(schedule="constant", pace=GENTLE), Stopping(epochs), batch_size)
    pairs = zip(
        fine_tune(model, data, spec, n_jobs, Callbacks()).members, model.members, strict=True
    )
    members = (replace(new, network=stored_like(new.network, old.network)) for new, old in pairs)
    return replace(model, members=tuple(members))


def _left_alone(model: Model, data: Dataset, absent: list[object]) -> Model:
    """Decline rows of too few classes, which would teach it those and could not show the harm."""
    text = (
        f"The model was left as it was: the new rows have none of the classes {listing(absent)}, "
        "so adapting to them would likely make it worse. Add a few rows of every class."
    )
    how = {"adapted_on_rows": 0, "correction": "none", "adaptation_steps": 0}
    notices = (*data.notices, Notice("absent classes", text))
    return model.with_record(chosen=model.record.chosen | how, notices=notices)


def _absent_classes(data: Dataset) -> list[object]:
    if data.labels.task != "classification":
        return []
    present = np.unique(data.y)
    return [label for code, label in enumerate(data.labels.classes) if code not in present]


def _absence_notices(absent: list[object]) -> list[Notice]:
    if not absent:
        return []
    text = (
        f"The new rows have none of the classes {listing(absent)}, so the model may now "
        "overlook them."
    )
    return [Notice("absent classes", text)]

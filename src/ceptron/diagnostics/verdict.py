"""The verdict in plain words: what is wrong with a model, if anything, and what to do next."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ceptron.base.errors import listing
from ceptron.diagnostics.evidence import Evidence
from ceptron.model.record import Score

MATERIAL = 0.1  # a difference in error worth a remark, as a share of the error of guessing
WIDE_GAP = 0.2
REPEATS = 0.6


@dataclass(frozen=True)
class Finding:
    cause: str
    headline: str
    evidence: str
    advice: str


def _relative(score: Score, error: float) -> float:
    """An error as a share of that of guessing; squared for numbers, so that it is the variance left
    unexplained.
    """
    return (error / max(score.guess_error, 1e-300)) ** (2 if score.metric == "rmse" else 1)


def _beats_guessing(score: Score) -> bool:
    if score.metric == "rmse":
        return score.high < score.guess
    return (
        score.low > score.guess
        or score.details["log_loss"] < 0.95 * score.details["guess_log_loss"]
    )


def _clearly_better(better: Score | None, error: float, found: Evidence) -> bool:
    if better is None:
        return False
    margin = np.hypot(better.high - better.low, found.score.high - found.score.low) / 2
    return (
        error - better.error > margin
        and _relative(found.score, error) - _relative(found.score, better.error) > MATERIAL
    )


def _leak(found: Evidence) -> Finding | None:
    if found.leak is None:
        return None
    return Finding(
        "leak",
        f"Possible leak: the column {found.leak!r} gives the target away",
        "That column alone predicts the target almost perfectly, and all the others together do "
        "not.",
        "If it is derived from the target, or is not known when you predict, train again with "
        "--ignore on it.",
    )


def _repeats(found: Evidence) -> Finding | None:
    if found.repeats < REPEATS:
        return None
    return Finding(
        "repeats",
        "Repeats: the same specimen is probably on both sides of the split",
        f"{found.repeats:.0%} of the rows sit in tight sets of near copies, so the score may "
        "reward memory.",
        "Add a column that names the specimen, train again with --group on it, and keep test "
        "specimens apart too.",
    )


def _drift(found: Evidence) -> Finding | None:
    earlier, score = found.model.record.score, found.score
    worse = not found.seen and _clearly_better(earlier, score.error, found)
    shifted = found.drift is not None and found.drift.drifted
    if not shifted and not (worse and found.repeats < REPEATS):
        return None
    evidence = (
        f"{found.drift!r} "
        if shifted
        else "The inputs look alike, but their link to the target has changed. "
    )
    if earlier is not None:
        evidence += (
            f"The {score.name} is {score.spell(score.value)} here, and was "
            f"{score.spell(earlier.value)} in validation."
        )
    advice = (
        "Label a few of these rows and run ceptron adapt, or train again on recent rows, with "
        "--time to validate."
    )
    return Finding(
        "drift", "Drift: these rows differ from the training rows", evidence.strip(), advice
    )


def _underfitting(found: Evidence) -> Finding | None:
    fitted, score, probe = found.model.record.training_error, found.score, found.probe
    if (
        fitted is None
        or probe is None
        or not _clearly_better(probe, min(fitted, score.error), found)
    ):
        return None
    return Finding(
        "underfitting",
        "Underfitting: a larger or longer-trained network would do better",
        f"Even on its training rows its {score.name} is {score.spell(score.from_error(fitted))}, "
        f"while a quick default model reaches {score.spell(probe.value)} on held-out rows of this "
        "table.",
        "Add hidden units or epochs, lower alpha, or train with the default settings.",
    )


def _noise(found: Evidence) -> Finding | None:
    earlier = found.model.record.score
    if not found.honest or any(
        s is not None and _beats_guessing(s) for s in (found.score, found.probe, earlier)
    ):
        return None
    score = found.score
    return Finding(
        "noise",
        "No better than guessing: the target looks like noise to these columns",
        f"The {score.name} is {score.spell(score.value)}, and guessing gives "
        f"{score.spell(score.guess)}.",
        "Do not use this model. Check the target column, then look for more telling inputs, or "
        "many more rows.",
    )


def _overfitting(found: Evidence) -> Finding | None:
    record, score = found.model.record, found.score
    judged = record.score or (
        None if found.drift and found.drift.drifted else score
    )  # drift is a cause of its own
    if record.training_error is None or judged is None or not found.honest:
        return None
    best_case = min(judged.from_error(judged.low), judged.from_error(judged.high))
    gap = _relative(judged, judged.error) - _relative(judged, record.training_error)
    # The default ensemble fits its rows closely by design and is calibrated afterwards, so it gets
    # more room.
    if best_case <= record.training_error or gap < WIDE_GAP * (
        3 if record.chosen.get("solver") == "auto" else 1
    ):
        return None
    return Finding(
        "overfitting",
        "Overfitting: more rows would help",
        f"The {score.name} is {score.spell(score.from_error(record.training_error))} on its "
        f"training rows, but {score.spell(judged.value)} on others.",
        "Add rows. Failing that, raise alpha, use fewer hidden units, stop early, or try solver "
        "bayes.",
    )


def _imbalance(found: Evidence) -> Finding | None:
    target = found.model.target
    if target.labels.task != "classification":
        return None
    right, missed = found.estimated.argmax(axis=1) == found.values, {}
    shares = target.with_baseline(found.values, None).baseline
    for k, name in enumerate(target.labels.classes):
        own = found.values == k
        if 5 * shares[k] <= shares.max() and own.sum() >= 3 and right[own].mean() < 0.5:
            missed[name] = right[own].mean()
    if not missed:
        return None
    return Finding(
        "imbalance",
        "Imbalance: rare classes are mostly missed",
        f"It finds only {np.mean(list(missed.values())):.0%} of the rows of {listing(missed)}, "
        "which accuracy hides.",
        "Train again with --class-weight balanced, act on a lower probability, or collect more "
        "of the rare rows.",
    )


def _untested(found: Evidence) -> Finding | None:
    if found.honest:
        return None
    return Finding(
        "untested",
        "Not tested: these are the rows that the model was trained on",
        "A score on them says nothing about new rows, and no rows were held out in training.",
        "Make the report on other labelled rows, or train with the command, which holds rows out.",
    )


CHECKS: tuple[Callable[[Evidence], Finding | None], ...] = (
    _untested,
    _leak,
    _repeats,
    _drift,
    _noise,
    _underfitting,
    _overfitting,
    _imbalance,
)


def findings(found: Evidence) -> list[Finding]:
    """The gravest first. It is empty for a healthy model."""
    results = {finding.cause: finding for check in CHECKS if (finding := check(found))}
    if (
        "noise" in results
    ):  # memorised noise is no separate fault, but a rare class may be all that hides the signal
        results.pop("overfitting", None)
    if "drift" in results:  # it loses classes whatever their size
        results.pop("imbalance", None)
    return list(results.values())

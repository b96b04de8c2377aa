"""The verdict in plain words: what is wrong with a model, if anything, and what to do next."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ceptron.base.errors import listing
from ceptron.diagnostics.evidence import Evidence
from ceptron.evaluation.judge import MANY_REPEATS, too_few_to_tell
from ceptron.evaluation.suspects import naming
from ceptron.model.record import Score, extent, unexplained

MATERIAL = 0.1  # a difference in error worth a remark, as a share of the dummy baseline's error
WIDE_GAP = 0.2  # between training and held-out error, likewise
WIDE_ENSEMBLE_GAP = 0.6  # the default ensemble fits closely by design, and is calibrated afterwards
RARE = 5  # times fewer rows than the commonest class

Cause = Literal[
    "untested",
    "leak",
    "repeats",
    "neighbours",
    "suspects",
    "few rows",
    "drift",
    "noise",
    "underfitting",
    "overfitting",
    "imbalance",
]


@dataclass(frozen=True)
class Finding:
    cause: Cause
    headline: str
    evidence: str
    advice: str


def findings(evidence: Evidence) -> list[Finding]:
    """The gravest first. It is empty for a healthy model."""
    noise, drift = _noise(evidence), _drift(evidence)
    spoiled = _spoils_score(evidence)  # which then explains a poor one
    found = [
        _untested(evidence),
        _leak(evidence),
        _repeats(evidence),
        _neighbours(evidence),
        _suspects(evidence),
        drift,
        None if spoiled else noise,
        None if spoiled else _underfitting(evidence),
        None if noise or spoiled else _overfitting(evidence),  # memorised noise is no other fault
        None if drift else _imbalance(evidence),  # drift loses classes whatever their size
    ]
    return [finding for finding in found if finding]


def _untested(evidence: Evidence) -> Finding | None:
    if evidence.out_of_sample:
        return None
    return Finding(
        "untested",
        "Not tested: these are the rows that the model was trained on",
        "A score on them says nothing about new rows, and no rows were held out in training.",
        "Make the report on other labelled rows, or train with the command, which holds rows out.",
    )


def _leak(evidence: Evidence) -> Finding | None:
    if evidence.leak is None:
        return None
    return Finding(
        "leak",
        f"Possible leak: the column {evidence.leak!r} gives the target away",
        "That column alone predicts the target almost perfectly, "
        "and all the others together do not.",
        "If it is derived from the target, or is not known when you predict, "
        "train again with --ignore on it.",
    )


def _repeats(evidence: Evidence) -> Finding | None:
    if evidence.repeat_share < MANY_REPEATS:
        return None
    return Finding(
        "repeats",
        "Repeats: the same specimen is probably on both sides of the split",
        f"{evidence.repeat_share:.0%} of the rows sit in tight sets of near copies, "
        "so the score may reward memory.",
        "Add a column that names the specimen, train again with --group on it, "
        "and keep test specimens apart too.",
    )


def _neighbours(evidence: Evidence) -> Finding | None:
    """Of the model's own validation. New rows speak for themselves."""
    score, record = evidence.score, evidence.model.record
    if score is not record.score or all(one.code != "neighbours" for one in record.notices):
        return None
    text = "Each held-out row had fitted rows beside it that are much like it."
    if "on_blocks" in score.details:
        text += (
            f" On blocks of rows the {score.name} is {score.spell(score.details['on_blocks'])}, "
            f"not {score.spell(score.value)}."
        )
    return Finding(
        "neighbours",
        "The score flatters: neighbouring rows are alike",
        text,
        "Train again with --group on the recording or specimen of each row, or with --time.",
    )


def _suspects(evidence: Evidence) -> Finding | None:
    gross = [one for one in evidence.suspects if one.gross]
    if not gross:
        return None
    fate = "That distorts the score." if _spoils_score(evidence) else "Training left that out."
    return Finding(
        "suspects",
        "Suspect rows: a few values look wrong",
        f"{' '.join(naming(gross))} {fate}",
        "Check each against your records, and correct or remove it. Rows count from 1.",
    )


def _spoils_score(evidence: Evidence) -> bool:
    return any(one.gross and not one.left_out for one in evidence.suspects)


def _drift(evidence: Evidence) -> Finding | None:
    score, validated, of = evidence.score, evidence.model.record.score, ""
    if validated and (names := [name for name in score.targets if name in validated.targets]):
        now, before = score.targets, validated.targets
        name = max(names, key=lambda name: now[name].error / max(before[name].error, 1e-300))
        score, validated, of = now[name], before[name], f" of {name!r}"
    fallen = not evidence.seen and validated and _clearly_better(validated, score.error, score)
    if evidence.drift:
        text = repr(evidence.drift)
    elif fallen and evidence.repeat_share < MANY_REPEATS:
        text = "The inputs look alike, but their link to the target has changed."
    else:
        return None
    if validated:
        text += (
            f" The {score.name}{of} is {score.spell(score.value)} here, "
            f"and was {score.spell(validated.value)} in validation."
        )
    return Finding(
        "drift",
        "Drift: these rows differ from the training rows",
        text,
        "Label a few of these rows and run ceptron adapt, "
        "or train again on recent rows, with --time to validate.",
    )


def _noise(evidence: Evidence) -> Finding | None:
    score = evidence.score
    others = filter(None, [evidence.probe, evidence.model.record.score])
    learnable = any(map(_beats_baseline, others))
    if not evidence.out_of_sample or _beats_baseline(score):
        return None
    if too_few_to_tell(score) and not (evidence.seen and learnable):
        return Finding(
            "few rows",
            "So few rows cannot tell how good the model is",
            f"The score rests on {extent(score)}, too few to show that it beats guessing.",
            "Make the report on more labelled rows before you rely on the model.",
        )
    if learnable:
        return None
    return Finding(
        "noise",
        "No better than guessing: the target looks like noise to these columns",
        f"The {score.name} is {score.spell(score.value)}, "
        f"and guessing gives {score.spell(score.guess)}.",
        "Do not use this model. "
        "Check the target column, then look for more telling inputs, or many more rows.",
    )


def _underfitting(evidence: Evidence) -> Finding | None:
    score, probe = evidence.score, evidence.probe
    training_error = evidence.model.record.training_error
    if training_error is None or probe is None:
        return None
    if not _clearly_better(probe, min(training_error, score.error), score):
        return None
    return Finding(
        "underfitting",
        "Underfitting: a larger or longer-trained network would do better",
        f"Even on its training rows its {score.name} is "
        f"{score.spell(score.from_error(training_error))}, while a quick default model reaches "
        f"{score.spell(probe.value)} on held-out rows of this table.",
        "Add hidden units or epochs, lower --alpha, or train with the default settings.",
    )


def _overfitting(evidence: Evidence) -> Finding | None:
    record = evidence.model.record
    training_error = record.training_error
    drift_explains_it = evidence.drift and not record.score
    if training_error is None or drift_explains_it or not evidence.out_of_sample:
        return None
    score = record.score or evidence.score
    least_error = min(score.from_error(score.low), score.from_error(score.high))
    gap = unexplained(score.error, score) - unexplained(training_error, score)
    wide = WIDE_ENSEMBLE_GAP if record.chosen.get("solver") == "auto" else WIDE_GAP
    if least_error <= training_error or gap < wide:
        return None
    return Finding(
        "overfitting",
        "Overfitting: more rows would help",
        f"The {score.name} is {score.spell(score.from_error(training_error))} on its training "
        f"rows, but {score.spell(score.value)} on others.",
        "Add rows. "
        "Failing that, raise --alpha, use fewer hidden units, stop early, or try --solver bayes.",
    )


def _imbalance(evidence: Evidence) -> Finding | None:
    model, y = evidence.model, evidence.y
    if model.labels.task != "classification":
        return None
    right = evidence.estimates.argmax(axis=1) == y
    priors = model.target.with_baseline(y, None).dummy
    recalls = {}
    for k, name in enumerate(model.labels.classes):
        found = right[y == k]
        if RARE * priors[k] <= priors.max() and len(found) >= 3 and found.mean() < 0.5:
            recalls[name] = found.mean()
    if not recalls:
        return None
    return Finding(
        "imbalance",
        "Imbalance: rare classes are mostly missed",
        f"It finds only {np.mean(list(recalls.values())):.0%} of the rows of {listing(recalls)}, "
        "which accuracy hides.",
        "Train again with --class-weight balanced, act on a lower probability, "
        "or collect more of the rare rows.",
    )


def _beats_baseline(score: Score) -> bool:
    if score.metric != "accuracy":
        return score.high < score.guess
    details = score.details
    return score.low > score.guess or details["log_loss"] < 0.95 * details["guess_log_loss"]


def _clearly_better(rival: Score, error: float, score: Score) -> bool:
    """Whether the rival beats `error` by more than chance, and by enough to matter."""
    margin = math.hypot(rival.high - rival.low, score.high - score.low) / 2
    gain = unexplained(error, score) - unexplained(rival.error, score)
    return error - rival.error > margin and gain > MATERIAL

"""The verdict in plain words: what is wrong with a model, if anything, and what to do next."""

import math
from dataclasses import dataclass, field

import numpy as np

from ceptron.base.errors import Notice, listing
from ceptron.base.remedies import remedy
from ceptron.diagnostics.evidence import Evidence
from ceptron.evaluation.judge import too_few_to_tell
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.suspects import naming
from ceptron.model.record import Score, extent

# Rules of thumb, which docs/report.md states. The first three are shares of the error of guessing.
MATERIAL = 0.1  # a smaller difference in error is not worth a remark
WIDE_GAP = 0.2  # between the training error and the held-out error
WIDE_ENSEMBLE_GAP = 0.6  # the default ensemble fits closely by design, and is calibrated afterwards
RARE = 5  # a rare class has this many times fewer rows than the commonest


@dataclass(frozen=True)
class Finding(Notice):
    """A fault of a model. Its code is the cause, and its statement the evidence."""

    headline: str = field(kw_only=True)

    def in_words(self) -> dict[str, str]:
        """Return its parts as text, with the advice in the words of the running front end."""
        return {
            "cause": self.code,
            "headline": self.headline,
            "evidence": self.statement,
            "advice": str(self.remedy),
        }


def findings(evidence: Evidence) -> list[Finding]:
    """List the faults that the evidence shows, the gravest first. A healthy model has none."""
    noise, drift = _noise(evidence), _drift(evidence)
    spoiled = _spoils_score(evidence)  # which then explains a poor one
    found = [
        _untested(evidence),
        _leak(evidence),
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
        "A score on them says nothing about new rows, and no rows were held out in training.",
        remedy(
            "Make the report on other labelled rows, or train again with the default settings, "
            "which hold rows out."
        ),
        headline="Not tested: these are the rows that the model was trained on",
    )


def _leak(evidence: Evidence) -> Finding | None:
    if evidence.leak is None:
        return None
    return Finding(
        "leak",
        "That column alone predicts the target almost perfectly, "
        "and all the others together do not.",
        remedy(
            "If it is derived from the target, or is not known when you predict, "
            "train again with {ignore}.",
            ignore=[evidence.leak],
        ),
        {"column": evidence.leak},
        headline=f"Possible leak: the column {evidence.leak!r} gives the target away",
    )


def _suspects(evidence: Evidence) -> Finding | None:
    influential = [one for one in evidence.suspects if one.influential]
    if not influential:
        return None
    fate = "That distorts the score." if _spoils_score(evidence) else "Training left that out."
    return Finding(
        "suspects",
        f"{' '.join(naming(influential))} {fate}",
        remedy("Check each against your records, and correct or remove it. Rows count from 1."),
        {"rows": [one.row + 1 for one in influential]},
        headline="Suspect rows: a few values look wrong",
    )


def _spoils_score(evidence: Evidence) -> bool:
    return any(one.influential and not one.left_out for one in evidence.suspects)


def _drift(evidence: Evidence) -> Finding | None:
    score, validated, of = evidence.score, evidence.model.record.score, ""
    if validated and (names := [name for name in score.targets if name in validated.targets]):
        now, before = score.targets, validated.targets
        name = max(names, key=lambda name: now[name].error / max(before[name].error, 1e-300))
        score, validated, of = now[name], before[name], f" of {name!r}"
    fallen = (
        not evidence.seen and validated and _clearly_better(evidence, validated, score.error, score)
    )
    if evidence.drift:
        text = repr(evidence.drift)
    elif fallen:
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
        text,
        remedy(
            "Label a few of these rows and run adapt on them, "
            "or train again on recent rows, with {times} to validate.",
            times=...,
        ),
        {"columns": evidence.drift.columns if evidence.drift else []},
        headline="Drift: these rows differ from the training rows",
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
            f"The score rests on {extent(score)}, too few to show that it beats guessing.",
            remedy("Make the report on more labelled rows before you rely on the model."),
            {"count": score.groups or score.rows},
            headline="So few rows cannot tell how good the model is",
        )
    if learnable:
        return None
    return Finding(
        "noise",
        f"The {score.name} is {score.spell(score.value)}, "
        f"and guessing gives {score.spell(score.guess)}.",
        remedy(
            "Do not use this model. "
            "Check the target column, then look for more telling inputs, or many more rows."
        ),
        {"value": score.value, "guess": score.guess},
        headline="No better than guessing: the target looks like noise to these columns",
    )


def _underfitting(evidence: Evidence) -> Finding | None:
    score, probe = evidence.score, evidence.probe
    training_error = evidence.model.record.training_error
    if training_error is None or probe is None:
        return None
    if not _clearly_better(evidence, probe, min(training_error, score.error), score):
        return None
    fitted = score.from_error(training_error)
    return Finding(
        "underfitting",
        f"Even on its training rows its {score.name} is {score.spell(fitted)}, while a quick "
        f"default model reaches {score.spell(probe.value)} on held-out rows of this table.",
        remedy("Add hidden units or epochs, lower {alpha}, or train with the default settings."),
        {"fitted": fitted, "reachable": probe.value},
        headline="Underfitting: a larger or longer-trained network would do better",
    )


def _overfitting(evidence: Evidence) -> Finding | None:
    record = evidence.model.record
    training_error = record.training_error
    drift_explains_it = evidence.drift and not record.score
    if training_error is None or drift_explains_it or not evidence.out_of_sample:
        return None
    score = record.score or evidence.score
    least_error = min(score.from_error(score.low), score.from_error(score.high))
    unexplained = metric_of(evidence.model.target).unexplained
    gap = unexplained(score.error, score) - unexplained(training_error, score)
    wide = WIDE_ENSEMBLE_GAP if record.chosen.get("solver") == "auto" else WIDE_GAP
    if least_error <= training_error or gap < wide:
        return None
    fitted = score.from_error(training_error)
    return Finding(
        "overfitting",
        f"The {score.name} is {score.spell(fitted)} on its training rows, "
        f"but {score.spell(score.value)} on others.",
        remedy(
            "Add rows. Failing that, raise {alpha}, use fewer hidden units, stop early, "
            "or try {solver}.",
            solver="bayes",
        ),
        {"fitted": fitted, "value": score.value},
        headline="Overfitting: more rows would help",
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
            recalls[name] = float(found.mean())
    if not recalls:
        return None
    return Finding(
        "imbalance",
        f"It finds only {np.mean(list(recalls.values())):.0%} of the rows of {listing(recalls)}, "
        "which accuracy hides.",
        remedy(
            "Train again with {class_weight}, act on a lower probability, "
            "or collect more of the rare rows.",
            class_weight="balanced",
        ),
        {"recalls": recalls},
        headline="Imbalance: rare classes are mostly missed",
    )


def _beats_baseline(score: Score) -> bool:
    if score.metric != "accuracy":
        return score.high < score.guess
    details = score.details
    return score.low > score.guess or details["log_loss"] < 0.95 * details["guess_log_loss"]


def _clearly_better(evidence: Evidence, rival: Score, error: float, score: Score) -> bool:
    """Tell whether the rival beats `error` by more than chance, and by enough to matter."""
    margin = math.hypot(rival.high - rival.low, score.high - score.low) / 2
    unexplained = metric_of(evidence.model.target).unexplained
    gain = unexplained(error, score) - unexplained(rival.error, score)
    return error - rival.error > margin and gain > MATERIAL

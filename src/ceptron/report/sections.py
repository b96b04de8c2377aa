"""The report's pictures, each with the sentence that says how to read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.profile import evenly
from ceptron.diagnostics import discriminant, sensitivity
from ceptron.diagnostics.evidence import Evidence
from ceptron.diagnostics.posteriors import reliability
from ceptron.evaluation.conformal import achieved_coverage
from ceptron.plots import canvas, charts

MOST_CLASSES = 40  # in the confusion matrix


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    pictures: tuple[str, ...] = ()
    table: tuple[tuple[str, ...], ...] = ()  # the first row is the header


def sections(found: Evidence) -> Iterator[Section]:
    if found.drift is not None and found.drift.drifted:
        text = (
            f"{found.drift!r} A distance of 1 means no overlap with training; "
            "the dashed line is the limit."
        )
        yield Section("Drift", text, (canvas.svg(found.drift.plot),))
    yield _confusion(found) if found.model.labels.task == "classification" else _by_target(found)
    yield from (_training(found), _calibration(found), _hidden_layer(found), _inputs(found))


def _confusion(found: Evidence) -> Section:
    classes, known = found.model.labels.classes, found.values >= 0
    truth, predicted = found.values[known].astype(np.int64), found.estimated[known].argmax(axis=1)
    shown = np.sort(
        np.argsort(-np.bincount(truth, minlength=len(classes)), kind="stable")[:MOST_CLASSES]
    )
    counts = (truth[:, None] == shown).T.astype(np.int64) @ (predicted[:, None] == shown)
    rows = []
    for k in np.unique(truth):
        answers = predicted[truth == k]
        wrong = answers[answers != k]
        rows.append(
            (
                np.mean(answers == k),
                classes[k],
                len(answers),
                classes[np.bincount(wrong).argmax()] if len(wrong) else "–",
            )
        )
    table = [
        (str(name), f"{n:,}", f"{recall:.1%}", str(other))
        for recall, name, n, other in sorted(rows, key=lambda row: row[0])
    ]
    text = (
        f"{len(truth):,} rows by true and predicted class; a perfect model fills only the diagonal."
    )
    text += f" The matrix has the {MOST_CLASSES} commonest classes." * (len(classes) > MOST_CLASSES)
    text += " The table lists the ten weakest." * (len(table) > 10)
    picture = canvas.svg(
        lambda ax: charts.confusion(ax, counts, [classes[k] for k in shown]),
        4.4 if len(classes) > 6 else 3.4,
    )
    return Section(
        "Confusion matrix",
        text,
        (picture,),
        (("Class", "Rows", "Found", "Most often taken for"), *table[:10]),
    )


def _by_target(found: Evidence) -> Section:
    labels, pictures, table = found.model.labels, list[str](), []
    for name, estimate, truth in zip(labels.names, found.estimated.T, found.values.T, strict=True):
        estimate, truth = estimate[~np.isnan(truth)], truth[~np.isnan(truth)]
        if labels.task == "multilabel":
            table.append(
                (
                    name,
                    *(
                        f"{np.sum((truth == t) & ((estimate > 0.5) == p)):,}"
                        for t, p in ((1, 1), (1, 0), (0, 1), (0, 0))
                    ),
                )
            )
        elif len(truth) and len(pictures) < 4:
            pictures.append(
                canvas.svg(partial(charts.residuals, predicted=estimate, truth=truth, name=name))
            )
    if table:
        header = ("Label", "Found", "Missed", "False alarms", "Rightly absent")
        return Section("Confusion by label", "Rows counted for each label.", table=(header, *table))
    text = (
        "Misses should form an even band around zero. "
        "A bend is structure that the model has missed."
    )
    return Section("Residuals", text, tuple(pictures))


def _training(found: Evidence) -> Section:
    model, curves = found.model, found.model.curves()
    names = {"train_loss": "training", "validation_loss": "validation"}
    series = {title: curves[name] for name, title in names.items() if name in curves}
    epochs = np.arange(len(curves["loss"])) + 1
    text = (
        f"Training ended by {model.stop_reason.replace('_', ' ')}. "
        "If the curve still falls, train longer."
    )
    if len(model.members) > 1:
        text = (
            f"The mean over {len(model.members)} networks, before blending and calibration "
            "improve on it."
        )
    return Section(
        "Training curves",
        text,
        (canvas.svg(lambda ax: charts.lines(ax, epochs, series, "epoch", "loss")),),
    )


def _calibration(found: Evidence) -> Section:
    task, text = found.model.labels.task, ""
    if task == "regression":
        known = ~np.isnan(found.values[:, 0])
        said, came, labels = (
            found.estimated[known, 0],
            found.values[known, 0],
            ("predicted", "true"),
        )
        text = "Predictions should lie along the diagonal."
    else:
        said, came, error = reliability(task, found.estimated, found.values)
        labels = ("stated probability", "share that came true")
        text = (
            f"Stated probabilities are off by {error:.1%} on average. "
            "Points below the diagonal are overconfident."
        )
    if found.model.conformal and not found.seen:
        achieved = achieved_coverage(found.model, found.estimated, found.values, 0.9, []).achieved
        text += (
            f" {'Intervals' if task == 'regression' else 'Sets'} asked for 90% cover "
            f"{achieved:.1%} "
            "of these rows."
        )
    return Section(
        "Calibration", text, (canvas.svg(lambda ax: charts.agreement(ax, said, came, *labels)),)
    )


def _hidden_layer(found: Evidence) -> Section:
    try:
        result = discriminant(found.model, found.data.take(evenly(found.data.rows, 2000)))
    except CeptronError as error:
        return Section("The hidden layer", str(error))
    text = (
        "The given rows as the last hidden layer sees them, beside the inputs; "
        "each view is the best for them. It "
        f"accounts for {result.criterion / max(result.ceiling, 1e-300):.0%} of the targets' "
        f"scatter. {result.note}"
    )
    return Section(
        "The hidden layer",
        text,
        (canvas.svg(result.plot), canvas.svg(partial(result.plot, what="lda"))),
    )


def _inputs(found: Evidence) -> Section:
    result = sensitivity(found.model, found.data)
    responses = [
        canvas.svg(partial(result.plot, column=name)) for name in list(result.responses)[:3]
    ]
    text = (
        "How much worse the model does when one column is shuffled, and its mean response to the "
        f"leading columns. This is what the model uses, not what causes the target. {result.note}"
    )
    return Section("The inputs that matter", text, (canvas.svg(result.plot), *responses))

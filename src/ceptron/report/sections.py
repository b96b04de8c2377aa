"""The report's pictures, each with the sentence that says how to read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.diagnostics.evidence import Evidence
from ceptron.diagnostics.importance import sensitivity
from ceptron.diagnostics.posteriors import reliability
from ceptron.diagnostics.scatter import discriminant
from ceptron.evaluation.conformal import achieved_coverage
from ceptron.model.model import Model
from ceptron.plots import charts
from ceptron.plots.canvas import svg

MOST_CLASSES = 40  # in the confusion matrix
MOST_TARGETS, MOST_RESPONSES = 4, 3  # that get a picture
HIDDEN_LAYER_ROWS = 2000
MOST_LISTED = 10  # rows of a table


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    pictures: Sequence[str] = ()  # SVG elements
    table: Sequence[Sequence[str]] = ()  # the first row is the header


def sections(evidence: Evidence) -> Iterator[Section]:
    if evidence.drift:
        text = (
            f"{evidence.drift!r} A distance of 1 means no overlap with training; "
            "the dashed line is the limit."
        )
        yield Section("Drift", text, [svg(evidence.drift.plot)])
    match evidence.model.labels.task:
        case "classification":
            yield _confusion(evidence)
        case "multilabel":
            yield _confusion_by_label(evidence)
        case "regression":
            yield _residuals(evidence)
    if evidence.suspects:
        yield _suspects(evidence)
    yield _training(evidence.model)
    yield _calibration(evidence)
    yield _hidden_layer(evidence.model, evidence.data)
    yield _inputs(evidence.model, evidence.data)


def _confusion(evidence: Evidence) -> Section:
    classes = evidence.model.labels.classes
    known = evidence.y >= 0
    truth = evidence.y[known].astype(int)
    predicted = evidence.estimates[known].argmax(axis=1)
    sizes = np.bincount(truth, minlength=len(classes))

    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])
    counts = (truth[:, None] == shown).T.astype(int) @ (predicted[:, None] == shown)
    draw = partial(charts.confusion, counts=counts, classes=[classes[k] for k in shown])
    picture = svg(draw, height=4.4 if len(classes) > 6 else 3.4)

    recalls = {k: np.mean(predicted[truth == k] == k) for k in np.unique(truth)}
    noun = evidence.model.schema.row_noun
    table = [["Class", f"{noun.title()}s", "Found", "Most often taken for"]]
    for k in sorted(recalls, key=recalls.__getitem__)[:10]:
        mistakes = predicted[(truth == k) & (predicted != k)]
        rival = classes[np.bincount(mistakes).argmax()] if len(mistakes) else "–"
        table.append([str(classes[k]), f"{sizes[k]:,}", f"{recalls[k]:.1%}", str(rival)])

    text = (
        f"{len(truth):,} {noun}s by true and predicted class; a perfect model fills only the "
        "diagonal."
    )
    if len(classes) > MOST_CLASSES:
        text += f" The matrix has the {MOST_CLASSES} commonest classes."
    if len(recalls) > 10:
        text += " The table lists the ten weakest."
    return Section("Confusion matrix", text, [picture], table)


def _confusion_by_label(evidence: Evidence) -> Section:
    present, absent = evidence.y == 1, evidence.y == 0  # a blank is neither
    said = evidence.estimates > 0.5
    counts = np.sum([present & said, present & ~said, absent & said, absent & ~said], axis=1)
    table = [["Label", "Found", "Missed", "False alarms", "Rightly absent"]]
    for name, own in zip(evidence.model.labels.names, counts.T, strict=True):
        table.append([name, *(f"{count:,}" for count in own)])
    return Section("Confusion by label", "Rows counted for each label.", table=table)


def _residuals(evidence: Evidence) -> Section:
    names = evidence.model.labels.names
    known = ~np.isnan(evidence.y)
    pictures = []
    for at in np.flatnonzero(known.any(axis=0))[:MOST_TARGETS]:
        rows = known[:, at]
        predicted, truth = evidence.estimates[rows, at], evidence.y[rows, at]
        pictures.append(
            svg(partial(charts.residuals, predicted=predicted, truth=truth, name=names[at]))
        )
    text = (
        "Misses should form an even band around zero. "
        "A bend is structure that the model has missed."
    )
    if evidence.model.target.statistic:
        text = (
            f"{_aim(evidence)} Misses should lie below zero about equally often at every "
            "prediction."
        )
    return Section("Residuals", text, pictures)


def _aim(evidence: Evidence) -> str:
    target, below = evidence.model.target, evidence.score.details["share_below"]
    return (
        f"It predicts the {target.level:g} {target.loss}, and {below:.1%} of the true values lie "
        "at or below."
    )


def _suspects(evidence: Evidence) -> Section:
    recordings = evidence.model.schema.recordings
    noun, counting = ("recording", "") if recordings else ("row", ", counting from 1")
    table = [[noun.title(), "Why"]]
    for one in evidence.suspects[:MOST_LISTED]:
        why = one.reason + ("; left out" if one.left_out else "")
        table.append([one.name or f"{one.row + 1:,}", why])
    text = (
        f"The {noun}s whose target or inputs look most wrong{counting}. A hard {noun} looks like a "
        "wrong one, so check each before you change it."
    )
    return Section(f"{noun.title()}s worth a second look", text, table=table)


def _training(model: Model) -> Section:
    curves = model.curves()
    titles = {"train_loss": "training", "validation_loss": "validation"}
    series = {title: curves[name] for name, title in titles.items() if name in curves}
    epochs = np.arange(len(curves["loss"])) + 1
    if len(model.members) > 1:
        text = (
            f"The mean over {len(model.members)} networks, "
            "before stacking and calibration improve on it."
        )
    else:
        reason = model.stop_reason.replace("_", " ")
        text = f"Training ended by {reason}. If the curve still falls, train longer."
    picture = svg(lambda ax: charts.lines(ax, epochs, series, "epoch", "loss"))
    return Section("Training curves", text, [picture])


def _calibration(evidence: Evidence) -> Section:
    model, estimates, y = evidence.model, evidence.estimates, evidence.y
    if model.labels.task == "regression":
        known = ~np.isnan(y[:, 0])
        picture = svg(
            lambda ax: charts.agreement(ax, estimates[known, 0], y[known, 0], "predicted", "true")
        )
        text = (
            _aim(evidence)
            if model.target.statistic
            else "Predictions should lie along the diagonal."
        )
        regions = "Intervals"
    else:
        confidence, frequency, error = reliability(model.labels.task, estimates, y)
        picture = svg(lambda ax: charts.agreement(ax, confidence, frequency))
        text = (
            f"Stated probabilities are off by {error:.1%} on average. "
            "Points below the diagonal are overconfident."
        )
        regions = "Sets"
    if not model.conformal or not evidence.out_of_sample:
        return Section("Calibration", text, [picture])
    notices: list[Notice] = []
    coverage = achieved_coverage(model, estimates, y, 0.9, notices)
    if not evidence.seen:  # on the rows that sized them, it would be 90% by construction
        text += f" {regions} asked for 90% cover {coverage.achieved:.1%} of these rows."
    text += "".join(f" {one.text}" for one in notices if one.kind == "class coverage")
    least_first = sorted(coverage.by_class.items(), key=lambda pair: pair[1])
    table = [[name, f"{share:.1%}"] for name, share in least_first[:MOST_LISTED]]
    if len(least_first) > MOST_LISTED:
        text += " The table lists the ten classes that are covered least."
    header = ["Class", "In its own 90% set"]
    return Section("Calibration", text, [picture], [header, *table] if table else ())


def _hidden_layer(model: Model, data: Dataset) -> Section:
    try:
        result = discriminant(model, data.take(evenly(data.rows, HIDDEN_LAYER_ROWS)))
    except CeptronError as error:
        return Section("The hidden layer", str(error))
    share = result.criterion / max(result.ceiling, 1e-300)
    text = (
        "The given rows as the last hidden layer sees them, beside the inputs; each view is the "
        f"best for them. It accounts for {share:.0%} of the targets' scatter. {result.note}"
    )
    pictures = [svg(result.plot), svg(partial(result.plot, what="lda"))]
    return Section("The hidden layer", text, pictures)


def _inputs(model: Model, data: Dataset) -> Section:
    result = sensitivity(model, data)
    columns = list(result.responses)[:MOST_RESPONSES]
    responses = [svg(partial(result.plot, column=column)) for column in columns]
    text = (
        "How much worse the model does when one column is shuffled, and its mean response to the "
        f"leading columns. This is what the model uses, not what causes the target. {result.note}"
    )
    return Section("The inputs that matter", text, [svg(result.plot), *responses])

"""Scores, models and verdicts, for JSON and for people."""

from dataclasses import asdict

from ceptron.base.errors import count, figure, listing
from ceptron.cli.output import Outcome, aligned, printable
from ceptron.data.dataset import Dataset
from ceptron.evaluation.suspects import MOST_NAMED, naming
from ceptron.model.model import Model
from ceptron.model.record import Score, extent
from ceptron.model.wording import decision_lines

BASELINES = {"accuracy": "always the commonest class", "rmse": "always the mean"}
DETAILS = {"mae": "mean absolute error", "r2": "R-squared", "share_below": "share at or below it"}


def score_fields(score: Score) -> dict[str, object]:
    fields = asdict(score)
    return {score.metric: score.value} | fields.pop("details") | fields


def score_lines(score: Score) -> list[str]:
    spell, details = score.spell, dict(score.details)
    rows = [
        (score.name, spell(score.value), f"95% interval {spell(score.low)} to {spell(score.high)}")
    ]
    if "on_blocks" in details:
        blocks = spell(details.pop("on_blocks"))
        rows.append(("on blocks of rows", blocks, "since neighbouring rows are alike"))
    if score.linear is not None:
        rows.append(("linear model", spell(score.linear), ""))
    rows.append(
        ("guessing", spell(score.guess), BASELINES.get(score.metric, "always the same value"))
    )
    if "balanced_accuracy" in details:
        balanced = spell(details.pop("balanced_accuracy"))
        rows.append(("balanced accuracy", balanced, "each class counting equally"))
    if "log_loss" in details:
        own, dummy = figure(details.pop("log_loss")), figure(details.pop("guess_log_loss"))
        rows.append(("log loss", own, f"guessing {dummy}"))
    rows += [(DETAILS.get(name, name), figure(value), "") for name, value in details.items()]
    return aligned(rows)


def validation_lines(score: Score) -> list[str]:
    return [f"On {extent(score)} that were not fitted ({score.method}):", *score_lines(score)]


def shape_of(model: Model) -> str:
    shapes = dict.fromkeys("-".join(map(str, member.network.sizes)) for member in model.members)
    networks = "a network" if len(model.members) == 1 else f"{len(model.members)} networks"
    return f"{networks} ({', '.join(shapes)})"


def summarise(model: Model) -> Outcome:
    labels, record = model.labels, model.record
    classes = labels.classes if labels.task == "classification" else None
    settings = dict(record.chosen)
    if record.distillation:
        settings["distillation"] = asdict(record.distillation)
    fields: dict[str, object] = {
        "task": "regression" if labels.task == "regression" else "classification",
        "targets": labels.names,
        "classes": classes,
        "rows": record.n_rows,
        "features": model.schema.raw.names,
        "networks": [member.network.sizes for member in model.members],
        "settings": settings,
        "stop_reason": model.stop_reason,
        "score": record.score and score_fields(record.score),
        "suspects": [
            {"row": one.row + 1, "reason": one.reason, "left_out": one.left_out}
            for one in record.suspects or ()
        ],
        "notices": [notice.text for notice in record.notices],
    }
    targets = listing(labels.names) + (f" ({count(len(classes), 'class')})" if classes else "")
    noun, recordings = model.schema.row_noun, model.schema.recordings
    inputs = count(len(model.schema.raw.columns), "sensor" if recordings else "column")
    lines = [
        f"Trained {shape_of(model)} on {count(record.n_rows, noun)},",
        f"to predict {targets} from {inputs}.",
        *decision_lines(model),
    ]
    if record.score:
        lines += validation_lines(record.score)
    if record.suspects:
        which = (
            f"The {MOST_NAMED} training rows most"
            if len(record.suspects) > MOST_NAMED
            else "Training rows"
        )
        which = which.replace("rows", "recordings") if recordings else which
        lines.append(f"{which} worth a second look{'' if recordings else ', counting from 1'}:")
        lines += [f"  {printable(line)}" for line in naming(record.suspects)]
    return Outcome(fields, lines)


def report_on(model: Model, data: Dataset, out: str) -> Outcome:
    """Write the report, and return its verdict."""
    from ceptron.report.page import write_report  # it loads matplotlib

    findings, score = write_report(model, data, out)
    lines = [f"{one.headline}.\n  {one.evidence}\n  {one.advice}" for one in findings] or [
        "No problem found."
    ]
    fields = {"verdict": list(map(asdict, findings)), "score": score_fields(score), "report": out}
    return Outcome(dict(fields), [*lines, f"Wrote the report to {out}"])

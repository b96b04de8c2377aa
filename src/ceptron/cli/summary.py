"""Scores, models and verdicts, for JSON and for people."""

from dataclasses import asdict

from ceptron.cli.output import Outcome, aligned, printable, show_notices
from ceptron.data.dataset import Dataset
from ceptron.evaluation.suspects import MOST_NAMED, naming
from ceptron.model.model import Model
from ceptron.model.record import Score, extent, score_rows
from ceptron.model.wording import decision_lines, training_lines


def score_fields(score: Score) -> dict[str, object]:
    fields = asdict(score)
    fields["targets"] = {name: score_fields(own) for name, own in score.targets.items()}
    return {score.metric: score.value} | fields.pop("details") | fields


def score_lines(score: Score) -> list[str]:
    return aligned(score_rows(score))


def validation_lines(score: Score) -> list[str]:
    return [f"On {extent(score)} that were not fitted ({score.method}):", *score_lines(score)]


def training_score_lines(score: Score) -> list[str]:
    return [f"On {extent(score)} that trained the model:", *aligned(score_rows(score)[:1])]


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
        "origins": list(map(asdict, record.origins)),
    }
    lines, recordings = [*training_lines(model), *decision_lines(model)], model.schema.recordings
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


def report_on(model: Model, data: Dataset, out: str, checksums: dict[str, str]) -> Outcome:
    """Write the report, and return its verdict. The `checksums` are of the files of `data`."""
    from ceptron.report.page import write_report  # it loads matplotlib

    findings, evidence = write_report(model, data, out, checksums)
    lines = [f"{one.headline}.\n  {one.statement}\n  {one.remedy}" for one in findings] or [
        "No problem found."
    ]
    score, fitted = evidence.score, evidence.training_score
    if fitted and not evidence.seen:
        lines += [
            f"On {extent(score)} that took no part in training:",
            *aligned(score_rows(score)[:1]),
        ]
        lines += training_score_lines(fitted)
    show_notices(evidence.recognition)
    fields: dict[str, object] = {
        "verdict": [one.in_words() for one in findings],
        "score": score_fields(score),
        "training_score": fitted and score_fields(fitted),
        "report": out,
    }
    return Outcome(fields, [*lines, f"Wrote the report to {out}"])

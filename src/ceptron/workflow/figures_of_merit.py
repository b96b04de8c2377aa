"""The validation report of `evaluate`, as plain values and as lines."""

import math
from dataclasses import asdict

from ceptron.base.errors import figure
from ceptron.data.dataset import Dataset
from ceptron.evaluation.figures_of_merit import DEFINITIONS, Agreement, spell_share
from ceptron.evaluation.validation_report import TargetFigures, ValidationReport
from ceptron.model.model import Model
from ceptron.outliers.hotelling import InfluencePlot
from ceptron.outliers.suspect import Suspect
from ceptron.plots.display import aligned, printable

MOST_PRINTED, MOST_LISTED = 10, 100  # targets or classes on a screen; rows in a file


def figure_fields(
    model: Model, data: Dataset, report: ValidationReport, suspects: list[Suspect]
) -> dict[str, object]:
    record, curve = model.record, report.roc
    fields: dict[str, object] = {}
    if report.targets:
        fields["targets"] = [_target_fields(model, one) for one in report.targets]
    else:
        fields["classes"] = list(map(asdict, report.detections))
        fields["ROC"] = curve and {
            "positive": curve.positive,
            "AUC": curve.auc,
            "false_positive_rate": curve.false_positive_rate.tolist(),
            "true_positive_rate": curve.true_positive_rate.tolist(),
        }
    return fields | {
        "influence": report.distances and _distance_fields(report.distances, data),
        "suspects": [
            {"row": one.row + 1, "name": one.name or one.sample or None, "reason": one.reason}
            for one in suspects[:MOST_LISTED]
        ],
        "origins": list(map(asdict, record.origins)),
        "settings": record.given,
        "seed": record.seed,
        "definitions": {name: DEFINITIONS[name] for name in report.names},
    }


def figure_lines(report: ValidationReport) -> list[str]:
    return _target_lines(report) if report.targets else _class_lines(report)


def _target_fields(model: Model, figures: TargetFigures) -> dict[str, object]:
    """Put the figures of new rows at the top, or else those of the validation."""
    prediction, validation, baseline = figures.prediction, figures.validation, figures.baseline
    score = model.record.score
    return {
        "target": figures.name,
        "unit": model.schema.unit_of(figures.name) or None,
        "RMSEC": figures.rmsec,
        "RMSECV": validation and validation.rmse,
        "RMSEP": prediction and prediction.rmse,
        **_agreement_fields(prediction or validation),
        "validation": validation
        and {"method": score and score.method, **_agreement_fields(validation)},
        "baseline": baseline and {"RMSECV": baseline.rmse, **_agreement_fields(baseline)},
    }


def _agreement_fields(agreement: Agreement | None) -> dict[str, object]:
    return {"rows": agreement.rows, **agreement.figures} if agreement else {}


def _distance_fields(distances: InfluencePlot, data: Dataset) -> dict[str, object]:
    limits, beyond = distances.limits, distances.outliers
    return {
        "components": limits.components,
        "T2_limit": limits.t2,
        "Q_limit": limits.q,
        "rows": (distances.rows + 1).tolist(),
        "T2": distances.t2.tolist(),
        "Q": distances.q.tolist(),
        "beyond": [data.spell_row(row) for row in distances.rows[beyond[:MOST_LISTED]].tolist()],
    }


def _target_lines(report: ValidationReport) -> list[str]:
    lines = []
    for one in report.targets[:MOST_PRINTED]:
        figures = {} if one.rmsec is None else {"RMSEC": one.rmsec}
        if one.validation:
            figures["RMSECV"] = one.validation.rmse
        if one.prediction:
            figures |= {"RMSEP": one.prediction.rmse, **one.prediction.figures}
        spelled = [f"{name} {figure(own)}" for name, own in figures.items() if math.isfinite(own)]
        lines += [f"{printable(one.title)}: {', '.join(spelled)}"] if spelled else []
    return lines


def _class_lines(report: ValidationReport) -> list[str]:
    rows = [
        (one.name, spell_share(one.sensitivity), spell_share(one.specificity))
        for one in report.weakest(MOST_PRINTED)
    ]
    lines = aligned([("", "sensitivity (95% interval)", "specificity"), *rows])
    area = [f"The area under the ROC curve is {report.roc.auc:.3f}."] if report.roc else []
    return ["The weakest first:", *lines, *area]

from dataclasses import asdict

import click

from ceptron.base.errors import Notice, figure
from ceptron.cli.options import (
    Flags,
    files_argument,
    group_flag,
    json_flag,
    per_class_flag,
    reading_flags,
    target_flag,
)
from ceptron.cli.output import aligned, printable, show, show_notices

MOST_CLASSES = 20  # whose coverage is printed, the least first


@click.command()
@click.argument("model_file", metavar="MODEL")
@files_argument
@target_flag
@group_flag
@click.option(
    "--coverage",
    type=float,
    metavar="P",
    help="The coverage of sets or intervals to check. [default: 0.9]",
)
@per_class_flag
@reading_flags
@json_flag
def evaluate(
    model_file: str,
    files: tuple[str, ...],
    targets: tuple[str, ...],
    group: str | None,
    coverage: float | None,
    per_class: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Score a model on a table that has the true values. --json adds a calibration dossier."""
    from ceptron.cli.dossier import dossier_outcome
    from ceptron.cli.predicting import check_coverage
    from ceptron.cli.provenance import checksums
    from ceptron.cli.summary import score_fields, score_lines, training_score_lines
    from ceptron.cli.tables import judged_rows
    from ceptron.evaluation.conformal import achieved_coverage
    from ceptron.evaluation.scoring import score
    from ceptron.evaluation.validation_report import compile_dossier, named_suspects
    from ceptron.io.read import name_of
    from ceptron.leakage.training_rows import look_up_rows
    from ceptron.model import predict
    from ceptron.model.record import extent
    from ceptron.storage.file import load_model

    model = load_model(model_file)
    check_coverage(model, coverage, per_class)
    parts = look_up_rows(model, judged_rows(model, files, targets, group, flags))
    data, seen, fitted = parts.judged, parts.seen, parts.training_score(model)
    mixed = fitted is not None and not seen
    estimates = predict.estimates(model, data.table, data.rows)
    notices = [*data.notices, *parts.notices]
    result = score(model.target, data, estimates, "new rows" if mixed else "given rows")
    fields: dict[str, object] = {
        "score": score_fields(result),
        "training_score": fitted and score_fields(fitted),
    }
    which = " that took no part in training" if mixed else ""
    lines = [f"On {extent(result)} of {name_of(files)}{which}:", *score_lines(result)]
    if model.conformal or coverage is not None or per_class:
        asked = 0.9 if coverage is None else coverage
        found = achieved_coverage(model, estimates, data.y, asked, notices, per_class, data.units)
        kind, size = (
            ("Intervals", "width") if model.labels.task == "regression" else ("Sets", "size")
        )
        fields["coverage"] = asdict(found)
        lines += [
            f"{name and f'{printable(name)}: '}{kind} asked for {own.asked:.0%} coverage achieved "
            f"{own.achieved:.1%}, with a mean {size} of {figure(own.mean_size)}."
            for name, own in (found.by_target or {"": found}).items()
        ]
        least_first = sorted(found.by_class.items(), key=lambda pair: pair[1])[:MOST_CLASSES]
        lines += aligned([(f"covering {name}", f"{share:.1%}") for name, share in least_first])
    if seen:
        text = (
            "These rows trained the model, so their score flatters it. Evaluate it on other rows."
        )
        notices.append(Notice("training rows", text))
    suspects = named_suspects(model, data, estimates, seen) if as_json else []
    dossier = dossier_outcome(model, data, compile_dossier(model, data, estimates, seen), suspects)
    fields["dossier"] = dossier.fields | {"checksums": checksums() if as_json else {}}
    lines += [] if seen else dossier.lines
    lines += training_score_lines(fitted) if fitted and mixed else []
    show_notices(notices)
    show(fields | {"notices": [notice.text for notice in notices]}, lines, as_json)

from dataclasses import asdict

import click

from ceptron.base.errors import figure
from ceptron.cli.options import (
    Flags,
    files_argument,
    json_flag,
    reading_flags,
    target_flag,
)
from ceptron.cli.output import about, show, show_notices


@click.command()
@click.argument("model_file", metavar="MODEL")
@files_argument
@target_flag
@click.option(
    "--coverage",
    type=float,
    metavar="P",
    help="The coverage of sets or intervals to check. [default: 0.9]",
)
@reading_flags
@json_flag
def evaluate(
    model_file: str,
    files: tuple[str, ...],
    targets: tuple[str, ...],
    coverage: float | None,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Score a model on a table that has the true values."""
    from ceptron.cli.summary import score_fields, score_lines
    from ceptron.cli.tables import read_labelled
    from ceptron.evaluation.conformal import achieved_coverage
    from ceptron.evaluation.judge import judging_dataset
    from ceptron.evaluation.scoring import score
    from ceptron.io.read import name_of
    from ceptron.model import predict
    from ceptron.storage.file import load_model

    model = load_model(model_file)
    raw = read_labelled(model, files, targets, flags)
    with about(name_of(files)):
        data = judging_dataset(model, raw)
    estimates, notices = predict.estimates(model, data.table, data.rows), list(data.notices)
    result = score(model.target, data, estimates, "given rows")
    fields: dict[str, object] = {"score": score_fields(result)}
    lines = [f"On {result.rows:,} rows of {name_of(files)}:", *score_lines(result)]
    if model.conformal or coverage is not None:
        found = achieved_coverage(
            model, estimates, data.y, 0.9 if coverage is None else coverage, notices
        )
        kind, size = (
            ("Intervals", "width") if model.labels.task == "regression" else ("Sets", "size")
        )
        fields["coverage"] = asdict(found)
        lines.append(
            f"{kind} asked for {found.asked:.0%} coverage achieved {found.achieved:.1%}, with a "
            f"mean {size} of {figure(found.mean_size)}."
        )
    show_notices(notices)
    show(fields | {"notices": [notice.text for notice in notices]}, lines, as_json)

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ceptron.base.errors import CeptronError, figure, listing
from ceptron.cli.options import json_flag, read_flagged, reading_flags
from ceptron.cli.output import about, score_fields, score_lines, show, show_notices
from ceptron.cli.predict import features_of

if TYPE_CHECKING:
    from ceptron.model.model import Model

target_flag = click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="COL",
    help="The column of true values, if not named as in training.",
)


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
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
    file: str,
    targets: tuple[str, ...],
    coverage: float | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score a model on a table that has the true values."""
    from ceptron.data.dataset import RawRows
    from ceptron.evaluation.conformal import achieved_coverage
    from ceptron.evaluation.judge import judging_dataset
    from ceptron.evaluation.scoring import score
    from ceptron.model.predict import estimates
    from ceptron.storage.file import load_model

    model = load_model(model_file)
    X, y = read_labelled(model, file, targets, flags)
    with about(file):
        data = judging_dataset(model, RawRows(X, y))
        estimated, values, notices = (
            estimates(model, data.table, data.rows),
            data.y,
            list(data.notices),
        )
        result = score(model.target, data, estimated, "given rows")
    fields: dict[str, Any] = {"score": score_fields(result)}
    lines = [f"On {result.rows:,} rows of {file}:", *score_lines(result)]
    if model.conformal or coverage is not None:
        fields["coverage"] = found = asdict(
            achieved_coverage(
                model, estimated, values, 0.9 if coverage is None else coverage, notices
            )
        )
        kind, size = ("Intervals", "width") if result.metric == "rmse" else ("Sets", "size")
        lines.append(
            f"{kind} asked for {found['asked']:.0%} coverage achieved {found['achieved']:.1%}, "
            f"with a mean {size} of {figure(found['mean_size'])}."
        )
    show_notices(notices)
    show(fields | {"notices": [notice.text for notice in notices]}, lines, as_json)


def read_labelled(
    model: "Model", file: str, targets: tuple[str, ...], flags: dict[str, Any]
) -> tuple[Any, Any]:
    """The features and the true values in `file`."""
    from ceptron.cli.roles import target_columns
    from ceptron.data.columns import locate
    from ceptron.data.schema import UNSEEN
    from ceptron.io.names import find_column

    frame, wanted = read_flagged(file, flags, model).frame, model.labels.names
    with about(file):
        if targets:
            names = [find_column(frame.columns, name, "--target") for name in targets]
        elif UNSEEN not in (positions := locate(wanted, frame.columns)):
            names = [frame.columns[at] for at in positions]
        elif not model.schema.named and frame.width == len(model.schema.columns) + len(wanted):
            names = frame.columns[-len(wanted) :]
        else:
            raise CeptronError(
                f"The true values are missing: add the column {listing(wanted)}, or name it with "
                "--target."
            )
    return features_of(model, frame.drop(names)), target_columns(frame, names)

import click

from ceptron.base.errors import about, count
from ceptron.base.outputs import MODEL, check_outputs
from ceptron.cli.options import (
    Flags,
    files_argument,
    files_read,
    group_flag,
    json_flag,
    overwrite_flag,
    reading_flags,
    target_flag,
)
from ceptron.cli.output import show, show_notices


@click.command()
@click.argument("model_file", metavar="MODEL")
@files_argument
@click.option("--out", required=True, metavar="MODEL", help="Where to save the adapted model.")
@target_flag
@group_flag
@reading_flags
@overwrite_flag
@json_flag
def adapt(
    model_file: str,
    files: tuple[str, ...],
    out: str,
    targets: tuple[str, ...],
    group: str | None,
    overwrite: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Recalibrate a model on a few newly labelled rows, as after sensor drift."""
    from ceptron.cli.provenance import with_command
    from ceptron.cli.summary import score_fields, validation_lines
    from ceptron.cli.tables import read_labelled
    from ceptron.data.dataset import conform_dataset
    from ceptron.evaluation.scoring import evaluate
    from ceptron.io.read import name_of
    from ceptron.storage.file import load_model, save_model
    from ceptron.training.adapting import adapt_model
    from ceptron.training.plain_values import from_plain

    check_outputs([(out, MODEL)], [model_file, *files_read(files, flags)], overwrite)
    model = load_model(model_file)
    raw, _ = read_labelled(model, files, targets, group, flags)
    with about(name_of(files)):
        data = conform_dataset(raw, model.schema, model.labels)
        before = evaluate(model, data, "before adapting")
        adapted = adapt_model(model, data, from_plain(model.record.given.get("class_weight")))
    show_notices(adapted.record.notices)
    save_model(with_command(adapted), out)

    after = adapted.record.score if adapted.record.chosen["adapted_on_rows"] else before
    assert after is not None
    correction, steps = (adapted.record.chosen[key] for key in ("correction", "adaptation_steps"))
    changes = [] if correction == "none" else [f"a new {correction}"]
    changes += [f"{steps} steps of fine-tuning"] if steps else []
    rows = count(after.rows, after.nouns[0])
    lines = [
        f"Adapted on {rows}: {' and '.join(changes) or 'best left as it was'}.",
        *validation_lines(before)[:2],
        *validation_lines(after),
        f"Saved to {out}",
    ]
    show(
        {"before": score_fields(before), "score": score_fields(after), "model": out}, lines, as_json
    )

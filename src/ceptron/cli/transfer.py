from typing import TYPE_CHECKING

import click

from ceptron.base.errors import CeptronError, count, figure, listing
from ceptron.base.outputs import MODEL, check_outputs
from ceptron.cli.options import Flags, files_read, json_flag, overwrite_flag, reading_flags
from ceptron.cli.output import show, show_notices

if TYPE_CHECKING:
    import polars as pl


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.option("--new", required=True, metavar="FILE", help="Standards on the new instrument.")
@click.option("--old", required=True, metavar="FILE", help="The same samples on the old one.")
@click.option("--out", required=True, metavar="MODEL", help="Where to save the moved model.")
@reading_flags
@overwrite_flag
@json_flag
def transfer(
    model_file: str, new: str, old: str, out: str, overwrite: bool, as_json: bool, **flags: Flags
) -> None:
    """Move a model to another instrument, by samples measured on both. No targets are needed."""
    from ceptron.cli.predicting import features_of, inputs_of
    from ceptron.cli.provenance import with_command
    from ceptron.cli.tables import read_flagged
    from ceptron.storage.file import load_model, save_model
    from ceptron.training.plain_values import from_plain
    from ceptron.training.transfer.fit import transfer_model

    check_outputs([(out, MODEL)], [model_file, *files_read([new, old], flags)], overwrite)
    model = load_model(model_file)
    first, second = (read_flagged(file, dict(flags), model) for file in (new, old))
    if model.schema.recordings:  # which pair up in their order
        standards = [inputs_of(model, first, new), inputs_of(model, second, old)]
    else:
        paired = _paired(first.frame, second.frame, model.schema.names)
        standards = [features_of(model, frame) for frame in paired]
    moved, notices = transfer_model(model, *standards)
    show_notices(notices)
    save_model(with_command(moved), out)

    result = from_plain(moved.record.chosen["transfer"])
    spell, how = (
        (figure, "by an RMSE of") if result["metric"] == "RMSE" else ("{:.0%}".format, "in")
    )
    lines = [
        f"Transferred on {count(result['standards'], 'standard')}.",
        f"The instruments' answers differed {how} {spell(result['before'])}, and now {how} "
        f"{spell(result['after'])}, on standards that were not fitted.",
        f"Saved to {out}, which reads the new instrument.",
    ]
    show(
        result | {"notices": [one.text for one in notices], "model": out},
        lines,
        as_json,
    )


def _paired(
    new: "pl.DataFrame", old: "pl.DataFrame", features: list[str]
) -> tuple["pl.DataFrame", "pl.DataFrame"]:
    """By a column that names the samples in both files, if there is one; or else in their order."""
    import polars as pl

    for name in new.select(pl.selectors.string()).columns:
        if name in features or old.schema.get(name) != pl.String:
            continue
        ours, theirs = new[name].to_list(), old[name].to_list()
        unique = len(set(ours)) == len(ours) and len(set(theirs)) == len(theirs)
        if not unique or set(ours).isdisjoint(theirs):
            continue
        if unpaired := sorted(map(str, set(ours) ^ set(theirs))):
            raise CeptronError(
                f"The standards do not pair up: the {name} {listing(unpaired)} is on only one of "
                "the instruments. Give the same samples on both."
            )
        return new, old[[theirs.index(key) for key in ours]]
    return new, old

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ceptron.base.errors import CeptronError, Notice, about
from ceptron.base.outputs import MODEL, check_outputs
from ceptron.cli.options import Flags, json_flag, overwrite_flag, reading_flags
from ceptron.cli.output import Outcome, aligned, show, show_notices

if TYPE_CHECKING:
    from ceptron.model.model import Model

MOST_LISTED = 12
UNITS = {"": 1, "k": 1000, "ki": 1024, "m": 1000**2, "mi": 1024**2}


def _bytes(text: str) -> int:
    found = re.fullmatch(
        r"(\d+(?:\.\d+)?) *(|ki?|mi?)b?", re.sub(r"[,_](?=\d{3})", "", text.strip().lower())
    )
    if not found:
        raise CeptronError(f"--max-bytes takes a size such as 64000, 64kB or 64KiB, not {text!r}.")
    return int(float(found[1]) * UNITS[found[2]])


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.option(
    "--out",
    required=True,
    metavar="FILE",
    help="Ends in .onnx, .c or .txt (a formula); or .ceptron.",
)
@click.option(
    "--max-bytes",
    metavar="N",
    help="First distill into one network that takes this much flash, as 64kB.",
)
@click.option(
    "--data", metavar="FILE", help="Typical rows to distill from, such as those of training."
)
@click.option(
    "--unusual/--no-unusual",
    default=None,
    help="Include the check for unusual rows. [default: in C and ONNX]",
)
@reading_flags
@overwrite_flag
@json_flag
def export(
    model_file: str,
    out: str,
    max_bytes: str | None,
    data: str | None,
    unusual: bool | None,
    overwrite: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Write a model as ONNX, C or a formula, with its preprocessing and calibration."""
    from ceptron.export import export_model, files_of, memory_of
    from ceptron.export.wording import meaning
    from ceptron.model.wording import shape_of
    from ceptron.storage.file import load_model, save_model

    if (max_bytes is None) != (data is None):
        raise CeptronError(
            "--max-bytes and --data belong together: a smaller network learns from rows. Give both."
        )
    stated = [name.replace("_", "-") for name, value in flags.items() if value not in (None, ())]
    if data is None and stated:
        raise CeptronError(f"--{stated[0]} describes the file of --data, and there is none.")
    names_model = out.lower().endswith(".ceptron")
    saves = names_model and data is not None
    if saves and unusual is not None:
        raise CeptronError("--unusual and --no-unusual apply to an export, not to a .ceptron file.")
    inputs = [model_file, *filter(None, [data, flags["join"]])]
    check_outputs([(out, MODEL)] if names_model else files_of(out), inputs, overwrite)

    model = load_model(model_file)
    fields, lines = Outcome({"out": out, "inputs": model.schema.raw.names}, [])
    if data is not None and max_bytes is not None:
        model = _distilled(model, data, _bytes(max_bytes), flags)
        fields["distillation"] = vars(model.record.distillation)
        lines.append(f"Distilled to {model.record.distillation}")
    if saves:
        save_model(model, out)
    notices = [] if saves else export_model(model, out, unusual)
    show_notices(notices)

    columns = model.schema.raw.columns
    taken = "readings" if model.schema.recordings else "values"
    lines.append(f"Wrote {shape_of(model)} to {out}. It takes raw {taken}, in this order:")
    lines += aligned([(column.name, meaning(column)) for column in columns[:MOST_LISTED]])
    if len(columns) > MOST_LISTED:
        lines.append(f"  and {len(columns) - MOST_LISTED:,} more")
    if out.lower().endswith(".c"):
        lines += [*memory_of(out), f"Its declarations are in {Path(out).with_suffix('.h')}."]
    show(fields | {"notices": [notice.text for notice in notices]}, lines, as_json)


def _distilled(model: "Model", file: str, max_bytes: int, flags: Flags) -> "Model":
    from ceptron.cli.predicting import inputs_of
    from ceptron.cli.tables import read_flagged
    from ceptron.cli.training import progress_bar
    from ceptron.model.predict import read_rows
    from ceptron.parallel.threads import working
    from ceptron.training.callbacks import Callbacks
    from ceptron.training.distilling import distill_model

    reading, notices = read_flagged(file, flags, model), list[Notice]()
    with about(file):
        table = read_rows(model, inputs_of(model, reading, file), notices)
    with working(None), progress_bar("Distilling") as bar:
        student = distill_model(model, table, max_bytes, None, 0, Callbacks(bar))
    show_notices([*notices, *student.record.notices])
    return student

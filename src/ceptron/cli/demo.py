import tempfile
from pathlib import Path

import click

from ceptron.base.errors import CeptronError
from ceptron.base.outputs import PICTURE, check_outputs
from ceptron.cli.options import json_flag, overwrite_flag
from ceptron.cli.output import Outcome, show


@click.command()
@click.argument(
    "name",
    default="digits",
    type=click.Choice(
        ["digits", "spectra", "nose", "odors", "xor", "regions"], case_sensitive=False
    ),
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Fixes the result.")
@click.option(
    "--out",
    metavar="PICTURE",
    help="Where a demo on simulated data draws. [default: ceptron-NAME.png]",
)
@overwrite_flag
@json_flag
def demo(name: str, seed: int, out: str | None, overwrite: bool, as_json: bool) -> None:
    """Run a worked example: digits on real data, or any of the others on simulated data."""
    if name == "digits":
        if out:
            raise CeptronError("The digits demo draws no picture, so leave --out out.")
        show(*_digits(seed), as_json)
        return
    from ceptron.demos.classics import DEMOS
    from ceptron.demos.nose import nose
    from ceptron.demos.spectra import spectra
    from ceptron.plots.canvas import picture_format, save

    out = out or f"ceptron-{name}.png"
    picture_format(out)
    check_outputs([(out, PICTURE)], [], overwrite)
    result = (DEMOS | {"spectra": spectra, "nose": nose})[name](seed)
    save(result.panels, out)
    show(result.figures | {"picture": out}, [*result.lines, f"Drew {out}"], as_json)


def _digits(seed: int) -> Outcome:
    from ceptron.cli.summary import score_fields, score_lines, summarise
    from ceptron.cli.training import train_with_progress
    from ceptron.data.dataset import RawRows, learn_dataset
    from ceptron.demos.digits import CREDIT, digits
    from ceptron.evaluation.judge import judging_dataset
    from ceptron.evaluation.scoring import score
    from ceptron.model import predict
    from ceptron.storage.file import load_model, save_model
    from ceptron.training.arguments import make_settings

    training, new = (RawRows(*part) for part in digits(seed))
    trained = train_with_progress(
        learn_dataset(training, classify=True), make_settings({"random_state": seed})
    )
    with tempfile.TemporaryDirectory() as folder:
        save_model(trained, Path(folder, "digits.ceptron"))
        model = load_model(Path(folder, "digits.ceptron"))
    test = judging_dataset(model, new)
    estimates = predict.estimates(model, test.table)
    tested, summary = score(model.target, test, estimates, "new rows"), summarise(model)
    lines = [
        CREDIT,
        *summary.lines,
        f"Saved, loaded again, and asked about {tested.rows} new rows:",
        *score_lines(tested),
        f"  first predictions  {' '.join(map(str, model.labels.decide(estimates)[:15]))}",
        f"  true digits        {' '.join(map(str, new.y[:15]))}",
        "Next, your own table: ceptron train FILE --target COLUMN --out model.ceptron",
    ]
    return Outcome(summary.fields | {"test": score_fields(tested)}, lines)

import click

from ceptron.base.errors import CeptronError
from ceptron.cli.options import json_flag
from ceptron.cli.output import score_fields, score_lines, show
from ceptron.cli.train import summarise, train_with_progress


@click.command()
@click.argument(
    "name",
    default="digits",
    type=click.Choice(["digits", "odors", "xor", "regions"], case_sensitive=False),
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Fixes the result.")
@click.option(
    "--out",
    metavar="PICTURE",
    help="Where odors, xor and regions draw. [default: ceptron-NAME.png]",
)
@json_flag
def demo(name: str, seed: int, out: str | None, as_json: bool) -> None:
    """Run a worked example: digits (real data), or odors, xor or regions (simulated)."""
    if name == "digits":
        if out:
            raise CeptronError("The digits demo draws no picture, so leave --out out.")
        _digits(seed, as_json)
        return
    from ceptron.demos.classics import DEMOS
    from ceptron.plots.canvas import save

    result, out = DEMOS[name](seed), out or f"ceptron-{name}.png"
    save(result.panels, out)
    show(result.figures | {"picture": out}, [*result.lines, f"Drew {out}"], as_json)


def _digits(seed: int, as_json: bool) -> None:
    import tempfile
    from pathlib import Path

    from ceptron.data.dataset import RawRows, learn_dataset
    from ceptron.demos.digits import CREDIT, digits
    from ceptron.evaluation.judge import judging_dataset
    from ceptron.evaluation.scoring import score
    from ceptron.model.predict import estimates
    from ceptron.storage.file import load_model, save_model
    from ceptron.training.arguments import make_settings

    settings = make_settings({"random_state": seed})
    (X, y), (new_X, new_y) = digits(seed)
    with tempfile.TemporaryDirectory() as folder:
        save_model(
            train_with_progress(learn_dataset(RawRows(X, y), classify=True), settings),
            path := Path(folder, "digits.ceptron"),
        )
        model = load_model(path)
    new = judging_dataset(model, RawRows(new_X, new_y))
    estimated = estimates(model, new.table)
    tested = score(model.target, new, estimated, "new rows")
    result, lines = summarise(model)
    lines = [
        CREDIT,
        *lines,
        f"Saved, loaded again, and asked about {tested.rows} new rows:",
        *score_lines(tested),
        f"  first predictions  {' '.join(map(str, model.labels.decide(estimated)[:15]))}",
        f"  true digits        {' '.join(map(str, new_y[:15]))}",
        "Next, your own table: ceptron train FILE --target COLUMN --out model.ceptron",
    ]
    show(result | {"test": score_fields(tested)}, lines, as_json)

from typing import Any

import click

from ceptron.base.errors import CeptronError
from ceptron.base.files import check_outputs
from ceptron.cli.options import (
    ROLES,
    estimator_arguments,
    json_flag,
    literal,
    read_flagged,
    reading_flags,
    role_flags,
    scheduler_flag,
    setting_flags,
)
from ceptron.cli.output import about, note, show, show_notices
from ceptron.cli.train import summarise


@click.command()
@click.argument("file")
@click.option(
    "--out", required=True, metavar="MODEL", help="Where to save the winner, trained on every row."
)
@click.option(
    "--sizes",
    metavar="'0 4 16 32,32'",
    help="Hidden layers to try, separated by spaces. [default: 0 to 128]",
)
@click.option(
    "--try",
    "grid",
    multiple=True,
    metavar="NAME=A,B",
    help="Values of another setting to try, as alpha=0.01,1.",
)
@click.option("--folds", default=5, show_default=True, help="Of the cross-validation.")
@click.option(
    "--rule",
    type=click.Choice(["least-error", "parsimony"]),
    default="least-error",
    help="Parsimony takes the fewest weights within one standard error.",
)
@scheduler_flag
@role_flags
@reading_flags
@setting_flags
@json_flag
def select(
    file: str,
    out: str,
    sizes: str | None,
    grid: tuple[str, ...],
    folds: int,
    rule: str,
    scheduler: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Choose the size and settings of one plain network by cross-validation, and save it."""
    from ceptron.cli.progress import ProgressBar
    from ceptron.cli.roles import assign_roles, with_habits
    from ceptron.estimators.classifier import MLPClassifier
    from ceptron.estimators.regressor import MLPRegressor
    from ceptron.parallel.cluster import connected
    from ceptron.selection.choosing import SIZES, select_model
    from ceptron.selection.study import OBSERVER
    from ceptron.storage.file import save_model
    from ceptron.training.arguments import make_settings

    check_outputs([out], [file])
    reading = read_flagged(file, flags)
    wanted, frame = {name: flags.pop(name) for name in ROLES}, reading.frame
    if flags["solver"] is None:
        flags["solver"] = "lbfgs" if frame.height < 2000 else "adam"
        note(
            f"The solver is {flags['solver']}, which suits this many rows. "
            "--solver chooses another."
        )
    arguments = estimator_arguments(flags)
    seed = make_settings(arguments).seed
    if sizes and "hidden_layer_sizes" in arguments:
        raise CeptronError("--hidden fixes the size and --sizes varies it. Give only one of them.")
    tried = [literal(size) or () for size in sizes.split()] if sizes else list(SIZES)
    candidates = {
        "hidden_layer_sizes": [arguments["hidden_layer_sizes"]]
        if "hidden_layer_sizes" in arguments
        else tried
    }
    for name, _, values in (item.partition("=") for item in grid):
        if not values or name.replace("-", "_") not in MLPClassifier().get_params():
            raise CeptronError(
                "--try takes a setting of the estimator and its values, as alpha=0.01,1; "
                f"not {name!r}."
            )
        candidates[name.replace("-", "_")] = [literal(value) for value in values.split(",")]
    with about(file):
        roles = assign_roles(frame, **wanted)
        X, y, weights, groups, times = roles.rows(frame)
        model = (MLPClassifier if roles.classify else MLPRegressor)(**arguments)
        per_row = {"sample_weight": weights, "groups": groups, "times": times}
        with connected(scheduler), ProgressBar("Selecting") as bar:
            OBSERVER.set(bar)
            chosen = select_model(
                model,
                X,
                y,
                candidates,
                rule=rule.replace("-", "_"),
                cv=folds,
                n_jobs=model.n_jobs,
                random_state=seed,
                **per_row,
            )
    OBSERVER.set(None)
    show_notices(chosen.model._model.record.notices)
    save_model(with_habits(chosen.model._model, reading), out)
    result, lines = summarise(chosen.model._model)
    columns = (
        chosen.names,
        chosen.weights.tolist(),
        chosen.errors.tolist(),
        chosen.standard_errors.tolist(),
    )
    table = [
        dict(zip(("name", "weights", "error", "standard_error"), row, strict=True))
        for row in zip(*columns, strict=True)
    ]
    result |= {"candidates": table, "chosen": chosen.names[chosen.best], "model": out}
    show(result, [*repr(chosen).splitlines()[:-1], *lines, f"Saved to {out}"], as_json)

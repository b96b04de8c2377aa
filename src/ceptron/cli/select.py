from collections.abc import Collection, Iterable, Mapping, Sequence

import click

from ceptron.base.errors import CeptronError, about
from ceptron.base.outputs import MODEL, check_outputs
from ceptron.cli.options import (
    Flags,
    files_argument,
    files_read,
    json_flag,
    overwrite_flag,
    reading_flags,
    role_flags,
    scheduler_flag,
    setting_flags,
    take,
)
from ceptron.cli.output import note, show, show_notices


@click.command()
@files_argument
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
@overwrite_flag
@json_flag
def select(
    files: tuple[str, ...],
    out: str,
    sizes: str | None,
    grid: tuple[str, ...],
    folds: int,
    rule: str,
    scheduler: str | None,
    overwrite: bool,
    as_json: bool,
    **flags: Flags,
) -> None:
    """Choose the size and settings of one plain network by cross-validation, and save it."""
    from ceptron.cli.arguments import estimator_arguments
    from ceptron.cli.loading import training_rows
    from ceptron.cli.provenance import with_command
    from ceptron.cli.roles import RoleFlags, with_habits
    from ceptron.cli.summary import summarise
    from ceptron.estimators import MLPClassifier, MLPRegressor
    from ceptron.io.options import ReadOptions
    from ceptron.io.read import name_of
    from ceptron.parallel.cluster import connected
    from ceptron.selection.choosing import select_model
    from ceptron.selection.running import observed_by
    from ceptron.storage.file import save_model
    from ceptron.training.arguments import make_settings
    from ceptron.training.progress import ProgressBar

    check_outputs([(out, MODEL)], [*files_read(files, flags)], overwrite)
    options, role_flags = take(ReadOptions, flags), take(RoleFlags, flags)
    # Any fault of the flags comes before the file is read.
    arguments = estimator_arguments(flags | {"solver": flags["solver"] or "adam"})
    seed = make_settings(arguments).seed
    candidates = _grid(sizes, grid, arguments, MLPClassifier().get_params())
    raw, classify, reading = training_rows(files, options, role_flags, flags["window"])
    if flags["solver"] is None:
        flags["solver"] = "lbfgs" if len(raw.X) < 2000 else "adam"
        note(
            f"The solver is {flags['solver']}, which suits this many rows. --solver chooses "
            "another."
        )
        arguments = estimator_arguments(flags)

    with (
        about(name_of(files)),
        connected(scheduler),
        ProgressBar("Selecting") as bar,
        observed_by(bar),
    ):
        model = (MLPClassifier if classify else MLPRegressor)(**arguments)
        chosen = select_model(
            model,
            **raw._asdict(),
            candidates=candidates,
            rule="parsimony" if rule == "parsimony" else "least_error",
            cv=folds,
            n_jobs=model.n_jobs,
            random_state=seed,
        )
    winner = with_command(chosen.model._model, seed)
    show_notices(winner.record.notices)
    save_model(with_habits(winner, reading), out)

    table = [
        {
            "name": name,
            "weights": int(chosen.weights[at]),
            "error": chosen.errors[at],
            "standard_error": chosen.standard_errors[at],
        }
        for at, name in enumerate(chosen.names)
    ]
    fields, lines = summarise(winner)
    fields |= {"candidates": table, "chosen": chosen.names[chosen.best], "model": out}
    show(fields, [*repr(chosen).splitlines()[:-1], *lines, f"Saved to {out}"], as_json)


def _grid(
    sizes: str | None, tries: Iterable[str], arguments: Mapping[str, object], known: Collection[str]
) -> dict[str, Sequence[object]]:
    from ceptron.cli.arguments import literal
    from ceptron.selection.choosing import SIZES

    grid: dict[str, Sequence[object]] = {"hidden_layer_sizes": SIZES}
    if "hidden_layer_sizes" in arguments:
        if sizes:
            raise CeptronError(
                "--hidden fixes the size and --sizes varies it. Give only one of them."
            )
        grid["hidden_layer_sizes"] = [arguments["hidden_layer_sizes"]]
    elif sizes:
        grid["hidden_layer_sizes"] = [literal(size) or () for size in sizes.split()]
    for item in tries:
        flag, _, values = item.partition("=")
        name = flag.replace("-", "_")
        if not values or name not in known:
            raise CeptronError(
                "--try takes a setting of the estimator and its values, as alpha=0.01,1; not "
                f"{flag!r}."
            )
        grid[name] = [literal(value) for value in values.split(",")]
    return grid

"""The flags that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import click

Flags: TypeAlias = Any  # the values of a command's shared flags, as click gives them
Decorator: TypeAlias = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE|FOLDER...")
json_flag = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as one JSON object."
)

overwrite_flag = click.option(
    "--overwrite", is_flag=True, help="Let an output replace a file that is not of its own kind."
)

scheduler_flag = click.option(
    "--scheduler", metavar="ADDRESS", help="Train on this Dask cluster, as tcp://host:8786."
)

target_flag = click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="COL",
    help="The column of true values, if not named as in training.",
)

group_flag = click.option(
    "--group", metavar="COL", help="Rows that share this value are not independent, and count once."
)

per_class_flag = click.option(
    "--per-class", is_flag=True, help="Put a class that is too rare to vouch for in every set."
)

role_flags = _together(
    click.option(
        "--target",
        "targets",
        multiple=True,
        metavar="COL",
        help=(
            "The column to predict, by name or number from 1. Repeat it for several. "
            "[default: the last]"
        ),
    ),
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"], case_sensitive=False),
        help="Override the guess.",
    ),
    click.option(
        "--ignore", multiple=True, metavar="COL", help="Leave a column out. May be repeated."
    ),
    click.option(
        "--group",
        metavar="COL",
        help="Rows that share this value, such as repeats of a specimen, are never split.",
    ),
    click.option(
        "--time",
        metavar="COL",
        help="Validate on later rows than those fitted. In recordings, the time of each reading.",
    ),
    click.option(
        "--keep",
        multiple=True,
        metavar="COL",
        help="Use a column that seems only to number the rows.",
    ),
    click.option("--weight", metavar="COL", help="How much each row counts."),
)

reading_flags = _together(
    click.option(
        "--format",
        metavar="NAME",
        help="text, excel, parquet, json, mat, arff, libsvm, jcamp, spc or opus.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        help="Of a text file that is not UTF-8, UTF-16 or Windows-1252.",
    ),
    click.option("--sheet", metavar="NAME", help="Of a workbook, by name or number from 1."),
    click.option(
        "--separator", "--sep", "separator", metavar="CHAR", help="A character, tab or spaces."
    ),
    click.option("--skip", type=int, metavar="N", help="Rows above the header to pass over."),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--header-rows", type=int, metavar="N", help="The rows that the names take."),
    click.option(
        "--units/--no-units", default=None, help="Whether a row of units follows the header."
    ),
    click.option("--footer", type=int, metavar="N", help="Rows at the end to leave out."),
    click.option(
        "--skip-bad-lines",
        is_flag=True,
        default=None,
        help="Leave out lines that do not fit, and list them.",
    ),
    click.option("--transpose/--no-transpose", default=None, help="Whether samples are columns."),
    click.option("--decimal", metavar="MARK", help="The decimal mark, a point or a comma."),
    click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="Day first or month first."),
    click.option(
        "--missing",
        multiple=True,
        metavar="VALUE",
        help="A value that stands for a blank, such as -200.",
    ),
    click.option(
        "--not-missing",
        multiple=True,
        metavar="WORD",
        help="A word such as NA that is a category, and no blank.",
    ),
    click.option(
        "--categorical", multiple=True, metavar="COL", help="Read a column as categories."
    ),
    click.option("--numeric", multiple=True, metavar="COL", help="Read a column as numbers."),
    click.option(
        "--keep-case/--merge-case", default=None, help="Whether Yes and yes are different values."
    ),
    click.option(
        "--join", metavar="FILE", help="Take more columns, such as the target, from a second file."
    ),
    click.option("--on", metavar="COL", help="The column of --join that names the rows."),
    click.option(
        "--recording",
        metavar="COL",
        help="Rows are readings, and this column tells their recordings apart.",
    ),
)


setting_flags = _together(
    click.option(
        "--effort",
        metavar="LEVEL",
        help="balanced (the default), or fast for a little more error in a third of the time.",
    ),
    click.option(
        "--window",
        type=int,
        metavar="N",
        help="Answer from the last N readings, and not once for each recording.",
    ),
    click.option(
        "--step", type=int, metavar="N", help="Readings between answers. [default: half a window]"
    ),
    click.option(
        "--solver",
        metavar="NAME",
        help="auto (the default), adam, sgd, backprop, hybrid, lbfgs, lm or bayes.",
    ),
    click.option(
        "--solver-option",
        multiple=True,
        metavar="NAME=VALUE",
        help="A named solver's own setting, such as momentum=0.5.",
    ),
    click.option(
        "--hidden",
        "--hidden-layer-sizes",
        "hidden_layer_sizes",
        metavar="SIZES",
        help="Such as 4 or 64,32; 0 for a linear model.",
    ),
    click.option(
        "--activation",
        metavar="NAME",
        help="relu, tanh, logistic, identity, squareplus or silu; or one per layer.",
    ),
    click.option(
        "--output-activation", metavar="NAME", help="softmax, logistic, tanh, exp or identity."
    ),
    click.option(
        "--loss",
        metavar="NAME",
        help="log_loss, squared_error, absolute_error, huber, poisson or quantile.",
    ),
    click.option("--quantile", type=float, help="The level of --loss quantile. [default: 0.5]"),
    click.option("--alpha", type=float, help="The L2 penalty."),
    click.option("--dropout", type=float, help="The share of hidden units left out at each step."),
    click.option("--batch-size", metavar="ROWS", help="Rows per step, or full."),
    click.option(
        "--learning-rate",
        "--learning-rate-init",
        "learning_rate_init",
        type=float,
        help="The size of a step.",
    ),
    click.option("--max-iter", "--epochs", "max_iter", type=int, help="The most epochs."),
    click.option(
        "--tol", type=float, help="The least improvement that counts; 0 runs every epoch."
    ),
    click.option(
        "--early-stopping/--no-early-stopping",
        default=None,
        help="Stop when held-out rows stop improving.",
    ),
    click.option(
        "--validation-fraction", type=float, help="The share of rows held out for early stopping."
    ),
    click.option("--n-iter-no-change", type=int, help="Epochs to wait for an improvement."),
    click.option(
        "--class-weight", metavar="WEIGHTS", help="balanced, or LABEL=WEIGHT,LABEL=WEIGHT."
    ),
    click.option(
        "--preprocessing",
        metavar="STEPS",
        help=(
            "auto, none, or steps in order: standard, robust, range, whiten:N, snv, msc, "
            "savgol:WINDOW:ORDER:DERIVATIVE, detrend:ORDER, crop:LOW:HIGH."
        ),
    ),
    click.option(
        "--bounds",
        metavar="LOW,HIGH",
        help="Limits of a predicted number. Leave an end empty to open it.",
    ),
    click.option(
        "--n-members", "--members", "n_members", type=int, help="The size of the ensemble."
    ),
    click.option(
        "--calibration/--no-calibration", default=None, help="Calibrate on held-out rows."
    ),
    click.option(
        "--keep-suspects",
        is_flag=True,
        default=None,
        help="Train even on rows with a slipped decimal point.",
    ),
    click.option("--n-init", type=int, help="Random starts, of which the best is kept."),
    click.option("--n-jobs", "--jobs", "n_jobs", type=int, help="Threads. [default: all cores]"),
    click.option(
        "--time-limit", type=float, metavar="SECONDS", help="Stop training after this long."
    ),
    click.option("--seed", "--random-state", "random_state", type=int, help="Fixes the result."),
)


Group = TypeVar("Group")


def files_read(files: Sequence[str], flags: Flags) -> list[str]:
    return [*files, *filter(None, [flags["join"]])]


def take(group: type[Group], flags: Flags) -> Group:
    """Take the flags that are the fields of the class `group` out of `flags`."""
    return group(**{name: flags.pop(name) for name in inspect.signature(group).parameters})

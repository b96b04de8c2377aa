"""The command and the Python that repeat a run."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import asdict

from ceptron.app.looking import Fit
from ceptron.app.runs import MODEL, REPORT
from ceptron.io.read import Reading
from ceptron.io.recordings import split
from ceptron.preprocessing.step import Step
from ceptron.solvers.base import Solver

MOST_NAMED = 15  # inputs; more are given by the columns that are dropped


def command_line(words: Sequence[str]) -> str:
    """For this machine's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["ceptron", *words])


def training_command(fit: Fit) -> str:
    return command_line([*fit.words, "--out", MODEL, "--report", REPORT])


def training_python(fit: Fit, reading: Reading) -> str:
    source = fit.words[1]
    stated = {name: value for name, value in asdict(fit.options).items() if value not in (None, ())}
    given = ", ".join([repr(source), *_keywords(stated)])
    if not reading.log.of_recordings:
        reader, lines = "read_table", [f"table = read_table({given})"]
        X, about = _selection("table", fit.rows.X.columns, reading.frame.columns), "table"
    elif X := _recordings(fit, reading):
        reader, lines = "read_recordings", [f"recordings, about = read_recordings({given})"]
        about = "about"
    else:
        return _through_the_command(fit)

    _, _, *per_row = fit.rows._asdict().items()
    arguments = [f"{about}[{fit.targets if fit.targets[1:] else fit.targets[0]!r}]"]
    arguments += [f"{name}={about}[{own.name!r}]" for name, own in per_row if own is not None]
    estimator = "MLPClassifier" if fit.classify else "MLPRegressor"
    return "\n".join(
        [
            f"from ceptron import {estimator}, {reader}",
            *_imports(fit),
            "",
            *lines,
            f"X = {X}",
            f"model = {estimator}({', '.join(_keywords(fit.arguments))})",
            f"model.fit(X, {', '.join(arguments)})",
            f"model.save({MODEL!r})",
        ]
    )


def _keywords(arguments: dict[str, object]) -> list[str]:
    return [f"{name}={value!r}" for name, value in arguments.items()]


def _imports(fit: Fit) -> list[str]:
    """Of the steps and the solver that have settings of their own."""
    steps = fit.arguments.get("preprocessing")
    objects = [*(steps if isinstance(steps, list) else [steps]), fit.arguments.get("solver")]
    return [
        f"from ceptron.{module} import {', '.join(names)}"
        for module, kind in (("preprocessing", Step), ("solvers", Solver))
        if (names := sorted({type(one).__name__ for one in objects if isinstance(one, kind)}))
    ]


def _selection(table: str, kept: list[str], columns: list[str]) -> str:
    if kept == columns:
        return table
    if len(kept) <= MOST_NAMED:
        return f"{table}[{kept!r}]"
    wanted = set(kept)
    return f"{table}.drop({[name for name in columns if name not in wanted]!r})"


def _recordings(fit: Fit, reading: Reading) -> str:
    """Empty if the command does what `read_recordings` cannot, such as cutting a log into runs."""
    rows = fit.rows
    recorded, first = split(reading, fit.words[1]), rows.X[0]
    describing, inputs = recorded.describing([]), first.readings.columns
    labels = [*fit.targets, *(column.name for column in rows[2:] if column is not None)]
    if first.clock or first.kept or len(rows.X) != len(recorded.names):
        return ""
    if not set(labels) <= set(describing):
        return ""
    columns = [name for name in recorded.readings.columns if name not in describing]
    own = _selection("one", inputs, columns)
    return "recordings" if own == "one" else f"[{own} for one in recordings]"


def _through_the_command(fit: Fit) -> str:
    return "\n".join(
        [
            "import subprocess",
            "import sys",
            "",
            "from ceptron import load",
            "",
            "# Only the command takes recordings with these roles.",
            f"arguments = {[*fit.words, '--out', MODEL]!r}",
            "subprocess.run([sys.executable, '-m', 'ceptron', *arguments], check=True)",
            f"model = load({MODEL!r})",
        ]
    )

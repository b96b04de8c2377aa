"""Results go to standard output; notices and progress go to standard error."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ceptron.base.errors import CeptronError, Notice, figure

if TYPE_CHECKING:
    from ceptron.model.model import Model
    from ceptron.model.record import Score


def note(text: str) -> None:
    click.echo(text, err=True)


def show_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        note(f"Notice: {notice.text}")


@contextmanager
def about(file: str) -> Iterator[None]:
    """Name `file` in any error about its contents."""
    try:
        yield
    except CeptronError as error:
        raise CeptronError(f"{file}: {error}") from error


def show(result: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    click.echo(json.dumps(_finite(result), indent=2) if as_json else "\n".join(lines))


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def aligned(rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def printable(text: str) -> str:
    """A name from a file must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def score_fields(score: "Score") -> dict[str, Any]:
    fields = asdict(score)
    return {score.metric: score.value} | fields.pop("details") | fields


def score_lines(score: "Score") -> list[str]:
    spell, name = score.spell, score.name
    rows = [(name, spell(score.value), f"95% interval {spell(score.low)} to {spell(score.high)}")]
    if score.linear is not None:
        rows.append(("linear model", spell(score.linear), ""))
    rows.append(
        (
            "guessing",
            spell(score.guess),
            "always the commonest class" if name == "accuracy" else "always the mean",
        )
    )
    details = dict(score.details)
    if "balanced_accuracy" in details:
        rows.append(
            (
                "balanced accuracy",
                spell(details.pop("balanced_accuracy")),
                "each class counting equally",
            )
        )
    if "log_loss" in details:
        rows.append(
            (
                "log loss",
                figure(details.pop("log_loss")),
                f"guessing {figure(details.pop('guess_log_loss'))}",
            )
        )
    names = {"mae": "mean absolute error", "r2": "R-squared"}
    return aligned(
        rows + [(names.get(key, key), figure(value), "") for key, value in details.items()]
    )


def validation_lines(score: "Score") -> list[str]:
    return [f"On {score.rows:,} rows that were not fitted ({score.method}):", *score_lines(score)]


def shape_of(model: "Model") -> str:
    shapes = dict.fromkeys("-".join(map(str, member.network.sizes)) for member in model.members)
    return (
        "a network" if len(model.members) == 1 else f"{len(model.members)} networks"
    ) + f" ({', '.join(shapes)})"

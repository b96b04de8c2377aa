"""The `ceptron` command.

Each file parses, calls and prints, and imports the heavy libraries only when it runs.
"""

import io
import logging
import sys
import warnings
from typing import Any

import click

from ceptron import __version__
from ceptron.base.errors import CeptronError, CeptronWarning
from ceptron.cli import adapt, demo, evaluate, export, inspect, predict, report, select, train


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", CeptronWarning)
                warnings.showwarning = lambda message, *_, **__: click.echo(
                    f"Notice: {message}", err=True
                )
                return super().invoke(ctx)
        except CeptronError as error:
            click.echo(f"Error: {error}", err=True)
        except BrokenPipeError:
            raise
        except OSError as error:  # such as a full disk behind standard output
            click.echo(f"Error: {error}. Check the files named, and the free space.", err=True)
        except MemoryError:
            click.echo(
                "Error: Out of memory. Use fewer rows or columns, or a smaller network.", err=True
            )
        except KeyboardInterrupt:
            click.echo("Interrupted. No file was left half written.", err=True)
            sys.exit(130)
        sys.exit(2)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


_NOTES = _Notes()


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="ceptron")
def main() -> None:
    """Train multilayer perceptrons on tables: a table in, a validated model out, predictions on new
    rows.
    """
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # a terminal that lacks a letter must not end the command
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("ceptron").setLevel(logging.INFO)
    logging.getLogger("ceptron").addHandler(_NOTES)


for _command in (
    demo.demo,
    inspect.inspect,
    train.train,
    predict.predict,
    evaluate.evaluate,
    adapt.adapt,
    select.select,
    report.report,
    export.export,
):
    main.add_command(_command)

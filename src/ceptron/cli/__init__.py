"""The `ceptron` command.

Each file parses, calls and prints, and imports the heavy libraries only when it runs.
"""

import io
import logging
import sys
import warnings
from functools import partial

import click

from ceptron import __version__
from ceptron.base.errors import CeptronError, CeptronWarning
from ceptron.base.remedies import worded
from ceptron.cli import (
    adapt,
    app,
    demo,
    evaluate,
    explain,
    export,
    inspect,
    predict,
    report,
    select,
    train,
    transfer,
    watch,
)
from ceptron.cli.output import note
from ceptron.cli.wording import as_flag


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            with warnings.catch_warnings(), worded(partial(as_flag, self)):
                warnings.simplefilter("default", CeptronWarning)
                warnings.showwarning = lambda message, *_, **__: note(f"Notice: {message}")
                return super().invoke(ctx)
        except CeptronError as error:
            note(f"Error: {error}")
        except BrokenPipeError:
            raise
        except OSError as error:  # such as a full disk behind standard output
            note(f"Error: {error}. Check the files named, and the free space.")
        except MemoryError:
            note("Error: Out of memory. Use fewer rows or columns, or a smaller network.")
        except KeyboardInterrupt:
            note("Interrupted. No file was left half written.")
            sys.exit(130)
        sys.exit(2)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


_NOTES = _Notes()


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="ceptron")
def main() -> None:
    """Train multilayer perceptrons: a table in, a validated model out, predictions on new rows."""
    # A terminal that lacks a letter must not end the command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("ceptron").setLevel(logging.INFO)
    logging.getLogger("ceptron").addHandler(_NOTES)


for _command in (
    demo.demo,
    app.app,
    inspect.inspect,
    train.train,
    predict.predict,
    explain.explain,
    watch.watch,
    evaluate.evaluate,
    adapt.adapt,
    transfer.transfer,
    select.select,
    report.report,
    export.export,
):
    main.add_command(_command)

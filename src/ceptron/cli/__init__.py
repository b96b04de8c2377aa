"""The `ceptron` command. Each file of `commands` parses, calls the workflow and prints."""

import gc
import io
import logging
import pkgutil
import sys
import warnings
from functools import partial
from importlib import import_module

import click

from ceptron import __version__
from ceptron.base.errors import CeptronError, CeptronWarning
from ceptron.base.remedies import worded
from ceptron.cli import commands
from ceptron.cli.output import note
from ceptron.cli.wording import as_flag

# New objects between two searches for cycles. At Python's 700, that takes 7% of a short run.
COLLECTED_OBJECTS = 50_000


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
    commands=[
        getattr(import_module(f"{commands.__name__}.{one.name}"), one.name)
        for one in pkgutil.iter_modules(commands.__path__)
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="ceptron")
def main() -> None:
    """Train multilayer perceptrons: a table in, a validated model out, predictions on new rows."""
    gc.set_threshold(COLLECTED_OBJECTS, 1, 1)  # full searches come about as often as by default
    # A terminal that lacks a letter must not end the command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("ceptron").setLevel(logging.INFO)
    logging.getLogger("ceptron").addHandler(_NOTES)

import sys
from contextlib import suppress
from typing import Any

import click

from ceptron import workflow
from ceptron.cli.flags import MODEL, command
from ceptron.cli.output import note
from ceptron.workflow.settings import WATCHING


@command(MODEL, click.Argument(["source"], metavar="[PORT|FILE|-]", default="-"), WATCHING)
def watch(**given: Any) -> None:
    """Answer as lines arrive from a serial port, a growing file or standard input.

    A terminal shows the latest answer, and anything else gets each one as CSV. The answer is
    "unknown" if the model has seen nothing like the input. Ctrl-C ends.
    """
    from ceptron.io.write import write_csv

    watcher = workflow.watch(**given)
    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty():
            from rich.live import Live

            from ceptron.cli.display import Display

            with Live(display := Display(watcher), refresh_per_second=15):
                for answers in watcher:
                    display.latest = answers, watcher._reason
        else:
            write_csv(watcher, sys.stdout.buffer)
    watcher._end()
    note(f"{watcher}.")

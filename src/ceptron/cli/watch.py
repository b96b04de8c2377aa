import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from ceptron.base.errors import CeptronError, about, count
from ceptron.cli.output import note

if TYPE_CHECKING:
    from ceptron.cli.watching import Answers

BATCH_LINES = 200  # at most, so that a backlog takes little memory


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("source", metavar="[PORT|FILE|-]", default="-")
@click.option("--baud", type=click.IntRange(1), metavar="N", help="A port's speed. [default: 9600]")
@click.option("--encoding", default="utf-8", metavar="NAME", help="Of the lines. [default: utf-8]")
def watch(model_file: str, source: str, baud: int | None, encoding: str) -> None:
    """Answer as lines arrive from a serial port, a growing file or standard input.

    A terminal shows the latest answer, and anything else gets each one as CSV. The answer is
    "unknown" if the model has seen nothing like the input. Ctrl-C ends.
    """
    from ceptron.cli.display import Display, tally
    from ceptron.cli.watching import Watcher
    from ceptron.io.live import connections
    from ceptron.io.options import ReadOptions
    from ceptron.io.write import write_csv
    from ceptron.storage.file import load_model

    ReadOptions(encoding=encoding)  # which checks it
    name = "Standard input" if source == "-" else source
    opened = connections(source, baud)
    watcher = Watcher(load_model(model_file), name)

    def answers() -> Iterator["Answers"]:
        for connection in opened:
            watcher.restart()
            for lines in connection.lines(encoding):
                for first in range(0, len(lines), BATCH_LINES):
                    with about(name):
                        batch = watcher.answer(lines[first : first + BATCH_LINES])
                    yield from filter(None, [batch])

    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty():
            from rich.live import Live

            with Live(display := Display(watcher, name), refresh_per_second=15):
                for batch in answers():
                    display.latest = batch
        else:
            write_csv((batch.rows for batch in answers()), sys.stdout.buffer)

    reader, stream = watcher.reader, watcher.stream
    if reader.n_garbled and not reader.n_read:
        raise CeptronError(f"{name}: No line could be read. {reader.advice}")
    if stream.needed and not watcher.n_answers:
        note(f"Notice: An answer needs {count(stream.needed, 'reading')} of one recording.")
    note(f"{tally(watcher)}.")

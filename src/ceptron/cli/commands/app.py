from pathlib import Path

import click

from ceptron.base.errors import missing_extra


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]"
)
@click.option(
    "--folder",
    default="~/ceptron-work",
    metavar="FOLDER",
    help="Where the data and the runs are kept. [default: ceptron-work, in your home folder]",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and do not open it.")
def app(port: int, folder: str, no_browser: bool) -> None:
    """Do the whole job in a browser, on this machine. Ctrl-C ends."""
    try:
        from ceptron.app.server import serve
    except ModuleNotFoundError as error:
        raise missing_extra("The app", "app") from error

    serve(Path(folder).expanduser(), port, not no_browser)

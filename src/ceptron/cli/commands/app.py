from pathlib import Path

import click

from ceptron.base.errors import missing_extra
from ceptron.cli.flags import command, path

PORT = click.Option(["--port"], type=click.IntRange(0, 65535), help="By default, a free one.")
FOLDER = path("folder", "FOLDER", "For the data and the runs. By default, ~/ceptron-work.", False)
NO_BROWSER = click.Option(["--no-browser"], is_flag=True, help="Only print the address.")


@command(PORT, FOLDER, NO_BROWSER)
def app(no_browser: bool, port: int = 0, folder: str = "~/ceptron-work") -> None:
    """Do the whole job in a browser, on this machine. Ctrl-C ends."""
    try:
        from ceptron.app.server import serve
    except ModuleNotFoundError as error:
        raise missing_extra("The app", "app") from error

    serve(Path(folder).expanduser(), port, not no_browser)

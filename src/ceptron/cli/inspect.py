import click

from ceptron.cli.options import Flags, files_argument, json_flag, reading_flags
from ceptron.cli.output import show


@click.command()
@files_argument
@reading_flags
@json_flag
def inspect(files: tuple[str, ...], as_json: bool, **flags: Flags) -> None:
    """Show how a table is read, or what a model holds."""
    from ceptron.cli.contents import model_contents, table_contents
    from ceptron.cli.tables import read_flagged
    from ceptron.io.read import name_of
    from ceptron.storage.file import load_model, names_model

    if len(files) == 1 and names_model(files[0]):
        show(*model_contents(load_model(files[0])), as_json)
    else:
        show(*table_contents(name_of(files), read_flagged(files, flags)), as_json)

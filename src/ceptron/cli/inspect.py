import click

from ceptron.cli.options import Flags, json_flag, reading_flags
from ceptron.cli.output import show


@click.command()
@click.argument("file")
@reading_flags
@json_flag
def inspect(file: str, as_json: bool, **flags: Flags) -> None:
    """Show how a table is read, or what a model holds."""
    from ceptron.cli.contents import model_contents, table_contents
    from ceptron.cli.tables import read_flagged
    from ceptron.storage.file import load_model, names_model

    if names_model(file):
        show(*model_contents(load_model(file)), as_json)
    else:
        show(*table_contents(file, read_flagged(file, flags)), as_json)

"""Older model files, brought up to date one format at a time. No other code knows of them.

A step works on the tree alone, so no later change to a class can break it.
"""

from ceptron.storage.container import Container
from ceptron.storage.migration.format_1 import from_format_1
from ceptron.storage.migration.format_2 import from_format_2
from ceptron.storage.migration.format_3 import from_format_3

STEPS = {1: from_format_1, 2: from_format_2, 3: from_format_3}


def migrated(container: Container) -> Container:
    """Bring the contents of a file to the current format."""
    while container.format in STEPS:
        container = STEPS[container.format](container)
    return container

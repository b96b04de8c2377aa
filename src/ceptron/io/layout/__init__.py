"""Finding the table in lines of text or rows of cells.

`separators` splits lines. `start` passes over titles to the `header`, `heading` reads the names and
units, and `body` the rows below them. `expected` tells what a model's columns settle, which is all
that `lines` has to go by in a stream.
"""

from ceptron.io.layout.start import REMARKS, Layout, find_layout

__all__ = ["REMARKS", "Layout", "find_layout"]

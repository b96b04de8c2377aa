"""What the C offers its caller, in front of the programs of the graphs."""

from ceptron.export.c.library import C_TYPES, CLibrary
from ceptron.export.graph import Graph


class CFront:
    """The front for rows, whose caller gives the cells to the programs themselves.

    Another front keeps the programs private, gives them its own `parameter`, and reads each `cell`
    from that.
    """

    linkage, parameter = "", "const $T input[$width]"  # of the programs
    input_name = "input"  # of the caller's values
    types = ""  # for the header
    before = after = ""  # definitions that the programs call, and those that call the programs
    state_bytes = stack_bytes = 0
    spare_bytes = 1000  # of a small chip's 2 kB of RAM, for the programs' buffers

    def __init__(self, graph: Graph, library: CLibrary, checked: bool) -> None:
        self.library, self.prefix, self.checked = library, library.prefix, checked
        self.classifies = graph.model.labels.task == "classification"
        self.outputs = f"{C_TYPES[graph.dtype(graph.output)]} output[{graph.output.width}]"
        given = library.spell(self.parameter, graph.real, width=len(graph.model.schema.columns))
        returned = "int" if self.classifies else "void"
        self.signatures = [
            f"{self.linkage}{returned} {self.prefix}_predict({given}, {self.outputs})"
        ]
        self.signatures += [f"{self.linkage}int {self.prefix}_unusual({given})"] if checked else []
        self.public = self.signatures  # of the functions that the caller may use

    def cell(self, at: str) -> str:
        """Spell the cell at a position of the programs' `input`."""
        return f"input[{at}]"

    def pooled(self, buffer: str | None, places: str, terms: str) -> str:
        """Spell the share of a filter, on the cells or on a `buffer` of them."""
        raise NotImplementedError("only recordings have filters")

    def usage(self) -> list[str]:
        """Say how to call those functions, ending with what comes before a list of the inputs."""
        return [
            "Inputs are raw values, in this order. NAN is a blank, and -1 a category that is not "
            "listed."
        ]

    def check_usage(self) -> str:
        """Say how the caller learns that an input is unusual, if it can."""
        return f"{self.prefix}_unusual returns 0 for an ordinary row." if self.checked else ""

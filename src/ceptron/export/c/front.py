"""What the C offers its caller, in front of the programs of the graphs."""

from ceptron.export.c.library import C_TYPES, CLibrary
from ceptron.export.graph import Graph


class CFront:
    """The front for rows, whose caller gives the cells to the programs themselves.

    Another front keeps the programs private, gives them its own `parameter`, and reads each `cell`
    from that.
    """

    linkage = ""  # of the programs
    input_name = "input"  # of the caller's values
    types = ""  # for the header
    before = after = ""  # definitions that the programs call, and those that call the programs
    state_bytes = stack_bytes = 0

    def __init__(self, graph: Graph, library: CLibrary, checked: bool) -> None:
        self.model, self.real, self.prefix = graph.model, graph.real, library.prefix
        self.checked, self.classifies = checked, graph.model.labels.task == "classification"
        self.outputs = f"{C_TYPES[graph.dtype(graph.output)]} output[{graph.output.width}]"

    @property
    def parameter(self) -> str:
        """The declaration of the programs' `input`."""
        return f"const {C_TYPES[self.real]} input[{len(self.model.schema.columns)}]"

    def cell(self, at: str) -> str:
        """Spell the cell at a position of the programs' `input`."""
        return f"input[{at}]"

    @property
    def signatures(self) -> list[str]:
        """The signature of the prediction's program, and that of the checks if there are any."""
        returned = "int" if self.classifies else "void"
        predict = f"{returned} {self.prefix}_predict({self.parameter}, {self.outputs})"
        unusual = [f"int {self.prefix}_unusual({self.parameter})"] if self.checked else []
        return [self.linkage + one for one in (predict, *unusual)]

    @property
    def public(self) -> list[str]:
        """The signatures of the functions that the caller may use."""
        return self.signatures

    def usage(self) -> list[str]:
        """Say how to call those functions, ending with what comes before a list of the inputs."""
        return [
            "Inputs are raw values, in this order. NAN is a blank, and -1 a category that is not "
            "listed."
        ]

    def check_usage(self) -> str:
        """Say how the caller learns that an input is unusual, if it can."""
        return f"{self.prefix}_unusual returns 0 for an ordinary row." if self.checked else ""

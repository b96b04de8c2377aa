"""What a model's C consists of. It is counted many times before it is spelled once."""

import re

import numpy as np

from ceptron.export.c_program import C_TYPES, CLibrary, CProgram
from ceptron.export.c_recordings import CRecordings
from ceptron.export.graph import Graph


class CParts:
    def __init__(self, graph: Graph, checks: Graph | None = None, prefix: str = "model") -> None:
        model, real = graph.model, C_TYPES[graph.real]
        self.model, self.prefix, self.checked = model, prefix, checks is not None
        self.library = CLibrary(prefix)
        self.needs_double = graph.real is np.float64
        schema, classifies = model.schema.recordings, model.labels.task == "classification"
        self.recordings = CRecordings(schema, graph.real, self.library) if schema else None

        outputs = f"{C_TYPES[graph.dtype(graph.output)]} output[{graph.output.width}]"
        inputs, own = f"const {real} input[{len(model.schema.columns)}]", ""
        if schema:
            inputs, own = f"const {prefix}_summary *input", "static CEPTRON_APART "
        signature = f"{own}{'int' if classifies else 'void'} {prefix}_predict({inputs}, {outputs})"
        self.programs = {CProgram(graph, self.library): signature}
        if checks:
            self.programs[CProgram(checks, self.library)] = f"{own}int {prefix}_unusual({inputs})"

        self.features = self.calls = ""
        public = list(self.programs.values())
        if self.recordings:
            self.features = self.recordings.features
            self.calls = self.recordings.calls(outputs, classifies, self.checked)
            public = re.findall(r"^(?:int|void) .*", self.calls, re.MULTILINE)
        self.declarations = [f"{one};" for one in public]

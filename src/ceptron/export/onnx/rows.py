"""The inputs of ONNX for rows: one matrix of numbers, or else a vector for each column."""

from ceptron.base.errors import Notice
from ceptron.export.onnx.categories import category_codes
from ceptron.export.onnx.file import ROWS, OnnxFile
from ceptron.export.wording import meaning


def row_cells(file: OnnxFile, notices: list[Notice]) -> str:
    """Add the inputs, and turn them into rows x columns of cells as `Column` defines them."""
    op, real, schema = file.op, file.graph.real, file.graph.model.schema
    if schema.all_numbers:
        order = "The columns, in the order of the metadata entry 'columns'."
        return file.add_input("X", real, [ROWS, len(schema.columns)], order)
    names, cells = _input_names(schema.names, file.results, notices), []
    for name, column in zip(names, schema.columns, strict=True):
        textual = column.kind == "category"
        file.add_input(name, object if textual else real, [ROWS], meaning(column, schema))
        own = category_codes(op, name, column, schema.missing) if textual else name
        cells.append(op("Unsqueeze", own, [1]))
    return op("Concat", *cells, axis=1)


def _input_names(columns: list[str], results: list[str], notices: list[Notice]) -> list[str]:
    names: list[str] = []
    for column in columns:
        name = column
        while not name or name in results or (name != column and name in columns + names):
            name += "_"
        if name != column:
            text = (
                f"ONNX cannot have an input named {column!r} here, so that column's input is "
                f"{name!r}."
            )
            notices.append(Notice("renamed input", text, facts={"column": column, "input": name}))
        names.append(name)
    return names

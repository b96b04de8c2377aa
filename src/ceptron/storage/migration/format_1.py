"""From format 1, whose keys were the names of classes and fields, to format 2."""

import numpy as np
from numpy.typing import ArrayLike

from ceptron.storage.container import Container, Tree

# Format 1 wrote an object as {"kind": its class, ".field": value}, and an array as {"array": name}.
KEYS_OF_FORMAT_1 = {
    "Target": {"guess": "baseline"},
    "Network": {"curves": "embedding"},
    "Curves": {"knots": "edge_counts"},
    "Member": {"weight": "stacking_weight"},
    "Reference": {"cloud": "mahalanobis"},
    "Score": {"guess": "baseline", "rows": "n_rows"},
    "HeldOut": {"estimated": "estimates", "values": "y"},
    "Record": {"settings": "given", "rows": "n_rows", "repeats": "repeat_share"},
    "Conformal": {"scores": "nonconformity", "knots": "levels", "spreads": "typical_misses"},
}
TASKS_OF_FORMAT_1 = {"classes": "classification", "tags": "multilabel", "numbers": "regression"}
WORKBOOK_MIDNIGHT = -2_209_075_200  # 1899-12-31, on which format 1 put a workbook's times of day


def from_format_1(old: Container) -> Container:
    model, graph = _renamed(old.tree), _Graph(Container(2, {}, dict(old.arrays)))
    model["encoders"] = [list(map(graph.add, one[".parts"])) for one in old.tree[".encoders"]]

    labels, habits = model["target"]["labels"], model["schema"]["habits"]
    labels["task"] = TASKS_OF_FORMAT_1[labels["task"]]
    habits["other_kinds"] = dict(habits.pop("targets", ()))
    habits["fractions"] = True

    if model["reference"]:
        low, high = old.arrays[model["reference"]["quantiles"]][[0, -1]] - WORKBOOK_MIDNIGHT
        for at in np.flatnonzero((low >= 0) & (high < 86_400)):
            if (column := model["schema"]["columns"][at]).get("kind") == "date":
                column["midnight"] = WORKBOOK_MIDNIGHT

    gaussian = model["reference"] and model["reference"]["mahalanobis"]
    if gaussian:
        scaled = gaussian.pop("scaled")
        gaussian |= {key: scaled[key] for key in ("columns", "center", "scale")}

    if model["record"]["given"].get("class_weight"):  # then the rows that judge it must supply it
        unknown = np.full(len(labels["classes"]), np.nan)
        model["target"]["unweighted"] = graph.file.add(unknown, np.float64)

    chosen = model["record"]["chosen"]
    if "distillation" in chosen:
        model["record"]["distillation"] = chosen.pop("distillation")
        if "members" in chosen:  # those of a student were not written as other settings are
            chosen["members"] = [
                one if "pairs" in one else {"pairs": list(map(list, one.items()))}
                for one in chosen["members"]
            ]
    return Container(2, {"nodes": graph.nodes, "model": model}, graph.file.arrays)


def _renamed(tree: Tree) -> Tree:
    if isinstance(tree, list):
        return list(map(_renamed, tree))
    if not isinstance(tree, dict):
        return tree
    if "array" in tree:
        return tree["array"]
    if "kind" not in tree:
        return {key: _renamed(item) for key, item in tree.items()}
    keys = KEYS_OF_FORMAT_1.get(tree["kind"], {})
    return {
        keys.get(key[1:], key[1:]): _renamed(item) for key, item in tree.items() if key != "kind"
    }


class _Graph:
    """The six operations of format 1, as nodes of primitives."""

    def __init__(self, file: Container) -> None:
        self.file = file
        self.nodes: list[Tree] = []

    def add(self, operation: Tree) -> int:
        kind, old = operation["kind"], _renamed(operation)
        if kind == "Projected":
            source = self.add(operation[".source"])
            return self._node("affine", source, matrix=old["matrix"], offset=old["offset"])
        columns = old.pop("columns", None) or self.file.add([old["column"]], np.int64)
        x = self._node("cells", columns=columns)
        match kind:
            case "Scaled":
                return self._node("rescale", x, **old)
            case "Binned":
                return self._node("lookup", x, fill=old["fill"], edges=old["knots"])
            case "Blanks":
                return self._node("elementwise", x, function="is_blank")
            case "OneHot":
                return self._apply("equals", x, self.file.arrays[old["codes"]])
            case "Cycle":
                angle = self._apply(
                    "multiply", self._apply("fmod", x, old["period"]), 2 * np.pi / old["period"]
                )
                sines = self._node(
                    "elementwise", self._apply("add", angle, [0, np.pi / 2]), function="sin"
                )
                return self._apply("fill", sines, 0)
        raise ValueError(f"format 1 has no operation {kind!r}")

    def _node(self, tag: str, *inputs: int, **keys: Tree) -> int:
        self.nodes.append({"primitive": {"type": tag, **keys}, "inputs": inputs})
        return len(self.nodes) - 1

    def _apply(self, function: str, x: int, values: ArrayLike) -> int:
        constant = self._node("constant", values=self.file.add(values, np.float64))
        return self._node("elementwise", x, constant, function=function)

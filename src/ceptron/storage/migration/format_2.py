"""From format 2, which had a key for each check and might lack later ones, to format 3."""

import math

import numpy as np

from ceptron.base.quantiles import quantiles
from ceptron.outliers.tails import limit_of, tail_index
from ceptron.storage.container import Container, Tree

CODES = {"copies": "duplicates", "repeats": "replicates", "neighbours": "serial correlation"}
MOST_NONCONFORMITIES = 2000  # that a class kept


def from_format_2(old: Container) -> Container:
    new = Container(3, old.tree, dict(old.arrays))
    model = new.tree["model"]
    for notice in model["record"].get("notices", ()):
        notice["kind"] = CODES.get(notice["kind"], notice["kind"])
    if reference := model["reference"]:
        reference["checks"], reference["n_held"] = _checks(new, reference)
        _gather_hashes(new, reference)
    _add_nonconformities(new)
    return new


def _checks(file: Container, reference: Tree) -> tuple[list[Tree], int]:
    """List the checks with their own limits, and count the rows behind those."""
    model, arrays = file.tree["model"], file.arrays
    gaussian, clusters, centroids, limits = (
        reference.pop(key, None) for key in ("mahalanobis", "clusters", "centroids", "limits")
    )
    columns, n_rows = model["schema"]["columns"], model["record"]["n_rows"]
    held = arrays[gaussian.pop("distances")] if gaussian else np.zeros(0)
    if limits:
        usual, greatest = (arrays[limits[key]].tolist() for key in ("usual", "greatest"))
    else:  # they were guessed each time that the file was opened
        beyond = 1 + math.log1p(10 * len(columns) / max(n_rows, 1))
        usual = [beyond / 2, max(limit_of(np.append(0, held), 0.03), 3.5), math.inf]
        greatest, limits = [beyond, float(held.max(initial=0)), 0.0], {"n_held": len(held) + 1}

    # The range took in the columns of the subspace; or without one, every feature of a recording.
    ranged = arrays[gaussian["columns"]] if gaussian and usual[1] < math.inf else np.zeros(0)
    if not gaussian and model["schema"].get("recordings"):
        ranged = np.arange(len(columns))
    closed = [
        at
        for at, column in enumerate(columns)
        if 0 < len(column.get("categories", ())) <= max(n_rows / 5, 10)
        and arrays[reference["quantiles"]][1, at] > -1
    ]

    def check(name: str, own: Tree, limit: float, greatest: float, **numbers: float) -> Tree:
        numbers |= {"limit": limit, "greatest": greatest}
        return own and {"name": name, "arrays": own, "numbers": numbers}

    checks = [
        check("range", {"columns": file.add(ranged, np.int64)}, usual[0], greatest[0]),
        check("mahalanobis", gaussian, usual[1], greatest[1], tail_index=tail_index(held)),
        check("nearest_cluster", clusters, usual[2], greatest[2], middle=limits.get("middle", 0.0)),
        check("nearest_centroid", centroids, 1.0, 0.0),  # its scatters included its limit
        check("unseen", {"columns": file.add(closed, np.int64)}, 0.5, 0.0),
    ]
    return list(filter(None, checks)), limits["n_held"]


def _gather_hashes(file: Container, reference: Tree) -> None:
    """Make any fingerprints the first of the hashes. They also counted the summarised rows."""
    record, stored = file.tree["model"]["record"], reference.pop("fingerprints")
    reference["hashes"] = [{"type": "short", **own} for own in reference.get("hashes", ())]
    reference["n_rows"] = reference.get("n_rows") or len(file.arrays[stored])
    if len(file.arrays[stored]):
        n_left_out = sum(one.get("left_out", False) for one in record.get("suspects") or ())
        counts = {"n_rows": record["n_rows"], "n_given": record["n_rows"] + n_left_out}
        reference["hashes"].insert(0, {"type": "fingerprints", "stored": stored, **counts})


def _add_nonconformities(file: Container) -> None:
    """Take those of each class from the sample of held-out estimates, if the file has none."""
    model = file.tree["model"]
    records, sample = model.get("conformal"), model["record"].get("held_out")
    task = model["target"]["labels"]["task"]
    if task == "regression" or not records or not sample or records[0].get("by_class"):
        return
    estimates, y = file.arrays[sample["estimates"]].astype(float), file.arrays[sample["y"]]
    levels = np.arange(1, MOST_NONCONFORMITIES + 1) / (MOST_NONCONFORMITIES + 1)
    for at, own in enumerate(estimates.T):
        of_classes = task == "classification"
        misses = np.sort(-own[y == at] if of_classes else 1 - own[y[:, at] == 1])
        if len(misses) > MOST_NONCONFORMITIES:
            misses = quantiles(misses[:, None], None, levels)[:, 0]
        record = records[0 if of_classes else at]
        record["by_class"] = [*record.get("by_class", ()), file.add(misses, np.float64)]

"""Writes scikit-learn's built-in tables to a folder that `accuracy.py --rerun` can read."""

import json
import sys
from pathlib import Path

import polars as pl
from sklearn import datasets

folder, described = Path(sys.argv[1]), []
folder.mkdir(exist_ok=True)
for name in ("breast_cancer", "diabetes", "iris", "wine"):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    pl.DataFrame(X).with_columns(y=y).write_csv(folder / f"{name}.csv.gz", compression="gzip")
    task = "regression" if name == "diabetes" else "classification"
    described.append({"name": name, "task": task, "target": "y", "rows": len(y), "categorical": []})
(folder / "datasets.json").write_text(json.dumps(described))

"""Error and time of each effort on the public tables, against stored or rerun peers."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import processor, table
from joblib import Parallel, delayed
from runs import LEVELS, side_by_side

PEERS = {
    "sklearn": "scikit-learn",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "realmlp": "RealMLP",
}


def means(runs: list[dict[str, Any]], tool: str, measure: str) -> dict[str, float]:
    by_table = defaultdict(list)
    for one in runs:
        if one["model"] == tool and one.get(measure) is not None:
            by_table[one["table"]].append(one[measure])
    return {name: float(np.mean(values)) for name, values in sorted(by_table.items())}


def ratio(runs: list[dict[str, Any]], tool: str, peer: str, measure: str) -> float:
    ours, theirs = means(runs, tool, measure), means(runs, peer, measure)
    floor = 0.01 * (measure != "cpu_seconds")
    logs = [
        np.log((ours[name] + floor) / (theirs[name] + floor)) for name in ours if name in theirs
    ]
    return float(np.exp(np.mean(logs))) if logs else np.nan


def per_table(runs: list[dict[str, Any]], peers: list[str]) -> Iterator[list[str]]:
    errors = [means(runs, tool, "error") for tool in (*LEVELS, *peers)]
    seconds = [means(runs, level, "cpu_seconds") for level in LEVELS]
    for name in errors[0]:
        yield [
            name,
            *(f"{each[name]:.4f}" for each in errors),
            " / ".join(f"{each[name]:.2f}" for each in seconds),
        ]


def print_results(runs: list[dict[str, Any]], compared: list[dict[str, Any]]) -> None:
    """Times come from the `runs`, which were side by side, and errors from those `compared`."""
    peers = [peer for peer in PEERS if means(compared, peer, "error")]
    names = [PEERS[peer] for peer in peers]
    table(["Error", *LEVELS, *names, "CPU seconds"], per_table(compared, peers))
    measures = {"error": "error", "log_loss": "log loss", "cpu_seconds": "CPU time"}
    rows = []
    for level, (key, title) in product(LEVELS, measures.items()):
        found = (
            ratio(runs if key == "cpu_seconds" else compared, level, one, key) for one in peers
        )
        rows.append([f"{level}, {title}", *("" if np.isnan(x) else f"{x:.3f}" for x in found)])
    table(["Ratio to", *names], rows)
    for level in LEVELS:
        coverage = np.mean(list(means(runs, level, "coverage").values()))
        print(f"Mean coverage of 90% sets and intervals, {level}: {coverage:.1%}.")
    print()
    if not any("classes" in one for one in runs):
        return
    header = ["Classes of 1% or more", "Classes", "Mean probability / rate, median", "Within 5%"]
    header += ["Within 5%, or two standard errors", "Coverage: mean", "lowest"]
    table(header, (class_row(runs, level) for level in LEVELS))
    header = ["Rarest class, balanced", "Rate", "Mean probability / rate", "Coverage", "Test rows"]
    table(header, rarest_classes(runs))


def class_totals(runs: list[dict[str, Any]], level: str) -> pl.DataFrame:
    """Each class of 1% or more, with its counts summed over its table's splits."""
    rows = [
        own | {"table": one["table"]}
        for one in runs
        if one["model"] == level
        for own in one.get("classes", ())
    ]
    totals = pl.DataFrame(rows).group_by("table", "name", maintain_order=True).sum()
    found = pl.col("found")
    return totals.with_columns(
        rate=found / pl.col("rows"),
        ratio=pl.col("expected") / found,
        error=pl.col("variance").sqrt() / found,  # of the test rows' own luck
        coverage=pl.col("covered") / found,
    ).filter(pl.col("rate") >= 0.01)


def class_row(runs: list[dict[str, Any]], level: str) -> list[Any]:
    totals = class_totals(runs, level)
    off, coverage = (totals["ratio"] - 1).abs(), totals["coverage"]
    shares = (off <= 0.05).mean(), ((off <= 0.05) | (off <= 2 * totals["error"])).mean()
    percentages = (f"{one:.0%}" for one in (*shares, coverage.mean(), coverage.min()))
    return [level, len(totals), f"{totals['ratio'].median():.3f}", *percentages]


def rarest_classes(runs: list[dict[str, Any]]) -> Iterator[list[Any]]:
    rarest = class_totals(runs, "balanced").sort("rate").unique("table", keep="first")
    for one in rarest.filter(pl.col("rate") < 0.1).sort("rate").iter_rows(named=True):
        ratio = f"{one['ratio']:.2f} ± {one['error']:.2f}"
        name = f"{one['table']}: {one['name']}"
        yield [name, f"{one['rate']:.1%}", ratio, f"{one['coverage']:.0%}", one["found"]]


def draw(runs: list[dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6), dpi=150, layout="constrained")
    ax = figure.subplots()
    places = {
        tool: (ratio(runs, tool, "lightgbm", "cpu_seconds"), ratio(runs, tool, "catboost", "error"))
        for tool in dict.fromkeys(one["model"] for one in runs)
    }
    ax.plot(*zip(*map(places.get, LEVELS), strict=True), color="#0072b2")
    for tool, place in places.items():
        colour = "#0072b2" if tool in LEVELS else "#555555"
        ax.plot(*place, "o", color=colour, markersize=8)
        label = f"{PEERS.get(tool, f'ceptron, {tool}')}\n{place[1]:.2f} in {place[0]:.1f} ×"
        ax.annotate(label, place, (9, 3), textcoords="offset points", color=colour)
    ticks = [1, 2, 5, 10, 20, 50]
    ax.set(
        xscale="log", xlabel="CPU time, as a multiple of LightGBM's", ylabel="Error / CatBoost's"
    )
    ax.set_xticks(ticks, map(str, ticks))
    ax.margins(0.22, 0.2)
    ax.set_xlim(left=0.7)
    ax.set_title(f"{len(means(runs, 'fast', 'error'))} public tables, no tuning. Lower is better.")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--tables", nargs="+", help="a subset of the tables")
    parser.add_argument(
        "--rerun",
        nargs="+",
        default=["lightgbm"],
        choices=["lightgbm", "catboost", "realmlp"],
        help="the peers to run and time here",
    )
    parser.add_argument(
        "--first-seed", type=int, default=0, help="for fresh splits, which have no stored errors"
    )
    parser.add_argument("--picture", type=Path, help="draw error against time")
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    if options.picture and not {"lightgbm", "catboost"} <= {*options.rerun}:
        parser.error("the picture needs --rerun lightgbm catboost")

    print(processor() + ".")
    everything = []
    for folder in options.folders:
        jobs = [
            delayed(side_by_side)(folder, about, options.first_seed + repeat, options.rerun)
            for about in json.loads((folder / "datasets.json").read_text())
            if about["name"] in (options.tables or [about["name"]])
            for repeat in range(3 if about["rows"] < 3000 else 1)
        ]
        runs = compared = list(chain(*Parallel(options.processes, batch_size=1)(jobs)))
        if not options.first_seed and (folder / "peers.jsonl").exists():
            compared = [one for one in runs if one["model"] in LEVELS]
            compared += map(json.loads, (folder / "peers.jsonl").read_text().splitlines())
        print(f"\n{folder}\n")
        print_results(runs, compared)
        everything += runs
    if options.picture:
        draw(everything, options.picture)


if __name__ == "__main__":
    main()

"""Files of readings, one for each recording, as one long table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.base.remedies import remedy
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN
from ceptron.data.units import namesakes
from ceptron.io.folder.readers import Readings
from ceptron.io.formats.grid import spell
from ceptron.io.infer import infer_types
from ceptron.io.names import columns_among, unique_names
from ceptron.io.options import Log
from ceptron.io.parted_recordings import with_takes

MOST_COMPARED = 20  # different headers, which bounds the work on a folder of unlike files


def one_after_another(
    paths: Sequence[PurePosixPath], given: Sequence[Readings], log: Log
) -> pl.DataFrame:
    """Stack the readings of files, whose names become a column."""
    files = list(zip(paths, given, strict=True))
    [(usual, _)] = Counter(tuple(one.frame.columns) for one in given).most_common(1)
    example = next(path for path, one in files if tuple(one.frame.columns) == usual)
    log.dialect.units = _shared_units(files)
    frames = [_aligned(one.frame, list(usual), path, example) for path, one in files]
    table = pl.concat(_of_one_type(frames), how="vertical_relaxed", rechunk=True)
    # Dates are typed only now, since one file's may not show whether the day comes first.
    stated = columns_among(table.columns, log.options.categories)
    own = replace(log.options, categorical=stated, numeric=(), recording=None)
    table = infer_types(table, replace(log, options=own))

    table.columns = unique_names(["file", *table.columns], log)[1:]
    log.file_columns, log.oriented = ["file"], True
    log.identifiers += log.file_columns
    heights = [frame.height for frame in frames]
    starts = np.cumsum([0, *heights[:-1]]).tolist()
    log.gaps = [start + gap for start, one in zip(starts, given, strict=True) for gap in one.gaps]
    owners = np.repeat(np.arange(len(files)), heights)
    table = table.hstack([pl.Series("file", [path.name for path in paths]).gather(owners)])
    table = with_takes(table, log, starts)
    if not log.take:
        log.decide("recordings", f"{len(files):,}, a file for each", recording=...)
    return table


def _shared_units(files: list[tuple[PurePosixPath, Readings]]) -> dict[str, str]:
    """Gather the units that stand beside the names, and refuse files that differ in any."""
    examples = {
        tuple((name, one.units.get(name, "")) for name in one.frame.columns): path
        for path, one in reversed(files)
    }
    for (own, path), (theirs, other) in combinations(list(examples.items())[:MOST_COMPARED], 2):
        for pair in namesakes(dict(own), dict(theirs)):
            if pair.unit and not pair.agrees:
                raise CeptronError(
                    f"The recordings differ in their units: {pair.trained!r} is in "
                    f"{pair.trained_unit} in {path}, but in {pair.unit} in {other}. Convert one.",
                    code="mixed units",
                    units=[pair.trained_unit, pair.unit],
                )
    return {name: unit for columns in examples for name, unit in columns if unit}


def _aligned(
    frame: pl.DataFrame, usual: list[str], path: PurePosixPath, example: PurePosixPath
) -> pl.DataFrame:
    if frame.columns == usual:
        return frame
    positions = locate_names(usual, frame.columns)
    lacking = [name for name, at in zip(usual, positions, strict=True) if at == UNSEEN]
    extra = [name for at, name in enumerate(frame.columns) if at not in positions]
    if lacking or extra:
        faults = [
            f"{verb} {listing(names)}"
            for verb, names in (("lacks", lacking), ("has", extra))
            if names
        ]
        raise CeptronError(
            f"{path} has other columns than {example}: it {' and '.join(faults)}.",
            remedy(
                "Give every recording the same columns, or move that file out of the folder. A "
                "file of targets is named with {join}.",
                join=...,
            ),
            "other columns",
            file=str(path),
        )
    return pl.DataFrame(
        [frame[:, at].alias(name) for name, at in zip(usual, positions, strict=True)]
    )


def _of_one_type(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Turn a column that is numbers here and words there into text, to be typed as a whole."""
    if len({tuple(frame.dtypes) for frame in frames}) == 1:
        return frames
    mixed = []
    for name in frames[0].columns:
        types = {frame.schema[name] for frame in frames if frame[name].count()}
        if len(types) > 1 and not all(one.is_numeric() for one in types):
            mixed.append(name)
    return [pl.DataFrame([_as_shared(one, one.name in mixed) for one in frame]) for frame in frames]


def _as_shared(column: pl.Series, as_text: bool) -> pl.Series:
    if not column.count():  # it takes the type that the other files have
        return pl.Series(column.name, [None] * len(column))
    return pl.Series(column.name, list(map(spell, column)), pl.String) if as_text else column

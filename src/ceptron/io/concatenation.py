"""Files of readings, one for each recording, as one long table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.base.remedies import remedy
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN
from ceptron.io.formats.grid import spell
from ceptron.io.infer import infer_types
from ceptron.io.names import columns_among, unique_names
from ceptron.io.options import Log


def one_after_another(
    paths: Sequence[PurePosixPath], given: Sequence[pl.DataFrame], log: Log
) -> pl.DataFrame:
    """Stack the readings of files, whose names become a column."""
    files = list(zip(paths, given, strict=True))
    [(usual, _)] = Counter(tuple(frame.columns) for frame in given).most_common(1)
    example = next(path for path, frame in files if tuple(frame.columns) == usual)
    frames = [_aligned(frame, list(usual), path, example) for path, frame in files]
    table = pl.concat(_of_one_type(frames), how="vertical_relaxed")
    # Dates are typed only now, since one file's may not show whether the day comes first.
    stated = columns_among(table.columns, log.options.categories)
    own = replace(log.options, categorical=stated, numeric=(), recording=None)
    table = infer_types(table, replace(log, options=own))

    table.columns = unique_names(["file", *table.columns], log)[1:]
    log.file_columns, log.oriented = ["file"], True
    log.identifiers += log.file_columns
    log.decide("recordings", f"{len(files):,}, a file for each", recording=...)
    owners = np.repeat(np.arange(len(files)), [frame.height for frame in frames])
    return table.hstack([pl.Series("file", [path.name for path in paths]).gather(owners)])


def _aligned(
    frame: pl.DataFrame, usual: list[str], path: PurePosixPath, example: PurePosixPath
) -> pl.DataFrame:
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

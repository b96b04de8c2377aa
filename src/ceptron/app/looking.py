"""How an upload is read with the present choices, and what training would make of it."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import polars as pl

from ceptron.app.controls import Choices, flag_words, parsed, spoken
from ceptron.app.pictures import data_pictures
from ceptron.app.uploads import MOST_BYTES, TOO_LARGE, Upload
from ceptron.base.errors import CeptronError, count
from ceptron.base.limits import unpacking_at_most
from ceptron.cli.arguments import estimator_arguments
from ceptron.cli.contents import column_lines, column_summary
from ceptron.cli.loading import fit_arguments
from ceptron.cli.options import Flags, take
from ceptron.cli.output import collected_notes
from ceptron.cli.roles import RoleFlags
from ceptron.cli.train import train
from ceptron.data.axis import find_axis
from ceptron.data.dataset import RawRows
from ceptron.io.options import ReadOptions
from ceptron.io.read import Reading, read_file
from ceptron.io.recordings import split
from ceptron.report.section import Picture
from ceptron.training.arguments import Argument, make_settings

PREVIEW_ROWS, PREVIEW_COLUMNS = 6, 20
PREVIEW_ENDS = 4  # of a wider table, the columns at each end


@dataclass(frozen=True)
class Contents:
    reading: Reading
    size: str
    lines: list[tuple[str, ...]]  # about the columns, as `inspect` prints them
    pictures: list[Picture]
    notes: list[str]

    @property
    def columns(self) -> list[str]:
        """To choose from, which the channels of a spectrum are not."""
        names = self.reading.frame.columns
        axis = find_axis(names)
        channels = set(axis.columns.tolist()) if axis and axis.measured else set()
        return [name for at, name in enumerate(names) if at not in channels]

    @property
    def preview(self) -> list[list[str]]:
        """The header, and the first rows."""
        frame = self.reading.frame.head(PREVIEW_ROWS)
        if frame.width <= PREVIEW_COLUMNS:
            return cells_of(frame)
        ends = zip(*map(cells_of, (frame[:, :PREVIEW_ENDS], frame[:, -PREVIEW_ENDS:])), strict=True)
        return [[*first, "…", *last] for first, last in ends]


@dataclass(frozen=True)
class Fit:
    """What `train` will do."""

    words: list[str]  # of the command, without its outputs
    options: ReadOptions
    rows: RawRows
    classify: bool
    arguments: dict[str, Argument]

    @property
    def targets(self) -> list[str]:
        return [self.rows.y.name] if isinstance(self.rows.y, pl.Series) else self.rows.y.columns


@dataclass
class Look:
    """It goes as far as the first error."""

    contents: Contents | None = None
    fit: Fit | None = None
    error: str = ""
    notes: list[str] = field(default_factory=list)


def look_at(upload: Upload, choices: Choices) -> Look:
    look = Look()
    with collected_notes() as notes:
        try:
            _follow_train(upload, choices, look, notes)
        except CeptronError as error:
            look.error = upload.shortened(str(error))
    look.notes = list(map(upload.shortened, notes))
    return look


def _follow_train(upload: Upload, choices: Choices, look: Look, notes: list[str]) -> None:
    source = upload.source(choices)
    words = ["train", source, *flag_words(choices)]
    flags = parsed(train, [*words[1:], "--out", "MODEL"])
    roles, options = take(RoleFlags, flags), take(ReadOptions, flags)
    windows, keys = bool(flags["window"]), tuple(roles.keys)
    look.contents = _contents(upload, source, located(options, upload), windows, keys)
    notes += look.contents.notes
    rows, classify = fit_arguments(look.contents.reading, roles, flags["window"], source)
    look.fit = Fit(words, options, rows, classify, _checked(flags))


def _checked(flags: Flags) -> dict[str, Argument]:
    make_settings(arguments := estimator_arguments(flags))
    return arguments


def located(options: ReadOptions, upload: Upload) -> ReadOptions:
    """For this process, which does not run in the upload's folder."""
    return replace(options, join=options.join and str(upload.root / options.join))


@lru_cache(maxsize=2)
def _contents(
    upload: Upload, source: str, options: ReadOptions, windows: bool, keys: tuple[str, ...]
) -> Contents:
    with unpacking_at_most(MOST_BYTES, TOO_LARGE):
        reading = read_file(upload.root / source, options, of_recordings=windows or None, keys=keys)
    frame = reading.frame
    with collected_notes() as notes:
        columns = list(map(column_summary, frame))
    notes += [one.values for one in columns if one.kind == "unusable"]
    size = f"{count(frame.height, 'row')} and {count(frame.width, 'column')}"
    if reading.log.of_recordings:
        size = f"{count(len(split(reading, source).names), 'recording')}, with {size} in all"
    notices = [notice.text for notice in reading.log.notices]
    lines = [(*line[:-1], spoken(line[-1])) for line in column_lines(columns)]
    pictures = data_pictures(reading, source)
    return Contents(reading, size, lines, pictures, [*notices, *notes])


def cells_of(frame: pl.DataFrame) -> list[list[str]]:
    """The header and the rows, as text."""
    return [frame.columns, *([_spelled(cell) for cell in row] for row in frame.iter_rows())]


def _spelled(cell: object) -> str:
    return "" if cell is None else f"{cell:.7g}" if isinstance(cell, float) else str(cell)

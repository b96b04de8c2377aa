"""What the user may state about a file, and the record of what was decided where they did not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import filterfalse
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from ceptron.base.caching import cached_property
from ceptron.base.checks import check_choice, check_flag, check_whole, refuse
from ceptron.base.errors import CeptronError, Notice
from ceptron.base.remedies import remedy
from ceptron.data.decisions import Decisions
from ceptron.data.numbers import looks_numeric
from ceptron.data.schema import BelowLimit, DecimalMark, Dialect, Schema
from ceptron.data.sources import Tabular
from ceptron.data.spelling import loosely
from ceptron.data.text import BLANK_WORDS
from ceptron.data.units import unit_in

QUANTITIES = 300  # names that are also sought without their units, which bounds the work
SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "spaces": " ",
    "comma": ",",
    "semicolon": ";",
}
FLAGS = ("header", "units", "keep_case", "keep_hidden", "skip_bad_lines", "transpose", "takes")
LAYOUT_OPTIONS = (
    *("skip", "header", "header_rows", "units", "footer", "skip_bad_lines"),
    *("transpose", "ordinate", "takes"),
)


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_table`. None leaves a matter to the reader."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    keep_hidden: bool | None = None
    separator: str | None = None
    skip: int | None = None
    header: bool | None = None
    header_rows: int | None = None
    units: bool | None = None
    footer: int | None = None
    skip_bad_lines: bool | None = None
    transpose: bool | None = None
    decimal: DecimalMark | None = None
    dates: Literal["dmy", "mdy"] | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    below_limit: BelowLimit | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    keep_case: bool | None = None
    join: Tabular = None  # a path, or a table in memory
    on: str | None = None
    within: str | float | timedelta | None = None
    recording: str | None = None
    label_from: int | str | None = None
    takes: bool | None = None
    ordinate: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.dates is not None:
            check_choice("dates", self.dates, ("dmy", "mdy"))
        if self.below_limit is not None:
            check_choice("below_limit", self.below_limit, get_args(BelowLimit))
        for name in ("skip", "footer"):
            check_whole(name, getattr(self, name) or 0, least=0)
        if self.header_rows is not None:
            check_whole("header_rows", self.header_rows)
            if self.header is False:
                raise conflict(
                    "{header_rows} and {header} contradict each other. Give one.", header=False
                )
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                refuse("encoding", self.encoding, "a name such as utf-8, cp1250 or shift_jis")
        for name in FLAGS:
            check_flag(name, getattr(self, name) or False)
        for name in ("missing", "not_missing", "categorical", "numeric"):
            given = getattr(self, name)
            several = given if isinstance(given, list | tuple) else [given]
            object.__setattr__(self, name, tuple(map(str, several)))
        for word in self.not_missing:
            check_choice("not_missing", word, BLANK_WORDS[1:])
            if word in self.missing:
                raise conflict(f"{{missing}} and {{not_missing}} both name {word!r}. Give one.")
        if self.on is not None:
            if self.join is None:
                raise conflict("{on} names the key of the file of {join}, and there is none.")
            object.__setattr__(self, "on", str(self.on))
        if self.within is not None and self.join is None:
            raise conflict("{within} is about the times in the file of {join}, and there is none.")
        for name in ("recording", "ordinate"):
            if (column := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(column))
        if self.takes and self.recording:
            raise conflict("{takes} and {recording} both tell recordings apart. Give one.")
        if self.label_from not in (None, "name", "stem", "all"):
            if not (level := str(self.label_from)).isdecimal():
                refuse("label_from", self.label_from, "a level from 1, 'all', 'name' or 'stem'")
            object.__setattr__(self, "label_from", int(level))
        if self.separator is not None:
            object.__setattr__(
                self, "separator", SEPARATOR_NAMES.get(self.separator, self.separator)
            )
            if len(self.separator) != 1 or self.separator in '"\r\n':
                refuse("separator", self.separator, "one character, 'tab' or 'spaces'")

    @property
    def categories(self) -> list[str]:
        """The columns that are stated to hold no amounts."""
        return [*self.categorical, *filter(None, [self.recording])]


def conflict(advice: str, **values: Any) -> CeptronError:
    """Make the error for options that do not go together, or do not suit the file."""
    return CeptronError(remedy(advice, **values), code="conflicting options")


class Timeline(NamedTuple):
    """The times by which a second file was joined."""

    times: np.ndarray  # of each row
    columns: list[str]  # that hold them
    dated: bool  # they are dates or times of day, and not counted from some start
    series: list[str]  # the other keys, such as a unit or a batch


@dataclass
class Log(Decisions):
    """Follows one reading of a file: what was stated, what a model knows, and what was found."""

    options: ReadOptions
    known: Schema | None = None  # of the model that will use the rows
    keys: Sequence[str] = ()  # columns that may be a group or a key, as the user names them
    dialect: Dialect = field(default_factory=Dialect)  # what a model should remember
    identifiers: list[str] = field(default_factory=list)  # columns that only name the rows
    joined: list[str] = field(default_factory=list)  # columns from the second file
    key: str | None = None  # the column by which they were joined
    matches: np.ndarray | None = None  # of each row, its row of the second file, or UNSEEN
    timeline: Timeline | None = None  # in place of those two, if they were joined by time
    analytes: list[str] = field(default_factory=list)  # laboratory values that came with spectra
    percentages: list[str] = field(default_factory=list)  # columns in which 12% was read as 12
    training: bool = False  # the rows will be trained on, though their schema is `known`
    separator: str | None = None
    gaps: list[int] = field(default_factory=list)  # the rows of data that follow an empty line
    blanked: dict[str, Notice] = field(default_factory=dict)  # by column, of words such as NA
    oriented: bool = False  # there is no doubt that the samples are not its columns
    of_recordings: bool | None = None  # whether the rows are readings; None until a folder shows it
    file_columns: list[str] = field(default_factory=list)  # that tell a folder's recordings apart
    folders: pl.Series | None = None  # of each row, the path of its file's sub-folder, or ""
    levels: list[str] = field(default_factory=list)  # columns made of the paths, the class last
    unsettled: dict[str, Notice] = field(default_factory=dict)  # by column, why it is no target yet
    classes: frozenset[str] = frozenset()  # of the model that will use the rows
    inputs: Sequence[str] = ()  # all the columns that it reads, its clock too
    targets: Sequence[str] | None = None  # as stated for training; empty if the last column is
    takes: bool | None = False  # whether empty lines part recordings; None leaves that open
    take: str | None = None  # the column that numbers those

    @classmethod
    def of(
        cls,
        options: ReadOptions,
        model: Schema | None,
        of_recordings: bool | None = None,
        keys: Sequence[str] = (),
        classes: Sequence[object] = (),
        targets: Sequence[str] | None = None,
    ) -> "Log":
        """Start a log. A model, or else the options, may settle whether the rows are readings."""
        sampling = model and model.recordings
        parting = "recording" if options.recording else "takes" if options.takes else None
        if model and parting and not sampling:
            raise conflict(f"The model was trained on rows, so leave {{{parting}}} out.")
        if model or parting:
            of_recordings = not model or sampling is not None
        if options.ordinate is not None:
            if of_recordings:
                raise conflict("{ordinate} is a column of a spectrum, and these are recordings.")
            of_recordings = False
        log = cls(options, model and model.raw, keys, oriented=bool(of_recordings), targets=targets)
        log.of_recordings, log.classes = of_recordings, frozenset(map(str, classes))
        if log.known and log.known.named:
            log.inputs = [one.name for one in log.known.columns if not one.unused]
            log.inputs += [sampling.clock.name] if sampling and sampling.clock else []
        keyed = options.recording or (sampling and sampling.key and not log.trained.takes)
        log.takes = False if keyed or of_recordings is False else log.trained.takes or None
        log.takes = log.takes if options.takes is None else options.takes
        return log

    @property
    def divisible(self) -> bool:
        """Whether a row means the same without the others, so that it may be read in a piece."""
        return self.options.join is None and not self.of_recordings

    @property
    def trained(self) -> Dialect:
        """How the model's training file was written."""
        return self.known.dialect if self.known else Dialect()

    @property
    def missing(self) -> list[str]:
        """What stands for a blank besides the usual words, as stated and as in training."""
        always = self.known.missing.words if self.known else ()
        return list(dict.fromkeys([*(self.options.missing or self.trained.missing), *always]))

    @property
    def not_missing(self) -> list[str]:
        """The usual words for a blank that are categories here."""
        kept = self.options.not_missing or self.trained.not_missing
        return [word for word in kept if word not in self.options.missing]

    @cached_property
    def known_names(self) -> frozenset[str | float]:
        """What the header of a file for the model would hold, in any spelling."""
        if not self.known or not self.known.named:
            return frozenset()
        names = [*self.known.names, *self.trained.names]
        quantities = (unit_in(name).quantity for name in names[:QUANTITIES])
        return frozenset(map(loosely, [*names, *filterfalse(looks_numeric, quantities)]))

    def scratch(self) -> "Log":
        """Make an empty log with the same options, for a trial whose decisions do not count."""
        return Log(self.options, self.known, self.keys, inputs=self.inputs)

"""What the user may state about a file, and the record of what was decided where they did not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ceptron.base.checks import check_choice, check_flag, check_whole, refuse
from ceptron.base.errors import Notice
from ceptron.data.schema import Schema

FORMATS = ("text", "excel", "parquet", "arff", "libsvm")
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "spaces": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a matter to the reader. Each field is also a flag of the command."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    separator: str | None = None
    skip: int | None = None
    header: bool | None = None
    units: bool | None = None
    footer: int | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Sequence[Any] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    keep_case: bool | None = None

    def __post_init__(self) -> None:
        for name, choices in (
            ("format", FORMATS),
            ("decimal", (".", ",")),
            ("dates", ("dmy", "mdy")),
        ):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), choices)
        for name in ("skip", "footer"):
            check_whole(name, getattr(self, name) or 0, least=0)
        for name in ("header", "units", "keep_case"):
            check_flag(name, getattr(self, name) or False)
        for name in ("missing", "categorical", "numeric"):
            given = getattr(self, name)
            object.__setattr__(
                self, name, tuple(map(str, given if isinstance(given, list | tuple) else [given]))
            )
        if self.separator is not None:
            object.__setattr__(self, "separator", SEPARATORS.get(self.separator, self.separator))
            if len(self.separator) != 1 or self.separator in '"\r\n':
                refuse("separator", self.separator, "one character, 'tab' or 'spaces'")


@dataclass
class Log:
    """Follows one reading. `known` is the schema of the model that will use the rows, if there is
    one.
    """

    options: ReadOptions
    known: Schema | None = None
    decisions: dict[str, tuple[str, str]] = field(
        default_factory=dict
    )  # matter -> (outcome, the flag that overrides)
    notices: list[Notice] = field(default_factory=list)
    habits: dict[str, Any] = field(
        default_factory=dict
    )  # what a model should remember of this file

    def decide(self, matter: str, outcome: str, flag: str, notice: bool = False) -> None:
        self.decisions[matter] = outcome, flag
        if notice:
            self.notices.append(
                Notice("reading", f"{matter.capitalize()}: {outcome}. {flag} overrides that.")
            )

    def habit(self, name: str) -> Any:
        """How the training file did it."""
        return self.known.habits.get(name) if self.known else None

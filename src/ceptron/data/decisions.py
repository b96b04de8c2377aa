"""The record of what a reader decided where the user stated nothing."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ceptron.base.errors import Notice
from ceptron.base.remedies import Remedy, remedy


class Decision(NamedTuple):
    """How one matter was settled, and what would settle it otherwise."""

    outcome: str
    override: Remedy


@dataclass(kw_only=True)
class Decisions:
    """The decisions about one table, and the notices that its user should see."""

    decisions: dict[str, Decision] = field(default_factory=dict)  # by matter
    notices: list[Notice] = field(default_factory=list)

    def decide(
        self, code: str, outcome: str, notice: bool = False, column: str = "", **options: Any
    ) -> None:
        """Record a decision about the table or one `column`. With `notice`, also tell the user.

        The read `options` would decide otherwise, with values as `remedy` takes them. Where none
        would, `instead` says what does.
        """
        instead = options.pop("instead", "")
        override = remedy(instead or " or ".join(f"{{{name}}}" for name in options), **options)
        matter = f"{code} in {column!r}" if column else code
        self.decisions[matter] = Decision(outcome, override)
        if notice:
            statement = f"{matter[0].upper()}{matter[1:]}: {outcome}."
            advice = Remedy(f"{override.advice} overrides that.", override.values)
            facts = {"matter": matter} | ({"column": column} if column else {})
            self.tell(Notice(code, statement, advice, facts, unsaved=f": {outcome}"))

    def tell(self, notice: Notice) -> None:
        """Keep a notice for the user, once."""
        if notice not in self.notices:
            self.notices.append(notice)

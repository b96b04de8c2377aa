"""The parts of a verdict: the faults that were found, and how each check ended."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from ceptron.base.errors import Notice
from ceptron.base.remedies import Remedy, remedy

Outcome: TypeAlias = Literal["failed", "could not run", "passed", "does not apply"]

MORE_ROWS = remedy("Make the report on more labelled rows.")
TRAIN_AGAIN = remedy("Train again with the default settings, which keep what the checks need.")


@dataclass(frozen=True)
class Finding(Notice):
    """A fault of a model. Its code is the cause, and its statement the evidence."""

    headline: str = field(kw_only=True)

    def in_words(self) -> dict[str, str]:
        """Return its parts as text, with the advice in the words of the running front end."""
        return {
            "cause": self.code,
            "headline": self.headline,
            "evidence": self.statement,
            "advice": str(self.remedy),
        }


class Skipped(NamedTuple):
    """Why a check gave no answer. It has a remedy if it applies, and so should have."""

    reason: str
    remedy: Remedy | None = None


Answer: TypeAlias = Finding | Skipped | None  # None if the check passed


@dataclass(frozen=True)
class Check:
    """One thing that a verdict looks for.

    Attributes
    ----------
    code, subject : str
        Its name, and what it looks for.
    outcome : {"passed", "failed", "could not run", "does not apply"}
    reason : str
        Why it did not run, or else empty.
    """

    code: str
    subject: str
    outcome: Outcome
    reason: str = ""

    @classmethod
    def of(cls, code: str, subject: str, answer: Answer) -> "Check":
        if not isinstance(answer, Skipped):
            return cls(code, subject, "failed" if answer else "passed")
        return cls(
            code, subject, "could not run" if answer.remedy else "does not apply", answer.reason
        )

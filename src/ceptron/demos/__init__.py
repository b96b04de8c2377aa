"""The worked examples."""

from dataclasses import dataclass, field

from ceptron.plots.canvas import Draw


@dataclass(frozen=True)
class Demo:
    lines: list[str]  # for people
    figures: dict[str, object]  # for programs
    panels: list[Draw] = field(default_factory=list)

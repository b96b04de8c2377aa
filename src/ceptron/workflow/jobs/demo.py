"""Running a worked example."""

from typing import Any

from ceptron.base.checks import check_choice, check_whole
from ceptron.base.files import PathLike
from ceptron.base.outputs import PICTURE
from ceptron.demos.catalogue import DEMOS
from ceptron.io.options import conflict
from ceptron.plots.canvas import picture_format, save
from ceptron.workflow.job import Job, with_own_keywords
from ceptron.workflow.results import Result
from ceptron.workflow.settings import SEEDING, WRITING


class Demonstrated(Result):
    """The `figures` that an example found, and the path `out` of its picture."""

    figures: dict[str, Any]
    out: PathLike | None


@with_own_keywords
def demo(name: str = "digits", *, out: PathLike | None = None, **settings: Any) -> Demonstrated:
    """Run the worked example of that `name`, and draw its picture to `out` if it has one."""
    job = Job("demo", SEEDING | WRITING, settings)
    check_choice("name", name, DEMOS)
    check_whole("seed", seed := job.settings.get("seed", 0), least=0, most=2**32 - 1)
    if out and name == "digits":
        raise conflict("The digits demo draws no picture, so leave {out} out.")
    if out:
        picture_format(out)
        job.will_write((out, PICTURE))
    shown = DEMOS[name](seed)
    if out:
        save(shown.panels, out)
    lines = shown.lines + ([f"Drew {out}"] if out else [])
    return Demonstrated(job.notices, lines, shown.figures, out)

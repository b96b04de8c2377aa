"""Filling a page's template."""

from collections.abc import Iterable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from ceptron.base.files import PathLike, atomic_write
from ceptron.evaluation.figures_of_merit import DEFINITIONS
from ceptron.report.section import TERMS, Section


def write_sections(
    path: PathLike,
    title: str,
    summary: str,
    sections: Sequence[Section],
    notices: Iterable[str],
    template: str = "frame.html",
    **more: object,
) -> None:
    """Write one offline page. Another `template` extends the frame, and needs `more`."""
    templates = Environment(
        loader=PackageLoader("ceptron.report", "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template(template).render(
        title=title,
        summary=summary,
        sections=sections,
        definitions={key: (TERMS.get(key, key), text) for key, text in DEFINITIONS.items()},
        notices=dict.fromkeys(notices),
        **more,
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))

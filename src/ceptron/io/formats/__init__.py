"""One module for each format. To add one, subclass `TableFile` and list it in `FORMATS`."""

from ceptron.base.errors import CeptronError
from ceptron.io.formats.arff import Arff
from ceptron.io.formats.base import TableFile
from ceptron.io.formats.delimited import Delimited
from ceptron.io.formats.excel import Excel
from ceptron.io.formats.jcamp import Jcamp
from ceptron.io.formats.libsvm import Libsvm
from ceptron.io.formats.opus import Opus
from ceptron.io.formats.parquet import Parquet
from ceptron.io.formats.spc import Spc
from ceptron.io.source import Source

# In the order in which they are tried. Binary formats come first, since they are no text.
FORMATS: dict[str, type[TableFile]] = {
    "parquet": Parquet,
    "excel": Excel,
    "opus": Opus,
    "spc": Spc,
    "jcamp": Jcamp,
    "arff": Arff,
    "libsvm": Libsvm,
    "text": Delimited,
}


def open_table(source: Source) -> TableFile:
    """The file in the format that was stated, or else in the first that recognises it."""
    options = source.log.options
    name = options.format or next(name for name in FORMATS if FORMATS[name].recognises(source))
    source.log.decide("format", name, "--format")
    for option in ("sheet", "separator", "encoding", "skip", "header", "units", "footer"):
        if getattr(options, option) is not None and option not in FORMATS[name].options:
            raise CeptronError(
                f"It is read as {name}, where --{option} has no meaning. Leave that out."
            )
    return FORMATS[name](source)

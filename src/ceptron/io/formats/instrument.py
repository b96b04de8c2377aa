"""What the formats of spectrometers share."""

import io
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from ceptron.base.errors import CeptronError, listing, missing_extra
from ceptron.base.remedies import escaped, remedy
from ceptron.data.headings import FRACTION, Headings
from ceptron.data.spelling import folded
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.spectra import Spectrum, tabulate
from ceptron.io.options import Log
from ceptron.io.source import parsing


class InstrumentFile(TableFile):
    """A file of spectra. A format needs only `recognises` and `spectra`."""

    @abstractmethod
    def spectra(self) -> list[Spectrum]:
        """List the spectra that the file holds, in its order."""

    def read(self, verbatim: bool = False) -> Piece:
        return tabulate(self.spectra(), self.log)


@contextmanager
def library(format_name: str) -> Iterator[None]:
    """Import and call a format's library in here. Whatever it prints is dropped."""
    with parsing(format_name), redirect_stdout(io.StringIO()):
        try:
            yield
        except ImportError as error:
            raise missing_extra(f"Reading {format_name}", "instruments") from error


def numbered(position: int, total: int) -> dict[str, str]:
    """Name one of a file's spectra, if it has several."""
    return {"spectrum": str(position + 1)} if total > 1 else {}


def expected(log: Log) -> Headings:
    """Return the headings that a model's spectra had, or else those that were read before."""
    axis, ordinate = log.known.headings if log.known else (log.dialect.axis, log.dialect.ordinate)
    return Headings(axis, ordinate.removesuffix(FRACTION))


def stated_ordinate(choices: Sequence[Sequence[str]], log: Log) -> list[int]:
    """Find the columns or blocks that the user means, each of which goes by several names."""
    wanted = folded(log.options.ordinate or "").strip()
    names = [[folded(name) for name in own if name] for own in choices]
    whole = [at for at, own in enumerate(names) if wanted in own]
    if not whole and wanted.isdecimal():
        whole = [at for at in range(len(names)) if at + 1 == int(wanted)]
    elif not whole:
        whole = [at for at, own in enumerate(names) if any(wanted in name for name in own)]
    if not whole or not wanted:
        known = listing(dict.fromkeys(next(filter(None, own), "") for own in choices), 12)
        raise CeptronError(
            f"It has no column or block {log.options.ordinate!r}.",
            remedy(f"Choose one of {escaped(known)} with {{ordinate}}.", ordinate=...),
            "no such ordinate",
        )
    return whole

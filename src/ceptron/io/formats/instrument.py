"""What the formats of spectrometers share."""

import io
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from ceptron.base.errors import missing_extra
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.spectra import Spectrum, tabulate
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

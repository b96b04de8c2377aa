"""Bruker's OPUS files, whose names end in a number."""

import tempfile
from pathlib import Path

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.data.headings import Headings
from ceptron.io.formats.instrument import (
    InstrumentFile,
    expected,
    library,
    numbered,
    stated_ordinate,
)
from ceptron.io.formats.spectra import Spectrum
from ceptron.io.source import Source

SIGNATURE = b"\n\n\xfe\xfe"
AXES = {"WN": "cm-1", "MI": "µm", "NM": "nm"}
# A file also holds what its result was computed from. The first of these that it has is read.
BLOCKS = {
    "a": "absorbance",
    "atr": "ATR absorbance",
    "logr": "log reflectance",
    "km": "Kubelka-Munk",
    "ra": "Raman intensity",
    "r": "reflectance",
    "t": "transmittance",
    "e": "emission",
    "pas": "photoacoustic signal",
    "sm": "the sample's single channel",
}


class Opus(InstrumentFile):
    options = ("ordinate",)

    @staticmethod
    def recognises(source: Source) -> bool:
        return source.read(4) == SIGNATURE

    def spectra(self) -> list[Spectrum]:
        with library("OPUS"), tempfile.TemporaryDirectory() as folder:
            from brukeropus import read_opus

            path = self.source.plain_path
            if path is None:  # the library reads only files
                path = Path(folder, "spectrum.0")
                path.write_bytes(self.source.read())
            file = read_opus(str(path))
            keys = [key for key in BLOCKS if key in file.all_data_keys]
            if not keys:
                found = listing(file.all_data_keys) or "nothing"
                raise CeptronError(
                    f"It holds no spectrum, only {found}. Compute the spectrum in OPUS, and save "
                    "it again."
                )
            # A model, or else the file before this one, shows which of them is meant.
            key = next((key for key in keys if BLOCKS[key] == expected(self.log).ordinate), keys[0])
            if self.log.options.ordinate is not None:
                key = keys[stated_ordinate([[BLOCKS[key], key] for key in keys], self.log)[0]]
            block = getattr(file, key)
            x, rows = np.array(block.x, float), np.array(block.y, float, ndmin=2)
        self.log.decide("block", BLOCKS[key], ordinate=...)
        headings = Headings(AXES.get(block.params.dxu, ""), BLOCKS[key])
        return [
            Spectrum(x, y, numbered(at, len(rows)), headings=headings) for at, y in enumerate(rows)
        ]

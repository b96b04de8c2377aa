"""Galactic's SPC, as GRAMS and many spectrometers write it."""

import io

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.headings import Headings
from ceptron.io.formats.instrument import InstrumentFile, library, numbered
from ceptron.io.formats.spectra import Spectrum
from ceptron.io.source import Source

NEW, BIG_ENDIAN, OLD = b"K", b"L", b"M"  # the second byte
MOST_EXPERIMENT = 20  # the third
FLOATS = -128  # in place of an exponent
# By their codes, which are bytes 28 and 29 of the header.
AXES = {1: "cm-1", 2: "µm", 3: "nm", 6: "Hz", 9: "m/z", 10: "ppm", 13: "Raman shift", 14: "eV"}
ORDINATES = {2: "absorbance", 3: "Kubelka-Munk", 4: "counts", 10: "log(1/R)", 12: "intensity"}
ORDINATES |= {128: "transmission", 129: "reflectance", 131: "emission"}


class Spc(InstrumentFile):
    @staticmethod
    def recognises(source: Source) -> bool:
        start = source.read(256)
        return (
            len(start) == 256
            and b"\0\0" in start
            and (
                start[1:2] == OLD
                or (start[1:2] in (NEW, BIG_ENDIAN) and start[2] < MOST_EXPERIMENT)
            )
        )

    def spectra(self) -> list[Spectrum]:
        data = self.source.read()
        if data[1:2] in (BIG_ENDIAN, OLD):
            raise CeptronError(
                "It is in an old variant of SPC. Save it again in the current one, or as text."
            )
        with library("SPC"):
            from spc_io.low_level.spc_raw import SpcRaw

            file = SpcRaw.from_bytes_io(io.BytesIO(data))
            header, spectra = file.main_header, []
            headings = Headings(AXES.get(data[28], ""), ORDINATES.get(data[29], ""))
            for at, part in enumerate(file.subs):
                x = part.xarray if header.ftflgs.TXYXYS else file.xarray
                if x is None:
                    x = np.linspace(header.ffirst, header.flast, header.fnpts)
                y = np.array(part.yarray, float)
                # A lone spectrum of integers has its exponent in the main header, and the library
                # reads only that of the part.
                if not header.ftflgs.TMULTI and FLOATS not in (header.fexp, part.header.subexp):
                    y *= 2.0 ** (header.fexp - part.header.subexp)
                names = numbered(at, len(file.subs))
                spectra.append(Spectrum(np.array(x, float), y, names, headings=headings))
        return spectra

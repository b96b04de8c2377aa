"""JCAMP-DX: one spectrum, or several as linked blocks, with any concentrations that they state."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.io.formats.instrument import InstrumentFile, library, numbered
from ceptron.io.source import Source, lines_of
from ceptron.io.spectra import Spectrum

Block = dict[str, Any]  # by the labels, in lower case
_START = re.compile(r"(?i)(\s*\$\$.*\n)*\s*##\s*(title|jcamp.?dx)\s*=")
_CONCENTRATION = re.compile(r"\(\s*<?([^(),<>]+)>?\s*,\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)\s*[,)]")


class Jcamp(InstrumentFile):
    options = ("encoding",)

    @staticmethod
    def recognises(source: Source) -> bool:
        start = lines_of(source.head.text[:10_000]).read()
        return bool(_START.match(start) and re.search(r"(?i)##\s*(jcamp|xydata|xypoints)", start))

    def spectra(self) -> list[Spectrum]:
        with library("JCAMP-DX") as printed:
            import jcamp

            blocks = [(title, jcamp.read(lines)) for title, lines in _blocks(self.source.text())]
        if "Y-Check failed" in printed.getvalue():  # the library carries on
            raise CeptronError("Its compressed values fail their own check. Export it again.")
        blocks = [(title, block) for title, block in blocks if len(block["y"])]
        if not blocks:
            raise CeptronError(
                "It has no spectrum as XYDATA or XYPOINTS. Export it in one of those forms."
            )
        titled = len({title for title, _ in blocks}) == len(blocks)
        return [
            _spectrum(block, {"title": title} if titled else numbered(at, len(blocks)))
            for at, (title, block) in enumerate(blocks)
        ]


def _blocks(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each block's title and lines, without comments.

    The library would take a comment for data, and would keep only the last of unlinked blocks.
    """
    for block in re.split(r"(?im)^\s*(?=##\s*title\s*=)", lines_of(text).read()):
        lines = [line.partition("$$")[0].strip() for line in block.splitlines()]
        if any(lines):
            yield lines[0].partition("=")[2].strip(), lines


def _spectrum(block: Block, names: dict[str, str]) -> Spectrum:
    stated = _CONCENTRATION.findall(str(block.get("concentrations", "")))
    units = " against ".join(str(block.get(key, "")).lower() for key in ("yunits", "xunits"))
    return Spectrum(
        np.asarray(block["x"], float),
        np.asarray(block["y"], float),
        names,
        {name.strip(): float(value) for name, value in stated},
        units if "yunits" in block and "xunits" in block else "",
    )

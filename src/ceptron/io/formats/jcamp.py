"""JCAMP-DX: one spectrum, or several as blocks or pages, with any concentrations they state."""

import re
from collections.abc import Iterator

import numpy as np

from ceptron.base import limits
from ceptron.base.errors import CeptronError, Notice, listing, shorten
from ceptron.data.headings import Headings
from ceptron.data.units import bare
from ceptron.io.formats.instrument import InstrumentFile, numbered, stated_ordinate
from ceptron.io.formats.jcamp_tables import read_ordinates, read_points
from ceptron.io.formats.spectra import Spectrum
from ceptron.io.source import Source, lines_of, parsing

Block = dict[str, str]  # by the labels, as `_bare` spells them
TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE")  # of which a block's first is read
_START = re.compile(r"(?i)(\s*\$\$.*\n)*+\s*##\s*(title|jcamp.?dx)\s*=")
_FORM = re.compile(r"\((\w+)\+\+\((\w+)\.\.\w+\)\)?|\((X)([A-Z])([A-Z]*)(?:\.\.\w+)?\)")
_CONCENTRATION = re.compile(
    r"\(\s*(<[^<>]+>|[^(),<>]+)\s*,\s*([-+]?(?:\d+,\d+(?=\s*,)|\d*\.?\d+(?:[eE][-+]?\d+)?))\s*"
    r"(?:,([^()\n]{0,40})\)|[,)])"
)
# What a spectrometer saves beside the result that it computed from them.
_AUXILIARY = re.compile(r"(?im)\b(dark|reference|background)([ _](?:spectrum|scan))?\W*$")


class Jcamp(InstrumentFile):
    options = ("encoding", "ordinate")

    @staticmethod
    def recognises(source: Source) -> bool:
        start = lines_of(source.head.text[:10_000]).read()
        return bool(_START.match(start) and re.search(r"##(JCAMP|XYDATA|XYPOINTS)", _bare(start)))

    def spectra(self) -> list[Spectrum]:
        with parsing("JCAMP-DX"):
            blocks = self._samples(list(_blocks(lines_of(self.source.text()).read())))
            titled = len({block.get("TITLE") for block in blocks}) == len(blocks)
            cells = sum(_stated(block, "NPOINTS", 0) for block in blocks)
            limits.enforce(int(cells), limits.CELLS, "cells", "Export fewer spectra at a time.")
            return [
                _spectrum(
                    block,
                    {"title": block.get("TITLE", "")} if titled else numbered(at, len(blocks)),
                )
                for at, block in enumerate(blocks)
            ]

    def _samples(self, blocks: list[Block]) -> list[Block]:
        blocks = [block for block in blocks if any(map(block.get, TABLES))]
        if not blocks:
            raise CeptronError(
                "It has no spectrum as XYDATA, XYPOINTS, PEAK TABLE or NTUPLES. Export it in one "
                "of those forms."
            )
        kept = [block for block in blocks if not _has_peaks(block)] or blocks
        if len(kept) < len(blocks):
            text = "Peak tables: passed over, since it has the spectrum itself."
            self.log.tell(Notice("peak tables", text, facts={"matter": "peak tables"}))
        if self.log.options.ordinate is not None:
            labels = ("TITLE", "SAMPLEDESCRIPTION", "VARNAME", "YUNITS")
            names = [[block.get(label, "") for label in labels] for block in kept]
            return [kept[at] for at in stated_ordinate(names, self.log)]
        parts = list(dict.fromkeys(block.get("VARNAME", "") for block in kept))
        if parts[1:]:  # such as the imaginary part
            outcome = f"read {parts[0]!r}, and not {listing(parts[1:])}"
            self.log.decide("pages", outcome, notice=True, ordinate=...)
            kept = [block for block in kept if block.get("VARNAME", "") == parts[0]]
        marks = [
            _AUXILIARY.search(f"{block.get('SAMPLEDESCRIPTION', '')}\n{block.get('TITLE', '')}")
            for block in kept
        ]
        found = [mark for mark in marks if mark]
        # One such word alone may name a sample, as of dark chocolate.
        sure = any(mark[2] for mark in found) or len({mark[1].lower() for mark in found}) > 1
        if sure and len(found) < len(kept):
            passed = listing(dict.fromkeys(mark[0] for mark in found))
            outcome = f"passed over {passed}, as being of no sample"
            self.log.decide("blocks", outcome, notice=True, ordinate=...)
            kept = [block for block, mark in zip(kept, marks, strict=True) if not mark]
        return kept


def _bare(label: str) -> str:
    return re.sub(r"[\s/_-]", "", label).upper()


def _blocks(text: str) -> Iterator[Block]:
    records = re.split(r"(?m)^[ \t]*##", re.sub(r"\$\$.*", "", text))[1:]
    if records and not _bare(records[-1]).startswith("END") and not text.endswith("\n"):
        raise CeptronError("It ends in the middle of a line, with no ##END. Export it again.")
    block: Block = {}
    for record in records:
        label, _, value = record.partition("=")
        label = _bare(label)
        if label == "TITLE":
            yield block
            block = {}
        if label != "NPOINTS" or not block.get("XYDATA"):  # a later one counts its peaks
            block[label] = value.strip()
        if label == "DATATABLE":
            yield _page(block)
    yield block


def _page(block: Block) -> Block:
    """Turn a page of NTUPLES, which lists each property for all its variables, into a block."""
    symbols = _bare(block.get("SYMBOL", "")).split(",")
    form = _form(block["DATATABLE"])
    x, y = (symbol for symbol in form.groups()[:4] if symbol)

    def of(symbol: str, label: str) -> str:
        return dict(zip(symbols, block.get(label, "").split(","), strict=False)).get(symbol, "")

    peaks = "PEAK" in block["DATATABLE"].partition("\n")[0].upper()
    return block | {
        "PEAKTABLE" if peaks else "XYDATA": block["DATATABLE"],
        "NPOINTS": block.pop("NPOINTS", "") or of(y, "VARDIM") * bool(form[1]),
        "FIRSTX": of(x, "FIRST"),
        "LASTX": of(x, "LAST"),
        "XFACTOR": of(x, "FACTOR"),
        "YFACTOR": of(y, "FACTOR"),
        "XUNITS": of(x, "UNITS").strip(),
        "YUNITS": of(y, "UNITS").strip(),
        "VARNAME": of(y, "VARNAME").strip() or y,
    }


def _form(table: str) -> re.Match[str]:
    stated = table.partition("\n")[0]
    if not (form := _FORM.match(_bare(stated))):
        raise CeptronError(
            f"It has a table of the form {shorten(stated)!r}. Export it as (X++(Y..Y)) or (XY..XY)."
        )
    return form


def _table(block: Block) -> str:
    return next(filter(None, map(block.get, TABLES)))


def _has_peaks(block: Block) -> bool:
    """Tell whether a block lists only peaks, as a mass spectrum does unless it is continuous."""
    kind = _bare(block.get("DATATYPE", ""))
    listed = not _form(_table(block))[1] and (kind == "MASSSPECTRUM" or "PEAK" in kind)
    return listed or not (block.get("XYDATA") or block.get("XYPOINTS"))


def _stated(block: Block, label: str, default: float | None = None) -> float:
    value = block.get(label, "").strip()
    try:
        return default if default is not None and not value else float(value.replace(",", "."))
    except ValueError:
        raise CeptronError(f"It has no number for ##{label}. Export it again.") from None


def _spectrum(block: Block, names: dict[str, str]) -> Spectrum:
    form = _form(table := _table(block))
    lines = [line for line in table.split("\n")[1:] if line.strip()]
    if form[1]:
        y, starts = read_ordinates(lines)
        x = _even_axis(block, starts, len(y))
    else:
        x, y = read_points(lines, 2 + len(form[5])).T
        x = x * _stated(block, "XFACTOR", 1)
    if len(y) != (n_points := _stated(block, "NPOINTS", len(y))):
        raise CeptronError(
            f"It has {len(y):,} values for an axis of {n_points:,.0f} points, so it is damaged. "
            "Export it again."
        )
    found = _CONCENTRATION.findall(block.get("CONCENTRATIONS", ""))
    stated = [[part.strip("<> ") for part in own] for own in found]
    return Spectrum(
        x,
        y * _stated(block, "YFACTOR", 1),
        names,
        values={name: float(value.replace(",", ".")) for name, value, _ in stated},
        headings=Headings(*(block.get(label, "").lower() for label in ("XUNITS", "YUNITS"))),
        units={name: bare(unit) for name, _, unit in stated if bare(unit)},
        peaks=_has_peaks(block),
    )


def _even_axis(block: Block, starts: np.ndarray, n_points: int) -> np.ndarray:
    """Make the axis from its ends. The rounded positions that start the lines only check it."""
    x = np.linspace(_stated(block, "FIRSTX"), _stated(block, "LASTX"), n_points)
    indices, positions = starts.T
    if n_points != _stated(block, "NPOINTS") or len(starts) < 3 or indices[-1] == 0:
        return x
    step = (positions[-1] - positions[0]) / indices[-1]  # in their own unit, which may be another
    rounding = float((positions % 1 == 0).all())
    # Some programs state the position of a line's second value.
    if np.abs(positions - positions[0] - step * indices).max() <= 2 * abs(step) + rounding:
        return x
    if len(starts) == n_points:
        return positions * _stated(block, "XFACTOR", 1)
    raise CeptronError(
        "Its lines do not start at even steps of the axis, as XYDATA must. Export it as XYPOINTS."
    )

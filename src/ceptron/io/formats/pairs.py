"""Spectra side by side, each with an axis of its own, as Cary's and Origin's programs save them."""

import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.data.axis import LEAST_CHANNELS
from ceptron.data.headings import Headings, axis_meaning
from ceptron.io.formats.base import Arranged, TableFile
from ceptron.io.formats.curves import Curve, Trace, chosen_curves, tell_choice
from ceptron.io.formats.exported_spectra import Block, read_blocks
from ceptron.io.formats.instrument import InstrumentFile
from ceptron.io.formats.spectra import Spectrum
from ceptron.io.layout.rows import TITLE_ROWS, Row, filled

PROBED_CELLS = 12  # of a row, which bounds the work for a file of any other kind
_NO_SAMPLE = re.compile(r"(?i)\W*(baseline|background|dark|blank|reference)(\W.*%\w*|\W*\d*)")


class Pairs(Arranged, InstrumentFile):
    @staticmethod
    def suits(file: TableFile) -> bool:
        """Look for the heading of an axis over several columns, unless the user says to turn it."""
        stated = file.log.options.transpose
        top = file.top[file.log.options.skip :][:TITLE_ROWS]
        rows = [line.cells[:PROBED_CELLS] for line in top]
        if stated is False or file.log.oriented or not (stated or any(map(_heads_pairs, rows))):
            return False
        with suppress(CeptronError):
            blocks = read_blocks(file, file.log.scratch(), most=2 * TITLE_ROWS, ragged=True)
            return bool(blocks) and bool(_groups(blocks[0].traces, bool(stated)))
        return False

    def spectra(self) -> list[Spectrum]:
        log, found = self.log, list[tuple[str, Curve]]()
        every = list[Curve]()
        for block in read_blocks(self.file, log, ragged=True):
            if not (groups := _groups(block.traces, bool(log.options.transpose))):
                raise CeptronError(
                    "It starts as pairs of an axis and its values, but further down the axes do "
                    "not run one way. Export one table of spectra to each file."
                )
            for x, *values in groups:
                every += (curves := [Curve(x, y) for y in values])
                chosen = curves if log.options.ordinate else chosen_curves(curves, log)
                found += [(_name(block, one, len(groups)), one) for one in chosen]
        if log.options.ordinate:
            wanted = set(map(id, chosen_curves(every, log)))
            found = [(name, one) for name, one in found if id(one) in wanted]
        tell_choice([one for _, one in found], every, log)
        log.decide("samples", "a pair of columns for each", transpose=False)
        aside = [name for name, _ in found if _NO_SAMPLE.fullmatch(name)]
        if 0 < 2 * len(aside) <= len(found):
            outcome = f"passed over {listing(aside)}, as being of no sample"
            log.decide("pairs", outcome, notice=True, instead="Renaming them")
            found = [(name, one) for name, one in found if name not in aside]
        return [
            one.spectrum({"sample": name or str(number)}, Headings())
            for number, (name, one) in enumerate(found, 1)
        ]


def _heads_pairs(row: Row) -> bool:
    """Tell a row in which some cells name an axis, and at least as many do not."""
    cells = filled(row)
    axes = [cell for cell in cells if cell.lower() == "x" or axis_meaning(cell).units]
    return 1 < len(axes) <= (len(cells) + 1) / 2


def _groups(traces: list[Trace], stated: bool) -> list[list[Trace]]:
    """Part the columns at each axis. There are no groups unless several axes have values."""
    starts = [at for at, one in enumerate(traces) if one.names_axis or one.heading.lower() == "x"]
    if len(starts) < 2 and stated and len(traces) % 2 == 0:
        starts = list(range(0, len(traces), 2))
        ends = np.array([(np.nanmin(one.values), np.nanmax(one.values)) for one in traces])
        (low, high), spans = ends[0], np.ptp(ends, axis=1)
        within = (ends[:, 0] < high) & (ends[:, 1] > low) & (spans > spans[0] / 3)
        starts = starts if within[::2].all() and not within[1::2].all() else []
    groups = [traces[first:end] for first, end in pairwise([*starts, len(traces)])]
    long = bool(traces) and len(traces[0].values) >= LEAST_CHANNELS
    fit = long and starts[:1] == [0] and all(own[1:] and own[0].runs_one_way for own in groups)
    return groups if fit and len(groups) > 1 else []


def _name(block: Block, curve: Curve, n_groups: int) -> str:
    """Find a sample's name: in a row of them above the headings, or else over its values."""
    for row in reversed(block.heading.titles[-2:]):
        cells = filled(row[curve.x.number - 1 : curve.y.number])
        if cells and len(filled(row)) >= n_groups:
            return cells[0]
    headings = [one.heading for one in block.traces]
    return curve.y.heading if headings.count(curve.y.heading) == 1 else ""

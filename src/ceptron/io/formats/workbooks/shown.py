"""From the cells that a sheet stores to those that it shows."""

from bisect import bisect_left
from collections import defaultdict
from itertools import groupby
from operator import itemgetter

from ceptron.base.errors import CeptronError, Notice, count, shorten
from ceptron.base.remedies import remedy
from ceptron.data.spelling import loosely
from ceptron.io.formats.grid import spell
from ceptron.io.formats.workbooks.cells import UNSAVED, Fault, Rows, View, check_cells
from ceptron.io.layout.rows import TITLE_ROWS
from ceptron.io.options import Log

LISTED = 10  # places of one kind; it bounds the length of a notice


def fill_merged(rows: Rows, view: View, first: int) -> None:
    """Give the value of cells that are merged downward to each filled row, from row `first`."""
    numbers, n_cells, copied = [number for number, _ in rows], 0, set[int]()
    for down, across in view.merged:
        top, end = bisect_left(numbers, down.start), bisect_left(numbers, down.stop)
        if down.start < first or top == end or numbers[top] != down.start:
            continue
        check_cells(n_cells := n_cells + end - top)
        for at in range(top + 1, end) if across.start in rows[top][1] else ():
            if at not in copied:  # rows that are alike may share their cells
                rows[at] = numbers[at], dict(rows[at][1])
                copied.add(at)
            rows[at][1][across.start] = rows[top][1][across.start]


def split_hidden(rows: Rows, view: View, log: Log) -> tuple[Rows, Rows]:
    """Leave out hidden columns, and return the rows that are shown and those that are not."""
    if log.options.keep_hidden:
        return rows, []
    if view.hidden_columns and (columns := _unwanted_columns(rows, view, log)):
        kept = ((n, {at: cells[at] for at in cells if at not in columns}) for n, cells in rows)
        rows = [row for row in kept if row[1]]
    if not (numbers := _within([number for number, _ in rows], view.hidden_rows)):
        return rows, []
    if len(rows) - len(numbers) < 2:  # a header, at most
        advice = remedy("Show some, or read them with {keep_hidden}.", keep_hidden=True)
        raise CeptronError("The sheet hides or filters all its rows.", advice, "hidden rows")
    places = _spans([(number, str(number + 1)) for number in sorted(numbers)])
    outcome = f"left out {count(len(numbers), 'row')} that the sheet hides or filters ({places})"
    log.decide("hidden rows", outcome, notice=True, keep_hidden=True)
    shown = [row for row in rows if row[0] not in numbers]
    return shown, [row for row in rows if row[0] in numbers]


def _unwanted_columns(rows: Rows, view: View, log: Log) -> set[int]:
    """Find the hidden columns, but for a model's own, and for a spectrum that is folded away."""
    used = sorted(set[int]().union(*(cells for _, cells in rows)))
    hidden = _within(used, view.hidden_columns)
    folded = len(hidden) > max(len(used) / 2, LISTED)
    top = (one for _, cells in rows[:TITLE_ROWS] for one in cells.items() if one[0] in hidden)
    read = hidden if folded else {at for at, cell in top if loosely(spell(cell)) in log.known_names}
    if read:
        places = _spans([(at, _letters(at)) for at in sorted(read)])
        reason = "they are most of the table" if folded else "the model knows them"
        text = f"The sheet's hidden columns ({places}) are read, since {reason}."
        log.tell(Notice("hidden columns read", text))
    if left := hidden - read:
        places = _spans([(at, _letters(at)) for at in sorted(left)])
        outcome = f"left out {count(len(left), 'column')} that the sheet hides ({places})"
        log.decide("hidden columns", outcome, notice=True, keep_hidden=True)
    return left


def _within(numbers: list[int], spans: list[range]) -> set[int]:
    """Pick those of some rising numbers that lie in any span."""
    found, done = set[int](), 0
    for span in sorted(spans, key=lambda span: span.start):
        end = max(done, bisect_left(numbers, span.stop))
        found.update(numbers[max(done, bisect_left(numbers, span.start)) : end])
        done = end
    return found


def tell_faults(rows: Rows, log: Log) -> None:
    """Name the cells that are blank because they hold an error, or a formula with no value."""
    found = defaultdict[str, list[str]](list)
    for number, cells in rows:
        for at in cells if Fault in map(type, cells.values()) else ():
            if isinstance(cells[at], Fault):
                found[cells[at]].append(f"{_letters(at)}{number + 1}")
    if unsaved := found.pop(UNSAVED, None):
        text = f"Formulas that have no saved value are read as blanks ({_some(unsaved)})."
        advice = remedy("Open the workbook in a spreadsheet, and save it again.")
        log.tell(Notice("unsaved formulas", text, advice, {"cells": unsaved}))
    if found:
        kinds = _some([f"{shorten(kind)} ({_some(places)})" for kind, places in found.items()])
        text = f"Cells that show an error are read as blanks: {kinds}."
        log.tell(Notice("error cells", text, facts={"cells": {str(k): found[k] for k in found}}))


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _spans(places: list[tuple[int, str]]) -> str:
    """List rising places by their names, with neighbours as "4 to 9"."""
    steps = [(number - at, name) for at, (number, name) in enumerate(places)]
    runs = ([name for _, name in run] for _, run in groupby(steps, itemgetter(0)))
    return _some([run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs])


def _some(places: list[str]) -> str:
    rest = len(places) - LISTED
    return ", ".join(places[:LISTED]) + (f" and {rest:,} more" if rest > 0 else "")

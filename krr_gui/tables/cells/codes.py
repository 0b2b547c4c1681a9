"""Numbers that are no measurements: codes for a missing value, such as -9999, and slips of the hand."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from krr_gui.tables.cells.column import Column
from krr_gui.tables.notes import Note
from krr_gui.tables.table import Question, Reading
from krr_gui.wording import counted, listed

LEAST_ROWS = 8
MOST_SLIPS = 20
_NINES = re.compile(
    r"-?(9{2,}|9+\.9+|0\.99|9{2,}[78]|3276[78]|65535|2147483648)|-?(1|9\.9\d*|3\.40\d*|1\.70\d*)e\+[23]\d"
)


@dataclass(frozen=True, eq=False)
class _Sighting:
    """A value at one end of a column, well apart from the rest."""

    column: Column
    count: int
    unmistakable: bool
    doubtful: bool


def _sighting(column: Column, value: float) -> _Sighting | None:
    nines = _NINES.fullmatch(f"{value:.10g}")
    if not (nines or (value < 0 and value.is_integer())):
        return None
    is_it = column.values == value
    rest = np.unique(column.values[~is_it][:: 1 + len(is_it) // 20_000])
    rest = rest[~np.isnan(rest)]
    count = int(is_it.sum())
    if len(rest) < 2 or rest[0] < value < rest[-1]:
        return None
    gap = float(np.abs(rest - value).min())
    spread = float(np.ptp(rest))
    alone_negative = value < 0 <= rest[0] and gap > 3 * np.median(np.diff(rest))
    if not (alone_negative or gap > spread / 2):
        return None
    if nines and value < 0:
        sure = (alone_negative and (count > 1 or value <= -99)) or (gap > 2 * spread and value <= -99)
        return _Sighting(column, count, bool(sure), count > 1)
    if nines:
        sure = gap > 5 * spread and value >= 99 and (count > 1 or value >= 9999)
        return _Sighting(column, count, sure, count > 1 and value >= 99 and gap > spread)
    return _Sighting(column, count, False, count > 2 and len(rest) >= 10 and bool(alone_negative or gap > 2 * spread))


def find_missing_codes(
    columns: list[Column], reading: Reading
) -> tuple[dict[str, tuple[float, ...]], list[Note], list[Question]]:
    """Blanks the unmistakable ones, and returns them by column. Doubtful ones are asked about."""
    sightings: dict[float, list[_Sighting]] = defaultdict(list)
    for column in columns:
        for end in {float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))}:
            if f"{end:.10g}" not in reading.keep and (seen := _sighting(column, end)):
                sightings[end].append(seen)
    codes: dict[str, tuple[float, ...]] = {}
    notes = []
    questions = []
    for value, found in sightings.items():
        code = f"{value:.10g}"
        doubtful = [seen for seen in found if seen.doubtful]
        keep = {"keep": (*reading.keep, code)}
        # The same large negative number at the far end of several columns is no accident either.
        if any(seen.unmistakable for seen in found) or (value <= -50 and len(doubtful) > 1):
            for seen in found:
                seen.column.values[seen.column.values == value] = np.nan
                codes[seen.column.name] = (*codes.get(seen.column.name, ()), value)
            cells = counted(sum(seen.count for seen in found), "cell")
            names = [seen.column.name for seen in found]
            notes.append(
                Note("respelled", f"{code} is taken to mean missing, in {cells} of {listed(names)}.", "", keep)
            )
        elif doubtful:
            first = doubtful[0]
            text = (
                f"{code} stands apart in {counted(first.count, 'row')} of “{first.column.name}”: does it mean missing?"
            )
            answers = {"It means missing": {"missing": (*reading.missing, code)}, "It is a real value": keep}
            questions.append(Question(text, answers, tuple(seen.column.index for seen in doubtful)))
    return codes, notes, questions


def point_out_slips(columns: list[Column]) -> None:
    """Up to three cells that are orders of magnitude from all the others, as when a decimal mark is lost."""
    found = 0
    for column in columns:
        sizes = np.abs(column.values[:: 1 + len(column.values) // 64])
        sizes = np.sort(sizes[sizes > 0])
        if len(sizes) < LEAST_ROWS or found >= MOST_SLIPS:
            continue
        usual = sizes[len(sizes) // 2]
        low = np.fmin.reduce(column.values)
        high = np.fmax.reduce(column.values)
        if max(-low, high) < 100 * usual and not 0 < low < usual / 200:
            continue
        sizes = np.abs(column.values)
        ordered = np.sort(sizes[sizes > 0])
        steps = ordered[1:] / ordered[:-1]
        slips = np.zeros(len(sizes), bool)
        if steps[-3:].max() > 40:
            slips |= sizes >= ordered[-3:][steps[-3:].argmax()]
        if steps[:3].max() > 100 and ordered[-4] < 10 * ordered[3]:
            slips |= (sizes > 0) & (sizes <= ordered[steps[:3].argmax()])
        if slips.any():
            found += 1
            column.note("suspicious", f"far from the rest, and perhaps a typo: {column.examples(slips)}")

"""Finding the table among the first rows of a file: where it starts, and whether it has a header."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass, replace

from krr_gui.tables.layout.blocks import end_of_main_block, without_side_blocks
from krr_gui.tables.layout.headings import is_units, names_row, with_groups
from krr_gui.tables.layout.values import Row, is_dressed, is_value, is_word
from krr_gui.tables.table import Question, Reading

_RULE = re.compile(r"[-=_+:| ]{3,}")


@dataclass(frozen=True)
class Layout:
    header: Row | None
    top: int  # the first row that belongs to the table
    start: int  # the first row of its body
    width: int
    numeric: tuple[int, ...]  # the columns that hold numbers or dates
    question: Question | None = None
    headings: tuple[Row, ...] = ()  # the rows from `top` to `start`, as they are written
    passed: tuple[tuple[int, Row], ...] = ()  # titles and units, each with its row number
    reach: int = 0  # the number of columns, if blocks beside the table add to them


def usual_width(rows: list[Row]) -> int:
    votes: Counter[int] = Counter()
    for row in rows:
        if any(row):
            votes[len(row)] += 1 + 4 * min(4, sum(map(is_value, row[:40])))
    return max(votes, key=votes.__getitem__, default=0)


def find_layout(rows: list[Row], reading: Reading) -> Layout:
    """`rows` are stripped cells, with an empty list for a blank or comment line."""
    skip = reading.skip or 0
    own, reach = without_side_blocks(rows[skip : skip + end_of_main_block(rows[skip:])])
    finder = _Finder(rows[:skip] + own, skip)
    layout = _detected(finder, reading)
    if reading.kinds and reading.header is not False:
        layout = _with_known_names(finder, layout, {name.casefold() for name in reading.kinds})
    headings = tuple(row for row in rows[layout.top : layout.start] if any(row))
    titles = [(i, rows[i]) for i in range(skip, layout.top) if any(rows[i])]
    if layout.header and reach:
        header = layout.header + [""] * (reach - len(layout.header))
        written = rows[layout.top] + [""] * len(header)
        layout = replace(layout, header=[name or cell for name, cell in zip(header, written, strict=False)])
    if reading.keep_rows and layout.header:
        while len(rows[layout.start - 1]) > 1 and not any(rows[layout.start - 1]):
            layout = replace(layout, start=layout.start - 1)
    return replace(layout, headings=headings, passed=(*titles, *layout.passed), reach=reach)


def _with_known_names(finder: "_Finder", layout: Layout, names: set[str]) -> Layout:
    """Rows that are mostly blank or text say little about where the header is, but names that we expect do."""

    def matches(row: Row) -> int:
        return len(names & {cell.casefold() for cell in row if is_word(cell)})

    rows = finder.rows
    best = max(range(finder.skip, min(len(rows), layout.start + 1)), key=lambda i: matches(rows[i]), default=None)
    if best is None or matches(layout.header or []) or matches(rows[best]) < min(2, len(names)):
        return layout
    if len(rows[best]) < layout.width:
        return layout
    start = best + 1
    while start < layout.start and is_units(rows[start]):
        start += 1
    return finder.layout(best, start)


def _detected(finder: "_Finder", reading: Reading) -> Layout:
    rows = finder.rows
    if reading.skip is not None or not finder.records:
        top = next((i for i in range(reading.skip or 0, len(rows)) if any(rows[i])), 0)
        if reading.header or (reading.header is None and (top not in finder.records or finder.names_are_numbers(top))):
            found = finder.detect(ask=False) if finder.records else None
            if found and found.header and found.top == top:  # a header of several rows
                return found
            return finder.layout(top, top + 1)
        return finder.layout(None, top)
    found = finder.detect(ask=reading.header is None)
    if reading.header and found.header is None:
        return finder.layout(found.start, found.start + 1)
    if reading.header is False and found.header is not None:
        return finder.layout(None, found.top)
    return found


def _are_years(values: list[float]) -> bool:
    in_order = values in (sorted(set(values)), sorted(set(values), reverse=True))
    return len(values) >= 5 and in_order and all(value.is_integer() and 1800 <= value <= 2100 for value in values)


class _Finder:
    def __init__(self, rows: list[Row], skip: int) -> None:
        self.rows = rows
        self.skip = skip
        self.width = usual_width(rows[skip:])
        full = [row for row in rows[skip:] if len(row) == self.width and any(map(is_value, row))]
        # The later rows say more about the columns: the earlier ones may be notes.
        body = full[len(full) // 3 :]
        if self.width > 1000:  # a few rows are evidence enough
            body = body[-3:]
        self.used = [i for i in range(self.width) if any(row[i] for row in body)]
        self.numeric = tuple(
            i
            for i in self.used
            if sum(is_value(row[i]) for row in body) >= max(1, sum(is_word(row[i]) for row in body))
        )
        self.dated = {i for i in self.numeric[:1000] if any(is_dressed(row[i]) for row in body)}
        self.judged = self.numeric[:1000]
        self.records = [i for i in range(skip, len(rows)) if len(rows[i]) == self.width and self._is_record(rows[i])]

    def _under_numbers(self, row: Row) -> Row:
        """A date or a quantity above plain numbers is a name for them, and so counts as a word."""
        cells = ((i, row[i]) for i in self.judged if i < len(row))
        return ["date" if i not in self.dated and is_dressed(cell) else cell for i, cell in cells]

    def _is_record(self, row: Row) -> bool:
        cells = self._under_numbers(row)
        return any(map(is_value, cells)) and not any(map(is_word, cells))

    def _is_heading(self, row: Row) -> bool:
        filled = sum(map(bool, row))
        wide = filled >= max(min(2, len(self.used)), len(self.used) / 2) or (
            len(self.used) == 2 and not row[0] and filled == 1
        )
        return wide and not _RULE.fullmatch("".join(row))

    def _is_all_words(self, row: Row) -> bool:
        return (
            self._is_heading(row)
            and any(map(is_word, row + (under := self._under_numbers(row))))
            and not any(map(is_value, under))
        )

    def layout(self, header: int | None, start: int, question: Question | None = None) -> Layout:
        if header is None:
            return Layout(None, start, start, self.width, self.numeric, question)
        return Layout(self.rows[header], header, start, self.width, self.numeric, question)

    def _has_names(self, index: int) -> bool:
        """Whether the row has the table's width, and words but no values above the numbers."""
        if index < self.skip or abs(len(self.rows[index]) - self.width) > 1:
            return False
        cells = self._under_numbers(self.rows[index])
        return any(map(is_word, cells)) and not any(map(is_value, cells)) and not _RULE.fullmatch("".join(cells))

    def _headed(self, lowest: int, start: int) -> Layout:
        """The layout whose header ends in that row."""
        first = lowest
        while lowest - first < 5 and self._has_names(first - 1) and len(self.rows[first - 1]) == len(self.rows[lowest]):
            first -= 1
        top = first + names_row(self.rows[first : lowest + 1], self.used)
        names = self.rows[top]
        passed = tuple((i, self.rows[i]) for i in range(top + 1, lowest + 1))
        while top > first and (joined := with_groups(names, self.rows[top - 1], self.used)):
            names = joined
            top = top - 1
        return Layout(names, top, start, self.width, self.numeric, passed=passed)

    def _is_row_without_numbers(self, row: Row) -> bool:
        """Such as "S1, NA, NA" or "S1, failed, failed"."""
        cells = self._under_numbers(row)
        words = [cell for cell in cells if is_word(cell)]
        alike = len(set(words)) == 1 and len(words) == len(cells) > 1 and not is_units(words)
        return not words or alike or self._repeats_categories(row)

    def _first_record(self) -> int:
        """The first, unless a short block of facts such as "Temperature, 25" stands apart above the real header."""
        for seen, (record, following) in enumerate(zip(self.records[:20], self.records[1:], strict=False), 1):
            between = self.rows[record + 1 : following]
            apart = any(sum(map(bool, row)) <= (len(self.used) > 1) for row in between[:-1])
            new_header = apart and between[-1] not in self.rows[:record] and len(between[-1]) >= self.width - 1
            if new_header and 2 * seen < len(self.records) and self._is_all_words(between[-1]):
                return following
        return self.records[0]

    def detect(self, ask: bool) -> Layout:
        start = first = self._first_record()
        above = [
            i
            for i in reversed(range(self.skip, first))
            if any(self.rows[i]) and not _RULE.fullmatch("".join(self.rows[i]))
        ]
        if self.names_are_numbers(first) and not (
            above and self._is_all_words(self.rows[above[0]]) and len(self.rows[above[0]]) == self.width
        ):
            return self.layout(first, first + 1)
        for position, index in enumerate(above):
            row = self.rows[index]
            higher = above[position + 1 : position + 2]
            headed = any(self._is_all_words(self.rows[i]) and len(self.rows[i]) == len(row) for i in higher)
            values = sum(map(is_value, self._under_numbers(row)))
            under_names = self._has_names(index - 1) and len(self.rows[index - 1]) == len(row)
            lone = len(self.used) > 2 and not values and not any(row[1:]) and any(self.rows[index + 1])
            if self._is_all_words(row):
                if not (headed and self._is_row_without_numbers(row)):
                    return self._headed(index, start)
            elif lone and self._has_names(index - 1) and sum(map(bool, self.rows[index - 1])) >= len(self.used):
                pass  # the title of the first section, or a row that has only its name
            elif under_names and self._has_names(index) and not self._repeats_categories(row):
                return self._headed(index, start)  # units or names under only some of the columns
            elif any(map(is_word, self._under_numbers(row))) and not (headed and 2 * values >= len(self.judged)):
                if not self._is_heading(row) or abs(len(row) - self.width) > 1:
                    break
                if (
                    2 * values < len(self.judged)
                    or max(self._foreign_share(index)) > 0.5
                    or not self._numbers(row)
                    or self.names_are_numbers(index)
                ):
                    return self.layout(index, start)
                if len(row) != self.width:
                    break
            elif len(row) != self.width and not values:
                break
            start = index  # a row of data with a flaw, which is reported later
        return self.layout(None, start, self._header_question(start) if ask else None)

    def _repeats_categories(self, row: Row) -> bool:
        text_columns = [i for i in self.used if i not in self.numeric and i < len(row)]
        return any(row[i] and row[i] == self.rows[record][i] for i in text_columns for record in self.records)

    def _numbers(self, row: Row) -> dict[int, float]:
        cells = ((i, row[i].replace(",", ".")) for i in self.numeric[:200] if i < len(row))
        return {i: float(cell) for i, cell in cells if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", cell)}

    def _foreign_share(self, index: int) -> tuple[float, float]:
        """The share of a row's numbers that lie far outside their columns, and that alone are whole there."""
        own = self._numbers(self.rows[index])
        below = [self._numbers(self.rows[i]) for i in self.records if i > index]
        far = whole = 0
        for column, value in own.items():
            if len(others := [row[column] for row in below if column in row]) >= 3:
                spread = max(others) - min(others)
                far += not min(others) - spread <= value <= max(others) + spread
                whole += value.is_integer() and statistics.fmean(other.is_integer() for other in others) < 0.2
        return far / max(len(own), 1), whole / max(len(own), 1)

    def _counts_up(self, index: int) -> int:
        """How many numbers the row has, if they run 0, 1, 2… or 1, 2, 3…"""
        values = list(self._numbers(self.rows[index]).values())
        return len(values) if values and values in ([*range(len(values))], [*range(1, len(values) + 1)]) else 0

    def names_are_numbers(self, index: int) -> bool:
        """Years, wavelengths and pandas' 0, 1, 2 run one way, and are unlike the numbers beneath them."""
        values = list(self._numbers(self.rows[index]).values())
        if len(values) < 2 or values not in (sorted(set(values)), sorted(set(values), reverse=True)):
            return False
        if _are_years(values) and not any(
            _are_years(list(self._numbers(row).values())) for row in self.rows[index + 1 : index + 6]
        ):
            return True
        far, whole = self._foreign_share(index)
        if counting := self._counts_up(index):
            unnamed_index = not self.rows[index][self.used[0]]
            return counting >= 6 or unnamed_index or far >= 0.5 or (counting >= 3 and whole + far > 0.3)
        return (far > 0.8 and (len(values) > 2 or all(value.is_integer() for value in values))) or (
            len(values) >= 8 and whole > 0.9
        )

    def _header_question(self, index: int) -> Question | None:
        counting = self._counts_up(index) if self._numbers(self.rows[index]).get(0) == 0 else 0
        far, whole = self._foreign_share(index)
        values = self._numbers(self.rows[index]).values()
        stands_out = whole == 1 and len(set(values)) == len(values) >= 3
        if not stands_out and (counting < 2 or far + whole < (1 if counting == 2 else 0.1)):
            return None
        text = f"The first row ({', '.join(self.rows[index][:5])}) is ambiguous: is it a header or data?"
        return Question(text, {"It names the columns": {"header": True}, "It is data": {"header": False}})

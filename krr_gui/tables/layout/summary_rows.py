"""Rows that sum up other rows. A label that could be a name, or no label, needs the arithmetic to agree."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from krr_gui.core.types import Floats, Indices
from krr_gui.tables.cells.numbers import parse_numbers
from krr_gui.tables.layout.values import Row, is_value, is_word, row_cells

_TOTALS = (
    "(?:sub-?|sous-)?tota(?:ls?|le|al|ux|les)|sums?|(?:zwischen|gesamt)?summe|somme|suma|soma|somma|summa|(?:ins)?gesamt"
    "|razem|celkem|yhteensä|toplam|итого|всего|сумма|合计|合計|总计|小计|小計|합계|σ|∑"
    "|means?|averages?|avg|mittel(?:wert)?|durchschnitt|moyenne|promedio|m[eé]dia|gemiddelde?|medel(?:värde)?|średnia"
    "|среднее|平均[值値]?|평균|m[eé]dian[ae]?"
)
_SPREADS = (
    r"st(?:andar)?d?[. _]*(?:dev(?:iation)?|err(?:or)?)(?:\.?[sp])?|std|standardabweichung|stabw|[eé]cart[- ]type"
    r"|desviaci[oó]n(?: \w+)?|desvio(?:[- ]\w+)?|deviazione standard|varian(?:ce|z|za)|m(?:in|ax|ín|áx)im(?:um|o)"
)
_DOUBTFUL = (
    r"min|max|n|count|anzahl|nombre|s\.?d|s\.?e\.?m?|var|%? ?(?:cv|rsd)|range|mode|iqr|ave|mw|ø|all|overall"
    r"|q[13]|25%|50%|75%"
)
_QUALIFIER = r"(?:(?:grand|overall|column|weighted|sample|arithmetic) )?"
_ENDING = r"\.?(?: ?\(.*\)| ?%| ?[=±].*| values?| g[eé]n[eé]ral| geral)? ?:?"
_SURE = re.compile(rf"(?i){_QUALIFIER}(?:{_TOTALS}|{_SPREADS}){_ENDING}")
_LABEL = re.compile(rf"(?i){_QUALIFIER}(?:{_TOTALS}|{_SPREADS}|{_DOUBTFUL}){_ENDING}")
_MENTION = rf"(?i)(?:^|[ _(])(?:{_TOTALS})(?:$|[ _:.)])"  # such as "North total"
_SUBTOTAL = re.compile(r"(?i)sub-?total|sous-total|zwischensumme|小[计計]")
MOST_ROWS = 5000  # more mentions than this are a category

Statistic = Callable[[Floats], Any]
_CENTRES: tuple[Statistic, ...] = (np.sum, np.mean)
_STATISTICS: tuple[Statistic, ...] = (
    *_CENTRES,
    len,
    np.min,
    np.max,
    np.median,
    np.std,
    lambda values: np.std(values, ddof=1),
    lambda values: np.var(values, ddof=1),
    lambda values: np.std(values, ddof=1) / len(values) ** 0.5,
)


def is_label(cell: str) -> bool:
    return _LABEL.fullmatch(cell) is not None


def summary_rows(columns: list[pl.Series], rows: Indices, numeric: Sequence[int]) -> list[int]:
    """Those of `rows` that are totals, means and the like."""
    finder = _Summaries(columns[:200], [index for index in numeric if index < 200])
    with np.errstate(all="ignore"):
        inner = finder.subtotals(rows)
        if inner:
            rows = np.setdiff1d(rows, inner, assume_unique=True)
        return inner + finder.at_the_end(rows, set(inner))


def _rounding(value: float) -> float:
    """How far a number may lie from what it was before it was rounded for display."""
    places = len(np.format_float_positional(value, trim="-").partition(".")[2])
    return max(0.51 * 10.0**-places, 1e-9 * abs(value))


class _Summaries:
    def __init__(self, columns: list[pl.Series], numeric: list[int]) -> None:
        self.columns = columns
        # Columns that are floats already come first: one of them usually settles it, and the rest are never parsed.
        self.numeric = sorted(numeric, key=lambda index: columns[index].dtype == pl.String)
        self.parsed: dict[int, Floats] = {}

    def _numbers(self, index: int) -> Floats:
        if index not in self.parsed:
            column = self.columns[index]
            self.parsed[index] = parse_numbers(column, ()).values if column.dtype == pl.String else column.to_numpy()
        return self.parsed[index]

    def _agreeing(self, row: int, above: Indices, statistics: Sequence[Statistic]) -> list[tuple[float, Floats]]:
        """Each number in the row with those above it, if every one of them is such a statistic."""
        cells = row_cells(self.columns, row)
        pairs = []
        for index in self.numeric:
            if is_value(cells[index]) and not is_label(cells[index]):
                value = self._numbers(index)[row]
                others = self._numbers(index)[above]
                others = others[~np.isnan(others)]
                if len(others) < 2 or not np.isfinite(value):
                    return []
                if not any(abs(statistic(others) - value) <= _rounding(value) for statistic in statistics):
                    return []
                pairs.append((value, others))
        return pairs

    def subtotals(self, rows: Indices) -> list[int]:
        """Rows that mention a total, and add up the rows since the last one."""
        words = [i for i, column in enumerate(self.columns[:3]) if column.dtype == pl.String]
        labels: dict[int, str] = {}
        for index in (i for i in words if i == words[0] or i not in self.numeric):
            mentions = self.columns[index].str.contains(_MENTION).arg_true()
            if len(mentions) <= MOST_ROWS:
                labels |= {row: self.columns[index][row].strip() for row in mentions}
        places = np.flatnonzero(np.isin(rows, list(labels))).tolist() if labels else []
        verdicts: defaultdict[str, dict[int, bool]] = defaultdict(dict)
        group = rows[:0]
        for previous, place in zip([-1, *places], places, strict=False):
            row = int(rows[place])
            if place > previous + 1:  # a mean may follow a total, of the same rows
                group = rows[previous + 1 : place]
            adds_up = bool(_SUBTOTAL.search(labels[row]) or self._agreeing(row, group, _CENTRES))
            verdicts[labels[row]][row] = adds_up
        # A category such as "average" may agree once by chance, but not most of the time.
        return [row for same in verdicts.values() if 2 * sum(same.values()) > len(same) for row in same]

    def _label(self, cells: Row) -> tuple[int, str] | None:
        for index, cell in enumerate(cells):
            if cell and (is_label(cell) or (is_word(cell) and re.search(_MENTION, cell))):
                return index, cell
            if cell and index in self.numeric and is_value(cell):
                break
        return None

    def at_the_end(self, rows: Indices, subtotals: set[int]) -> list[int]:
        """The last rows, from the first one that is surely a summary."""
        start = len(rows)
        unexplained = 0
        for place in range(len(rows) - 1, max(0, len(rows) - 20), -1):
            row = int(rows[place])
            above = rows[:place]
            cells = row_cells(self.columns, row)
            apart = row > above[-1] + 1 and (row - 1 in subtotals or above[-1] - above[0] < 1.2 * len(above))
            label = self._label(cells)
            if self._is_summary(row, above, *label, apart) if label else self._adds_up(row, above, cells, apart):
                if all(self._may_follow(other, above) for other in rows[place + 1 : start].tolist()):
                    start = place
            elif not label:
                unexplained += 1
                if unexplained > 3:
                    break
        tail: list[int] = rows[start:].tolist()
        return tail

    def _may_follow(self, row: int, above: Indices) -> bool:
        """Under a summary row less proof is needed, but a real row there shows that the table goes on."""
        cells = row_cells(self.columns, row)
        numbers = [cells[index] for index in self.numeric]
        sparse = 2 * sum(map(is_value, numbers)) <= len(numbers)
        return bool(
            self._label(cells) or sparse or any(map(is_word, numbers)) or self._agreeing(row, above, _STATISTICS)
        )

    def _is_summary(self, row: int, above: Indices, index: int, label: str, apart: bool) -> bool:
        if index in self.numeric:
            return is_word(label)
        if (self.columns[index].gather(above) == label).any():  # a category that happens to be "average"
            return False
        if _SURE.fullmatch(label) or (apart and is_label(label)):
            return True
        agreeing = self._agreeing(row, above, _STATISTICS if is_label(label) else _CENTRES)
        return len(above) >= 3 and len(agreeing) >= min(2, len(self.numeric))

    def _adds_up(self, row: int, above: Indices, cells: Row, apart: bool) -> bool:
        """Whether a row holds sums or means so exactly that it cannot be chance."""
        if len(above) < (3 if apart else 5):
            return False
        chance = 1.0
        witnesses = 0
        for value, others in self._agreeing(row, above, _CENTRES):
            outside = not others.min() <= value <= others.max()
            # The centre point of a designed experiment is a mean of a few levels, and is a real row.
            if outside or len(np.unique(others[:20])) > min(len(others), 20) / 2:
                chance *= min(1.0, 2 * _rounding(value) / (abs(value) if outside else float(np.ptp(others))))
                witnesses += 1
        if apart or not all(cells[index] for index in self.numeric):
            return chance < (0.02 if apart else 0.002)
        return witnesses >= 2 and chance < 1e-4

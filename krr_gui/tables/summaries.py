"""A glance at each column of a table."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import Floats
from krr_gui.tables.table import NUMERIC, Table, cell_text
from krr_gui.wording import counted, number

BARS = 20


@dataclass(frozen=True, eq=False)
class Summaries:
    """One entry for each column."""

    table: Table
    missing: Floats
    counts: Floats  # of a histogram's bars, or of the commonest categories
    low: Floats
    high: Floats  # for text, the number of different values

    def extent(self, column: int) -> str:
        kind = self.table.kinds[column]
        ends = (self.low[column], self.high[column])
        if kind not in NUMERIC:
            return counted(int(ends[1]), "value")
        return (
            "empty"
            if np.isnan(ends[0])
            else " to ".join(cell_text(end, kind) if kind == "date" else number(end) for end in ends)
        )


def summarise(table: Table, monitor: Monitor) -> Summaries:
    width = len(table.names)
    found = Summaries(table, np.zeros(width), np.zeros((width, BARS)), np.zeros(width), np.zeros(width))
    numeric = [column for column, kind in enumerate(table.kinds) if kind in NUMERIC]
    for part in spans(len(numeric), 200_000 // len(table)):  # many short columns at once
        monitor.check()
        columns = numeric[part]
        values = np.array([table.numbers(column) for column in columns])
        low = np.fmin.reduce(values, axis=1, keepdims=True)
        high = np.fmax.reduce(values, axis=1, keepdims=True)
        shares = (values / 2 - low / 2) / np.maximum(high / 2 - low / 2, 1e-300)  # halves cannot overflow
        bars = np.nan_to_num(np.minimum(shares * BARS, BARS - 1), nan=BARS).astype(int)  # one more, for the missing
        counts = np.bincount(
            (bars + (BARS + 1) * np.arange(len(columns))[:, None]).ravel(), minlength=(BARS + 1) * len(columns)
        )
        counts = counts.reshape(-1, BARS + 1)
        found.counts[columns] = counts[:, :-1]
        found.missing[columns] = counts[:, -1]
        found.low[columns] = low.ravel()
        found.high[columns] = high.ravel()
    for column in sorted(set(range(width)) - set(numeric)):
        monitor.check()
        tally = table.texts(column).drop_nulls().unique_counts().sort(descending=True)
        found.missing[column] = table.missing_count(column)
        found.high[column] = len(tally)
        if table.kinds[column] == "category":
            found.counts[column, : len(tally)] = tally.head(BARS).to_numpy()
    return found

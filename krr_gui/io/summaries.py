"""A glance at each column of a table."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import Floats
from krr_gui.io.table import NUMERIC, Table, cell_text, counted
from krr_gui.io.wording import number

BARS = 20


@dataclass(frozen=True, eq=False)
class Summary:
    missing: int
    heights: Floats  # of a histogram, or of the commonest values, with the tallest at 1
    extent: str


def summarise(table: Table, monitor: Monitor) -> list[Summary]:
    summaries = []
    for column, kind in enumerate(table.kinds):
        monitor.check()
        counts, extent = np.zeros(1, np.intp), "empty"
        if kind not in NUMERIC:
            tally = table.texts(column).drop_nulls().unique_counts().sort(descending=True)
            counts, extent = (
                tally.head(BARS).to_numpy() if len(tally) and kind == "category" else counts,
                counted(len(tally), "value"),
            )
        elif len(values := (numbers := table.numbers(column))[~np.isnan(numbers)]):
            low, high = values.min(), values.max()
            bins = (values / 2 - low / 2) / ((high / 2 - low / 2) or 1) * BARS  # halves cannot overflow
            counts = np.bincount(bins.astype(int).clip(0, BARS - 1), minlength=BARS)
            extent = " to ".join(cell_text(end, kind) if kind == "date" else number(end) for end in (low, high))
        summaries.append(Summary(table.missing_count(column), counts / max(counts.max(), 1), extent))
    return summaries

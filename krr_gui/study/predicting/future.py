"""The rows that a forecast is for."""

import csv
import io
import itertools

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.types import Floats
from krr_gui.study.descriptions import value_text

MOST_CELLS = 1_000_000
DAYS_A_MONTH = 365.25 / 12
STEP_TOLERANCE = 0.11  # Months of 28 to 31 days count as the same step.


def future_times(times: Floats, is_date: bool, ahead: float, most: int) -> Floats:
    """Return the times after the last, at the usual step, which for dates may be a number of calendar months."""
    known = np.unique(times[np.isfinite(times)])
    steps = np.diff(known)
    last = known[-1]
    step = ahead
    if len(steps):
        median = float(np.quantile(steps, 0.5, method="lower"))
        step = float(steps[np.abs(steps - median) <= STEP_TOLERANCE * median].mean())
    counts = np.arange(1, np.clip(round(ahead / step), 1, most) + 1)
    months = round(step / DAYS_A_MONTH)
    if not (is_date and months and abs(step - months * DAYS_A_MONTH) < 1.5):
        return np.asarray(last + step * counts)
    day = np.datetime64(int(last // 1), "D")
    month = day.astype("M8[M]")
    future_months = month + months * counts
    first_days = future_months.astype("M8[D]")
    last_days = (future_months + 1).astype("M8[D]") - 1
    is_month_end = (day + 1).astype("M8[M]") != month
    days = last_days if is_month_end else np.minimum(first_days + (day - month), last_days)
    return np.asarray(days.astype(float))


def future_rows(dataset: Dataset, row: Floats, ahead: float) -> str:
    """Return a CSV row for each future time of each series, with the other inputs as in `row`."""
    assert dataset.time is not None
    inputs = dataset.inputs
    time = dataset.time
    cells = list(map(value_text, inputs, row))
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(item.name for item in inputs)
    label, series = dataset.series or (time, (0.0,))
    most = MOST_CELLS // (len(inputs) * len(series))
    moments = future_times(dataset.X[:, time], inputs[time].kind == "date", ahead, most)
    for each, moment in itertools.product(series, moments):
        if dataset.series:
            cells[label] = value_text(inputs[label], each)
        cells[time] = value_text(inputs[time], moment, 8 if abs(moment) < 1e4 else 14)
        writer.writerow(cells)
    return out.getvalue()

"""Beside a forecast: its parts, and the forecasts that the same settings made from earlier times."""

import numpy as np

from krr_gui.core.analysis.forecasts import Breakdown, is_of_typical_series
from krr_gui.study.descriptions import period_text
from krr_gui.ui.plotting.figure import Axis, Figure, Layer, Line, Note

SEASON_COLOURS = ("wave", "exact", "muted")


def breakdown_figures(found: Breakdown) -> list[Figure]:
    dataset = found.result.dataset
    assert dataset.time is not None and dataset.times is not None
    time = dataset.inputs[dataset.time]
    x = found.times
    is_date = time.kind == "date"
    level = float(found.trend.mean())
    parts: list[Layer] = [
        Line(x, level + values, SEASON_COLOURS[place % 3], f"{period_text(period, is_date)} season", width=1.2)
        for place, (period, values) in enumerate(found.seasons.items())
    ]
    parts += [Line(x, found.trend, "text", "trend", width=2.4), Note("", float(dataset.times.max()))]
    title = "Its parts" if found.seasons else "Its trend; it has no season"
    figures = [Figure(title, Axis(time.name, range=(x[0], x[-1]), dates=is_date), Axis(dataset.target.name), parts)]
    if not found.earlier:
        return [*figures, Figure("Earlier forecasts", message="There are too few rows.")]
    shown = found.earlier[::-1][:: 2 if len(found.earlier) > 4 else 1]
    rows = np.flatnonzero(is_of_typical_series(found.result) & (dataset.times >= min(times[0] for times, _ in shown)))
    rows = rows[np.argsort(dataset.times[rows])]
    times, values = (np.concatenate([np.append(pair[side], np.nan) for pair in shown]) for side in (0, 1))
    layers: list[Layer] = [
        Line(dataset.times[rows], dataset.y[rows], "train", "actual", width=1.2),
        Line(times, values, "validation", "forecast", width=1.6),
        *(Note("", float(times[0])) for times, _ in shown),
    ]
    title = "Earlier forecasts of one series" if dataset.series else "Earlier forecasts"
    return [*figures, Figure(title, Axis(time.name, dates=is_date), Axis(dataset.target.name), layers)]

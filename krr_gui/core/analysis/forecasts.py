"""A model along its time: its trend and seasons apart, and how its forecasts from earlier times would have done."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.analysis.slices import axis_along
from krr_gui.core.kernels.summands import Periodic
from krr_gui.core.kernels.sums import Sum
from krr_gui.core.monitor import Monitor
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Flags, Floats

PHASES = 24


@dataclass(frozen=True, eq=False)
class Breakdown:
    """A trend and seasons that add up to the prediction, in the target's units."""

    result: TrainingResult
    times: Floats
    trend: Floats
    seasons: dict[float, Floats]  # The keys are the periods.
    earlier: list[tuple[Floats, Floats]]  # Each origin has the times and the values of its forecasts.


def breakdown(result: TrainingResult, span: tuple[float, float], monitor: Monitor) -> Breakdown:
    model = result.model
    time = result.dataset.time
    assert time is not None
    times = axis_along(model, time, span, 400)
    level = _features_at(model, time, times)
    seasons = dict[float, Floats]()
    fitted = model.kernel.basis(model.centers).combine(level, model.weights, monitor) + model.bias
    terms = model.kernel.terms[1:] if isinstance(model.kernel, Sum) else ()
    for part, term in zip(model.settings.parts, terms, strict=True):
        if isinstance(term, Periodic):
            # What a periodic part holds at every phase alike belongs to the trend.
            basis = term.kernel.basis(term.embedded(model.centers))
            points = term.embedded(level)
            turns = np.exp(2j * np.pi * np.arange(PHASES) / PHASES)[:, None] * (points[:, 0] + 1j * points[:, 1])
            each = [basis.combine(np.c_[turn.real, turn.imag, points[:, 2]], model.weights, monitor) for turn in turns]
            rest = fitted - term.weight * (each[0] - np.mean(each, axis=0))
            change = model.target.decode(fitted) - model.target.decode(rest)
            seasons[part.period] = seasons.get(part.period, 0) + change
            fitted = rest
    return Breakdown(result, times, model.target.decode(fitted), seasons, _backtests(result, monitor))


def _features_at(model: TrainedModel, time: int, times: Floats) -> Floats:
    X = np.tile(model.preparation.fill, (len(times), 1))
    X[:, time] = times
    return model.preparation.apply(X)


def is_of_typical_series(result: TrainingResult) -> Flags:
    """Return which training rows belong to the series that is nearest to a typical row. With only one, they all do."""
    dataset = result.dataset
    if dataset.series is None:
        return np.ones(len(dataset.y), bool)
    place, labels = dataset.series
    typical = min(labels, key=lambda label: abs(label - result.model.preparation.fill[place]))
    return np.asarray(dataset.X[:, place] == typical)


def _backtests(result: TrainingResult, monitor: Monitor) -> list[tuple[Floats, Floats]]:
    """Return the times and the values of the held-out forecasts, for each origin, of the typical series."""
    held = result.checks.held_out(monitor)
    dataset = result.dataset
    if held.ahead is None or dataset.times is None:
        return []
    times = dataset.times[held.rows]
    values = dataset.y[held.rows] - held.residuals
    _, origins = np.unique(np.round((times - held.ahead) / (np.ptp(times) or 1), 7), return_inverse=True)
    order = np.lexsort((times, origins))
    order = order[is_of_typical_series(result)[held.rows[order]]]
    if not len(order):
        return []
    return [(times[rows], values[rows]) for rows in np.split(order, np.flatnonzero(np.diff(origins[order])) + 1)]

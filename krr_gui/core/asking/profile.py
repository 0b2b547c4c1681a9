"""The model along each of some inputs in turn, through one row."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.trained import Forecast, TrainedModel
from krr_gui.core.types import Flags, Floats

STEPS = 33
MOST_LEVELS = 60


@dataclass(frozen=True, eq=False)
class Curve:
    place: int
    x: Floats
    forecast: Forecast


@dataclass(frozen=True, eq=False)
class Profile:
    model: TrainedModel
    row: Floats
    level: float
    at_row: Forecast
    chance: float | None  # This is the probability of the second class.
    beyond: Flags  # These inputs are out of range.
    curves: tuple[Curve, ...]


def _axis(model: TrainedModel, place: int, value: float) -> Floats:
    preparation = model.preparation
    if levels := model.inputs[place].levels:
        return np.arange(float(min(len(levels), MOST_LEVELS)))
    low = np.fmin(preparation.low[place], value)
    high = np.fmax(preparation.high[place], value)
    steps = np.linspace(low, high, STEPS)
    return np.unique(np.append(steps.round() if model.is_whole[place] else steps, [] if np.isnan(value) else value))


def profile(model: TrainedModel, row: Floats, places: tuple[int, ...], level: float, monitor: Monitor) -> Profile:
    """Return a curve through the row for each of `places`. With two classes they are chances, with no interval."""
    axes = [_axis(model, place, row[place]) for place in places]
    ends = np.cumsum([1, *map(len, axes)]).tolist()
    X = np.tile(row, (ends[-1], 1))
    stretches = list(map(slice, ends, ends[1:]))
    for place, axis, rows in zip(places, axes, stretches, strict=True):
        X[rows, place] = axis
    found = model.forecast(X, level, monitor)
    at_row = found.of(slice(1))
    chance = None
    if model.target.is_binary:
        chances = model.target.probability(found.prediction)
        found = Forecast(chances, chances, chances, found.outside)
        chance = float(chances[0])
    curves = tuple(map(Curve, places, axes, map(found.of, stretches)))
    return Profile(model, row, level, at_row, chance, model.out_of_range(row[None], monitor)[0], curves)

"""A model along one or two of its inputs, with the others held at their typical values."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.metrics import correlations
from krr_gui.core.model import Forecast, TrainedModel
from krr_gui.core.monitor import Monitor
from krr_gui.core.types import Floats

MOST_BUMPS = 60
STEPS_A_PERIOD, MOST_STEPS = 24, 6000


@dataclass(frozen=True)
class Cut:
    """Where to cut, and what to work out along it."""

    inputs: tuple[int, ...]
    spans: tuple[tuple[float, float], ...]
    bumps: bool = False
    level: float | None = None  # of the intervals

    @property
    def bare(self) -> "Cut":
        return Cut(self.inputs, self.spans)


@dataclass(frozen=True, eq=False)
class Slice:
    model: TrainedModel
    cut: Cut
    axes: tuple[Floats, ...]
    values: Floats
    exact: Floats | None = None
    bumps: Floats | None = None  # one row for each of the largest weights, standing on the bias
    forecast: Forecast | None = None


def axis_along(model: TrainedModel, place: int, span: tuple[float, float], steps: int) -> Floats:
    """With more steps where a period needs them."""
    names = [item.name for item in model.inputs]
    periods = [part.period for part in model.settings.parts if part.period and part.places(names) == [place]]
    wanted = STEPS_A_PERIOD * (span[1] - span[0]) / min(periods, default=np.inf)
    return np.linspace(*span, int(np.clip(wanted, steps, MOST_STEPS)))


def slice_model(model: TrainedModel, cut: Cut, exact: TrainedModel | None, monitor: Monitor) -> Slice:
    steps = 400 if len(cut.inputs) == 1 else 72 if len(model.weights) <= 2000 else 40
    axes: tuple[Floats, ...] = tuple(np.linspace(*span, steps) for span in cut.spans)
    if len(axes) == 1:
        axes = (axis_along(model, cut.inputs[0], cut.spans[0], steps),)
    grid = np.meshgrid(*axes, indexing="ij")
    X = np.tile(model.preparation.fill, (grid[0].size, 1))
    X[:, cut.inputs] = np.column_stack([each.ravel() for each in grid])
    values = model.predict(X, monitor).reshape(grid[0].shape)
    if len(cut.inputs) == 2:
        return Slice(model, cut, axes, values)
    bumps = None
    if cut.bumps:
        largest = np.argsort(-np.abs(model.weights))[:MOST_BUMPS]
        kernel = model.kernel.basis(model.centers[largest]).matrix(model.preparation.apply(X))
        bumps = model.transform.restore(kernel.T * model.weights[largest, None] + model.bias)
    forecast = model.forecast(X, cut.level, monitor) if cut.level else None
    return Slice(model, cut, axes, values, exact.predict(X, monitor) if exact else None, bumps, forecast)


def most_telling(dataset: Dataset, places: list[int]) -> int:
    """Of these inputs, the one that goes most closely with the target: the best first slice."""
    rows = slice(None, None, 1 + len(dataset.y) // 1000)
    return places[int(np.abs(correlations(dataset.X[rows, places[:500]], dataset.y[rows])).argmax())]

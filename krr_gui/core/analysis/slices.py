"""A model along one or two of its inputs, as their average effect or with the others held at a row."""

from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core.asking.effects import effect
from krr_gui.core.dataset import Dataset
from krr_gui.core.metrics import correlations
from krr_gui.core.monitor import Monitor
from krr_gui.core.trained import Forecast, TrainedModel
from krr_gui.core.types import Floats

MOST_BUMPS = 60
_FIRST = slice(None, -1)
_LAST = slice(1, None)
_CORNERS = (_FIRST, _FIRST), (_LAST, _FIRST), (_LAST, _LAST), (_FIRST, _LAST)
STEPS_A_PERIOD = 24
MOST_STEPS = 6000
MOST_SERIES_DRAWN = 20


@dataclass(frozen=True)
class Cut:
    """Where to cut, and what to work out along it."""

    inputs: tuple[int, ...]
    spans: tuple[tuple[float, float], ...]
    bumps: bool = False
    level: float | None = None  # This is the level of the intervals, if any are wanted.
    row: bytes = b""  # The other inputs take this row's values, or by default typical ones.
    averaged: bool = False  # If so, the effect is averaged over the training rows instead.
    series: tuple[int, tuple[float, ...]] | None = None  # Each of these values of this input gets a curve too.

    @property
    def bare(self) -> "Cut":
        return Cut(self.inputs, self.spans, row=self.row)


@dataclass(frozen=True, eq=False)
class Slice:
    model: TrainedModel
    cut: Cut
    axes: tuple[Floats, ...]
    values: Floats
    exact: Floats | None = None
    bumps: Floats | None = None  # Each of the largest weights has a row with its term plus the bias.
    forecast: Forecast | None = None
    series: Floats | None = None  # There is a row for each.


def axis_along(model: TrainedModel, place: int, span: tuple[float, float], steps: int) -> Floats:
    """Return evenly spaced values of an input, with more than `steps` where a period needs them."""
    names = [item.name for item in model.inputs]
    periods = [part.period for part in model.settings.parts if part.period and part.places(names) == [place]]
    wanted = STEPS_A_PERIOD * (span[1] - span[0]) / min(periods, default=np.inf)
    return np.linspace(*span, int(np.clip(wanted, steps, MOST_STEPS)))


def slice_model(model: TrainedModel, cut: Cut, exact: TrainedModel | None, monitor: Monitor) -> Slice:
    if cut.averaged:
        x, values = effect(_as_scores(model), cut.inputs[0], monitor)
        return Slice(model, cut, (x,), values, effect(_as_scores(exact), cut.inputs[0], monitor)[1] if exact else None)
    surface_steps = 72 if len(model.weights) <= 2000 else 40
    steps = 400 if len(cut.inputs) == 1 else surface_steps
    axes: tuple[Floats, ...] = tuple(np.linspace(*span, steps) for span in cut.spans)
    if len(axes) == 1:
        axes = (axis_along(model, cut.inputs[0], cut.spans[0], steps),)
    grid = np.meshgrid(*axes, indexing="ij")
    X = np.tile(np.frombuffer(cut.row) if cut.row else model.preparation.fill, (grid[0].size, 1))
    X[:, cut.inputs] = np.column_stack([each.ravel() for each in grid])
    values = model.predict(X, monitor).reshape(grid[0].shape)
    if len(cut.inputs) == 2:
        return Slice(model, cut, axes, values)
    bumps = None
    if cut.bumps:
        largest = np.argsort(-np.abs(model.weights))[:MOST_BUMPS]
        kernel = model.kernel.basis(model.centers[largest]).matrix(model.preparation.apply(X))
        bumps = model.target.decode(kernel.T * model.weights[largest, None] + model.bias)
    forecast = model.forecast(X, cut.level, monitor) if cut.level else None
    series = None
    if cut.series:
        place, labels = cut.series
        labels = labels[:MOST_SERIES_DRAWN]
        rows = np.tile(X, (len(labels), 1))
        rows[:, place] = np.repeat(labels, len(X))
        series = model.predict(rows, monitor).reshape(len(labels), -1)
    return Slice(model, cut, axes, values, exact.predict(X, monitor) if exact else None, bumps, forecast, series)


def _as_scores(model: TrainedModel) -> TrainedModel:
    """Return the model without its classes. Its effects are then on the scale of the slices beside them."""
    return replace(model, target=replace(model.target, classes=()))


def boundary(found: Slice) -> tuple[Floats, Floats]:
    """Return x and y of the contour at which the class changes, as segments with NaN between them.

    The method is marching squares, the plane case of marching cubes (Lorensen and Cline, 1987).
    """
    x, y = np.meshgrid(*found.axes, indexing="ij")
    corners = [
        np.array([x, y, found.values - found.model.target.deciding_score])[:, rows, columns]
        for rows, columns in _CORNERS
    ]
    crossings = []
    for one, other in zip(corners, corners[1:] + corners[:1], strict=True):
        crosses = (one[2] > 0) != (other[2] > 0)
        share = np.where(crosses, one[2], np.nan) / np.where(crosses, one[2] - other[2], 1)
        crossings.append((one[:2] + share * (other[:2] - one[:2])).reshape(2, -1))
    points = np.stack(crossings, axis=-1).reshape(2, -1)  # Each cell has no crossings, two or four.
    pairs = points[:, ~np.isnan(points[0])].reshape(2, -1, 2)
    across, up = np.pad(pairs, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan).reshape(2, -1)
    return across, up


def most_telling(dataset: Dataset, places: list[int]) -> int:
    """Return the one of these inputs that correlates best with the target, which makes the best first slice."""
    rows = slice(None, None, 1 + len(dataset.y) // 1000)
    return places[int(np.abs(correlations(dataset.X[rows, places[:500]], dataset.y[rows])).argmax())]

"""The best inputs, and the experiments worth running next, by differential evolution within a `Region`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from krr_gui.core.asking.region import Limit, Region
from krr_gui.core.asking.uncertainty import Uncertainty
from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.trained import Forecast, TrainedModel
from krr_gui.core.types import Floats, KrrError

Goal = str | float  # "max", "min", or a value to hit
POPULATION = 80
GENERATIONS = 40
MOST_SUGGESTIONS = 50
BOLDNESS = 0.5, 2.0  # how many standard deviations of hope the first and the last suggestion get
# The model must be as sure of a proposal as it is of this share of its own rows, when each is left out.
NEAR = 0.85
WORTH_TRYING = 0.95
DOUBTFUL = 0.2
WILD = 1.0  # overshoots at which a proposal is marked, and at which it is no longer near the data
APART = 0.05  # the least gap between suggestions, in shares of the inputs' bounds; it grows with their number


@dataclass(frozen=True, eq=False)
class Proposals:
    model: TrainedModel
    goal: Goal
    limits: Mapping[int, Limit]
    rows: Floats
    forecast: Forecast
    level: float
    totals: list[str]  # those that were kept
    are_experiments: bool


def propose(
    model: TrainedModel,
    goal: Goal,
    limits: Mapping[int, Limit],
    monitor: Monitor,
    *,
    count: int | None = None,
    near_data: bool = True,
    level: float = 0.9,
) -> Proposals:
    """The best row, or with `count`, that many experiments."""
    if goal not in ("max", "min") and not (isinstance(goal, Real) and math.isfinite(goal)):
        raise KrrError(f'The goal must be "max", "min" or a value to hit, not {goal!r}.')
    if count is not None and count not in range(1, MOST_SUGGESTIONS + 1):
        raise KrrError(f"Ask for 1 to {MOST_SUGGESTIONS} experiments, not {count!r}.")
    with one_blas_thread():
        search = _Search(model, goal, Region(model, limits), near_data, monitor)
        rows = search.experiments(int(count)) if count else search.best()
        forecast = model.forecast(rows, level, monitor)
        forecast.outside[:] |= search.overshoot(forecast.prediction) > DOUBTFUL
    return Proposals(model, goal, limits, rows, forecast, level, search.region.totals_text(), bool(count))


class _Search:
    def __init__(self, model: TrainedModel, goal: Goal, region: Region, near_data: bool, monitor: Monitor) -> None:
        self.model = model
        self.goal = goal
        self.region = region
        self.near_data = near_data
        self.monitor = monitor
        self.calibration = model.calibration(monitor)
        self.random = np.random.default_rng(0)
        horizon = self.calibration.horizon
        scales = model.distance_scales(horizon.input if horizon else None)
        self.neighbours = Neighbours(model.centers[self.calibration.landmarks], scales)
        self.unsure = Uncertainty(model, monitor)
        self.low, self.high = np.percentile(model.predict(model.some_rows(2000), Quiet(monitor)), [0, 100])

    def overshoot(self, predictions: Floats) -> Floats:
        """By what share of their range these lie beyond the predictions for the model's own rows."""
        beyond = np.maximum(predictions - self.high, self.low - predictions)
        return np.asarray(beyond / (self.high - self.low or 1))

    def best(self) -> Floats:
        def judge(X: Floats) -> Floats:
            features, fitted = self._fitted(X)
            faults = self._straying(features, fitted, self.unsure.deviations(features), NEAR)
            return np.array([faults, -self._promise(fitted, 0.0)])

        return self._evolve(judge, 3 * GENERATIONS, (0, 1))[None]

    def experiments(self, count: int) -> Floats:
        """Each has the best optimistic prediction, given that those before it will have been run."""
        region = self.region
        unsure = self.unsure
        chosen = list[Floats]()
        apart = APART * np.count_nonzero(region.widths)

        def judge(X: Floats) -> Floats:
            features, fitted = self._fitted(X)
            deviations = unsure.deviations(features)
            faults = self._straying(features, fitted, deviations, WORTH_TRYING)
            for other in chosen:
                gaps = np.where(region.is_category, other != X, (X - other) / region.widths.clip(1e-300))
                faults = faults + (apart - np.linalg.norm(gaps, axis=1)).clip(0)
            return np.array([faults, -self._promise(fitted, boldness * deviations)])

        for turn, boldness in enumerate(np.linspace(*BOLDNESS, count) if count > 1 else [1.0]):  # noqa: B007
            chosen.append(self._evolve(judge, GENERATIONS, (turn / count, (turn + 1) / count)))
            unsure.add(self.model.preparation.apply(chosen[-1][None]))
        return np.array(chosen)

    def _fitted(self, X: Floats) -> tuple[Floats, Floats]:
        features = self.model.preparation.apply(X)
        return features, self.model.function(len(X), Quiet(self.monitor))(features)

    def _straying(self, features: Floats, fitted: Floats, deviations: Floats, share: float) -> Floats:
        if not self.near_data:
            return np.zeros(len(features))
        usual = float(np.quantile(self.unsure.left_out, share)) or 1.0
        distances = self.neighbours.nearest(features)[0]
        overshoot = self.overshoot(self.model.target.decode(fitted))
        excess = np.array([deviations / usual, distances / self.calibration.far, overshoot / WILD]) - 1
        return np.asarray(excess.clip(0).sum(axis=0))

    def _promise(self, fitted: Floats, hope: Floats | float) -> Floats:
        model = self.model
        quiet = Quiet(self.monitor)
        if isinstance(self.goal, str):
            return (fitted if self.goal == "max" else -fitted) + hope
        low, middle, high = (model.as_response(model.target.decode(fitted + side * hope), quiet) for side in (-1, 0, 1))
        return np.asarray((high - low) / 2 - np.abs(middle - self.goal))

    def _evolve(self, judge: Callable[[Floats], Floats], generations: int, progress: tuple[float, float]) -> Floats:
        """`judge` gives a row of faults, which come first, and a row of costs. Returns the best row."""
        region = self.region
        random = self.random
        X = region.allowed(np.vstack([region.known, region.anywhere(500, random)]), random)
        if not len(X):
            raise KrrError(f"No row within these bounds keeps {' and '.join(region.totals_text())}. Widen them.")
        marks = judge(X)
        for generation in range(generations + 1):
            self.monitor.progress(float(np.interp(generation, (0, generations), progress)), "Searching the inputs")
            order = np.lexsort(marks[::-1])
            order = order[np.append(True, np.diff(marks[:, order]).any(axis=0))][:POPULATION]  # without repeats
            X = X[order]
            marks = marks[:, order]
            if generation < generations and len(new := region.allowed(self._offspring(X), random)):
                X = np.vstack([X, new])
                marks = np.hstack([marks, judge(new)])
        return np.asarray(X[0])

    def _offspring(self, X: Floats) -> Floats:
        region = self.region
        random = self.random
        parents = X[(random.random(POPULATION) ** 2 * len(X)).astype(int)]  # the better, the likelier
        one, other = X[random.integers(len(X), size=(2, POPULATION))]
        jolts = region.widths * random.normal(size=parents.shape) * 10 ** random.uniform(-3, -0.5, (POPULATION, 1))
        moved = parents + random.uniform(0.3, 1, (POPULATION, 1)) * (one - other) + jolts
        moved = np.where(region.is_category, region.anywhere(POPULATION, random), moved)
        rates = random.choice([1 / X.shape[1], 0.5, 0.9], (POPULATION, 1)) * np.where(region.is_category, 0.4, 1)
        return np.where(random.random(parents.shape) < rates, moved, parents)

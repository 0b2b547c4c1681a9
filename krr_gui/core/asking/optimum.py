"""The best inputs, and the experiments worth running next, within a `Region`.

The search is differential evolution (Storn and Price, 1997), in which rows are ranked by constraint violation and then
by cost (Deb, 2000). An experiment maximises the upper confidence bound, prediction + kappa · deviation, of the matching
Gaussian process (Srinivas et al., 2010).
"""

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

Goal = str | float  # A goal is "max", "min", or a value to hit.
POPULATION = 80
GENERATIONS = 40
MOST_SUGGESTIONS = 50
KAPPA_RANGE = 0.5, 2.0  # The first and the last experiment add this many standard deviations to the prediction.
# The model must be as sure of a proposal as it is of this share of its own rows, when each is left out.
BEST_QUANTILE = 0.85
EXPERIMENT_QUANTILE = 0.95
MARKED_OVERSHOOT = 0.2  # A proposal that overshoots by more is marked as outside the data.
MOST_OVERSHOOT = 1.0  # A proposal that overshoots by more is no longer near the data.
LEAST_SEPARATION = 0.05  # Experiments lie this far apart, in shares of the bounds, for each input that can vary.


@dataclass(frozen=True, eq=False)
class Proposals:
    model: TrainedModel
    goal: Goal
    limits: Mapping[int, Limit]
    rows: Floats
    forecast: Forecast
    level: float
    totals: list[str]  # These fixed totals were kept.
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
    """Return the best row, or with `count`, that many experiments."""
    if goal not in ("max", "min") and not (isinstance(goal, Real) and math.isfinite(goal)):
        raise KrrError(f'The goal must be "max", "min" or a value to hit, not {goal!r}.')
    if count is not None and count not in range(1, MOST_SUGGESTIONS + 1):
        raise KrrError(f"Ask for 1 to {MOST_SUGGESTIONS} experiments, not {count!r}.")
    with one_blas_thread():
        search = _Search(model, goal, Region(model, limits), near_data, monitor)
        rows = search.experiments(int(count)) if count else search.best()
        forecast = model.forecast(rows, level, monitor)
        forecast.outside[:] |= search.overshoot(forecast.prediction) > MARKED_OVERSHOOT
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
        self.posterior = Uncertainty(model, monitor)
        self.low, self.high = np.percentile(model.predict(model.some_rows(2000), Quiet(monitor)), [0, 100])

    def overshoot(self, predictions: Floats) -> Floats:
        """Return how far these lie beyond the predictions for the model's own rows, as a share of their range."""
        beyond = np.maximum(predictions - self.high, self.low - predictions)
        return np.asarray(beyond / (self.high - self.low or 1))

    def best(self) -> Floats:
        def evaluate(X: Floats) -> Floats:
            features, fitted = self._fitted(X)
            violations = self._violation(features, fitted, self.posterior.deviations(features), BEST_QUANTILE)
            return np.array([violations, -self._acquisition(fitted, 0.0)])

        return self._evolve(evaluate, 3 * GENERATIONS, (0, 1))[None]

    def experiments(self, count: int) -> Floats:
        """Return rows that each have the best confidence bound, given that those before it will have been run."""
        region = self.region
        posterior = self.posterior
        chosen = list[Floats]()
        separation = LEAST_SEPARATION * np.count_nonzero(region.widths)

        def evaluate(X: Floats) -> Floats:
            features, fitted = self._fitted(X)
            deviations = posterior.deviations(features)
            violations = self._violation(features, fitted, deviations, EXPERIMENT_QUANTILE)
            for other in chosen:
                gaps = np.where(region.is_category, other != X, (X - other) / region.widths.clip(1e-300))
                violations = violations + (separation - np.linalg.norm(gaps, axis=1)).clip(0)
            return np.array([violations, -self._acquisition(fitted, kappa * deviations)])

        for turn, kappa in enumerate(np.linspace(*KAPPA_RANGE, count) if count > 1 else [1.0]):  # noqa: B007
            chosen.append(self._evolve(evaluate, GENERATIONS, (turn / count, (turn + 1) / count)))
            posterior.add(self.model.preparation.apply(chosen[-1][None]))
        return np.array(chosen)

    def _fitted(self, X: Floats) -> tuple[Floats, Floats]:
        features = self.model.preparation.apply(X)
        return features, self.model.function(len(X), Quiet(self.monitor))(features)

    def _violation(self, features: Floats, fitted: Floats, deviations: Floats, share: float) -> Floats:
        """Return how far each row is from being near the data, which is 0 for one that is near."""
        if not self.near_data:
            return np.zeros(len(features))
        usual = float(np.quantile(self.posterior.left_out, share)) or 1.0
        distances = self.neighbours.nearest(features)[0]
        overshoot = self.overshoot(self.model.target.decode(fitted))
        excess = np.array([deviations / usual, distances / self.calibration.far, overshoot / MOST_OVERSHOOT]) - 1
        return np.asarray(excess.clip(0).sum(axis=0))

    def _acquisition(self, fitted: Floats, bonus: Floats | float) -> Floats:
        """Return the value to maximise on reaching the goal, where `bonus` is kappa times the standard deviation."""
        model = self.model
        if isinstance(self.goal, str):
            return (fitted if self.goal == "max" else -fitted) + bonus
        low, middle, high = (
            model.target.as_response(model.target.decode(fitted + side * bonus)) for side in (-1, 0, 1)
        )
        return np.asarray((high - low) / 2 - np.abs(middle - self.goal))

    def _evolve(self, evaluate: Callable[[Floats], Floats], generations: int, progress: tuple[float, float]) -> Floats:
        """Return the best row found. `evaluate` returns 2 × rows: the constraint violations, and the costs."""
        region = self.region
        random = self.random
        X = region.allowed(np.vstack([region.known, region.anywhere(500, random)]), random)
        if not len(X):
            raise KrrError(f"No row within these bounds keeps {' and '.join(region.totals_text())}. Widen them.")
        fitness = evaluate(X)
        for generation in range(generations + 1):
            self.monitor.progress(float(np.interp(generation, (0, generations), progress)), "Searching the inputs")
            order = np.lexsort(fitness[::-1])
            is_distinct = np.append(True, np.diff(fitness[:, order]).any(axis=0))
            order = order[is_distinct][:POPULATION]
            X = X[order]
            fitness = fitness[:, order]
            if generation == generations:
                break
            new = region.allowed(self._offspring(X), random)
            if len(new):
                X = np.vstack([X, new])
                fitness = np.hstack([fitness, evaluate(new)])
        return np.asarray(X[0])

    def _offspring(self, X: Floats) -> Floats:
        """Return trial rows by differential mutation and binomial crossover. X is sorted with the best first."""
        region = self.region
        random = self.random
        parents = X[(random.random(POPULATION) ** 2 * len(X)).astype(int)]  # Better rows are likelier to be parents.
        one, other = X[random.integers(len(X), size=(2, POPULATION))]
        noise = region.widths * random.normal(size=parents.shape) * 10 ** random.uniform(-3, -0.5, (POPULATION, 1))
        mutants = parents + random.uniform(0.3, 1, (POPULATION, 1)) * (one - other) + noise
        mutants = np.where(region.is_category, region.anywhere(POPULATION, random), mutants)
        crossover_rates = random.choice([1 / X.shape[1], 0.5, 0.9], (POPULATION, 1))
        crossover_rates = crossover_rates * np.where(region.is_category, 0.4, 1)
        return np.where(random.random(parents.shape) < crossover_rates, mutants, parents)

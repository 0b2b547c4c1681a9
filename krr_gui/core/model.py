"""A trained model: everything that prediction needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.metrics import Tolerance
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.scaling.preparation import UNSEEN, Input, Preparation
from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.scaling.transform import Transform
from krr_gui.core.settings import Settings
from krr_gui.core.types import Flags, Floats, Indices, KrrError, Label
from krr_gui.core.validation.chances import chance
from krr_gui.core.validation.gaps import gap_spreads
from krr_gui.core.validation.intervals import Calibration, Situation


@dataclass(frozen=True, eq=False)
class Forecast:
    prediction: Floats
    low: Floats
    high: Floats
    outside: Flags

    def of(self, rows: slice) -> "Forecast":
        return Forecast(self.prediction[rows], self.low[rows], self.high[rows], self.outside[rows])


def no_intervals(_: Monitor) -> Calibration:
    raise KrrError("This model was saved without its intervals.")


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel:
    """f(x) = Σ weights[i] k(x, centers[i]) + bias on prepared inputs, which `transform` turns into a prediction.

    Rows come coded as `Input` describes.
    """

    settings: Settings  # those that would train it again, with nothing left open
    preparation: Preparation
    transform: Transform
    target: str
    classes: tuple[Label, ...]  # if there are two, a prediction above a half means the second
    columns: tuple[str, ...]  # of the table it was trained on
    spelling: Spelling
    centers: Floats
    weights: Floats
    bias: float
    slopes: Floats | None  # for the linear kernel, f(x) = x · slopes + bias
    calibration: Callable[[Monitor], Calibration] = no_intervals  # worked out when wanted, as it can cost a fit

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.preparation.inputs

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @cached_property
    def by_influence(self) -> Indices:
        """The inputs, by how much they count in the kernel. With one gamma for all, they stay in their order."""
        factors = self.kernel.scales if self.slopes is None else self.slopes
        if factors is None:
            return np.arange(len(self.inputs))
        pulls = factors * self.centers[:: 1 + self.centers.size // 200_000].std(axis=0)
        return np.argsort(-np.bincount(self.preparation.owner, pulls**2), kind="stable")

    @property
    def is_labelled(self) -> bool:
        """Whether its classes have names, so that a prediction is only a score."""
        return bool(self.classes) and self.classes != (0, 1)

    @property
    def closeness(self) -> Tolerance:
        return self.settings.closeness(self.classes)

    @property
    def response_name(self) -> str:
        return f"chance of {self.classes[1]}" if self.is_labelled else self.target

    def some_rows(self, most: int) -> Floats:
        """Training rows, or for Nystrom their centres. They come from the model, so a saved one has them too."""
        count = len(self.centers)
        return self.preparation.rows(self.centers[np.random.default_rng(0).choice(count, min(most, count), False)])

    @cached_property
    def is_whole(self) -> Flags:
        """The inputs that only ever hold whole numbers, as far as the centres can tell."""
        X, preparation = self.some_rows(int(np.clip(500_000 / self.centers.shape[1], 25, 1000))), self.preparation
        was_filled = np.isnan(X) | np.isclose(X, preparation.fill, rtol=1e-9, atol=0)
        return np.asarray(((X % 1 == 0) | was_filled).all(axis=0) & (preparation.low % 1 == 0))

    @cached_property
    def kernel(self) -> Kernel:
        return self.settings.make_kernel(self.preparation)

    @cached_property
    def missing_numbers(self) -> Floats:
        """The numbers that mean missing, with a column for each input and NaN to spare."""
        codes = [self.spelling.missing_numbers(item.name) if item.kind == "number" else [] for item in self.inputs]
        return np.array(list(zip_longest(*codes, fillvalue=np.nan))).reshape(-1, len(codes))

    @cached_property
    def terms(self) -> tuple[Floats, Floats, Kernel]:
        """The shortest sum that gives f − bias: its centres, its weights, and its kernel."""
        if self.slopes is not None:
            return self.slopes[None], np.ones(1), replace(self.kernel, scales=None)
        if 0 < np.count_nonzero(self.weights) < len(self.weights):  # a run that was stopped, or a very large one
            return self.centers[self.weights != 0], self.weights[self.weights != 0], self.kernel
        return self.centers, self.weights, self.kernel

    def _parts(self, X: Floats) -> list[slice]:
        return spans(len(X), max(1024, 2_000_000 // self.centers.shape[1]))

    def function(self, rows: int, monitor: Monitor) -> Callable[[Floats], Floats]:
        """f on prepared rows, to be asked about so many."""
        centers, weights, kernel = self.terms
        basis = kernel.basis(centers, rows)
        return lambda features: basis.combine(features, weights, monitor) + self.bias

    def predict(self, X: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        function, out = self.function(len(X), monitor), np.empty(len(X))
        for part in self._parts(X):
            out[part] = self.transform.restore(function(self.preparation.apply(X[part])))
        return out

    def probability(self, predictions: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        """Of the second class."""
        return np.asarray(chance(predictions, self.calibration(monitor).odds))

    def as_response(self, predictions: Floats, monitor: Monitor) -> Floats:
        return self.probability(predictions, monitor) if self.is_labelled else predictions

    def response(self, X: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        """What is explained and optimised: the prediction, or for named classes, the chance of the second."""
        return self.as_response(self.predict(X, monitor), monitor)

    def distance_scales(self, time: int | None) -> Floats:
        """For the distance from the training rows. A time is left out of it, as it has a rule of its own."""
        return self.kernel.scaled((self.preparation.owner != time).astype(float))

    def gap_spreads(self, X: Floats, landmarks: Indices, monitor: Monitor) -> Floats:
        if not (np.isnan(X.sum()) or (X[:, self.preparation.is_category] == UNSEEN).any()):
            return np.zeros(len(X))
        function, restore = self.function(len(X), monitor), self.transform.restore
        return gap_spreads(X, self.preparation, self.centers[landmarks], lambda rows: restore(function(rows)))

    def forecast(self, X: Floats, level: float = 0.9, monitor: Monitor = UNWATCHED) -> Forecast:
        calibration = self.calibration(monitor)
        landmarks, horizon = calibration.landmarks, calibration.horizon
        neighbours = Neighbours(self.centers[landmarks], self.distance_scales(horizon.input if horizon else None))
        found = Forecast(self.predict(X, monitor), np.empty(len(X)), np.empty(len(X)), np.empty(len(X), bool))
        for part in self._parts(X):
            filled = self.preparation.filled(X[part])
            rows = Situation(
                prediction=found.prediction[part],
                X=filled,
                distances=neighbours.nearest(self.preparation.apply(X[part]), monitor=monitor)[0],
                gaps=self.gap_spreads(X[part], landmarks, monitor),
                ahead=filled[:, horizon.input] - horizon.last if horizon else np.zeros(len(filled)),
            )
            found.low[part], found.high[part] = calibration.bounds(rows, level)
            found.outside[part] = self.out_of_range(X[part], monitor).any(axis=1) | (rows.distances > calibration.far)
        return found

    def out_of_range(self, X: Floats, monitor: Monitor = UNWATCHED) -> Flags:
        """For each cell, whether it is a number past the training range, or an unseen category."""
        below, above = self.calibration(monitor).margins
        low, high = self.preparation.low - below, self.preparation.high + above
        return np.asarray(np.where(self.preparation.is_category, X == UNSEEN, (low > X) | (high < X)))

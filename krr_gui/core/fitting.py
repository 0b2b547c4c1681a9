"""From a dataset to a solver's problem, and from its solution to a model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from krr_gui.core.automatic.resolving import resolve
from krr_gui.core.dataset import Dataset
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import Monitor
from krr_gui.core.planning import make_plan
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.problem import Problem, Solution
from krr_gui.core.solvers.table import Solve
from krr_gui.core.types import Indices
from krr_gui.core.validation.samples import fitting_order

# The curves follow every test row, so that they end on the test error, unless there are far more than training rows.
LEAST_WATCHED_ROWS = 5000
MOST_WATCHED_ROWS = 100_000


class Fitting:
    def __init__(self, dataset: Dataset, settings: Settings, monitor: Monitor) -> None:
        self.dataset = dataset
        self.monitor = monitor
        self.settings = resolve(dataset, settings, monitor)
        self.plan = make_plan(dataset, self.settings)
        self._preparation, self._X = dataset.prepared(self.settings.preparing)
        self._origin = self.plan.kernel.origin(self._X, settings.intercept)
        self.order = fitting_order(dataset, settings.seed)
        most_watched = min(max(LEAST_WATCHED_ROWS, len(dataset.y)), MOST_WATCHED_ROWS) if monitor.wants_curves else 0
        count = min(len(dataset.y_test), most_watched)
        self.watched: Indices = np.linspace(0, len(dataset.y_test) - 1, count).round().astype(int)

    def problem(self, show: Callable[[Solution], None] = lambda _: None) -> Problem:
        X = self._X
        watched = self._preparation.apply(self.dataset.X_test[self.watched])
        if self._origin is not None:
            X = X - self._origin
            watched = watched - self._origin
        return Problem(
            X=X,
            y=self.plan.target.encode(self.dataset.y),
            actual=self.dataset.y,
            target=self.plan.target,
            order=self.order.rows,
            held=len(X) - self.order.seen,
            X_watched=watched,
            y_watched=self.dataset.y_test[self.watched],
            show=show,
        )

    def solve(self, show: Callable[[Solution], None] = lambda _: None, solver: Solve | None = None) -> Solution:
        return (solver or self.settings.method.solve)(self.problem(show), self.plan, self.monitor)

    def model(self, solution: Solution) -> KernelModel:
        """Return the model without its intervals."""
        settings = self.settings
        origin = self._origin
        slopes = solution.slopes
        bias = solution.bias
        if done := solution.progress:
            ridge = done.rates.ridge(done.kernel_scale)
            settings = replace(settings, epochs=done.epochs_begun, ridge=ridge, **done.rates._asdict())
        centers = self._X
        if solution.centers is not None:
            centers = solution.centers if origin is None else solution.centers + origin
        if slopes is None:
            slopes = self.plan.kernel.slopes(centers if origin is None else centers - origin, solution.weights)
        if slopes is not None and origin is not None:
            bias -= float(origin @ slopes)
        return KernelModel(
            settings=settings,
            preparation=self._preparation,
            target=self.plan.target,
            columns=self.dataset.columns,
            spelling=self.dataset.spelling,
            centers=centers,
            weights=solution.weights,
            bias=bias,
            slopes=slopes,
        )

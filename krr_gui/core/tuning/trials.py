"""The two ways of trying settings on a sample of the training rows: by their likelihood, and over a grid."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from krr_gui.core.automatic.grid import typical_gamma
from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.candidates import Candidate
from krr_gui.core.evidence.likelihood import Form, Surface
from krr_gui.core.evidence.maximising import Fitted, maximise_likelihood
from krr_gui.core.kernels.summands import rounded
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.schemes import FORECAST_SAMPLE_SIZE
from krr_gui.core.settings import Settings
from krr_gui.core.types import Indices
from krr_gui.core.validation.samples import dense_sample
from krr_gui.core.validation.spectrum import RidgeValidation

GRID_ROWS = 1000
LARGE_TABLE = 15_000
DENSE_ROWS = 2000
GAMMA_GROWTH = 0.15
MOST_GAMMA_GROWTH = 1.6  # the power of the table's rows over the sample's, and the limit
WORTH_A_CHANGE = 0.98  # of the MSE
MOST_SCALED_INPUTS = 300
Start = tuple[Form, Fitted | None]


class Trials:
    """`given` holds the settings named in `fixed`, and defaults for the others that are searched."""

    def __init__(
        self, dataset: Dataset, rows: Indices, given: Settings, fixed: Collection[str], monitor: Monitor
    ) -> None:
        self.dataset = dataset
        self.rows = rows
        self.given = given
        self.fixed = fixed
        self.monitor = monitor
        self.can_scale = 1 < len(dataset.inputs) <= min(MOST_SCALED_INPUTS, len(rows) / 2)
        self.is_large = len(dataset.y) >= LARGE_TABLE
        self.scouting_rows = 1000 if self.is_large else 400

    def preparations(self) -> list[Settings]:
        """As given, and with whatever reshaping and marks would change the features."""
        wanted = self.given.but(**{name: True for name in ("reshape", "mark_gaps") if name not in self.fixed})
        if wanted.preparing == self.given.preparing:
            return [self.given]
        found = self.dataset.prepared(wanted.preparing)[0]
        changes = {"reshape": found.knee.any(), "mark_gaps": found.marked.any()}
        useful = self.given.but(**{name: True for name in changes if changes[name] and name not in self.fixed})
        return list(dict.fromkeys([self.given, useful]))

    def powers(self) -> tuple[float, ...]:
        """Other than the given one. A transform does little to a target that varies by a small share of itself."""
        y = self.dataset.y
        can_change = "power" not in self.fixed and self.given.intercept and len(np.unique(y[self.rows])) > 2
        return (0.5, 0.0) if can_change and 0 <= y.min() < y.max() / 1.1 else ()

    def by_likelihood(
        self, starts: Sequence[Start], rows: int | None, steps: int, each: Callable[[Fitted], object]
    ) -> list[Fitted]:
        """On the first rows. Those whose system is singular are left out."""

        def fit(start: Start) -> Fitted | None:
            try:
                surface = Surface(start[0], self.dataset, self.rows[:rows])
                fitted = maximise_likelihood(surface, start[1], steps, self.monitor)
                return replace(fitted, price=self._price_at_full_size(fitted.settings))
            except np.linalg.LinAlgError:
                return None

        found = []
        for fitted in filter(None, in_order(fit, starts)):
            found.append(fitted)
            each(fitted)
        return found

    def _price_at_full_size(self, settings: Settings) -> float:
        """In log MSE. Many rows can do the work of parts, which triple the time, and show what a sample hides."""
        is_smooth = settings.kernel == "rbf" or (settings.kernel == "matern" and settings.nu > 1)
        return self.is_large * (0.04 * bool(settings.parts) + 0.03 * is_smooth + 0.02 * (settings.power != 1))

    def for_whole_table(self, settings: Settings) -> Settings:
        """More rows can show finer detail. The ridge moves if that helps on rows that lie as densely as the table's."""
        dataset = self.dataset
        preparation, X = self.dataset.prepared(settings.preparing)
        assert settings.gamma and settings.ridge
        growth = min((len(dataset.y) / len(self.rows)) ** GAMMA_GROWTH, MOST_GAMMA_GROWTH)
        finer = replace(settings, gamma=rounded(settings.gamma * growth))
        if "ridge" in self.fixed:
            return finer
        kernel = finer.make_kernel(preparation)
        target = settings.make_target(dataset)
        rows = dense_sample(dataset, X, kernel.scales, DENSE_ROWS, settings.seed)
        ridges = settings.ridge * np.array([1, 0.25, 0.5, 2, 4])
        held_out = dataset.scheme.folds(rows)
        validation = RidgeValidation(kernel, X[rows], dataset.y[rows], settings.intercept, held_out, target)
        errors = (validation.residuals(ridges) ** 2).mean(axis=1)
        errors[0] *= WORTH_A_CHANGE
        return replace(finer, ridge=rounded(ridges[errors.argmin()]))

    def by_grid(self, settings: Settings, factors: Iterable[float] | None = None) -> Candidate:
        """By the folds: the best ridge, and the best of some multiples of gamma."""
        dataset = self.dataset
        usual = settings.gamma or typical_gamma(dataset, settings)
        free = settings.applies("gamma") and "gamma" not in self.fixed
        rows = self.rows[: None if settings.is_linear else GRID_ROWS]
        preparation, X = dataset.prepared(settings.preparing)
        y = dataset.y[rows]
        held_out = dataset.scheme.folds(rows)
        target = settings.make_target(dataset)
        independent = max(dataset.scheme.effective_sample_size(held_out), FORECAST_SAMPLE_SIZE)
        factors = factors or (
            (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3) if settings.gamma else (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
        )
        freedom = (3 if settings.gamma and free else 2 if free else 1) + (settings.power != 1)
        found = []
        for factor in factors if free else (1,):
            self.monitor.check()
            trial = replace(settings, gamma=rounded(usual * factor)) if free else settings
            kernel = trial.make_kernel(preparation)
            validation = RidgeValidation(kernel, X[rows], y, settings.intercept, held_out, target)
            ridge, residuals = validation.best_ridge(
                settings.ridge or 0, math.inf if settings.ridge is None else settings.ridge
            )
            trial = replace(trial, ridge=ridge)
            found.append(Candidate(trial, residuals, freedom, independent if not dataset.scheme.is_independent else 0))
        return min(found, key=lambda each: each.error)

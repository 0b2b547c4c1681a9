"""Trying settings on a sample of the training rows, and the record of what has been tried."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core.automatic.grid import with_gamma_and_ridge
from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.likelihood import Form, Surface
from krr_gui.core.evidence.maximising import Maximum, maximise_likelihood
from krr_gui.core.kernels.summands import rounded
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.settings import Settings
from krr_gui.core.tuning.criterion import Candidate, deviances, prefers_equations, ranked
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation.exact import exact_residuals
from krr_gui.core.validation.spectrum import RidgeValidation

Start = tuple[Form, Maximum | None]  # A fit may start from the maximum of a similar form.
NEWTON_STEPS = 15
LEAST_SAMPLE_SIZE = 25  # Each group counts once, but the rows of even a few groups show the shape of a curve.
USUAL_TRIALS = 12  # The progress bar is two thirds full after this many.


@dataclass(frozen=True)
class Attempt:
    settings: Settings
    rmse: float  # This is of training rows that were left out.
    rows: int  # It was tried on this many.


@dataclass(frozen=True)
class Standing:
    """What a search has tried so far."""

    best: Attempt
    attempts: tuple[Attempt, ...]  # Those on the most rows come first, and then they go by the criterion.


class Trials:
    """`given` holds the settings named in `fixed`, and defaults for the others that are searched."""

    def __init__(self, dataset: Dataset, given: Settings, fixed: Collection[str], monitor: Monitor) -> None:
        self.dataset = dataset
        self.given = given
        self.fixed = set(fixed)
        self.monitor = monitor
        self.tried: list[Candidate] = []
        self._equations_first = prefers_equations(dataset)

    def ranked(self) -> list[Candidate]:
        return ranked(self.tried, self._equations_first)

    def standing(self) -> Standing:
        attempts = tuple(map(self._attempt, self.ranked()))
        return Standing(attempts[0], attempts)

    def maxima(self, starts: Iterable[Start], rows: Indices, steps: int = NEWTON_STEPS) -> Iterable[Maximum]:
        """Fit each form by its marginal likelihood. Those whose system is singular are left out."""

        def fit(start: Start) -> Maximum | None:
            form, earlier = start
            try:
                return maximise_likelihood(Surface(form, self.dataset, rows), earlier, steps, self.monitor)
            except np.linalg.LinAlgError:
                return None

        return filter(None, in_order(fit, list(starts)))

    def by_validation(self, settings: Settings, rows: Indices) -> Candidate:
        """Choose gamma and the ridge, if they are open, as Train does."""
        freedom = (settings.gamma is None and settings.applies("gamma")) + (settings.ridge is None)
        settings = with_gamma_and_ridge(self.dataset, settings, Quiet(self.monitor))
        return self.validated(settings, rows, freedom)

    def validated(self, settings: Settings, rows: Indices, freedom: float) -> Candidate:
        """Judge settings that leave nothing open by the folds of the table's scheme."""
        self.monitor.check()
        dataset = self.dataset
        preparation, X = dataset.prepared(settings.preparing)
        kernel = settings.make_kernel(preparation)
        folds = dataset.scheme.folds(rows)
        target = settings.make_target(dataset)
        ridge = settings.ridge or 0.0
        if kernel.has_primal:
            validation = RidgeValidation(kernel, X[rows], dataset.y[rows], settings.intercept, folds, target)
            _, residuals = validation.best_ridge(ridge, ridge)
        else:
            system = kernel.basis(X[rows]).matrix(X[rows], self.monitor)
            system[np.diag_indices(len(rows))] += max(ridge, 1e-12 * system.trace(), 1e-300)
            residuals = exact_residuals(system, dataset.y[rows], settings.intercept, folds, target)
        candidate = self._candidate(settings, rows[folds.rows], residuals, freedom)
        return replace(candidate, rows=len(rows), sample_size=max(len(folds.held), min(len(rows), LEAST_SAMPLE_SIZE)))

    def left_out(self, maximum: Maximum, rows: Indices) -> Candidate:
        """Judge a maximum by the leave-one-out residuals that came with it."""
        return replace(self._candidate(maximum.settings, rows, maximum.residuals, maximum.freedom), maximum=maximum)

    def record(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            self.tried.append(candidate)
            standing = self.standing()
            self.monitor.publish(standing)
            done = 1 - math.exp(-len(self.tried) / USUAL_TRIALS)
            self.monitor.progress(done, f"Auto-tune: the best so far has a held-out RMSE of {standing.best.rmse:.4g}")

    def _candidate(self, settings: Settings, held: Indices, residuals: Floats, freedom: float) -> Candidate:
        return Candidate(
            settings=settings,
            rows=len(held),
            mse=float(np.mean(residuals**2)),
            deviances=deviances(self.dataset.y[held], residuals, self.dataset.target.is_binary),
            sample_size=len(held),
            freedom=freedom,
        )

    def _attempt(self, candidate: Candidate) -> Attempt:
        if "optimism" in self.fixed:
            return Attempt(candidate.settings, math.sqrt(candidate.mse) * self.given.optimism, candidate.rows)
        settings = replace(candidate.settings, optimism=rounded(candidate.optimism))
        return Attempt(settings, math.sqrt(candidate.mse) * candidate.optimism, candidate.rows)

"""The search over kernels, and the choice between one gamma, a scale per input and the linear kernel."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.families import KERNELS, MATERN
from krr_gui.core.monitor import UNWATCHED, Monitor, Quiet, Stopped
from krr_gui.core.numerics.parallel import in_order, one_blas_thread
from krr_gui.core.planning import choose_kernel, choose_solver
from krr_gui.core.settings import Settings
from krr_gui.core.tuning.descent import descent_settings
from krr_gui.core.tuning.evidence import FIRST_SPREAD, Candidate, Sample, first_guess, maximise_likelihood
from krr_gui.core.types import Floats, KrrError
from krr_gui.core.validation import folds
from krr_gui.core.validation.spectrum import RidgeValidation

SCOUTING_ROWS = 400
GRID_ROWS, STRUCTURED_ROWS = 1000, 700
MOST_NESTED_ROWS = 150  # on so few, the whole search is repeated without some rows to see how much it flatters
NESTED_HANDICAP = 0.92  # each repeat has a sixth fewer rows to learn from, which costs about this
FORECAST_WORTH = 25  # about how many independent residuals a record's forecasts are worth
MOST_SCALED_INPUTS = 300
MOST_EXACT_ROWS = 40_000  # whoever asks for the best model will wait longer for it
MANY_CENTERS = 4000


@dataclass(frozen=True)
class BestSoFar:
    settings: Settings
    rmse: float  # on training rows that were left out


def tune(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED, fixed: Collection[str] = ()) -> Settings:
    """The best settings found, or the best so far after a stop. Those named in `fixed` stay as they are."""
    fixed = {*fixed, *(("kernel", "nu") if settings.method.by_epoch else ())}
    search = _Search(dataset, settings, monitor, fixed)
    try:
        with one_blas_thread():
            search.run()
    except Stopped:
        if search.best is None:
            raise
    assert search.best
    return search.best.settings


class _Search:
    def __init__(self, dataset: Dataset, settings: Settings, monitor: Monitor, fixed: set[str]) -> None:
        self.dataset, self.monitor, self.fixed = dataset, monitor, fixed
        self.given = settings.but(**{name: None for name in ("gamma", "ridge", "scales", "form") if name not in fixed})
        if "optimism" not in fixed:
            self.given = replace(self.given, optimism=1.0)
        self.best: BestSoFar | None = None
        self.preparation, X = dataset.prepared(settings.preprocess)
        most = STRUCTURED_ROWS if dataset.is_structured else 2000 if len(X) < 15_000 else 4000
        self.rows = rows = folds.sample_to_choose_by(dataset, most, settings.seed)
        y = dataset.y[rows] - (dataset.y[rows].mean() if settings.intercept else 0)
        self.sample = Sample(X[rows], y, self.preparation.owner)
        # Where one row holds most of an input's variance, a new row may lie far beyond the rest. A linear model then
        # errs without bound, and leave-one-out, which keeps the scaling fixed, does not see it coming.
        numbers = X[folds.distinct_sample(dataset, most, settings.seed)][
            :, ~self.preparation.is_category[self.preparation.owner]
        ]
        squares = (numbers - numbers.mean(axis=0)) ** 2
        self.spiky = len(rows) > 20 and bool((squares.max(axis=0) > 0.5 * squares.sum(axis=0)).any())
        self.scouts = Sample(self.sample.X[:SCOUTING_ROWS], y[:SCOUTING_ROWS], self.preparation.owner)

    def run(self) -> None:
        self.monitor.progress(0, "Auto-tune: trying kernels")
        winner, share = self._closed_form(), 0.5 if self.given.method.by_epoch else 1
        self._offer(winner, 0.95 * share)
        if not self.dataset.is_structured and 10 <= len(self.rows) <= MOST_NESTED_ROWS:
            self._offer(winner, share, self._nested_optimism(winner))
        if self.given.method.by_epoch:
            assert self.best
            for share, settings, rmse in descent_settings(self.dataset, self.best.settings, self.fixed, self.monitor):
                self._announce(BestSoFar(settings, rmse), 0.5 + share / 2)

    def _closed_form(self) -> Candidate:
        kernels = self._kernels()
        smooth = [each for each in kernels if each.family.is_stationary()]
        if (
            self.fixed & {"gamma", "scales"}
            or self.given.ridge == 0
            or len(self.sample.y) < 8
            or not np.ptp(self.sample.y)
        ):
            smooth = []
        finalists = []
        if smooth:
            finalists = self._by_validation(smooth) if self.dataset.is_structured else self._by_evidence(smooth)
        plain = [each for each in kernels if each not in smooth] if finalists else kernels
        return self._choose(finalists + list(in_order(self._by_grid, plain)))

    def _nested_optimism(self, winner: Candidate) -> float | None:
        def residuals(split: folds.Split) -> Floats:
            part, quiet = self.dataset.divided(*(self.rows[side] for side in split)), Quiet(self.monitor)
            settings = _Search(part, self.given, quiet, self.fixed)._closed_form().settings
            model = pipeline.fit(part, replace(settings, solver=None), quiet)
            return part.y_test - model.predict(part.X_test)

        with suppress(KrrError, ZeroDivisionError):  # a fold may be singular, or the fit perfect
            nested = np.concatenate(list(in_order(residuals, folds.folds_of(self.dataset, self.rows, 6).splits())))
            # One wild forecast should not decide, so both sides are judged by their mean size.
            ratio = float(np.abs(nested).mean()) / float(np.abs(winner.residuals).mean())
            return max(1.0, ratio * NESTED_HANDICAP)
        return None

    def _by_validation(self, kernels: list[Settings]) -> list[Candidate]:
        """The likelihood takes rows for independent. With groups or a time it only proposes, and the folds decide."""
        scouted = sorted(filter(None, in_order(self._scout, kernels)), key=lambda pair: min(map(_merit, pair)))
        proposals = [each for pair in scouted[:2] for each in pair]

        def validated(proposal: Candidate) -> Candidate:
            found = self._by_grid(replace(proposal.settings, ridge=self.given.ridge))
            return replace(found, spread=proposal.spread)

        finalists: list[Candidate] = []
        for found in in_order(validated, proposals):
            finalists.append(found)
            self._offer(self._choose(finalists), 0.45 * len(finalists) / len(proposals))
        return finalists

    def _kernels(self) -> list[Settings]:
        names = (
            [self.given.kernel]
            if "kernel" in self.fixed
            else [name for name, kernel in KERNELS.items() if kernel.tuned]
        )
        smoothness = [self.given.nu] if "nu" in self.fixed else MATERN
        variants = [replace(self.given, kernel=name) for name in names]
        return [replace(each, nu=nu) for each in variants for nu in (smoothness if each.applies("nu") else [each.nu])]

    def _by_evidence(self, kernels: list[Settings]) -> list[Candidate]:
        """Every kernel on a few rows, then the best two on the whole sample."""
        scouted: list[list[Candidate]] = []
        for found in in_order(self._scout, kernels):
            if found:
                scouted.append(found)
                self._offer(
                    self._choose([each for pair in scouted for each in pair]), 0.2 * len(scouted) / len(kernels)
                )
        if len(self.sample.y) > SCOUTING_ROWS:
            scouted.sort(key=lambda pair: min(map(_merit, pair)))
            # One gamma stays in the race unless the scales are far ahead.
            starts = [
                each for pair in scouted[:2] for each in pair if each is pair[-1] or each.error < 1.5 * pair[-1].error
            ]
            finalists: list[Candidate] = []
            for place, found in enumerate(in_order(self._refine, sorted(starts, key=lambda each: not each.spread)), 1):
                finalists += found
                if finalists:
                    self._offer(
                        self._choose(finalists),
                        0.2 + 0.25 * place / len(starts) * (1 if self.given.method.by_epoch else 3),
                    )
            return finalists
        return [each for pair in scouted for each in pair]

    def _scout(self, settings: Settings) -> list[Candidate]:
        found, inputs = [], len(self.dataset.inputs)
        with suppress(np.linalg.LinAlgError):
            found.append(
                maximise_likelihood(settings, self.scouts, first_guess(settings, self.scouts), 0, 15, self.monitor)
            )
            if 1 < inputs <= min(MOST_SCALED_INPUTS, len(self.sample.y) / 2):
                start = np.append(found[0].parameters, np.zeros(inputs))
                found.append(maximise_likelihood(settings, self.scouts, start, FIRST_SPREAD, 20, self.monitor))
        return found

    def _refine(self, start: Candidate) -> list[Candidate]:
        spread = start.spread and max(start.spread, 0.3)
        with suppress(np.linalg.LinAlgError):
            return [
                maximise_likelihood(
                    replace(start.settings, ridge=self.given.ridge),
                    self.sample,
                    start.parameters,
                    spread,
                    12 if spread else 6,
                    self.monitor,
                )
            ]
        return []

    def _by_grid(self, settings: Settings) -> Candidate:
        """For kernels on the dot product, where a setting is fixed, and with groups or a time."""
        usual = choose_kernel(self.dataset, settings)
        free = settings.applies("gamma") and "gamma" not in self.fixed
        rows = slice(GRID_ROWS if free else None)
        held_out = folds.folds_of(self.dataset, self.rows[rows])
        independent = FORECAST_WORTH if held_out.trained else max(len(held_out.held), FORECAST_WORTH)
        factors = (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3) if settings.gamma else (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
        freedom, found = 3 if settings.gamma and free else 2 if free else 1, []
        for factor in factors if free else (1,):
            self.monitor.check()
            kernel = replace(usual, gamma=float(f"{usual.gamma * factor:.3g}")) if free else usual
            validation = RidgeValidation(kernel, self.sample.X[rows], self.sample.y[rows], settings.intercept, held_out)
            ridge, residuals = validation.best_ridge(settings.ridge)
            trial = replace(settings, gamma=kernel.gamma if free else settings.gamma, ridge=ridge)
            found.append(
                Candidate(trial, residuals, freedom, independent=independent if self.dataset.is_structured else 0)
            )
        return min(found, key=lambda each: each.error)

    def _choose(self, candidates: list[Candidate]) -> Candidate:
        """A richer model has to earn its place: scales over one gamma, and any kernel over the linear one."""
        groups: list[list[Candidate]] = [[], [], []]
        for each in candidates:
            groups[0 if each.settings.family.has_primal else 2 if each.spread else 1].append(each)
        best, *richer = (min(group, key=_merit) for group in groups if group)
        for rival in richer:
            rows = min(len(best.residuals), len(rival.residuals))
            margin = 1.5 if best.settings.family.has_primal and self.spiky else 0.99
            if rival.error_on(rows) < margin * best.error_on(rows):
                best = rival
        return best

    def _offer(self, candidate: Candidate, share: float, optimism: float | None = None) -> None:
        settings = candidate.settings
        if "optimism" not in self.fixed:
            settings = replace(settings, optimism=round(optimism or min(candidate.optimism, 2), 2))
        if settings.solver is None and choose_solver(settings, *self.dataset.shape).method.approximate:
            settings = replace(settings, centers=settings.centers or MANY_CENTERS)
            settings = choose_solver(settings, *self.dataset.shape, most_exact=MOST_EXACT_ROWS)
        self._announce(BestSoFar(settings, _rmse(candidate.residuals) * settings.optimism), share)

    def _announce(self, best: BestSoFar, share: float) -> None:
        self.best = best
        self.monitor.publish(best)
        title = best.settings.family.title + (" with a scale per input" if best.settings.scales else "")
        self.monitor.progress(share, f"Auto-tune: the best so far is {title}, held-out RMSE {best.rmse:.4g}")


def _rmse(residuals: Floats) -> float:
    return float(np.sqrt(np.mean(residuals**2)))


def _merit(candidate: Candidate) -> float:
    """Lower is better. The likelihood and leave-one-out both estimate the log MSE, with noise of their own."""
    return math.log(candidate.error + 1e-300) + 2 * candidate.negative_log_evidence / len(candidate.residuals)

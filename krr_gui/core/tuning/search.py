"""Auto-tune from start to end: what is tried in which order, and the report of the best so far."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.candidates import Candidate, choose, merit
from krr_gui.core.evidence.maximising import Fitted
from krr_gui.core.monitor import UNWATCHED, Monitor, Quiet, Stopped
from krr_gui.core.numerics.parallel import in_order, one_blas_thread
from krr_gui.core.schemes import RowSplit
from krr_gui.core.settings import USUAL_KERNEL, Settings
from krr_gui.core.tuning.scouting import finalists, kernel_choices, leaders, scout
from krr_gui.core.tuning.series import series_model
from krr_gui.core.tuning.trials import LARGE_TABLE, Trials
from krr_gui.core.types import Floats, KrrError
from krr_gui.core.validation.exact import exact_residuals
from krr_gui.core.validation.samples import distinct_sample, sample_to_choose_by

SEARCHED = ("gamma", "ridge", "scales", "form", "parts", "reshape", "mark_gaps", "power", "gain", "optimism")
STRUCTURED_ROWS = 750
MOST_NESTED_ROWS = 150  # on so few, the last choice is repeated without some rows to see how much it flatters
NESTED_HANDICAP = 0.92  # each repeat has a sixth fewer rows to learn from, which costs about this
SERIES_FREEDOM = 1
SERIES_MARGIN = 0.6  # of the MSE, below which other models' few forecasts outweigh its likelihood
LEAST_BITS = 16  # for a fingerprint


@dataclass(frozen=True)
class Attempt:
    settings: Settings
    rmse: float  # on training rows that were left out
    rows: int  # that it was tried on


@dataclass(frozen=True)
class Standing:
    """What a search has tried so far."""

    best: Attempt
    attempts: tuple[Attempt, ...]  # those on the most rows first, and then by their error


def tune(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED, fixed: Collection[str] = ()) -> Settings:
    """The best settings found, or the best so far after a stop. Those named in `fixed` stay as they are."""
    return search(dataset, settings, monitor, fixed).best.settings


def search(dataset: Dataset, settings: Settings, monitor: Monitor, fixed: Collection[str] = ()) -> Standing:
    kept_for_sgd = ("kernel", "nu", "reshape", "mark_gaps", "power") if settings.method.by_epoch else ()
    under_way = _Search(dataset, settings, monitor, {*fixed, *kept_for_sgd})
    try:
        with one_blas_thread():
            under_way.run()
    except Stopped:
        if under_way.standing is None:
            raise
    assert under_way.standing
    return under_way.standing


class _Search:
    def __init__(self, dataset: Dataset, settings: Settings, monitor: Monitor, fixed: set[str]) -> None:
        self.dataset = dataset
        self.monitor = monitor
        self.fixed = fixed
        searched = (*SEARCHED, "decay", "learning_rate", "epochs") if settings.method.by_epoch else SEARCHED
        self.given = settings.with_defaults(name for name in searched if name not in fixed)
        self.given = replace(self.given, kernel=settings.kernel or USUAL_KERNEL)
        most = STRUCTURED_ROWS if not dataset.scheme.is_independent else 2000 if len(dataset.y) < LARGE_TABLE else 3000
        self.rows = sample_to_choose_by(dataset, most, settings.seed)
        self.trials = Trials(dataset, self.rows, self.given, fixed, monitor)
        self.standing: Standing | None = None
        self.attempts: dict[object, Attempt] = {}  # the latest of each form
        self.rivals: list[Candidate] = []  # from which the best is chosen
        self.done = 0.0
        self.goal = 0.0  # shares of the work: each attempt goes some of the way to the goal
        # Where one row holds most of an input's variance, a new row may lie far beyond the rest. A linear model then
        # errs without bound, and leave-one-out, which keeps the scaling fixed, does not see it coming.
        preparation, X = dataset.prepared(self.given.preparing)
        numbers = X[distinct_sample(dataset, most, settings.seed)][:, preparation.is_value]
        squares = (numbers - numbers.mean(axis=0)) ** 2
        self.spiky = len(self.rows) > 20 and bool((squares.max(axis=0) > 0.5 * squares.sum(axis=0)).any())

    def run(self) -> None:
        self.monitor.progress(0, "Auto-tune: trying kernels")
        winner = self._closed_form()
        self._announce(self._attempt(winner), 0.95)
        if isinstance(winner, Fitted) and len(self.dataset.y) > 3 * len(self.rows):
            self._announce(self._attempt(replace(winner, settings=self.trials.for_whole_table(winner.settings))), 1)
        if self.dataset.scheme.is_independent and 10 <= len(self.rows) <= MOST_NESTED_ROWS:
            self._announce(self._attempt(winner, self._nested_optimism(winner)), 1)

    def _closed_form(self) -> Candidate:
        given = self.given
        fixed = self.fixed
        has_likelihood = not (fixed & {"gamma", "scales"} or given.ridge == 0 or given.parts or len(self.rows) < 8)
        is_smooth = "kernel" not in fixed or given.family.is_stationary()
        plain = self._plain_kernels()
        if not (has_likelihood and is_smooth and np.ptp(self.dataset.y[self.rows])):
            self.goal = 0.9
            self._by_grid([*plain, *(given.but(**choice) for choice in kernel_choices(self.trials))])
            return self._best()
        self.goal = 0.3 if len(self.rows) > self.trials.scouting_rows or not self.dataset.scheme.is_independent else 0.9
        if self.dataset.time is not None and not fixed & {"kernel", "parts"}:
            return self._forecaster(plain)
        self._for_a_table(plain)
        return self._best()

    def _plain_kernels(self) -> list[Settings]:
        """Those that have no gamma."""
        if "kernel" in self.fixed:
            return []
        X = self.dataset.X[self.rows]
        is_bit = ((X == 0) | (X == 1)).all(axis=0) & [not item.levels for item in self.dataset.inputs]
        found = [self.given.but(kernel="linear")]
        if is_bit.sum() >= max(LEAST_BITS, 0.8 * len(is_bit)) and "scales" not in self.fixed:
            found.append(self.given.but(kernel="tanimoto", scales=None if is_bit.all() else is_bit.astype(float)))
        return found

    def _for_a_table(self, plain: list[Settings]) -> None:
        is_structured = not self.dataset.scheme.is_independent
        scouted = scout(self.trials, (lambda _: self.monitor.check()) if is_structured else self._add)
        if not scouted:
            self._by_grid(plain or [self.given])
            return
        self.goal = 0.9
        best = min(scouted, key=merit).settings
        alike = {name: getattr(best, name) for name in ("reshape", "mark_gaps", "power", "gain")}
        target_alike = {"power": best.power, "gain": best.gain}
        self._by_grid([*plain, *(each.but(**alike if each.is_linear else target_alike) for each in plain)])
        if is_structured:  # the likelihood takes rows for independent, so it only proposes, and the folds decide
            simplest = min(scouted, key=lambda each: (len(each.settings.parts), merit(each)))
            proposals = dict.fromkeys([*leaders(scouted), simplest, scouted[0]])
            self._by_grid([replace(each.settings, ridge=self.given.ridge) for each in proposals])
        elif len(self.rows) > self.trials.scouting_rows:
            self._refine(finalists(scouted))

    def _refine(self, starts: list[Fitted]) -> None:
        """On the whole sample."""
        if refined := self.trials.by_likelihood([(each.form, each) for each in starts], None, 10, self._list):
            self.rivals = [*(each for each in self.rivals if not isinstance(each, Fitted)), *refined]

    def _forecaster(self, plain: list[Settings]) -> Candidate:
        forecasts: dict[Fitted, Candidate] = {}

        def validate(fitted: Fitted) -> None:
            with suppress(np.linalg.LinAlgError):
                forecasts[fitted] = self._forecasts_of(fitted.settings)
                self._list(forecasts[fitted])
                likeliest = min(forecasts, key=lambda each: each.negative_log_evidence)
                self._announce(self._attempt(forecasts[likeliest]))

        self.goal = 0.9 if len(self.dataset.inputs) == 1 else 0.6
        fitted = series_model(self.trials, validate)
        if len(self.dataset.inputs) > 1 or fitted not in forecasts:
            self._for_a_table(plain)
        if fitted is None or fitted not in forecasts:
            return self._best()
        is_beaten = self.rivals and self._best().error < SERIES_MARGIN * forecasts[fitted].error
        return self._best() if is_beaten else forecasts[fitted]

    def _forecasts_of(self, settings: Settings) -> Candidate:
        preparation, X = self.dataset.prepared(settings.preparing)
        dataset = self.dataset
        rows = self.rows
        system = settings.make_kernel(preparation).basis(X[rows]).matrix(X[rows], self.monitor)
        system[np.diag_indices(len(rows))] += settings.ridge or 0
        held_out = dataset.scheme.folds(rows)
        target = settings.make_target(dataset)
        residuals = exact_residuals(system, dataset.y[rows], settings.intercept, held_out, target)
        return Candidate(
            settings, residuals, SERIES_FREEDOM, independent=dataset.scheme.effective_sample_size(held_out)
        )

    def _by_grid(self, choices: Sequence[Settings]) -> None:
        new = [each for each in dict.fromkeys(choices) if each not in self.attempts]
        for asked, found in zip(new, in_order(self.trials.by_grid, new), strict=True):
            self._add(found, asked)

    def _nested_optimism(self, winner: Candidate) -> float | None:
        fitted = [each for each in self.rivals if isinstance(each, Fitted)]
        forms = [
            each.form for each in dict.fromkeys([*([winner] if isinstance(winner, Fitted) else []), *leaders(fitted)])
        ]
        gridded = [key for key in self.attempts if isinstance(key, Settings)]

        def residuals(split: RowSplit) -> Floats:
            part = self.dataset.divided(*(self.rows[side] for side in split))
            quiet = Quiet(self.monitor)
            trials = Trials(part, np.arange(len(part.y)), self.given, self.fixed, quiet)
            found = trials.by_likelihood([(form, None) for form in forms[:2]], None, 15, lambda _: None)
            settings = choose([*found, *map(trials.by_grid, gridded)] or [winner], self.spiky).settings
            return part.y_test - pipeline.fit(part, replace(settings, solver=None), quiet).predict(part.X_test)

        with suppress(KrrError, ZeroDivisionError):  # a fold may be singular, or the fit perfect
            nested = np.concatenate(list(in_order(residuals, self.dataset.scheme.folds(self.rows, 6).splits())))
            # One wild forecast should not decide, so both sides are judged by their mean size.
            ratio = float(np.abs(nested).mean()) / float(np.abs(winner.residuals).mean())
            return max(1.0, ratio * NESTED_HANDICAP)
        return None

    def _best(self) -> Candidate:
        return choose(self.rivals, self.spiky)

    def _list(self, candidate: Candidate, asked: Settings | None = None) -> None:
        key = asked or (candidate.form if isinstance(candidate, Fitted) else candidate)
        self.attempts[key] = self._attempt(candidate)

    def _add(self, candidate: Candidate, asked: Settings | None = None) -> None:
        self.rivals.append(candidate)
        self._list(candidate, asked)
        self._announce(self._attempt(self._best()))

    def _attempt(self, candidate: Candidate, optimism: float | None = None) -> Attempt:
        settings = candidate.settings
        if "optimism" not in self.fixed:
            settings = replace(settings, optimism=round(optimism or min(candidate.optimism, 2), 2))
        if "gain" in self.fixed:
            settings = replace(settings, gain=self.given.gain)
        rmse = math.sqrt(np.mean(candidate.residuals**2)) * settings.optimism
        return Attempt(
            settings, rmse, len(self.rows) if not self.dataset.scheme.is_independent else len(candidate.residuals)
        )

    def _announce(self, best: Attempt, done: float | None = None) -> None:
        self.done = max(self.done, self.done + (self.goal - self.done) / 6 if done is None else done)
        same = replace(best.settings, optimism=1.0)
        others = (each for each in self.attempts.values() if replace(each.settings, optimism=1.0) != same)
        self.standing = Standing(best, tuple(sorted((best, *others), key=lambda each: (-each.rows, each.rmse))))
        self.monitor.publish(self.standing)
        self.monitor.progress(self.done, f"Auto-tune: the best so far has a held-out RMSE of {best.rmse:.4g}")

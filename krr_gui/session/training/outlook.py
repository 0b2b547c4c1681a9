"""What the chosen settings would do on the open data, worked out without training."""

from dataclasses import dataclass

from krr_gui.core import cost
from krr_gui.core.automatic.seasons import wants_seasons
from krr_gui.core.history import Rates
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.planning import choose_solver, expected_cost
from krr_gui.core.settings import MOST_EPOCHS, USUAL_KERNEL, Settings
from krr_gui.study.run import Run
from krr_gui.study.selection import Study

QUICK_SECONDS = 0.6
USUAL_SERIES_PARTS = 4


@dataclass(frozen=True)
class Outlook:
    planned: Settings  # with the solver that the data would get
    cost: cost.Cost | None  # None while no data is open
    has_seasons: bool = False  # Train will find a trend and seasons, in place of the usual kernel.

    @classmethod
    def of(cls, settings: Settings, study: Study | None) -> "Outlook":
        if study is None:
            return cls(settings.but(kernel=settings.kernel or USUAL_KERNEL), None)
        has_seasons = wants_seasons(study.dataset, settings)
        planned = choose_solver(settings, *study.dataset.shape)
        costed = planned.but(parts=("smooth",) * USUAL_SERIES_PARTS) if has_seasons else planned
        return cls(planned, expected_cost(costed, *study.dataset.shape), has_seasons)

    @property
    def quick(self) -> bool:
        """Whether a fit should be done soon enough to follow a slider."""
        return self.cost is not None and self.cost.seconds < QUICK_SECONDS


def _same_system(run: Run, settings: Settings, study: Study | None) -> bool:
    return study is not None and run.is_on(study) and run.differences(settings, study) <= {*Rates._fields, "epochs"}


def can_continue(run: Run, settings: Settings, study: Study | None) -> bool:
    return run.result is not None and 0 < run.result.epochs < MOST_EPOCHS and _same_system(run, settings, study)


def continued(result: TrainingResult, wanted: Settings) -> Settings:
    """Return the settings that finish a stopped run, or else run as many epochs again."""
    assert result.progress
    done = result.progress.epochs
    if wanted.epochs is None:
        until = min(2 * done, MOST_EPOCHS) if result.complete else None
    else:
        until = wanted.epochs if done < wanted.epochs else min(done + wanted.epochs, MOST_EPOCHS)
    return result.model.settings.but(**wanted.given_rates, epochs=until)


def equivalent_ridge(settings: Settings, shown: Run | None, study: Study | None) -> float | None:
    """Return decay / step. Whatever depends on the data comes from the run on show, if that has the same system."""
    if shown and shown.result and shown.result.progress and _same_system(shown, settings, study):
        return shown.result.progress.rates._replace(**settings.given_rates).ridge(shown.result.kernel_scale)
    has_unit_diagonal = settings.family.is_stationary() and not (settings.intercept or settings.parts)
    return settings.rates.ridge(1) if has_unit_diagonal and len(settings.given_rates) == len(Rates._fields) else None

"""What the chosen settings would do on the open data, worked out without training."""

from dataclasses import dataclass, replace

from krr_gui.core import cost
from krr_gui.core.history import Rates
from krr_gui.core.planning import choose_solver, expected_cost
from krr_gui.core.settings import MOST_EPOCHS, Settings
from krr_gui.study.run import Run
from krr_gui.study.selection import Study

QUICK_SECONDS = 0.6


@dataclass(frozen=True)
class Outlook:
    planned: Settings  # with the solver that the data would get
    cost: cost.Cost | None  # None while no data is open

    @classmethod
    def of(cls, settings: Settings, study: Study | None) -> "Outlook":
        if study is None:
            return cls(settings, None)
        planned = choose_solver(settings, *study.dataset.shape)
        return cls(planned, expected_cost(planned, *study.dataset.shape))

    @property
    def quick(self) -> bool:
        """Whether a fit should be done soon enough to follow a slider."""
        return self.cost is not None and self.cost.seconds < QUICK_SECONDS


def _same_system(run: Run, settings: Settings, study: Study | None) -> bool:
    return study is not None and run.is_on(study) and run.differences(settings, study) <= {*Rates._fields, "epochs"}


def can_continue(run: Run, settings: Settings, study: Study | None) -> bool:
    used = run.model.settings
    return used.method.by_epoch and used.epochs < MOST_EPOCHS and _same_system(run, settings, study)


def continued(used: Settings, wanted: Settings) -> Settings:
    """The settings that finish a stopped run, or else run as many epochs again."""
    until = wanted.epochs if used.epochs < wanted.epochs else min(used.epochs + wanted.epochs, MOST_EPOCHS)
    return replace(used, decay=wanted.decay, learning_rate=wanted.learning_rate, epochs=until)


def equivalent_ridge(settings: Settings, shown: Run | None, study: Study | None) -> float | None:
    """decay / step. Where the step depends on the data, the run on show supplies its scale."""
    ratio = settings.decay / settings.learning_rate
    if settings.family.is_stationary() and not (settings.intercept or settings.parts):
        return ratio
    if shown and shown.result and _same_system(shown, settings, study):
        return ratio * shown.result.kernel_scale
    return None

"""A model together with the data and settings that it came from."""

from dataclasses import dataclass, replace

from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import RULES, Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.core.uncertainty.intervals import Validation
from krr_gui.study.descriptions import approximation_text, method_name
from krr_gui.study.selection import Study


@dataclass(frozen=True, eq=False)
class Run:
    model: TrainedModel
    requested: Settings  # with None where the choice was left to us
    study: Study | None = None  # a model opened from a file has neither data nor result
    result: TrainingResult | None = None
    number: int = 0  # 0 until it is finished
    name: str = ""

    @classmethod
    def of(cls, result: TrainingResult, study: Study, requested: Settings, name: str = "") -> "Run":
        used = result.model.settings
        requested = replace(requested, decay=used.decay, learning_rate=used.learning_rate)
        return cls(result.model, requested, study, result, name=name)

    @property
    def title(self) -> str:
        stopped = self.number and self.result and not self.result.complete
        settings = self.model.settings
        shape = (len(self.model.weights), len(self.model.preparation.owner))
        is_reduced = not settings.method.approximate and approximation_text(settings, *shape)
        return (self.name or method_name(settings) + (" (stopped)" if stopped else "")) + (
            " (approximate)" if is_reduced and "approximate" not in self.name else ""
        )

    @property
    def validation(self) -> Validation | None:
        """None until it has been worked out."""
        return self.result.checks.known_validation if self.result else self.model.calibration(UNWATCHED).validation

    @property
    def is_as_requested(self) -> bool:
        """Not stopped, steered or continued."""
        result = self.result
        is_whole = result is not None and result.complete and not result.history.marks
        return is_whole and self.model.settings.epochs == self.requested.epochs

    def is_on(self, study: Study | None) -> bool:
        return bool(study and self.study and study.fingerprint == self.study.fingerprint)

    def chosen(self, name: str) -> float | None:
        """The value that was picked for a setting that was left automatic."""
        automatic = getattr(self.requested, name) is None and self.requested.applies(name)
        return getattr(self.model.settings, name) if automatic else None

    def differences(self, settings: Settings) -> set[str]:
        """The settings that matter to this run and now have other values."""
        used = self.model.settings
        return {
            name
            for name in RULES
            if used.applies(name)
            and getattr(settings, name) not in (getattr(self.requested, name), getattr(used, name))
        }

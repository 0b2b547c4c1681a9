"""A model together with the data and settings that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from krr_gui.core.kernels.parts import Part
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import RULES, Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.core.uncertainty.intervals import Validation
from krr_gui.study.choices import Choices
from krr_gui.study.descriptions import approximation_text, method_name
from krr_gui.study.selection import Study

AUTOMATIC = ("gamma", "ridge", "decay", "learning_rate")


@dataclass(frozen=True, eq=False)
class Run:
    model: TrainedModel
    choices: Choices = field(default_factory=Choices)
    study: Study | None = None  # A model that was opened from a file has neither data nor a result.
    result: TrainingResult | None = None
    number: int = 0  # This is 0 until the run is finished.
    name: str = ""

    @classmethod
    def of(cls, result: TrainingResult, study: Study, choices: Choices, name: str = "") -> "Run":
        """Rates that were changed during the run count as having been asked for."""
        steered = {mark.name: mark.new for mark in result.history.marks}
        return cls(result.model, choices.changed(study.selection, **steered), study, result, name=name)

    @cached_property
    def requested(self) -> Settings:
        """The settings that were on show, with None where the choice was left to us."""
        return self.choices.on(self.study.selection) if self.study else self.model.settings

    @property
    def is_tuned(self) -> bool:
        """Whether it has just the settings that Auto-tune found on its data."""
        tuning = self.choices.tuning
        return tuning is not None and self.is_on(tuning.study) and tuning.is_unedited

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
        return is_whole and self.requested.epochs in (None, self.model.settings.epochs)

    def is_on(self, study: Study | None) -> bool:
        return bool(study and self.study and study.fingerprint == self.study.fingerprint)

    def chosen(self, name: str) -> float | None:
        """The value that was picked for a setting that was left automatic."""
        automatic = getattr(self.requested, name) is None and self.requested.applies(name)
        return getattr(self.model.settings, name) if automatic else None

    def automatic_values(self, settings: Settings, study: Study | None, apart_from: str = "") -> dict[str, Any]:
        """Return what this run chose for the numbers that `settings` leave open, if they ask for the same model."""
        if study is None or not self.is_on(study) or self.differences(settings, study) - {apart_from}:
            return {}
        is_finished = self.result is not None and self.result.complete
        names = [*AUTOMATIC, "epochs"] if is_finished else AUTOMATIC
        chosen = {name: self.chosen(name) for name in names if getattr(settings, name) is None}
        return {name: value for name, value in chosen.items() if value is not None}

    def differences(self, settings: Settings, study: Study) -> set[str]:
        """Return the settings that matter to this run and have other values for that study, which has its rows."""
        used = self.model.settings
        parts = (
            {"parts"}
            if _by_place(settings.parts, study.dataset.names) == _by_place(used.parts, self.model.names)
            else set()
        )
        return {
            name
            for name in RULES
            if used.applies(name)
            and getattr(settings, name) not in (getattr(self.requested, name), getattr(used, name))
        } - parts


def _by_place(parts: Sequence[Part], names: Sequence[str]) -> list[Part]:
    """Describe parts in a way that a rename does not change."""
    return [replace(part, inputs=tuple(part.named_among(names))) for part in parts]

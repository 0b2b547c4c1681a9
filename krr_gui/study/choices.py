"""The settings of the window: what the user asked for, and apart from that, what Auto-tune learned.

What was learned names the study that it was measured on, and is in force only while the same question is being asked.
Nothing has to be cleared when the target or the inputs change, so nothing can be left behind.

The parts of a kernel are kept with their inputs' keys, and are given the present names only on the way out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from krr_gui.core.kernels.parts import Part
from krr_gui.core.settings import Settings
from krr_gui.core.tuning.options import TRANSFORMS
from krr_gui.core.tuning.trials import Standing
from krr_gui.core.types import KrrError
from krr_gui.study.selection import Selection, Study

MEASURED = ("scales", "gain", "optimism")  # No control sets these, so only a tuning may hold them.
TUNED = (
    "kernel",
    "nu",
    "gamma",
    "parts",
    "form",
    "ridge",
    "degree",
    "coef0",
    *TRANSFORMS,
    "non_negative",
    *MEASURED,
)
TUNED_FOR_SGD = ("decay", "learning_rate", "epochs")
ADJUSTED = ("gamma", "ridge", *TUNED_FOR_SGD)
EXTRAS = ("parts", "non_negative", *TRANSFORMS)


def tuned_names(found: Settings) -> tuple[str, ...]:
    """Return the settings that belong to a tuning which found these."""
    return (*TUNED, *TUNED_FOR_SGD) if found.method.by_epoch else TUNED


@dataclass(frozen=True)
class Tuning:
    study: Study
    found: Settings
    edited: Settings  # This is `found`, with whatever the user has changed since.

    def applies_to(self, selection: Selection | None) -> bool:
        """Other test rows end it too, since some of them will have helped to choose these settings."""
        tuned_on = self.study.selection
        if selection is None or selection.question != tuned_on.question:
            return False
        return selection.split_in_force == tuned_on.split_in_force or selection.split_in_force.kind in ("none", "file")

    @property
    def values(self) -> dict[str, Any]:
        values = {name: getattr(self.edited, name) for name in tuned_names(self.found)}
        if self.edited.power != self.found.power:  # The gain corrects one particular transform.
            del values["gain"]
        return values

    @property
    def is_unedited(self) -> bool:
        return all(value == getattr(self.found, name) for name, value in self.values.items())


@dataclass(frozen=True)
class Search:
    """All that Auto-tune tried on a study."""

    study: Study
    standing: Standing


@dataclass(frozen=True)
class Choices:
    asked: Settings = field(default_factory=Settings)
    tuning: Tuning | None = None

    def __post_init__(self) -> None:
        has_scales = any(part.scales for part in self.asked.parts)
        if has_scales or any(getattr(self.asked, name) != getattr(Settings, name) for name in MEASURED):
            raise KrrError("In the window, scales, the gain and the optimism cannot be set by hand.")

    def tuning_on(self, selection: Selection | None) -> Tuning | None:
        return self.tuning if self.tuning and self.tuning.applies_to(selection) else None

    def on(self, selection: Selection | None) -> Settings:
        """Return the settings that are shown, and that Train uses, for this data."""
        tuning = self.tuning_on(selection)
        settings = self.asked.but(**tuning.values) if tuning else self.asked
        if selection is None or not settings.parts:
            return settings
        table = selection.table
        names = {table.keys[column]: table.names[column] for column in selection.inputs}
        return settings.but(parts=_renamed(settings.parts, names))

    def changed(self, selection: Selection | None, **changes: Any) -> "Choices":
        """Return the choices after the user has set some controls."""
        if "parts" in changes and selection:
            changes["parts"] = _with_keys(Settings(parts=changes["parts"]), selection).parts
        tuning = self.tuning_on(selection)
        if tuning is None:
            return replace(self, asked=self.asked.but(**changes))
        edited = tuning.edited.but(**changes)
        # A number that was adjusted to suit the tuned kernel means nothing without it.
        changes = {name: value for name, value in changes.items() if not (name in ADJUSTED and name in tuning.values)}
        if "parts" in changes:  # Those that Auto-tune fitted must go when the tuning does.
            changes["parts"] = [part for part in edited.parts if part not in tuning.found.parts and not part.scales]
        return Choices(self.asked.but(**changes), replace(tuning, edited=edited))

    def tuned(self, study: Study, found: Settings) -> "Choices":
        """Return the choices after Auto-tune has found these settings."""
        found = _with_keys(found, study.selection)
        return Choices(self.asked, Tuning(study, found, found))

    def without_extras(self) -> "Choices":
        return Choices(self.asked.with_defaults(EXTRAS))


def _with_keys(settings: Settings, selection: Selection) -> Settings:
    keys = dict(zip(selection.table.names, selection.table.keys, strict=True))
    return settings.but(parts=_renamed(settings.parts, keys))


def _renamed(parts: tuple[Part, ...], names: Mapping[str, str]) -> tuple[Part, ...]:
    """A part loses the inputs that have no new name, and goes if those were all that it had."""
    renamed = []
    for part in parts:
        inputs = tuple(names[each] for each in part.inputs if isinstance(each, str) and each in names)
        if inputs or not part.inputs:
            renamed.append(replace(part, inputs=inputs))
    return tuple(renamed)

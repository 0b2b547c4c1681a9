"""The one level of every prediction interval in the window."""

from krr_gui.session.viewing.views import Views
from krr_gui.ui.widgets.choices import Choice

LEVELS = (0.5, 0.68, 0.8, 0.9, 0.95, 0.99)


class LevelChoice(Choice):
    def __init__(self, views: Views) -> None:
        super().__init__(
            "Interval level",
            "The share of new values that an interval should hold.",
            {level: f"{level:.0%}" for level in LEVELS},
            letters=4,
        )
        self._views = views
        self.chosen.connect(views.set_level)
        views.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.display(self._views.level)

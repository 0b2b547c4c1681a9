"""The one level of every prediction interval in the window."""

from krr_gui.session.session import Session
from krr_gui.ui.widgets.choices import Choice

LEVELS = (0.5, 0.68, 0.8, 0.9, 0.95, 0.99)


class LevelChoice(Choice):
    def __init__(self, session: Session) -> None:
        super().__init__(
            "Interval level",
            "The share of new values that an interval should hold.",
            {level: f"{level:.0%}" for level in LEVELS},
            letters=4,
        )
        self._session = session
        self.chosen.connect(session.set_level)
        session.shown_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.display(self._session.level)

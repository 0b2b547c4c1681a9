"""Putting the frames of an animation on show, one at a time, and leaving everything as it was."""

import numpy as np

from krr_gui.core.analysis.ranges import setting_steps
from krr_gui.session.session import Session
from krr_gui.study.descriptions import setting_title
from krr_gui.wording import number

FRAMES = 48


class Film:
    def __init__(self, session: Session, name: str) -> None:
        """`name` is the setting that changes, or "epochs" for the selected run as it trained."""
        self._session = session
        self._name = name
        self._choices = session.setup.choices
        self._state = session.views.state
        self.place = 0
        self.values: list[float]
        if name == "epochs":
            stops = np.array(session.timeline.stops or [1])
            wanted = np.geomspace(1, stops[-1], FRAMES).round()
            self.values = np.unique(stops[np.searchsorted(stops, wanted)]).tolist()
        else:
            study = session.workspace.study
            self.values = setting_steps(name, session.setup.settings, study.dataset if study else None, FRAMES).tolist()

    def show(self, place: int) -> None:
        self.place = place
        if self._name == "epochs":
            self._session.timeline.go_to(int(self.values[place]))
        else:
            self._session.follower.preview_at(self._name, self.values[place])

    @property
    def caption(self) -> str:
        """The frame's caption, which is empty until that frame is on show."""
        run = self._session.stage.run
        value = self.values[self.place]
        if run is None or getattr(run.model.settings, self._name) != value:
            return ""
        return f"Epoch {value:,}" if self._name == "epochs" else f"{setting_title(self._name)} {number(value)}"

    def end(self) -> None:
        self._session.trainer.dismiss_preview()
        self._session.setup.use(self._choices)
        self._session.views.use(self._state)

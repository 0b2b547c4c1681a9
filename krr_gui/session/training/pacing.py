"""Holding SGD back so that it can be watched, stepped and steered. None of it changes the result."""

import time

from krr_gui.core.history import Rates
from krr_gui.core.settings import Settings
from krr_gui.session.tasks import FRAME_SECONDS, Job
from krr_gui.session.training.outlook import Outlook

WATCH = "Watch (3 s)"
SLOW = "Slow (10 s)"
FULL_SPEED = "Full speed"
PACES = {WATCH: 3.0, SLOW: 10.0, FULL_SPEED: 0.0}
WATCHABLE_SECONDS = 0.5  # a run that takes longer needs no slowing down


def play_seconds(pace: str, outlook: Outlook) -> float:
    long_anyway = pace == WATCH and outlook.cost and outlook.cost.seconds > WATCHABLE_SECONDS
    return 0.0 if long_anyway or not outlook.planned.method.by_epoch else PACES[pace]


class TrainingJob(Job):
    wants_curves = True

    def __init__(self, wanted: Settings, play_seconds: float = 0.0) -> None:
        super().__init__()
        self.wanted = wanted
        self.play_seconds = play_seconds
        self.steps_asked = 0
        self._steps_taken = 0
        self._played = 0.0  # the share of the playing time that has passed
        self._first: int | None = None

    @property
    def play_seconds(self) -> float:
        return self._play_seconds

    @play_seconds.setter
    def play_seconds(self, seconds: float) -> None:
        self._play_seconds = seconds
        self.paced = bool(seconds)

    def held(self) -> bool:
        return self.paused and self._steps_taken >= self.steps_asked

    def steer(self, epoch: int, last_epoch: int, rates: Rates) -> tuple[int, Rates]:
        self.wait_while(self.held)
        if self.paused:
            self._steps_taken += 1
            return 1, self.wanted.rates
        if not (seconds := self.play_seconds):
            return last_epoch - epoch, self.wanted.rates
        self._first = epoch if self._first is None else self._first
        span = last_epoch - self._first
        # Epochs go as the square of the time, because most of what there is to see happens early.
        self._played = max(self._played, ((epoch - self._first) / span) ** 0.5)
        allowed = 0
        while allowed < 1:
            frame = time.perf_counter()
            self.wait_while(lambda: time.perf_counter() < frame + FRAME_SECONDS or self.held())  # noqa: B023
            self._played += min(time.perf_counter() - frame, 2 * FRAME_SECONDS) / seconds
            allowed = round(span * self._played**2) + self._first - epoch
            if self.paused:
                return self.steer(epoch, last_epoch, rates)
        return allowed, self.wanted.rates

    def seconds_left(self) -> float | None:
        working = super().seconds_left()
        return max(working or 0, (1 - self._played) * self.play_seconds) if self.paced else working

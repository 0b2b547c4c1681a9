"""Holding SGD back so that it can be watched, stepped and steered. None of it changes the result."""

import math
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
        self.last_epoch = 0  # The worker says here where the run will end.
        self._steps_taken = 0
        self._is_stepping = False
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
        """A step runs to the end of its epoch, however often the solver reports on the way."""
        return self.paused and not self._is_stepping and self._steps_taken >= self.steps_asked

    def steer(self, epoch: int, last_epoch: int, rates: Rates) -> tuple[int, Rates]:
        self.last_epoch = last_epoch
        self._is_stepping = False
        allowed = 0
        while allowed < 1:
            self.wait_while(self.held)
            if self.paused:
                self._steps_taken += 1
                self._is_stepping = True
                allowed = 1
            else:
                allowed = self._next_frame(epoch) if self.play_seconds else last_epoch - epoch
        return allowed, rates._replace(**self.wanted.given_rates)

    def _next_frame(self, epoch: int) -> int:
        """Wait for a frame, and return how many epochs are then due.

        Each doubling of the epochs gets the same time, as it gets the same room on the curves' log axis.
        """
        self._first = epoch if self._first is None else self._first
        start = self._first + 1
        growth = math.log((self.last_epoch + 1) / start)
        self._played = max(self._played, math.log(max(epoch, start) / start) / growth)
        began = time.perf_counter()
        self.wait_while(lambda: time.perf_counter() < began + FRAME_SECONDS)
        self._played += min(time.perf_counter() - began, 2 * FRAME_SECONDS) / (self.play_seconds or math.inf)
        return int(start * math.exp(growth * min(self._played, 1))) - epoch

    @property
    def share_done(self) -> float:
        return min(self._played, 1) if self.paced and self._played and not self.paused else self.fraction

    def seconds_left(self) -> float | None:
        working = super().seconds_left()
        return max(working or 0, (1 - self._played) * self.play_seconds) if self.paced else working

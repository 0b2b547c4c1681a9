"""An SGD run at its earlier epochs. Runs repeat exactly, so nothing need be kept while they train."""

from bisect import bisect_right

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.history import Rates
from krr_gui.core.monitor import Monitor
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.solvers.sgd.descent import Replay

MOST_STOPS = 150
MOST_NUMBERS = 6_000_000  # The frames of one run may hold this many numbers together.


def stops(result: TrainingResult) -> list[int]:
    """Return the epochs that can be shown. Most are early, where most happens."""
    numbers = 2 * len(result.fitted) + len(result.predicted)
    count = int(np.clip(MOST_NUMBERS // numbers, 5, MOST_STOPS))
    return sorted(set(np.geomspace(1, result.epochs, count).round().astype(int).tolist()))


class _Replay(Replay):
    """A replay that halts at the wanted epochs, and keeps the result at each."""

    wants_curves = True

    def __init__(self, outer: Monitor, result: TrainingResult, wanted: list[int]) -> None:
        super().__init__(outer, result.history)
        self._wanted = wanted
        self.frames: tuple[TrainingResult, ...] = ()

    def steer(self, epoch: int, last_epoch: int, rates: Rates) -> tuple[int, Rates]:
        allowed, rates = super().steer(epoch, last_epoch, rates)
        return min(allowed, self._wanted[bisect_right(self._wanted, epoch)] - epoch), rates

    def publish(self, partial: object) -> None:
        if isinstance(partial, TrainingResult) and partial.history.steps[-1] in self._wanted[:-1]:
            self.frames += (partial,)
            self._outer.publish(self.frames)


def _again(result: TrainingResult, replay: Replay, epochs: int) -> TrainingResult:
    settings = result.model.settings.but(**result.history.first_values(), epochs=epochs)
    return pipeline.train(result.dataset, settings, replay)


def frames(result: TrainingResult, monitor: Monitor) -> tuple[TrainingResult, ...]:
    """Return the result at each of `stops`."""
    replay = _Replay(monitor, result, stops(result))
    last = _again(result, replay, result.epochs)
    return (*replay.frames, last)


def ended_at(result: TrainingResult, epoch: int, monitor: Monitor) -> TrainingResult:
    return _again(result, _Replay(monitor, result, [epoch]), epoch)

"""How long work reports progress and learns that it should stop."""

from krr_gui.core.history import Rates


class Stopped(Exception):
    """The user asked for the work to end."""


class Monitor:
    """A monitor that watches nothing and never interrupts. The window passes a subclass that does both."""

    wants_curves = False
    waited = 0.0  # Seconds spent paused or held back are not part of a run's time.

    def check(self) -> None:
        """Raise `Stopped` if the work should end. Any thread may call this."""

    def progress(self, fraction: float, text: str) -> None:
        """Report the share of the time that has passed. This may wait while paused, and may raise `Stopped`."""

    def publish(self, partial: object) -> None:
        """Offer the answer so far."""

    def steer(self, epoch: int, last_epoch: int, rates: Rates) -> tuple[int, Rates]:
        """Return how many epochs SGD may run before it asks again, and with which rates."""
        return last_epoch - epoch, rates


class Quiet(Monitor):
    """A monitor for one step of larger work. It stops when that does, and reports nothing."""

    def __init__(self, outer: Monitor) -> None:
        self._outer = outer

    def check(self) -> None:
        self._outer.check()

    def progress(self, fraction: float, text: str) -> None:
        self._outer.check()


class QuietWithCurves(Quiet):
    wants_curves = True


UNWATCHED = Monitor()

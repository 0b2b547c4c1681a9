"""How long work reports progress and learns that it should stop."""

from krr_gui.core.history import Rates


class Stopped(Exception):
    """The user asked for the work to end."""


class Monitor:
    """Watches nothing and never interrupts. The window passes a subclass that does both."""

    wants_curves = False
    waited = 0.0  # seconds spent paused or held back, which are not part of a run's time

    def check(self) -> None:
        """Raise `Stopped` if the work should end. Safe on any thread."""

    def progress(self, fraction: float, text: str) -> None:
        """Report the share of the time that is behind us. May wait while paused, and raise `Stopped`."""

    def publish(self, partial: object) -> None:
        """Offer the answer so far."""

    def steer(self, epoch: int, last_epoch: int, rates: Rates) -> tuple[int, Rates]:
        """How many epochs SGD may run before it asks again, and with which rates."""
        return last_epoch - epoch, rates


class Quiet(Monitor):
    """For a step inside larger work: stops with it, and reports nothing."""

    def __init__(self, outer: Monitor) -> None:
        self._outer = outer

    def check(self) -> None:
        self._outer.check()

    def progress(self, fraction: float, text: str) -> None:
        self._outer.check()


class QuietWithCurves(Quiet):
    wants_curves = True


UNWATCHED = Monitor()

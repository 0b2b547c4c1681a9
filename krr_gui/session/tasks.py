"""Background work. A request captures its inputs, a thread runs it, and the GUI thread applies the answer."""

import importlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from krr_gui.core.monitor import Monitor, Stopped
from krr_gui.session.notices import explain

FRAME_SECONDS = 0.033
Value = TypeVar("Value")


# On Windows, polars' allocator can crash once the thread that loaded it has ended, so this one loads it and lasts.
_polars_host = ThreadPoolExecutor(1, "polars host")


class Job(Monitor):
    """The worker writes its progress here and the GUI thread reads it, so there is no signal to flood the queue."""

    def __init__(self) -> None:
        self.fraction = 0.0
        self.text = ""
        self.partial: object = None
        self.paused = False
        self.paced = False  # slowed down to be watched
        self.started = self._moving_since = time.perf_counter()
        self._stop = threading.Event()

    def stop(self) -> None:
        self._stop.set()

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def check(self) -> None:
        if self.stopping or not threading.main_thread().is_alive():
            raise Stopped

    def progress(self, fraction: float, text: str) -> None:
        self.fraction = fraction
        self.text = text
        if not fraction:
            self._moving_since = time.perf_counter()
        self.wait_while(lambda: self.held() and fraction < 1)

    def publish(self, partial: object) -> None:
        self.partial = partial

    def held(self) -> bool:
        return self.paused

    def wait_while(self, held: Callable[[], bool]) -> None:
        """The time spent here does not count as work."""
        self.check()
        while held():
            began = time.perf_counter()
            self._stop.wait(0.01)
            self.check()
            self.waited += time.perf_counter() - began
            self._moving_since += time.perf_counter() - began

    @property
    def share_done(self) -> float:
        """The share of the wait that is over."""
        return self.fraction

    def seconds_left(self) -> float | None:
        spent = time.perf_counter() - self._moving_since
        return spent * (1 / self.fraction - 1) if self.fraction > 0.005 and spent > 0.3 else None


@dataclass(eq=False)
class _Request:
    job: Job
    work: Callable[[Any], Any]
    done: Callable[[Any], object]
    failed: Callable[[BaseException], object]
    partial: Callable[[Any], object] | None
    wanted: bool = True
    answer: Any = None
    delivered: object = None


class Runner(QObject):
    """Runs one request at a time."""

    changed = Signal()  # work began or ended
    ticked = Signal()
    _finished = Signal()

    def __init__(self, parent: QObject, failed: Callable[[BaseException], object]) -> None:
        super().__init__(parent)
        self._failed = failed
        self._running: _Request | None = None
        self._waiting: deque[_Request] = deque()
        self._thread: threading.Thread | None = None
        self._closed = self._held = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def job(self) -> Job | None:
        """The job whose answer is awaited."""
        return next((request.job for request in (self._running, *self._waiting) if request and request.wanted), None)

    @property
    def busy(self) -> bool:
        return self.job is not None

    def submit(
        self,
        work: Callable[[Any], Any],
        done: Callable[[Any], object],
        failed: Callable[[BaseException], object] | None = None,
        partial: Callable[[Any], object] | None = None,
        job: Job | None = None,
        earlier: Literal["cancel", "skip", "keep"] = "cancel",
    ) -> None:
        """`earlier` requests are all cancelled, or skipped if they have not begun, or all kept."""
        if self._closed:
            return
        if earlier == "cancel":
            self._drop()
        elif earlier == "skip":
            self._waiting.clear()
        self._waiting.append(_Request(job or Job(), work, done, failed or self._failed, partial))
        self._start_next()
        self.changed.emit()

    def hold(self, held: bool) -> None:
        """Keep requests waiting, or let them start."""
        self._held = held
        self._start_next()

    def stop(self) -> None:
        """Ask the running job to end with what it has, and drop those that wait."""
        self._waiting.clear()
        if self._running:
            self._running.job.stop()
        self.changed.emit()

    def cancel(self) -> None:
        """Drop every answer, without waiting."""
        if self.busy:
            self._drop()
            self.changed.emit()

    def close(self, finish: bool = False) -> None:
        self._closed = True
        self._timer.stop()
        if not finish:  # or else everything that was asked for is done first
            self._drop()
        if self._thread:
            self._thread.join()
        while self._waiting:
            self._run(self._waiting.popleft())

    def close_keeping(self) -> None:
        """Close, but first let the running job end with what it has, and apply that."""
        request = self._running
        self._closed = True
        self.stop()
        if self._thread:
            self._thread.join()
        self._running = None
        if request and request.wanted and not isinstance(request.answer, BaseException):
            request.done(request.answer)

    def _drop(self) -> None:
        self._waiting.clear()
        if self._running:
            self._running.wanted = False
            self._running.job.stop()

    def _start_next(self) -> None:
        if self._running is None and self._waiting and not (self._closed or self._held):
            self._running = self._waiting.popleft()
            self._thread = threading.Thread(target=self._run, args=(self._running,), name="krr-gui worker")
            self._thread.start()
            self._timer.start(round(1000 * FRAME_SECONDS))

    def _run(self, request: _Request) -> None:
        if sys.platform == "linux" and threading.current_thread() is not threading.main_thread():
            with suppress(OSError):
                os.nice(5)  # drawing comes first. Only on Linux is this for one thread, and those that it starts.
        try:
            if sys.platform == "win32" and "polars" not in sys.modules:
                _polars_host.submit(importlib.import_module, "polars").result()
            request.answer = request.work(request.job)
        except BaseException as error:
            request.answer = error
        if threading.main_thread().is_alive():
            self._finished.emit()

    def _tick(self) -> None:
        request = self._running
        if request and request.wanted:
            self._deliver_partial(request)
            # Drawing takes time from the work, so long runs are drawn less often.
            long_run = not (request.job.paced or request.job.paused) and time.perf_counter() - request.job.started > 0.3
            self._timer.setInterval(250 if long_run else round(1000 * FRAME_SECONDS))
            self.ticked.emit()

    def _deliver_partial(self, request: _Request) -> None:
        if request.partial and (partial := request.job.partial) is not request.delivered:
            request.delivered = partial
            request.partial(partial)

    def _finish(self) -> None:
        request = self._running
        self._running = None
        self._timer.stop()
        if self._closed or request is None:
            return
        self._start_next()
        try:
            if request.wanted and isinstance(request.answer, BaseException):
                self._deliver_partial(request)
                request.failed(request.answer)
            elif request.wanted:
                request.done(request.answer)
        finally:
            self.changed.emit()


class Analysis(QObject, Generic[Value]):
    """Something that a view wants worked out. Asking again for the same key costs nothing."""

    changed = Signal()

    def __init__(
        self, parent: QObject, describe: Callable[[BaseException], str] = lambda error: explain(error).text
    ) -> None:
        super().__init__(parent)
        self.key: object = None
        self.value: Value | None = None
        self.problem = ""
        self.runner = Runner(self, lambda error: self._set(None, describe(error)))

    def request(self, key: object, work: Callable[[Job], Value], follow: bool = False) -> Value | None:
        """The value so far. With `follow`, the last one stays until the next is ready, and begun work is finished."""
        if key != self.key:
            self.key = key
            if not follow:
                self.value = None
                self.problem = ""
            self.runner.submit(work, self._set, partial=self._set, earlier="skip" if follow else "cancel")
        return self.value

    def clear(self) -> None:
        self.runner.cancel()
        self.key = None
        self.value = None
        self.problem = ""

    def pause(self) -> None:
        """Give up unfinished work, as when its view is hidden."""
        if self.runner.busy:
            self.clear()

    def _set(self, value: Value | None, problem: str = "") -> None:
        self.value = value
        self.problem = problem
        self.changed.emit()

"""The real window: how soon it opens, and whether it stays alive while it works."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from measure import in_fresh_process, line, slower, synthetic, timed, write_csv

SHOWN = "window.show(); application.processEvents(); window.repaint(); import os; os._exit(0)"
START = "from PySide6.QtWidgets import QApplication; application = QApplication([]); "


class Bench:
    """A window, with a timer that records the longest pause of its event loop."""

    def __init__(self):
        from PySide6.QtCore import Qt, QTimer
        from PySide6.QtWidgets import QApplication

        from krr_gui.ui import MainWindow

        self.application = QApplication([])
        self.window = MainWindow()
        self.session = self.window.session
        self.window.resize(1280, 720)
        self.window.show()
        self._last = self.pause = 0
        self._timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()
        self.rest()
        self.session.setup.set_pace("Full speed")

    def _beat(self):
        now = time.perf_counter()
        self.pause = max(self.pause, now - self._last)
        self._last = now

    def run(self, begin=None, until=None):
        """Seconds from `begin` until the work is done and drawn."""
        from PySide6.QtCore import QEventLoop, QTimer

        start = self._last = time.perf_counter()
        self.pause = 0
        if begin:
            begin()
        self.application.processEvents()
        for _ in range(3):  # a view may ask for more work once the first is done
            while not (until() if until else self.session.idle):
                self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            self.application.processEvents()
            while any(timer.isActive() and not timer.interval() for timer in self.window.findChildren(QTimer)):
                self.application.processEvents()  # plots that are drawn in turn
        self._beat()
        return time.perf_counter() - start

    def rest(self):
        """Let delayed work, such as the autosave, begin and end."""
        due = time.perf_counter() + 1
        self.run(until=lambda: time.perf_counter() > due and self.session.idle)

    def press(self, name):
        return self.run(self.window.commands.actions[name].trigger)

    def open(self, X, y, split="random"):
        from krr_gui.study.selection import Split

        with tempfile.TemporaryDirectory() as folder:
            path = write_csv(Path(folder, "table.csv"), X, y)
            seconds = self.run(lambda: self.window.open_file(path))
        if split != "random":
            self.run(lambda: self.session.workspace.select(split=Split(split)))
        return seconds


def _launch(code):
    return timed(lambda: subprocess.run([sys.executable, "-c", START + code + SHOWN], check=True), 7)[0]


def startup():
    ours = in_fresh_process(_launch, "from krr_gui.ui import MainWindow; window = MainWindow(); ")
    bare = _launch("import pyqtgraph; window = pyqtgraph.PlotWidget(); window.resize(1280, 720); ")
    slower("The window appears, against a bare pyqtgraph window", ours, bare)


def _through_the_window(rows, settings):
    from krr_gui.core import pipeline

    bench = Bench()
    bench.open(*synthetic(rows * 5 // 4, 8))
    setup = bench.session.setup
    setup.change(**settings)
    rounds = []
    pause = 0
    for _ in range(3):
        bench.rest()
        alone = timed(partial(pipeline.train, bench.session.workspace.study.dataset, setup.settings))[0]
        rounds.append((alone, bench.press("train")))
        pause = max(pause, bench.pause)
    headless, seconds = np.median(rounds, axis=0)
    stops = []
    for share in (0.2, 0.8):
        due = time.perf_counter() + share * seconds
        bench.run(bench.session.trainer.train, until=lambda due=due: time.perf_counter() > due)
        stops.append(bench.press("stop"))
    bench.window.close()
    return headless, seconds, pause, max(stops)


def responsive():
    for work, rows, settings in (
        ("Closed form, 10,000 rows", 10_000, {"ridge": 0.01}),
        ("SGD in batches, 40,000 rows", 40_000, {"solver": "sgd"}),
        ("Nystrom, 100,000 rows", 100_000, {"solver": "nystrom", "ridge": 0.01}),
    ):
        headless, seconds, pause, stop = in_fresh_process(_through_the_window, rows, settings)
        slower(f"{work}: window against headless", seconds, headless)
        line(f"{work}: longest pause, and Stop", f"{pause * 1000:.0f} ms, and {stop:.2f} s")


def _train_many():
    import psutil

    bench = Bench()
    readings = []
    bench.open(*synthetic(600, 8))
    for number in range(1, 501):
        bench.session.setup.change(ridge=number / 1000)
        seconds = bench.press("train")
        readings.append((psutil.Process().memory_info().rss, seconds))
    bench.window.close()
    return [np.median(readings[start : start + 50], axis=0) for start in (50, 450)]


def many_runs():
    (memory, seconds), (later_memory, later_seconds) = in_fresh_process(_train_many)
    growth = (later_memory - memory) / 400
    measured = f"{growth / 1e3:.0f} kB a run; a run takes {later_seconds * 1000:.0f} ms, from {seconds * 1000:.0f} ms"
    line("500 runs of 480 rows, all kept", measured)

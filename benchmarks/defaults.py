"""What Train's own choices cost, and SGD on many rows with every setting automatic."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
from large import intricate, peer_fit
from measure import in_fresh_process, line, peak_memory, synthetic, timed

from krr_gui.core import pipeline
from krr_gui.core.automatic.resolving import resolve
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.settings import Settings
from krr_gui.study.arrays import as_dataset


def choices():
    from catboost import CatBoostRegressor

    tables = {f"{rows:,} rows": synthetic(rows, 8) for rows in (50, 200, 1000, 5000, 20_000, 100_000)}
    for rows in (120, 600):
        months = np.arange(rows)
        dates = pd.DataFrame({"date": pd.date_range("1970-01-01", periods=rows, freq="MS")})
        tables[f"{rows} months"] = dates, months + 9 * np.sin(months * np.pi / 6) + synthetic(rows, 3)[1]
    for name, (X, y) in tables.items():
        with one_blas_thread():
            ours = timed(lambda X=X, y=y: resolve(as_dataset(X, y), Settings()), 3)[0]
        peer = CatBoostRegressor(silent=True, allow_writing_files=False)
        theirs = timed(lambda X=X, y=y, peer=peer: peer.fit(as_dataset(X, y).X, y), 3)[0]
        line(f"Train's choices, {name}", f"{ours / theirs:.2f}x CatBoost's time ({ours:.2g} s)")


class _Stopwatch(Monitor):
    wants_curves = True

    def __init__(self):
        self.began = time.perf_counter()
        self.first_point = None
        self.forecasts = []  # Each is a moment, and the time that the status bar would then say is left.

    def publish(self, partial):
        self.first_point = self.first_point or time.perf_counter() - self.began

    def progress(self, fraction, text):
        now = time.perf_counter()
        if not fraction:
            self.moving_since = now
        elif now - self.moving_since > 0.3:
            self.forecasts.append((now, (now - self.moving_since) * (1 / fraction - 1)))


def _descend(source, rows):
    X, y = source(rows + 5000, 8) if source is synthetic else source(rows + 5000)
    data = replace(as_dataset(X[:rows], y[:rows]), X_test=X[rows:], y_test=y[rows:])
    pipeline.warm_up(UNWATCHED)
    result = pipeline.train(data, Settings(solver="sgd"), watch := _Stopwatch())
    end = time.perf_counter()
    ratios = [left / (end - at) for at, left in watch.forecasts if end - at > 1] or [1]
    memory = peak_memory()
    exact = pipeline.train(data, Settings())
    return result.seconds, (
        f"{result.test.rmse / exact.test.rmse:.3f}x the RMSE of the closed form, which takes {exact.seconds:.0f} s; "
        f"{result.epochs} epochs, first point at {watch.first_point:.1f} s, {memory / 1e9:.1f} GB; "
        f"the time left is {min(ratios):.1f}x to {max(ratios):.1f}x the truth"
    )


def large_sgd():
    peer = in_fresh_process(peer_fit)
    line("KernelRidge, 20,000 rows", f"{peer:.0f} s")
    for source in (synthetic, intricate):
        for rows in (20_000, 100_000):
            seconds, more = in_fresh_process(_descend, source, rows)
            line(
                f"Automatic SGD, {rows:,} {source.__name__} rows",
                f"{seconds:.1f} s, {seconds / peer:.2f}x that; {more}",
            )

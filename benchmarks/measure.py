"""Timing and memory, and the data that the benchmarks share."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

PLAIN = {"preprocess": "none", "intercept": False}
DATA = Path(__file__).parent.parent / "data"


def synthetic(rows, inputs, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, inputs))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.1 * random.normal(size=rows)


def write_csv(path, X, y, **options):
    import polars as pl

    pl.DataFrame(np.column_stack([X, y]).round(5)).write_csv(path, **options)
    return path


def timed(work, repeats=1):
    """The median time of the repeats, and the answer."""
    times = []
    for _ in range(repeats):
        time.sleep(0.15)  # lets BLAS threads from the last call stop spinning
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return np.median(times), answer


def rmse(predicted, actual):
    return np.sqrt(np.mean((predicted - actual) ** 2))


def _memory(field):
    status = Path("/proc/self/status")
    if not status.exists():  # peaks are read from Linux alone
        return np.nan
    return 1024 * next(int(line.split()[1]) for line in status.read_text().splitlines() if line.startswith(field))


def peak_memory():
    return _memory("VmHWM")


def weighed(work, repeats=1):
    """Seconds, the most memory that the work added, and the answer. For use in a fresh process."""
    before = _memory("VmRSS")
    seconds, answer = timed(work)
    added = peak_memory() - before
    return timed(work, repeats)[0] if repeats > 1 else seconds, added, answer


def in_fresh_process(function, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KRR_GUI_HOME"] = folder
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(function, *arguments).result()


def line(work, measured):
    print(f"| {work} | {measured} |", flush=True)


def faster(work, ours, theirs, more=""):
    line(work, f"{theirs / ours:.1f}x as fast ({ours:.3g} s against {theirs:.3g} s){more}")


def slower(work, ours, theirs):
    line(work, f"{ours / theirs:.2f}x the time ({ours:.3g} s against {theirs:.3g} s)")

"""Dragging the profiler, and explaining a prediction."""

import itertools
import math
import statistics

import numpy as np
from explore import bare_redraw
from measure import faster, in_fresh_process, rmse, slower, synthetic, timed
from window import Bench

import krr_gui


def _drag():
    bench = Bench()
    bench.open(*synthetic(2500, 10))
    for action in ("train", "view_predict"):
        bench.press(action)
    view = bench.window.tabs.current.curves[0]
    ours = statistics.median(bench.run(lambda x=x: view.dragged.emit(x)) for x in np.linspace(-1, 1, 40))
    times = ours, bare_redraw(bench)
    bench.window.close()
    return times


def profiler():
    slower("Profiler drag to repainted plots, 2,000 x 10, against a bare redraw", *in_fresh_process(_drag))


def _by_every_coalition(model, X, row):
    count = len(row)
    parts = np.zeros(len(row))
    shares = [1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0]
    for chosen in map(np.array, itertools.product([False, True], repeat=count)):
        size = chosen.sum()
        parts += model.predict(np.where(chosen, row, X)).mean() * np.where(chosen, shares[size - 1], -shares[size])
    return parts


def explaining():
    """The peer calls our own `predict`, and gets the quickest of its settings that is as accurate."""
    import shap

    X, y = synthetic(2000, 10)
    model = krr_gui.fit(X, y)
    rows = X[:8]
    exact = np.array([_by_every_coalition(model, X, row) for row in rows])
    ours, (parts, _) = timed(lambda: model.explain(rows), 3)
    error = rmse(parts, exact)
    tried = []
    for size, coalitions in itertools.product((250, 500, 1000, 2000), (32, 64, 128, 256, 512)):
        if tried and size * coalitions >= min(tried)[0]:
            continue
        np.random.seed(0)
        peer = shap.KernelExplainer(model.predict, shap.sample(X, size))
        seconds, found = timed(
            lambda peer=peer, count=coalitions: peer.shap_values(rows, nsamples=count, l1_reg=0, silent=True)
        )
        if rmse(found, exact) <= error:
            tried.append((size * coalitions, seconds))
    faster("Explaining a row, 2,000 x 10, against KernelExplainer", ours / 8, min(tried)[1] / 8, f"; error {error:.2g}")

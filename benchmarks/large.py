"""Default fits of up to a million rows, the product that they rest on, and Auto-tune on a large table."""

import time

import numpy as np
from measure import faster, in_fresh_process, line, peak_memory, rmse, timed

import krr_gui
from krr_gui.core.kernels.families import RBF
from krr_gui.core.solvers import iterated


def intricate(rows, seed=0):
    """More rows keep helping, as they do with real tables."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 8))
    truth = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 2 + np.cos(X[:, 3] + X[:, 4] * X[:, 5])
    return X, truth + 0.1 * random.normal(size=rows)


def _default_fit(rows, finer=1):
    X, y = intricate(rows)
    Z, z = intricate(10_000, 1)
    krr_gui.fit(X[:5000], y[:5000])
    iterated.FINE /= finer
    seconds, model = timed(lambda: krr_gui.fit(X, y))
    return seconds, peak_memory(), rmse(model.predict(Z), z)


def peer_fit():
    from sklearn.kernel_ridge import KernelRidge

    return timed(lambda: KernelRidge(kernel="rbf", alpha=0.01).fit(*intricate(20_000)))[0]


def growing():
    for rows in (10_000, 20_000, 40_000, 100_000, 300_000, 1_000_000):
        seconds, memory, error = in_fresh_process(_default_fit, rows)
        measured = f"test RMSE {error:.4f}, {seconds:.0f} s, {memory / 1e9:.1f} GB"
        if rows == 100_000:
            measured += f"; {error / in_fresh_process(_default_fit, rows, 30)[2]:.4f}x the RMSE when solved 30 times as"
            measured += f" finely; {seconds / in_fresh_process(peer_fit):.2f}x the time of KernelRidge on 20,000 rows"
        line(f"Default fit, {rows:,} rows", measured)


def product():
    from pykeops.numpy import LazyTensor

    X, w = intricate(40_000)
    for real in (np.float32, np.float64):
        points = X.astype(real)
        weights = w.astype(real)[:, None]
        peer = (-((LazyTensor(points[:, None]) - LazyTensor(points[None])) ** 2).sum(-1) / 8).exp()
        (theirs, a), (ours, b) = (
            timed(work, 3)
            for work in (
                lambda peer=peer, weights=weights: peer @ weights,
                lambda real=real: RBF(1 / 8).basis(X, len(X)).times(w, single=real is np.float32),
            )
        )
        gap = np.abs(a.ravel() - b).max() / np.abs(b).max()
        faster(f"K @ w, 40,000 rows in {real.__name__}, against KeOps", ours, theirs, f", answers within {gap:.0e}")


def _watch_tuning(path):
    from catboost import CatBoostRegressor
    from window import Bench

    from krr_gui.study.selection import Split

    bench = Bench()
    shown = []
    session = bench.session
    bench.run(lambda: bench.window.open_file(path))
    roles = ("target", *["input"] * 9)
    bench.run(lambda: session.workspace.select(roles=roles, split=Split("random", 0.1)))
    data = session.workspace.study.dataset
    theirs, peer = timed(lambda: CatBoostRegressor(silent=True, allow_writing_files=False).fit(data.X, data.y))
    began = time.perf_counter()
    their_error = rmse(peer.predict(data.X_test), data.y_test)
    session.stage.changed.connect(
        lambda: session.stage.run and shown.append((time.perf_counter() - began, session.stage.run))
    )
    seconds = bench.press("tune")
    first = next(at for at, run in shown if rmse(run.model.predict(data.X_test), data.y_test) < their_error)
    ratio = session.runs.current.result.test.rmse / their_error
    bench.window.close()
    return f"{ratio:.3f}x CatBoost's RMSE in {seconds / theirs:.0f}x its time; ahead at {first / theirs:.1f}x"


def casp(path):
    line("Auto-tune in the window, 90% of CASP.csv", in_fresh_process(_watch_tuning, path))

"""Fitting and predicting, against scikit-learn and numpy."""

import itertools

import numpy as np
from measure import DATA, PLAIN, faster, in_fresh_process, rmse, slower, synthetic, timed, weighed

import krr_gui
from krr_gui.core import pipeline
from krr_gui.core.monitor import Monitor
from krr_gui.study.arrays import as_dataset

CASES = (8, 1e-2), (500, 1e-2), (8, 1e-7)  # inputs and ridge


class WithCurves(Monitor):
    wants_curves = True


def with_test_rows(X, y, Z, z):
    from dataclasses import replace

    return replace(as_dataset(X, y), X_test=Z, y_test=z)


def sgd():
    from sklearn.metrics.pairwise import rbf_kernel

    train, test = (
        np.loadtxt(DATA / name, delimiter=",") for name in ("synthetic_train_200.txt", "synthetic_test_40.txt")
    )
    X = train[:, :5]
    y = train[:, 5]

    def numpy_loop():
        K = rbf_kernel(X, gamma=0.3)
        random = np.random.default_rng(0)
        w = random.uniform(-0.1, 0.1, 200)
        for _ in range(2000):
            for i in random.permutation(200):
                w[i] -= 0.05 * (K[i] @ w - y[i])
            w *= 1 - 1e-5

    def ours(data, **settings):
        return timed(
            lambda: pipeline.train(
                data, krr_gui.Settings(solver="sgd", decay=1e-5, batch=1, **settings, **PLAIN), WithCurves()
            ),
            3,
        )[0]

    demo = with_test_rows(X, y, test[:, :5], test[:, 5])
    faster(
        "Demo, 2,000 epochs with curves, against a numpy loop",
        ours(demo, gamma=0.3, epochs=2000),
        timed(numpy_loop, 3)[0],
    )
    large = with_test_rows(*synthetic(10_000, 8), *synthetic(2500, 8, 1))
    epoch = (ours(large, epochs=105, gamma=1 / 8) - ours(large, epochs=5, gamma=1 / 8)) / 100
    K = rbf_kernel(large.X).astype(np.float32)
    w = large.y.astype(np.float32)  # as SGD holds a kernel of this size
    slower("One epoch of SGD by single rows, 10,000 rows, against K @ w in float32", epoch, timed(lambda: K @ w, 11)[0])


def _fit(library, rows, inputs, ridge):
    from sklearn.kernel_ridge import KernelRidge
    from threadpoolctl import threadpool_limits

    def fit(X, y):
        if library == "ours":
            return krr_gui.fit(X, y, solver="closed-form", gamma=1 / inputs, ridge=ridge, **PLAIN)
        return KernelRidge(kernel="rbf", gamma=1 / inputs, alpha=ridge).fit(X, y)

    X, y = synthetic(rows, inputs)
    fit(X[:5000], y[:5000])  # loads any compiled code
    if library == "theirs on one thread":
        threadpool_limits(1)
    seconds, memory, model = weighed(lambda: fit(X, y), 15 if rows <= 2000 else 3 if rows <= 5000 else 1)
    return seconds, memory, model.predict(synthetic(200, inputs, 1)[0])


def _compare_fits(rows, inputs, ridge):
    (ours, our_memory, a), (theirs, their_memory, b) = (
        in_fresh_process(_fit, who, rows, inputs, ridge) for who in ("ours", "theirs")
    )
    if rows <= 2000:  # numpy's and scipy's threads can hold each other up
        theirs = min(theirs, in_fresh_process(_fit, "theirs on one thread", rows, inputs, ridge)[0])
    more = f", {our_memory / their_memory:.2f}x the memory, answers within {np.abs(a - b).max():.0e}"
    faster(f"Closed form, {rows:,} rows, {inputs} inputs, ridge {ridge:g}", ours, theirs, more)


def closed_form():
    for rows in (1000, 2000, 5000, 10_000):
        for inputs, ridge in CASES:
            _compare_fits(rows, inputs, ridge)


def largest():
    for inputs, ridge in CASES:
        _compare_fits(20_000, inputs, ridge)


def _predict(library, kernel, inputs):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern
    from sklearn.kernel_ridge import KernelRidge

    X, y = synthetic(3000, inputs)
    Z = synthetic(30_000 if inputs < 100 else 10_000, inputs, 1)[0]
    if library == "ours":
        model = krr_gui.fit(X, y, kernel=kernel, gamma=1 / inputs, ridge=0.01, **PLAIN)
    elif kernel == "matern":
        model = GaussianProcessRegressor(Matern((inputs / 2) ** 0.5), alpha=0.01, optimizer=None).fit(X, y)
    else:
        model = KernelRidge(kernel=kernel, gamma=1 / inputs, alpha=0.01).fit(X, y)
    model.predict(Z[:8000])
    return weighed(lambda: model.predict(Z), 5)


def prediction():
    for kernel, inputs in [*itertools.product(("rbf", "laplacian", "matern", "poly"), (8, 20)), ("rbf", 500)]:
        (ours, memory, a), (theirs, their_memory, b) = (
            in_fresh_process(_predict, who, kernel, inputs) for who in ("ours", "theirs")
        )
        more = f", {memory / 1e6:.0f} MB against {their_memory / 1e6:.0f} MB, answers within {np.abs(a - b).max():.0e}"
        faster(f"Prediction, {kernel}, {inputs} inputs", ours, theirs, more)


def nystrom():
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    X, y = synthetic(200_000, 8)
    Z, z = synthetic(20_000, 8, 1)
    krr_gui.fit(X[:500], y[:500])
    ours, model = timed(
        lambda: krr_gui.fit(X, y, solver="nystrom", centers=2000, gamma=0.05, ridge=0.01, preprocess="none")
    )
    theirs, peer = timed(
        lambda: make_pipeline(Nystroem(gamma=0.05, n_components=2000, random_state=0), Ridge(0.01)).fit(X, y)
    )
    errors = [rmse(each.predict(Z), z) for each in (model, peer)]
    faster("Nystrom, 200,000 rows, 2,000 centres", ours, theirs, f", {errors[0] / errors[1]:.3f}x test RMSE")

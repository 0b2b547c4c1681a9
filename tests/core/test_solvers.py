from dataclasses import replace

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import KERNEL_CASES, PLAIN, Watcher, dataset, demo, sample
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import mean_squared_error

import krr_gui
from krr_gui import KrrError, Settings
from krr_gui.core import cost, pipeline
from krr_gui.core.kernels.families import KERNELS
from krr_gui.core.planning import choose_solver


def test_every_kernel_has_a_reference():
    assert {case["kernel"] for case in KERNEL_CASES.values()} == set(KERNELS) - {"tanimoto"}  # see test_parts


def made_kernel(name, scales=None):
    settings = Settings(gamma=0.7, **KERNEL_CASES[name])
    return settings.family(scales=scales, **{each: getattr(settings, each) for each in settings.family.parameters})


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("preprocess", ["none", "center", "standardize"])
@pytest.mark.parametrize("solver", ["closed-form", "sgd", "nystrom"])
@pytest.mark.parametrize("kernel", KERNEL_CASES)
def test_every_kernel_and_solver_matches_the_reference(kernel, solver, preprocess, intercept):
    X, y = sample(47)
    Z, _ = sample(20, seed=1)
    X = X * [1, 2, 0.5] + 1
    Z = Z * [1, 2, 0.5] + 1
    common = {"gamma": 0.3, "preprocess": preprocess, "intercept": intercept, **KERNEL_CASES[kernel]}
    own = {"decay": 1e-2, "learning_rate": 0.3, "epochs": 12} if solver == "sgd" else {"ridge": 0.05}
    expected = (reference.sgd if solver == "sgd" else reference.closed_form)(X, y, Z, **own, **common)
    model = krr_gui.fit(X, y, solver=solver, **own, **common)  # with every row a centre, Nystrom is exact
    assert_allclose(model.predict(Z), expected, atol=2e-4 if solver == "nystrom" else 1e-9)


@given(st.integers(2, 40), st.integers(1, 50), st.floats(1e-3, 100), st.booleans(), st.integers(0, 99))
def test_primal_and_dual_agree(rows, inputs, ridge, intercept, seed):
    X, y = sample(rows, inputs, seed)
    primal, dual = (
        krr_gui.fit(X, y, kernel="linear", form=form, ridge=ridge, intercept=intercept) for form in ("primal", "dual")
    )
    assert_allclose(primal.slopes, dual.slopes, atol=1e-7)
    assert_allclose(primal.weights, dual.weights, atol=1e-6 * np.abs(dual.weights).max() + 1e-9)
    assert primal.bias == pytest.approx(dual.bias, abs=1e-7)
    assert krr_gui.fit(X, y, kernel="linear", ridge=1).settings.form == ("primal" if inputs < rows else "dual")


@pytest.mark.parametrize(("rows", "ridge"), [(333, 1e-3), (1100, 1e-3), (3100, 1e-2), (3100, 1e-6)])
def test_blocked_and_mixed_precision_factors_match_scikit_learn(rows, ridge):
    X, y = sample(rows, 6)
    expected = KernelRidge(kernel="rbf", gamma=0.2, alpha=ridge).fit(X, y).predict(X[:99] + 0.1)
    assert_allclose(krr_gui.fit(X, y, gamma=0.2, ridge=ridge, **PLAIN).predict(X[:99] + 0.1), expected, atol=1e-6)


@pytest.mark.parametrize("unit", [1, 1e-60, 1e60])
def test_mixed_precision_has_an_intercept_in_any_units(unit, monkeypatch):
    monkeypatch.setattr("krr_gui.core.cost.LEAST_FLOAT32_ROWS", 100)
    X, y = sample(700)
    got = krr_gui.fit(X, y * unit, gamma=0.3, ridge=1e-2).predict(X[:50] + 0.1) / unit
    assert_allclose(got, reference.closed_form(X, y, X[:50] + 0.1, 1e-2, gamma=0.3), atol=1e-8)


@pytest.mark.parametrize("settings", [{"gamma": 0.3}, {"kernel": "linear"}])
def test_closed_form_curves_are_the_models_of_the_rows_used(settings):
    X, y, Z, z = demo()
    result = pipeline.train(dataset(X, y, Z, z), Settings(ridge=0.01, preprocess="none", **settings), Watcher())
    order = np.random.default_rng(0).permutation(200)
    assert result.history.steps[-1] == 200
    for used, train_mse, accuracy, test_mse, _ in result.history.points[::4]:
        rows = order[: int(used)]
        predicted = reference.closed_form(
            X[rows], y[rows], np.vstack([Z, X[rows]]), 0.01, preprocess="none", **settings
        )
        assert accuracy == pytest.approx(np.mean(np.abs(predicted[40:] - y[rows]) < 0.1 * y[rows]))
        assert test_mse == pytest.approx(mean_squared_error(z, predicted[:40]), rel=1e-6)
        assert train_mse == pytest.approx(mean_squared_error(y[rows], predicted[40:]), rel=1e-6)


def test_continuing_equals_one_long_run():
    data = dataset(*demo())
    settings = Settings(solver="sgd", epochs=70)
    first = pipeline.train(data, replace(settings, epochs=30), Watcher())
    both = pipeline.continue_sgd(first, settings, Watcher())
    whole = pipeline.train(data, settings, Watcher())
    assert_allclose(both.model.weights, whole.model.weights, atol=1e-12)
    assert_allclose(both.history.points, whole.history.points)
    assert len(first.history.steps) == 30


@pytest.mark.parametrize("rate", [3.5, 9, 1e200])
def test_divergence_is_explained_and_never_shows_nan(rate):
    watcher = Watcher()
    with pytest.raises(KrrError, match="learning rate below 2"):
        pipeline.train(dataset(*demo()), Settings(solver="sgd", learning_rate=rate), watcher)
    assert all(np.isfinite(result.history.points).all() for result in watcher.published)


@pytest.mark.parametrize("kernel", KERNEL_CASES)
def test_a_rate_just_below_two_is_stable(kernel):
    X, y = sample(60)
    settings = {"gamma": 1e-3, "decay": 0, "learning_rate": 1.9, "epochs": 300, **KERNEL_CASES[kernel], **PLAIN}
    predicted = krr_gui.fit(X * 30, y, solver="sgd", **settings).predict(X * 30)
    assert_allclose(predicted, reference.sgd(X * 30, y, X * 30, **settings), atol=1e-5)
    assert np.abs(predicted - y).max() < 10 * np.abs(y).max()


@pytest.mark.parametrize(
    "settings",
    [{"gamma": 0.01}, {"kernel": "matern", "gamma": 0.01}, {"kernel": "linear"}, {"kernel": "linear", "form": "dual"}],
)
def test_timestamps_lose_no_accuracy(settings):
    t = np.arange(300.0)[:, None]
    near, far = (
        krr_gui.fit(t + shift, np.sin(t[:, 0] / 10), ridge=1e-3, preprocess="none", **settings) for shift in (0, 1.7e9)
    )
    assert_allclose(far.predict(t + 1.7e9), near.predict(t), atol=1e-6)


def test_distant_clusters_lose_no_accuracy():
    t = np.linspace(0, 5, 40)[:, None]
    model = krr_gui.fit(np.vstack([t, t + 1e7]), np.tile(np.sin(t[:, 0]), 2), gamma=1, ridge=1e-3, **PLAIN)
    assert_allclose(model.predict(t), reference.closed_form(t, np.sin(t[:, 0]), t, 1e-3, **PLAIN), atol=1e-7)


@pytest.mark.parametrize("solver", ["closed-form", "sgd", "nystrom"])
def test_constant_columns_and_targets(solver):
    X, y = sample(50)
    padded = np.column_stack([X, np.full(50, 0.1)])
    assert_allclose(
        krr_gui.fit(padded, y, solver=solver).predict(padded), krr_gui.fit(X, y, solver=solver).predict(X), atol=1e-4
    )
    assert_allclose(krr_gui.fit(X, np.full(50, 7.0), solver=solver).predict(X), 7, atol=1e-2)
    assert_allclose(krr_gui.fit(padded[:, 3:], y, solver=solver).predict(padded[:, 3:]), y.mean(), atol=1e-6)


def test_a_singular_system_is_named_or_solved():
    X, y = sample(30)
    with pytest.raises(KrrError, match=r"singular.*Raise the ridge"):
        krr_gui.fit(np.vstack([X, X]), np.concatenate([y, y + 1]), ridge=0)
    twice = np.hstack([X, X])
    expected = reference.closed_form(X, y, X, 1e-7, kernel="linear")
    assert_allclose(krr_gui.fit(twice, y, kernel="linear", ridge=0).predict(twice), expected, atol=1e-5)


def test_an_overflowing_kernel_is_named():
    X, y = sample(20)
    with pytest.raises(KrrError, match="overflow"):
        krr_gui.fit(X * 1e30, y, kernel="poly", gamma=1, degree=9, **PLAIN)


def test_a_fit_too_big_for_memory_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr(cost, "spare_memory", lambda: 3e8)
    with pytest.raises(KrrError, match=r"needs [\d.]+ GB of memory.*Nystrom"):
        krr_gui.fit(*sample(11_000))


def test_defaults():
    X, y = sample(120, 4)
    used = krr_gui.fit(X * 7, y).settings
    assert (used.kernel, used.solver, used.intercept) == ("rbf", "closed-form", True)
    assert choose_solver(Settings(), 200_000, 8).solver == "closed-form"
    assert choose_solver(Settings(kernel="linear"), 200_000, 8).form == "primal"


def test_repeated_rows_do_not_fool_the_default_ridge():
    X, y = sample(150, noise=0.6)
    assert krr_gui.fit(np.vstack([X, X]), np.tile(y, 2)).settings.ridge == krr_gui.fit(X, y).settings.ridge


def test_test_rows_never_influence_the_model():
    X, y, Z, z = demo()
    one, other = (pipeline.train(dataset(X, y, Z * k, z * k), Settings(), Watcher()).model for k in (1, 50))
    assert_array_equal(one.weights, other.weights)
    assert_array_equal(one.forecast(Z).high, other.forecast(Z).high)


@pytest.mark.parametrize("intercept", [False, True])
def test_nystrom_solves_its_objective_and_comes_near_the_closed_form(intercept):
    X, y = sample(4000)
    Z, z = sample(500, seed=1)
    settings = Settings(solver="nystrom", centers=150, gamma=0.4, ridge=0.05, preprocess="none", intercept=intercept)
    result = pipeline.train(dataset(X, y, Z, z), settings, watcher := Watcher())
    centers = result.model.centers
    features = np.column_stack([reference.kernel_matrix(X, centers, gamma=0.4), np.full(4000, float(intercept))])
    penalty = (
        np.pad(np.linalg.cholesky(reference.kernel_matrix(centers, centers, gamma=0.4)).T, ((0, 0), (0, 1))) * 0.05**0.5
    )
    best = np.linalg.lstsq(np.vstack([features, penalty]), np.pad(y, (0, 150)))[0]
    assert_allclose(result.fitted, features @ best, atol=1e-4)
    assert np.median(np.abs(result.predicted - z)) < 0.1
    assert len(watcher.published) > 5
    assert_array_equal(pipeline.fit(dataset(X, y), settings).weights, result.model.weights)
    stopped = pipeline.train(dataset(X, y, Z, z), settings, Watcher(stop_at=0.3))
    assert not stopped.complete
    assert np.median(np.abs(stopped.predicted - z)) < 0.11


@pytest.mark.parametrize(
    "bad",
    [
        {"gamma": 0},
        {"ridge": -1},
        {"epochs": 2.5},
        {"kernel": "cubic"},
        {"decay": 2},
        {"gamma": float("nan")},
        {"alpha": 1},
        {"scales": [1]},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(KrrError, match=next(iter(bad))):
        krr_gui.fit(*sample(10), **bad)

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from reference import DATA, KERNEL_CASES, Watcher, dataset, sample
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

import krr_gui
from krr_gui import Part, Settings
from krr_gui.core import pipeline
from krr_gui.core.analysis.diagnosis import diagnose
from krr_gui.core.evidence.likelihood import Form, Surface
from krr_gui.core.kernels.families import Linear
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.tuning.search import tune
from krr_gui.core.validation.samples import distinct_sample
from krr_gui.core.validation.spectrum import Spectrum


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("kernel", list(KERNEL_CASES)[:5])
def test_the_likelihood_gradient_matches_finite_differences_and_its_settings_give_its_residuals(kernel, intercept):
    parts = ["linear", "additive", Part("smooth", (1, 2), 0.5), Part("periodic", (0,), period=2, fade=0.3)]
    settings = Settings(intercept=intercept, parts=parts, power=0.5, **KERNEL_CASES[kernel])
    X, y = sample(130)
    surface = Surface(Form(settings, scaled=True), dataset(X, y), np.arange(130))
    at = surface.centre + np.random.default_rng(0).normal(0, 0.5, len(surface.centre))
    expected = [
        (surface.at(at + step).negative_log_likelihood - surface.at(at - step).negative_log_likelihood) / 2e-3
        for step in 1e-3 * np.eye(len(at))
    ]
    point = surface.at(at)
    assert_allclose(point.gradient, expected, atol=2e-3)
    held = pipeline.train(dataset(X, y), surface.settings_at(point)).checks.held_out(UNWATCHED)
    assert_allclose(held.residuals, surface.target.residuals(y, surface.unit * point.residuals), atol=0.01)


def test_the_likelihood_is_that_of_a_gaussian_process():
    X, y = sample(30)
    X = X / X.std(axis=0)
    y = y / y.max()
    K = (RBF((2 * 0.3 * np.exp([0.4, 0, -1])) ** -0.5) + WhiteKernel(0.1))(X)
    expected = (30 * np.log(y @ np.linalg.solve(K, y) / 30) + np.linalg.slogdet(K)[1]) / 2
    surface = Surface(Form(Settings(intercept=False), scaled=True), dataset(X, y), np.arange(30))
    assert surface.at(np.array([*np.log([0.1, 0.9]), 0.4, 0, -1])).negative_log_likelihood == pytest.approx(expected)


@pytest.mark.parametrize("intercept", [False, True])
def test_the_linear_kernels_thin_spectrum_equals_the_full_one(intercept):
    X, y = sample(50)
    ridges = np.array([1e-3, 1, 100])
    thin = Spectrum.of(Linear(), X, y, intercept)
    full = Spectrum.of_kernel(X @ X.T, y, intercept)
    assert_allclose(thin.left_out(ridges), full.left_out(ridges), atol=1e-7)


def test_it_beats_grid_search_by_finding_the_inputs_that_matter():
    X, y = sample(450, 8)
    Z, z = sample(500, 8, seed=1)
    model = krr_gui.tune(X, y)
    grid = GridSearchCV(
        KernelRidge(kernel="rbf"), {"gamma": [0.01, 0.03, 0.1, 0.3], "alpha": [1e-3, 1e-2, 0.1, 1]}
    ).fit(X, y - y.mean())
    assert rmse(model, Z, z) < 0.4 * rmse(grid, Z, z - y.mean())
    scales = model._trained.kernel.scales
    assert min(scales[0], scales[-1]) > 3 * max(scales[1:-1])


@pytest.mark.parametrize(("rows", "inputs"), [(120, 40), (60, 300)])
def test_small_noisy_correlated_sets_get_no_free_scales(rows, inputs):
    ratios = []
    for random in map(np.random.default_rng, range(6)):
        hidden = random.normal(size=(rows + 600, 4))
        X = hidden @ random.normal(size=(4, inputs)) + 0.7 * random.normal(size=(len(hidden), inputs))
        y = hidden[:, 0] + random.normal(size=len(hidden))
        tuned = krr_gui.tune(X[:rows], y[:rows])
        linear = krr_gui.fit(X[:rows], y[:rows], kernel="linear")
        assert tuned.settings.scales is None
        ratios.append(rmse(tuned, X[rows:], y[rows:]) / rmse(linear, X[rows:], y[rows:]))
    assert np.mean(ratios) < 1.04


def test_a_linear_truth_gets_the_linear_kernel():
    X, _ = sample(200, 5)
    assert krr_gui.tune(X, X @ [1, 2, 0, -1, 3] + np.random.default_rng(5).normal(size=200)).settings.kernel == "linear"


def test_repeated_rows_fool_neither_the_search_nor_the_intervals():
    X, y = sample(200, noise=0.7)
    Z, z = sample(2000, noise=0.7, seed=1)
    once = krr_gui.tune(X, y)
    twice = krr_gui.tune(np.vstack([X, X]), np.tile(y, 2))
    assert rmse(twice, Z, z) < 1.05 * rmse(once, Z, z)
    low, high = krr_gui.fit(np.vstack([X, X]), np.tile(y, 2), gamma=1, ridge=1e-3).interval(Z)
    assert np.mean((low <= z) & (z <= high)) > 0.84


@pytest.mark.parametrize(
    "fixed",
    [
        {"kernel": "laplacian"},
        {"kernel": "poly", "degree": 2},
        {"gamma": 0.2},
        {"ridge": 0.5},
        {"solver": "nystrom", "centers": 30},
    ],
)
def test_given_settings_stay_fixed(fixed):
    used = krr_gui.tune(*sample(80), **fixed).settings
    assert {name: getattr(used, name) for name in fixed} == fixed


@pytest.mark.parametrize("y", [[1, 3, 5], [1, 3, 5, 7, 9], [5] * 20])
def test_tiny_and_constant_data(y):
    X = np.arange(len(y))
    assert_allclose(krr_gui.tune(X, y).predict(X), y, atol=0.01)


def test_sgd_gets_its_four_settings(report):
    told = report(
        DATA / "synthetic_train_200.txt", "--test", DATA / "synthetic_test_40.txt", "--solver", "sgd", "--tune"
    )
    assert told["settings"]["solver"] == "sgd"
    assert told["settings"]["decay"] != 1e-5
    assert told["test"]["mse"] < 2e-4


def test_a_stop_keeps_the_best_so_far():
    watcher = Watcher(stop_at=0.05)
    assert tune(dataset(*sample(500)), Settings(), watcher) == watcher.published[-1].best.settings
    assert len(watcher.published) == 1


@pytest.mark.parametrize(
    "settings",
    [{"gamma": 0.3}, {"gamma": 0.3, "intercept": False}, {"kernel": "linear"}, {"solver": "nystrom", "gamma": 0.3}],
)
@pytest.mark.parametrize("most_left_out", [3000, 20])
@pytest.mark.parametrize("copies", [0, 15])
def test_held_out_residuals_match_refits(settings, most_left_out, copies, monkeypatch):
    monkeypatch.setattr("krr_gui.core.validation.samples.MOST_LEFT_OUT_ROWS", most_left_out)
    X, y = sample(60)
    X[:copies] = X[30 : 30 + copies]
    y[:copies] = y[30 : 30 + copies]
    data = dataset(X, y)
    held = pipeline.train(data, Settings(ridge=0.1, preprocess="none", **settings)).checks.held_out(UNWATCHED)
    kernel = {name: value for name, value in settings.items() if name != "solver"}
    if most_left_out == 20:
        trained_on = [np.setdiff1d(np.arange(60), held.rows)] * len(held.rows)
    elif "solver" in settings:
        rows = distinct_sample(data, 60, 0)
        trained_on = [rows[rest] for rest, fold in data.scheme.folds(rows, 5).splits() for _ in fold]
    else:
        counted = np.arange(60) >= copies if "kernel" in settings else True  # the primal counts a repeated row once
        trained_on = [np.flatnonzero((y != y[row]) & counted) for row in held.rows]
    assert len(held.rows) >= 9
    assert held.method == (
        "held back" if most_left_out == 20 else "5-fold" if "solver" in settings else "leave-one-out"
    )
    for row, residual, rest in zip(held.rows, held.residuals, trained_on, strict=True):
        assert y[row] not in y[rest]
        predicted = reference.closed_form(X[rest], y[rest], X[[row]], 0.1, preprocess="none", **kernel)[0]
        assert residual == pytest.approx(y[row] - predicted, abs=1e-3)


@pytest.mark.parametrize(
    "settings", [{}, {"kernel": "linear"}, {"solver": "sgd", "epochs": 100}, {"solver": "nystrom", "centers": 80}]
)
def test_intervals_cover_their_level_and_widen_away_from_the_data(settings):
    X, y = sample(900, noise=0.3)
    Z, z = sample(3000, noise=0.3, seed=1)
    model = krr_gui.fit(X, y, **settings)
    for level in (0.5, 0.9):
        low, high = model.interval(Z, level)
        assert np.mean((low <= z) & (z <= high)) == pytest.approx(level, abs=0.045)
    low, high = model.interval([[0, 0, 0], [5, 0, 0], [12, 0, 0]])
    assert (np.diff(high - low) > 0).all()
    assert list(model._trained.forecast(np.array([[0.0, 0, 0], [12, 0, 0], [2.8, -2.8, 2.8]])).outside) == [
        False,
        True,
        True,
    ]


def test_the_diagnosis():
    X, y = sample(300, 4)
    Z, z = sample(60, 4, seed=1)
    z[7] += 9
    found = diagnose(pipeline.train(dataset(X, y, Z, z), Settings()), {}, UNWATCHED)
    worst = found.worst[0]
    assert (worst.place, worst.test) == (7, True)
    assert list(worst.similar) == list(np.argsort((((X - Z[7]) / X.std(axis=0)) ** 2).sum(axis=1))[:3])
    assert {each.inputs for each in found.importance[:2]} == {(0,), (3,)}
    assert found.mean_rmse == pytest.approx(y.std() * 300 / 299)
    assert found.linear_rmse == pytest.approx(krr_gui.fit(X, y, kernel="linear").validation.rmse)


@pytest.mark.parametrize("seed", range(8))
def test_a_target_that_is_a_sum_of_its_inputs_is_tuned(seed):
    X = np.random.default_rng(seed).poisson(3, (30 + 20 * seed, 2 + seed % 3)).astype(float)
    model = krr_gui.tune(X[5:], 6 + X[5:, 0] + X[5:, 1])
    assert model.predict(X[:5]) == pytest.approx(6 + X[:5, 0] + X[:5, 1], abs=1e-3)

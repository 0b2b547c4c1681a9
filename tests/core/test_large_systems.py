"""The ways of solving large dual systems, made to apply to small ones."""

import gc
import multiprocessing
from dataclasses import replace

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import KERNEL_CASES, Watcher, dataset, sample
from scipy.spatial import KDTree

import krr_gui
from krr_gui import Settings
from krr_gui.core import cost, pipeline
from krr_gui.core.analysis.diagnosis import diagnose
from krr_gui.core.kernels import kernel as kernel_module
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.numerics import parallel
from krr_gui.core.numerics.triangle import Triangle, blocks_of
from krr_gui.core.solvers.factored import Factored
from krr_gui.core.solvers.iterated import Iterated
from krr_gui.core.solvers.system import System
from krr_gui.core.validation.samples import dense_sample, fitting_order

WAYS = {  # inputs, and the settings that lead each way
    "fused steps": (2, {"gamma": 0.5, "ridge": 0.01}),
    "kept steps": (200, {"gamma": 0.005, "ridge": 0.01}),
    "float64": (5, {"gamma": 0.3, "ridge": 1e-6}),
}


@pytest.fixture
def ways(monkeypatch):
    """Records what gave each answer."""
    monkeypatch.setattr(cost, "LEAST_FLOAT32_ROWS", 125)
    monkeypatch.setattr(cost, "LEAST_ITERATED_ROWS", 500)
    monkeypatch.setattr(kernel_module, "WORTH_COMPILING", 5e5)
    monkeypatch.setattr("krr_gui.core.validation.samples.MOST_LEFT_OUT_ROWS", 500)
    monkeypatch.setattr(cost, "worthwhile_steps", lambda *_: 400)
    found = []
    iterated = Iterated.solve
    factored = Factored.solve

    def iterate(self):
        solution = iterated(self)
        found.append("fused steps" if self.system.basis.is_fused else "kept steps")
        return solution

    def factor(self):
        solution = factored(self)
        found.append("float64" if self.exact else "float32")
        return solution

    monkeypatch.setattr(Iterated, "solve", iterate)
    monkeypatch.setattr(Factored, "solve", factor)
    return found


def order(result):
    return fitting_order(result.dataset, 0).rows


def train(way, monitor=UNWATCHED):
    inputs, settings = WAYS[way]
    X, y = sample(900, inputs)
    Z, z = sample(40, inputs, 1)

    def refit(rows, at):
        return reference.closed_form(X[rows], y[rows], at, preprocess="none", **settings)

    return pipeline.train(dataset(X, y, Z, z), Settings(preprocess="none", **settings), monitor), refit


@given(st.integers(1, 1700), st.floats(0, 1))
def test_a_triangle_acts_as_its_symmetric_matrix(rows, share):
    random = np.random.default_rng(rows)
    matrix = np.add.outer(*[random.normal(size=rows)] * 2) ** 2
    triangle = Triangle(blocks_of(rows), np.float64)
    for block, panel in triangle.covering(rows):
        panel[:] = matrix[block, : block.stop]
    size = max(1, round(share * rows))
    vector = random.normal(size=size)
    assert_allclose(triangle.times(vector), matrix[:size, :size] @ vector, atol=1e-9)


@pytest.mark.parametrize("unit", [1, 1e-60, 1e60])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_gives_the_closed_form(way, intercept, unit, ways):
    inputs, settings = WAYS[way]
    X, y = sample(900, inputs)
    Z, _ = sample(40, inputs, 1)
    predicted = krr_gui.fit(X, y * unit, intercept=intercept, **settings).predict(Z) / unit
    assert ways == [way]
    assert_allclose(predicted, reference.closed_form(X, y, Z, intercept=intercept, **settings), atol=1e-7)


@pytest.mark.parametrize("kernel", KERNEL_CASES)
def test_every_kernel_can_be_iterated(kernel, ways):
    X, y = sample(900, 60)
    settings = {"gamma": 0.01, "ridge": 1, **KERNEL_CASES[kernel]}
    model = krr_gui.fit(X, y, form="dual", **settings)
    assert ways == ["kept steps"]
    assert_allclose(model.predict(X[:40] + 0.1), reference.closed_form(X, y, X[:40] + 0.1, **settings), atol=1e-7)


@pytest.mark.parametrize("way", WAYS)
def test_curves_are_the_models_of_the_rows_used(way, ways):
    result, refit = train(way, watcher := Watcher())
    data = result.dataset
    assert ways == [way]
    assert result.complete
    assert result.history.steps[-1] == 900
    assert len(result.history.steps) >= 5
    assert watcher.published
    assert not any(partial.complete for partial in watcher.published)
    for used, train_mse, _, test_mse, _ in result.history.points:
        rows = order(result)[: int(used)]
        assert test_mse == pytest.approx(np.mean((refit(rows, data.X_test) - data.y_test) ** 2), rel=0.02)
        assert train_mse == pytest.approx(np.mean((refit(rows, data.X[rows]) - data.y[rows]) ** 2), rel=0.05)


@pytest.mark.parametrize("way", WAYS)
def test_held_back_residuals_match_a_refit_and_are_named_so(way, ways):
    result, refit = train(way)
    found = diagnose(result, {}, UNWATCHED)
    held = order(result)[750:]
    expected = result.dataset.y[held] - refit(order(result)[:750], result.dataset.X[held])
    assert found.validation.method == "held back"
    assert np.isnan(found.left_out[order(result)[:750]]).all()
    assert_allclose(found.left_out[held], expected, atol=0.1 * expected.std())


def test_rows_that_are_all_but_alike_still_get_their_held_back_residuals(ways):
    X, y = sample(900, 30)
    X[:150] = X[-150:] + 1e-6
    held = pipeline.train(dataset(X, y), Settings(gamma=0.03, ridge=1e-6, **reference.PLAIN)).checks.held_out(UNWATCHED)
    rest = np.delete(np.arange(900), held.rows)
    expected = y[held.rows] - reference.closed_form(X[rest], y[rest], X[held.rows], 1e-6, gamma=0.03, **reference.PLAIN)
    assert len(held.rows) == 150
    assert np.std(held.residuals - expected) < 0.03 * expected.std()


@pytest.mark.parametrize(
    ("rows", "copies", "ridge"), [(900, 150, 1e-4), (900, 450, 1e-4), (400, 60, 1e-9), (400, 200, 1e-9)]
)
def test_rounding_does_not_inflate_the_residuals_of_repeated_rows(rows, copies, ridge, ways, monkeypatch):
    monkeypatch.setattr(cost, "worthwhile_steps", lambda *_: 0)
    X, y = sample(rows, 8)
    X[:copies] = X[-copies:]
    y[:copies] = y[-copies:]
    settings = Settings(kernel="matern", gamma=0.1, ridge=ridge)
    held = pipeline.train(dataset(X, y), settings).checks.held_out(UNWATCHED)
    assert len(held.rows) > 50
    assert 0.2 < np.abs(held.residuals).mean() < 0.8
    assert np.abs(held.residuals).max() < 5


@pytest.mark.parametrize("stop_at", [0.3, 2])
@pytest.mark.parametrize("way", WAYS)
def test_the_matrices_are_freed_without_the_garbage_collector(way, stop_at, ways):
    gc.collect()
    gc.disable()  # as it is in the window
    try:
        result, _ = train(way, Watcher(stop_at))
        assert result.model
        assert not any(type(each) in (Triangle, System) for each in gc.get_objects())
    finally:
        gc.enable()


@pytest.mark.parametrize("stop_at", [0.01, 0.1, 0.3, 0.5])
@pytest.mark.parametrize("way", WAYS)
def test_stopping_keeps_the_model_of_the_rows_so_far(way, stop_at, ways):
    result, refit = train(way, Watcher(stop_at))
    used = result.model.weights != 0
    data = result.dataset
    assert ways == [way]
    assert not result.complete
    assert_allclose(result.predicted, refit(used, data.X_test), atol=0.03)
    assert np.isfinite(result.model.forecast(data.X_test).high).all()


def test_held_back_rows_have_no_copy_among_the_others(ways):
    X, y = sample(900, 2)
    X[:100] = X[100:200]
    y[:100] = y[100:200]
    held = pipeline.train(dataset(X, y), Settings(**WAYS["fused steps"][1])).checks.held_out(UNWATCHED)
    assert ways == ["fused steps"]
    assert len(held.rows) > 100
    assert not np.isin(y[held.rows], np.delete(y, held.rows)).any()


@pytest.mark.parametrize("steps", [2, 30])
def test_steps_that_prove_slow_give_way_to_the_factor(steps, ways, monkeypatch):
    monkeypatch.setattr(cost, "worthwhile_steps", lambda *_: steps)
    result, refit = train("kept steps", Watcher())
    assert ways == ["float32"]
    assert (np.diff(result.history.steps) > 0).all()
    assert_allclose(result.predicted, refit(order(result), result.dataset.X_test), atol=1e-7)


@pytest.mark.parametrize("ridge", [1e-2, 1e-5])
def test_beyond_any_factor_the_steps_end_where_no_prediction_would_change(ridge, ways, monkeypatch):
    monkeypatch.setattr(cost, "MOST_FACTORED_ROWS", 1000)
    X, y = sample(2500, 4)
    Z, z = sample(500, 4, 1)
    model = krr_gui.fit(X, y, gamma=0.25, ridge=ridge)
    exact = reference.closed_form(X, y, Z, ridge, gamma=0.25)
    assert ways == ["fused steps"]
    assert np.std(model.predict(Z) - z) == pytest.approx(np.std(exact - z), rel=0.015)


def test_rows_beyond_the_exact_ones_improve_the_model_and_it_says_so(ways, monkeypatch, command, tmp_path):
    monkeypatch.setattr(cost, "MOST_FACTORED_ROWS", 1000)
    monkeypatch.setattr(cost, "EXACT_ROWS", 1000)
    X, y = sample(8000, 2, noise=1)
    Z, z = sample(500, 2, 1, noise=0)
    settings = {"gamma": 0.5, "ridge": 1, "preprocess": "none"}
    result = pipeline.train(dataset(X, y, Z, z), Settings(**settings), Watcher())
    used = result.model.weights != 0
    alone = reference.closed_form(X[used], y[used], Z, **settings)
    assert used.sum() == int(1000 * 8**0.15)
    assert result.complete
    assert result.history.steps[-1] == 8000
    assert result.test.rmse < 0.7 * np.std(alone - z)
    assert_allclose(result.fitted, result.model.predict(X), atol=1e-3)
    assert result.checks.validation(UNWATCHED).rmse == pytest.approx(1, rel=0.15)
    assert "Too many rows to solve in full" in command("train", reference.save_csv(tmp_path / "t.csv", X, y))[2]


@pytest.mark.parametrize("settings", [{}, {"solver": "nystrom", "centers": 400}])
def test_neither_cores_nor_free_memory_change_a_model(settings, ways, monkeypatch):
    monkeypatch.setattr(cost, "MOST_FACTORED_ROWS", 1000)
    X, y = sample(2500, 4)
    usual = krr_gui.fit(X, y, **settings)
    monkeypatch.setattr(parallel, "_idle_pools", [])
    for module in (parallel, cost):
        monkeypatch.setattr(module, "CORES", 5)
    monkeypatch.setattr(cost, "spare_memory", lambda: 2e8)
    other = krr_gui.fit(X, y, **settings)
    assert (other.weights == usual.weights).all()
    assert np.array_equal(other.interval(X[:9]), usual.interval(X[:9]))


@pytest.mark.parametrize("kernel", [*KERNEL_CASES, "sum"])
def test_the_compiled_loop_gives_the_kernel(kernel):
    X, w = sample(700, 5)
    parts = ["additive", {"kind": "periodic", "inputs": [0], "period": 2, "weight": 0.5}]
    settings = Settings(gamma=0.3, **KERNEL_CASES.get(kernel, {"parts": parts}))
    made = settings.make_kernel(dataset(X, w).prepared(settings.preparing)[0])
    fused = made.basis(X, 10**9)
    K = made.basis(X).matrix(X)
    assert fused.is_fused
    assert_allclose(fused.matrix(X), K, atol=1e-10)
    assert_allclose([fused.times(w), made.basis(X).times(w), fused.combine(X, w)], [K @ w] * 3, atol=1e-8)
    if kernel in ("rbf", "sum"):
        assert_allclose(fused.times(w, single=True), K @ w, rtol=1e-5)


def test_a_dense_sample_has_neighbours_as_near_as_the_table_has():
    X, y = sample(20_000, 3)
    rows = dense_sample(dataset(X, y), X, None, 1000, 0)
    spacings = [np.median(KDTree(points).query(points, 2)[0][:, 1]) for points in (X[rows], X, X[:1000])]
    assert len(set(rows)) == 1000
    assert spacings[0] < 1.2 * spacings[1] < spacings[2] / 2


def test_a_constant_target_needs_no_steps(ways):
    X, y = sample(900)
    result = pipeline.train(replace(dataset(X, y), y=np.full(900, 7.0)), Settings(ridge=0.1), Watcher())
    assert ways == ["fused steps"]
    assert result.complete
    assert (result.fitted == 7).all()


def _bias():
    return krr_gui.fit(*sample(900), ridge=0.1).bias


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_does_not_wait_for_its_parents_threads():
    expected = _bias()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_bias).get(60) == expected

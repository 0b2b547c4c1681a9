"""The shortcuts for large dual systems, made to apply to small ones."""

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

import krr_gui
from krr_gui import Settings
from krr_gui.core import cost, pipeline
from krr_gui.core.analysis.diagnosis import diagnose
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.numerics.triangle import Triangle, blocks_of
from krr_gui.core.solvers.factored import Factored
from krr_gui.core.solvers.iterated import Iterated
from krr_gui.core.solvers.system import System
from krr_gui.core.validation import folds

WAYS = {  # inputs, and the settings that lead each way
    "Level": (200, {"gamma": 0.005, "ridge": 0.01}),
    "LowRank": (2, {"gamma": 0.5, "ridge": 0.01}),
    "SplitCholesky": (5, {"gamma": 0.3, "ridge": 1e-6}),
}


@pytest.fixture
def ways(monkeypatch):
    """Records what gave each answer."""
    monkeypatch.setattr(cost, "SHORTCUT_ROWS", 500)
    monkeypatch.setattr(folds, "MOST_LEFT_OUT_ROWS", 500)
    monkeypatch.setattr(cost, "worthwhile_steps", lambda rows: 200)
    found, iterated, trial, factored = [], Iterated.solve, Iterated._trial, Factored.solve

    def try_out(self):
        self.kind, *rest = trial(self)
        return self.kind, *rest

    def iterate(self):
        solution = iterated(self)
        found.append(self.kind.__name__)
        return solution

    def factor(self, *arguments):
        solution = factored(self, *arguments)
        found.append("float64" if self.exact else type(self.factor).__name__)
        return solution

    monkeypatch.setattr(Iterated, "_trial", try_out)
    monkeypatch.setattr(Iterated, "solve", iterate)
    monkeypatch.setattr(Factored, "solve", factor)
    return found


def order(result):
    return folds.fitting_order(result.dataset, 0).rows


def train(way, monitor=UNWATCHED):
    inputs, settings = WAYS[way]
    (X, y), (Z, z) = sample(900, inputs), sample(40, inputs, 1)

    def refit(rows, at):
        return reference.closed_form(X[rows], y[rows], at, preprocess="none", **settings)

    return pipeline.train(dataset(X, y, Z, z), Settings(preprocess="none", **settings), monitor), refit


@given(st.integers(1, 1700), st.floats(0, 1), st.floats(0, 1))
def test_a_triangle_acts_as_its_symmetric_matrix(rows, share, column_share):
    random = np.random.default_rng(rows)
    matrix = np.add.outer(*[random.normal(size=rows)] * 2) ** 2
    triangle = Triangle(blocks_of(rows), np.float64)
    for block, panel in triangle.covering(rows):
        panel[:] = matrix[block, : block.stop]
    size = max(1, round(share * rows))
    chosen, vector = np.flatnonzero(random.random(size) < column_share), random.normal(size=size)
    assert_allclose(triangle.times(vector), matrix[:size, :size] @ vector, atol=1e-9)
    assert (triangle.columns(chosen, size) == matrix[:size, chosen]).all()


@pytest.mark.parametrize("unit", [1, 1e-60, 1e60])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_gives_the_closed_form(way, intercept, unit, ways):
    inputs, settings = WAYS[way]
    (X, y), (Z, _) = sample(900, inputs), sample(40, inputs, 1)
    predicted = krr_gui.fit(X, y * unit, intercept=intercept, **settings).predict(Z) / unit
    assert ways == [way]
    assert_allclose(predicted, reference.closed_form(X, y, Z, intercept=intercept, **settings), atol=1e-7)


@pytest.mark.parametrize("inputs", [3, 100])
@pytest.mark.parametrize("kernel", KERNEL_CASES)
def test_every_kernel_can_be_iterated(kernel, inputs, ways):
    X, y = sample(900, inputs)
    settings = {"gamma": 0.5 / inputs, "ridge": 1, **KERNEL_CASES[kernel]}
    model = krr_gui.fit(X, y, form="dual", **settings)
    assert ways[0] in ("Level", "LowRank")
    assert_allclose(model.predict(X[:40] + 0.1), reference.closed_form(X, y, X[:40] + 0.1, **settings), atol=1e-7)


@pytest.mark.parametrize("way", WAYS)
def test_curves_are_the_models_of_the_rows_used(way, ways, monkeypatch):
    monkeypatch.setattr("krr_gui.core.solvers.iterated.LONG_SECONDS", 0)
    result, refit = train(way, watcher := Watcher())
    data = result.dataset
    assert ways == [way] and result.complete and result.history.steps[-1] == 900 and len(result.history.steps) >= 8
    assert watcher.published and not any(partial.complete for partial in watcher.published)
    for used, train_mse, _, test_mse, _ in result.history.points:
        rows = order(result)[: int(used)]
        assert test_mse == pytest.approx(np.mean((refit(rows, data.X_test) - data.y_test) ** 2), rel=0.02)
        assert train_mse == pytest.approx(np.mean((refit(rows, data.X[rows]) - data.y[rows]) ** 2), rel=0.05)


@pytest.mark.parametrize("way", WAYS)
def test_held_back_residuals_match_a_refit_and_are_named_so(way, ways):
    result, refit = train(way)
    found, held = diagnose(result, {}, UNWATCHED), order(result)[750:]
    expected = result.dataset.y[held] - refit(order(result)[:750], result.dataset.X[held])
    assert found.validation.method == "held back" and np.isnan(found.left_out[order(result)[:750]]).all()
    assert_allclose(found.left_out[held], expected, atol=0.05 * expected.std())


def test_a_split_factor_with_several_blocks_on_top_draws_its_curves(ways):
    (X, y), (Z, z) = sample(1970, 5), sample(40, 5, 1)
    settings = WAYS["SplitCholesky"][1] | {"preprocess": "none"}
    result = pipeline.train(dataset(X, y, Z, z), Settings(**settings), Watcher())
    assert ways == ["SplitCholesky"] and blocks_of(1970)[1].start < 1970 / 8
    for used, test_mse in result.history.points[:, [0, 3]]:
        rows = order(result)[: int(used)]
        expected = reference.closed_form(X[rows], y[rows], Z, **settings)
        assert test_mse == pytest.approx(np.mean((expected - z) ** 2), rel=0.01)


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
    monkeypatch.setattr(cost, "worthwhile_steps", lambda rows: 0)
    X, y = sample(rows, 8)
    X[:copies], y[:copies] = X[-copies:], y[-copies:]
    settings = Settings(kernel="matern", gamma=0.1, ridge=ridge)
    held = pipeline.train(dataset(X, y), settings).checks.held_out(UNWATCHED)
    assert len(held.rows) > 50 and 0.2 < np.abs(held.residuals).mean() < 0.8 and np.abs(held.residuals).max() < 5


@pytest.mark.parametrize("stop_at", [0.3, 2])
@pytest.mark.parametrize("way", WAYS)
def test_the_matrices_are_freed_without_the_garbage_collector(way, stop_at, ways):
    gc.collect()
    gc.disable()  # as it is in the window
    try:
        result, _ = train(way, Watcher(stop_at))
        assert result.model and not any(type(each) in (Triangle, System) for each in gc.get_objects())
    finally:
        gc.enable()


@pytest.mark.parametrize("stop_at", [0.01, 0.1, 0.3, 0.5])
@pytest.mark.parametrize("way", WAYS)
def test_stopping_keeps_the_model_of_the_rows_so_far(way, stop_at, ways):
    result, refit = train(way, Watcher(stop_at))
    used, data = result.model.weights != 0, result.dataset
    assert ways == [way] and not result.complete
    assert_allclose(result.predicted, refit(used, data.X_test), atol=0.03)
    assert np.isfinite(result.model.forecast(data.X_test).high).all()


def test_held_back_rows_have_no_copy_among_the_others(ways):
    X, y = sample(900, 2)
    X[:100], y[:100] = X[100:200], y[100:200]
    held = pipeline.train(dataset(X, y), Settings(**WAYS["LowRank"][1])).checks.held_out(UNWATCHED)
    assert ways == ["LowRank"] and len(held.rows) > 100
    assert not np.isin(y[held.rows], np.delete(y, held.rows)).any()


@pytest.mark.parametrize(
    ("inputs", "copies", "settings", "way"),
    [
        (4, 1, {"gamma": 0.3, "ridge": 2.5e-3}, "HighRank"),
        (6, 1, {"gamma": 0.2, "ridge": 2e-4}, "GrowingCholesky"),  # too many steps
        (2, 3, {"gamma": 0.5, "ridge": 0.01}, "LowRank"),
        (200, 1, {"gamma": 0.005, "ridge": 1e-8}, "Level"),  # the rows keep themselves apart, whatever the ridge
        (5, 2, {"gamma": 0.3, "ridge": 1e-6}, "float64"),
    ],
)
def test_the_way_suits_the_data(inputs, copies, settings, way, ways):
    X, y = (np.repeat(values, copies, axis=0) for values in sample(900 // copies, inputs))
    model = krr_gui.fit(X, y, **settings)
    assert ways == [way]
    assert_allclose(model.predict(X[:40] + 0.1), reference.closed_form(X, y, X[:40] + 0.1, **settings), atol=1e-7)


def test_steps_that_prove_slower_than_their_trial_give_way_to_the_factor(ways, monkeypatch):
    trial = Iterated._trial

    def hopeful(self):
        found = trial(self)
        monkeypatch.setattr(cost, "worthwhile_steps", lambda rows: 2)
        return found

    monkeypatch.setattr(Iterated, "_trial", hopeful)
    result, refit = train("LowRank", Watcher())
    assert ways == ["GrowingCholesky"] and (np.diff(result.history.steps) > 0).all()
    assert_allclose(result.predicted, refit(order(result), result.dataset.X_test), atol=1e-7)


def test_rows_far_from_the_rest_cost_few_steps(ways, monkeypatch):
    monkeypatch.setattr(cost, "worthwhile_steps", lambda rows: 45)
    X, y = sample(3000, 2)
    X *= np.exp(np.random.default_rng(1).normal(0, 0.5, (3000, 1)))
    krr_gui.fit(X, y, gamma=2, ridge=0.1)
    assert ways == ["LowRank"]


def test_a_constant_target_needs_no_steps(ways):
    X, y = sample(900)
    result = pipeline.train(replace(dataset(X, y), y=np.full(900, 7.0)), Settings(ridge=0.1), Watcher())
    assert ways == ["Level"] and result.complete and (result.fitted == 7).all()


def _bias():
    return krr_gui.fit(*sample(900), ridge=0.1).bias


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_does_not_wait_for_its_parents_threads():
    expected = _bias()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_bias).get(60) == expected

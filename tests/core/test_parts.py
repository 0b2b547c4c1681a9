"""Sums of kernels, reshaped inputs and transformed targets."""

import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from cases import skewed_with_gaps
from numpy.testing import assert_allclose, assert_array_equal
from reference import Watcher, dataset, kernel_matrix, sample
from scipy.spatial.distance import cdist
from scipy.stats import skew
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_ridge import KernelRidge

import krr_gui
from krr_gui import KrrError, Part, Settings
from krr_gui.core import pipeline
from krr_gui.core.monitor import UNWATCHED
from krr_gui.export import maths

RAW = {"preprocess": "none", "intercept": False, "gamma": 0.4, "ridge": 0.1}


PARTS = (
    Part("linear", weight=0.5),
    Part("additive", (2, 0), 2.0, (3.0, 0.5)),
    Part("smooth", (1,), 0.7, (2.0,)),
    Part("periodic", (0,), 1.5, (0.8,), period=1.7, fade=0.3),
)


RICH = {"parts": PARTS, "power": 0.0, "gain": 1.05, "reshape": True, "mark_gaps": True, "gamma": 0.2, "ridge": 0.1}


def summed_by_hand(A, B):
    def brownian(a, b):
        return np.where(np.outer(a, b) > 0, np.minimum.outer(abs(a), abs(b)), 0)

    gaps = A[:, [0]] - B[:, 0]
    around = 0.4 * ((2 * 0.8 * np.sin(np.pi * gaps / 1.7)) ** 2 + (0.3 * gaps) ** 2)
    return (
        kernel_matrix(A, B, gamma=0.4)
        + 0.5 * 0.4 * A @ B.T
        + 2 * 0.4 * (3 * brownian(A[:, 2], B[:, 2]) + 0.5 * brownian(A[:, 0], B[:, 0]))
        + 0.7 * kernel_matrix(2 * A[:, [1]], 2 * B[:, [1]], "matern", 0.4)
        + 1.5 * np.exp(-np.sqrt(2 * around))
    )


@pytest.mark.parametrize("rows", [60, 1700])
@pytest.mark.parametrize("solver", ["closed-form", "nystrom"])
def test_a_sum_matches_scikit_learn_on_a_kernel_made_by_hand(rows, solver):
    X, y = sample(rows)
    Z, _ = sample(40, seed=1)
    expected = KernelRidge(alpha=0.1, kernel="precomputed").fit(summed_by_hand(X, X), y).predict(summed_by_hand(Z, X))
    assert_allclose(krr_gui.fit(X, y, parts=PARTS, solver=solver, **RAW).predict(Z), expected, atol=1e-5)


def test_tanimoto_is_one_less_the_jaccard_distance():
    bits = np.random.default_rng(0).random((70, 30)) < 0.15
    bits[[3, 60]] = False
    y = bits[:, :5].sum(axis=1) + 0.0
    K = 1 - cdist(bits, bits[:50], "jaccard")
    model = krr_gui.fit(bits[:50], y[:50], kernel="tanimoto", ridge=0.1, intercept=False)
    expected = KernelRidge(alpha=0.1, kernel="precomputed").fit(K[:50], y[:50]).predict(K[50:])
    assert_allclose(model.predict(bits[50:]), expected, atol=1e-9)


@pytest.mark.parametrize(("power", "there", "back"), [(0, np.log, np.exp), (0.5, np.sqrt, np.square)])
def test_a_transformed_target_matches_scikit_learn_and_reports_in_its_own_units(power, there, back):
    X, y = sample(80)
    Z, z = sample(40, seed=1)
    peer = TransformedTargetRegressor(KernelRidge(kernel="rbf", alpha=0.1, gamma=0.4), func=there, inverse_func=back)
    result = pipeline.train(dataset(X, y, Z, z), Settings(power=power, **RAW), Watcher())
    assert_allclose(result.predicted, peer.fit(X, y).predict(Z))
    assert_allclose(result.fitted, peer.predict(X))
    held = result.checks.held_out(UNWATCHED)
    assert held.residuals[0] == pytest.approx(y[0] - peer.fit(X[1:], y[1:]).predict(X[:1])[0])
    size, train_mse, _, test_mse, _ = result.history.points[-4]
    rows = np.random.default_rng(0).permutation(80)[: int(size)]
    peer.fit(X[rows], y[rows])
    assert train_mse == pytest.approx(np.mean((peer.predict(X[rows]) - y[rows]) ** 2))
    assert test_mse == pytest.approx(np.mean((peer.predict(Z) - z) ** 2))


def test_a_log_model_grows_in_a_straight_line_far_beyond_its_targets():
    x = np.linspace(0, 3, 30)
    predicted = krr_gui.fit(x, np.exp(x), kernel="linear", ridge=0, power=0).predict([3.5, 100, 200, 300])
    assert predicted[0] == pytest.approx(np.exp(3.5))
    assert np.diff(predicted[1:], 2) == pytest.approx(0, abs=1e-6)


def test_reshaping_removes_skew_and_a_mark_carries_what_a_gap_means():
    X, y = skewed_with_gaps(400)
    preparation, features = dataset(X, y).prepared(Settings(reshape=True, mark_gaps=True).preparing)
    assert preparation.feature_names == ["x0", "x1 (reshaped)", "x2", "x2 is missing"]
    assert skew(X[:, 1]) > 2
    assert abs(skew(features[:, 1])) < 0.5
    y = np.isnan(X[:, 2]) * 5.0
    assert_allclose(krr_gui.fit(X, y, kernel="linear", ridge=1e-9, mark_gaps=True).predict(X), y, atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        RICH,
        RICH | {"solver": "sgd", "epochs": 5, "power": 0.25},
        RICH | {"solver": "nystrom", "centers": 20},
        {"kernel": "tanimoto"},
        {"kernel": "linear", "reshape": True, "power": 0.5},
        RICH | {"kernel": "linear"},
    ],
)
def test_every_export_and_the_maths_script_agree_with_the_model(settings, tmp_path, capsys):
    X, y = skewed_with_gaps(60)
    Z, z = skewed_with_gaps(30, seed=1)
    colours = np.resize(["red", "blue", "blue"], 60)
    frame, new = (pd.DataFrame(rows, columns=list("abc")).assign(colour=colours[: len(rows)]) for rows in (X, Z))
    model = krr_gui.fit(frame, y, **settings)
    for kind in ("krr", "py", "onnx"):
        model.save(tmp_path / f"m.{kind}")
    again = krr_gui.load_model(tmp_path / "m.krr")
    expected = model.predict(new)
    assert again.settings == model.settings
    assert_array_equal(again.interval(new), model.interval(new))
    assert_allclose(runpy.run_path(tmp_path / "m.py")["predict"](new), expected, rtol=1e-6)
    inputs = {"numbers": Z, "categories": colours[:30, None]}
    assert_allclose(onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, inputs)[0].ravel(), expected, rtol=1e-6)
    result = pipeline.train(dataset(X, y, Z, z), Settings(**settings))
    maths.save_script(result, tmp_path / "maths.py")
    runpy.run_path(str(tmp_path / "maths.py"))
    printed = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert_allclose(printed, [result.train.mse, result.test.mse], rtol=1e-5)
    assert ("exp(f(x))" in maths.explanation(result)) == (result.model.settings.power == 0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"parts": ["wiggly"]}, "must be smooth, linear"),
        ({"parts": [{"kind": "periodic", "inputs": [0]}]}, "needs one input, and a period"),
        ({"parts": [{"kind": "linear", "inputs": ["age"]}]}, "'age', which is not an input"),
        ({"parts": [{"kind": "linear", "scales": [1]}]}, "a scale for each of its 3"),
        ({"parts": [{"kind": "linear", "weight": -1}]}, "at least 0"),
        ({"parts": [3]}, "does not describe a part"),
        ({"power": 0}, "negative values, so it has no log"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    X, y = sample(20)
    with pytest.raises(KrrError, match=cause):
        krr_gui.fit(X, y - 3, **settings)


def test_gamma_still_runs_from_underfitting_to_overfitting_on_a_sum():
    X, y = sample(100, noise=0.5)
    errors = [np.std(krr_gui.fit(X, y, parts=PARTS[:2], gamma=g, ridge=0.1).predict(X) - y) for g in (1e-6, 0.1, 100)]
    assert errors[0] > 0.95 * y.std()
    assert errors[0] > errors[1] > 5 * errors[2]


def test_auto_tune_finds_a_power_law_and_a_fingerprint():
    random = np.random.default_rng(0)
    X = np.exp(random.normal(size=(900, 3)))
    truth = X[:, 0] ** 0.7 * X[:, 1] ** 0.3
    model = krr_gui.tune(X[:400], (truth * np.exp(0.1 * random.normal(size=900)))[:400])
    assert model.settings.power < 1
    assert np.median(abs(model.predict(X[400:]) / truth[400:] - 1)) < 0.04
    bits = random.random((150, 60)) < 0.2
    y = (1 - cdist(bits, bits[:10], "jaccard")) @ random.normal(size=10)
    watcher = Watcher()
    krr_gui.core.tuning.search.tune(dataset(bits + 0.0, y), Settings(), watcher)
    assert "tanimoto" in {each.settings.kernel for each in watcher.published[-1].attempts}

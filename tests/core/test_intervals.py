"""Intervals hold their level where it is hardest, and the defaults survive awkward data."""

import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import sample

import krr_gui
from krr_gui import KrrError


def covered(model, X, y, level=0.9):
    low, high = model.interval(X, level)
    return (low <= y) & (y <= high)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize("follows", ["prediction", "input"])
def test_the_width_follows_the_noise(follows, tmp_path):
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (6000, 3))
    noise = 0.25 * random.normal(size=6000)
    y = np.exp(2 * X[:, 0] + noise) if follows == "prediction" else X[:, 0] + 5 + noise * (0.1 + X[:, 1] ** 2)
    model = krr_gui.fit(X[:1000], y[:1000])
    inside = covered(model, X[1000:], y[1000:])[np.argsort(X[1000:, 0 if follows == "prediction" else 1])]
    assert all(0.82 < fifth.mean() < 0.97 for fifth in np.array_split(inside, 5))
    assert np.min(model.interval(3 * X)) >= 0
    model.save(tmp_path / "m.krr")
    assert_array_equal(krr_gui.load_model(tmp_path / "m.krr").interval(X), model.interval(X))


def test_skewed_noise_gives_lopsided_intervals():
    X, y = sample(2000, 1, noise=0)
    model = krr_gui.fit(X, y + np.random.default_rng(1).exponential(size=2000), gamma=1, ridge=0.042)
    low, high = model.interval(X[:99])
    predicted = model.predict(X[:99])
    assert np.median((high - predicted) / (predicted - low)) > 1.4


def test_a_gap_or_an_unseen_category_widens_by_what_it_could_have_been():
    X, y = sample(3000, 4)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(site=np.resize(list("pqrstuvw"), 3000))
    y = y + np.resize(np.random.default_rng(0).normal(size=8), 3000)
    model = krr_gui.tune(frame[:600], y[:600])
    new = frame[600:]
    for change in ({"a": np.nan}, {"site": "new"}):
        assert 0.8 < covered(model, new.assign(**change), y[600:]).mean() < 0.99
    assert_allclose(model.interval(new.assign(b=np.nan)[:9]), model.interval(new[:9]), atol=0.15)
    assert_allclose(
        np.array(model.interval(new.assign(a=np.nan)))[:, 5], np.ravel(model.interval(new.assign(a=np.nan)[5:6]))
    )


def test_intervals_widen_ahead_in_time_and_soon_say_outside(tmp_path):
    days = np.arange(230.0)[:, None]
    shares = []
    for seed in range(20):
        walk = np.cumsum(np.random.default_rng(seed).normal(size=230))
        model = krr_gui.fit(days[:200], walk[:200], time=0)
        shares.append(covered(model, days[200:], walk[200:]).mean())
    assert 0.8 < np.mean(shares) < 0.99
    model.save(tmp_path / "m.krr")
    low, high = krr_gui.load_model(tmp_path / "m.krr").interval(days[200:])
    assert (np.diff(high - low) > 0).all()
    assert list(model._trained.forecast(days[[199, 201, 206]]).outside) == [False, False, True]


def test_intervals_allow_for_tuning_on_few_rows():
    draws = (sample(325, 10, seed, noise=0.3) for seed in range(12))
    assert 0.85 < np.mean([covered(krr_gui.tune(X[:25], y[:25]), X[25:], y[25:]).mean() for X, y in draws]) < 0.97


def test_nystrom_intervals_on_many_rows():
    X, y = sample(9000, 5)
    model = krr_gui.fit(X[:6000], y[:6000], solver="nystrom", centers=400)
    assert covered(model, X[6000:], y[6000:], 0.5).mean() == pytest.approx(0.5, abs=0.05)


def test_defaults_do_not_depend_on_units():
    X, y = sample(100)
    assert_allclose(krr_gui.fit(X, y * 1e-6, solver="sgd").predict(X) * 1e6, krr_gui.fit(X, y, solver="sgd").predict(X))
    small, large = (
        krr_gui.fit(X * unit, y, kernel="laplacian", preprocess="center").predict(X * unit) for unit in (1e-3, 50)
    )
    assert_allclose(small, large, rtol=1e-3)  # A chosen gamma is rounded to three figures.


@pytest.mark.parametrize("learn", [krr_gui.fit, krr_gui.tune])
@pytest.mark.parametrize("cells", [[1e4], [-300, 1e9]])
def test_wild_cells_flatten_nothing(learn, cells):
    X, y = sample(200)
    Z, z = sample(500, seed=1)
    typo = X.copy()
    typo[: len(cells), 0] = cells
    assert rmse(learn(typo, y), Z, z) < 1.25 * rmse(learn(X, y), Z, z)


def test_an_input_that_never_varied_has_no_effect_in_any_export(tmp_path):
    X, y = sample(50)
    model = krr_gui.fit(np.column_stack([X, np.resize([1, 1 + 2.3e-16], 50), np.full(50, 1013)]), y)
    rows = np.column_stack([X, np.full((50, 2), 5.0)])
    model.save(tmp_path / "m.py")
    model.save(tmp_path / "m.onnx")
    graph = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"numbers": rows})[0].ravel()
    for predicted in (model.predict(rows), runpy.run_path(str(tmp_path / "m.py"))["predict"](rows), graph):
        assert_allclose(predicted, krr_gui.fit(X, y).predict(X))


@pytest.mark.parametrize("preprocess", ["none", "standardize"])
def test_least_squares_fits_a_polynomial_of_degree_ten(preprocess):
    """The design of NIST's Filip, against a fit in an orthogonal basis."""
    x = np.linspace(-8.8, -3.1, 82)
    y = np.tanh(2 * x + 12) + np.random.default_rng(0).normal(0, 0.05, 82)
    powers = np.vander(x, 11)[:, :-1]
    model = krr_gui.fit(powers, y, kernel="linear", ridge=0, preprocess=preprocess)
    assert_allclose(model.predict(powers), np.polynomial.Chebyshev.fit(x, y, 10)(x), atol=1e-5)
    with pytest.raises(KrrError, match="singular"):
        krr_gui.fit(powers, y, kernel="linear", ridge=0, form="dual")


def test_a_fixed_ridge_leaves_the_scales_to_be_tuned():
    used = krr_gui.tune(*sample(200, 5), ridge=0.0123).settings
    assert used.ridge == 0.0123
    assert min(used.scales[0], used.scales[-1]) > 3 * max(used.scales[1:-1])

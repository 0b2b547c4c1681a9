"""Explanations, effects, the best inputs and the next experiments."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference import sample
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import krr_gui
from krr_gui import KrrError
from krr_gui.core.asking.effects import effect
from krr_gui.core.asking.uncertainty import Uncertainty
from krr_gui.core.monitor import UNWATCHED


def by_every_coalition(model, X, row):
    count = len(row)
    parts = np.zeros(len(row))
    for chosen in map(np.array, itertools.product([False, True], repeat=count)):
        worth = model.predict(np.where(chosen, row, X)).mean()
        size = chosen.sum()
        shares = [1 / (count * math.comb(count - 1, min(max(each, 0), count - 1))) for each in (size - 1, size)]
        parts += worth * np.where(chosen, shares[0], -shares[1])
    return parts


@pytest.mark.parametrize(
    "settings", [{"gamma": 0.1}, {"kernel": "linear"}, {"power": 0, "reshape": True, "parts": "additive"}]
)
def test_explanations_match_every_coalition(settings):
    X, y = sample(200, 4)
    X[:, 1] = np.exp(X[:, 1])
    X[::7, 2] = np.nan
    model = krr_gui.fit(X, y + X[:, 0] ** 2 * X[:, 1] / 3, ridge=0.1, **settings)
    parts, baseline = model.explain(X[:3])
    assert baseline == pytest.approx(model.predict(X).mean())
    assert_allclose(parts.sum(axis=1) + baseline, model.predict(X[:3]))
    assert_allclose(parts, [by_every_coalition(model, X, row) for row in X[:3]], atol=0.03)


@pytest.mark.parametrize(
    "settings", [{"kernel": "matern"}, {"kernel": "poly"}, {"power": 0.5, "parts": ["additive", "linear"]}]
)
def test_running_totals_explain_as_predictions_do(settings, monkeypatch):
    X, y = sample(60, 4)
    frame = pd.DataFrame(X).assign(kind=np.resize(list("abc"), 60))
    model = krr_gui.fit(frame, y, **settings)
    expected = model.explain(frame[:2])[0]
    monkeypatch.setattr("krr_gui.core.asking.shapley.FEW_INPUTS", 1)
    assert_allclose(model.explain(frame[:2])[0], expected, atol=1e-8)


def test_an_effect_follows_the_truth_where_a_slice_leaves_the_data():
    random = np.random.default_rng(0)
    size = random.uniform(0, 4, 800)
    X = np.column_stack([size, size + random.normal(0, 0.2, 800)])
    model = krr_gui.fit(X, size**2, gamma=3, ridge=1e-4)
    x, curve = effect(model._trained, 0, UNWATCHED)
    assert_allclose(curve, x**2, atol=0.25)
    assert model.predict([[4, 2]]) < 9  # where the truth is 16


def test_uncertainty_is_in_proportion_to_that_of_a_gaussian_process():
    X, y = sample(80)
    Z, _ = sample(30, seed=1)
    model = krr_gui.fit(X, y, gamma=0.3, ridge=0.01, preprocess="none", intercept=False)
    peer = GaussianProcessRegressor(RBF(0.6**-0.5), alpha=0.01, optimizer=None).fit(X, y)
    ratios = Uncertainty(model._trained, UNWATCHED).deviations(Z) / peer.predict(Z, return_std=True)[1]
    assert_allclose(ratios, math.sqrt(model.weights @ y / 80), rtol=0.25)
    assert np.ptp(ratios) < 1e-6


@pytest.fixture(scope="module", params=["shares", "whole percents"])
def recipes(request):
    random = np.random.default_rng(0)
    shares = random.dirichlet([2, 2, 2], 300) * 100
    if request.param != "shares":
        shares = np.array([random.multinomial(100, row / 100) for row in shares], float)
    frame = pd.DataFrame(shares, columns=["flour", "fat", "sugar"])
    frame = frame.assign(eggs=random.integers(1, 7, 300), oven=random.choice(["gas", "fan", "wood"], 300))
    y = -(((frame.flour - 50) / 20) ** 2) - ((frame.fat - 30) / 20) ** 2 - (frame.eggs - 3.3) ** 2 / 4
    return krr_gui.fit(frame, y + (frame.oven == "wood"), gamma=0.05, ridge=1e-4), request.param != "shares"


def test_the_best_recipe_keeps_its_total_its_whole_numbers_and_its_bounds(recipes):
    model, is_whole = recipes
    *shares, eggs, oven = model.optimize("max")
    assert_allclose(shares, [50, 30, 20], atol=2)
    assert (eggs, oven) == (3, "wood")
    assert sum(shares) == pytest.approx(100)
    assert all(share % 1 == 0 for share in shares) == is_whole
    row = model.optimize("max", {"flour": (None, 40), "eggs": 5, "oven": ["gas", "fan"]})
    assert_allclose(list(row[:4]), [40, 30, 30, 5], atol=2)
    assert row[0] <= 40
    assert row[4] != "wood"
    assert sum(row[:3]) == pytest.approx(100)
    assert model.predict(model.optimize(-1.5)) == pytest.approx(-1.5, abs=0.02)


def test_suggestions_are_allowed_promising_and_varied(recipes):
    model, _ = recipes
    rows = model.suggest("max", {"sugar": (10, 25)}, count=4)
    shares = rows[:, :3].astype(float)
    assert_allclose(shares.sum(axis=1), 100)
    assert shares[:, 2].min() >= 10
    assert shares[:, 2].max() <= 25
    assert model.predict(rows).min() > 0
    assert all(list(a[3:]) != list(b[3:]) or abs(a[:3] - b[:3]).max() > 2 for a, b in itertools.combinations(rows, 2))


@pytest.mark.parametrize(
    ("goal", "bounds", "cause"),
    [
        ("most", {}, "The goal must be"),
        ("max", {"salt": 1}, "no input 'salt'"),
        ("max", {"fat": (30, 20)}, "lower one first"),
        ("max", {"oven": "coal"}, "can be fan, gas, wood"),
        ("max", {"flour": 80, "fat": 70}, r"keeps flour \+ fat \+ sugar = 100"),
    ],
)
def test_a_bad_request_names_its_cause(recipes, goal, bounds, cause):
    with pytest.raises(KrrError, match=cause):
        recipes[0].optimize(goal, bounds)


def test_by_default_the_best_inputs_stay_where_there_is_data():
    t = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    X = np.column_stack([t[:, 0], t[:, 0] + 0.3 * t[:, 1]])
    model = krr_gui.fit(X, X[:, 0] - X[:, 1], kernel="linear", ridge=1e-6)
    assert model.predict(model.optimize("max")) < 0.4 < 2 < model.predict(model.optimize("max", near_data=False))


def test_a_best_row_that_promises_far_too_much_is_not_near_the_data():
    X = np.random.default_rng(0).integers(0, 3, (400, 30)).astype(float)
    y = X[:, 0].copy()
    X[:, 0] = X.sum(axis=1)  # the first input is a total that includes the target
    model = krr_gui.fit(X, y, kernel="linear", ridge=1e-6)
    assert model.predict([model.optimize("max")])[0] < 4.01 < model.predict([model.optimize("max", near_data=False)])[0]

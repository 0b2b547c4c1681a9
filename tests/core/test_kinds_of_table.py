"""Auto-tune on the kinds of table that need more than a smooth kernel."""

import itertools
import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from cases import patients
from numpy.testing import assert_allclose, assert_array_equal
from reference import dataset, sample
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import PolynomialFeatures

import krr_gui
from krr_gui.core.chances import USUAL_ODDS, chance, fit_odds, score_at
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.tuning.screening import active_inputs
from krr_gui.core.tuning.search import search


def rmse(predicted, actual):
    return np.sqrt(np.mean((predicted - actual) ** 2))


def central_composite():
    return np.vstack([list(itertools.product((-1, 1), repeat=3)), 1.7 * np.eye(3), -1.7 * np.eye(3), np.zeros((3, 3))])


def test_a_designed_experiment_is_fitted_about_as_well_as_by_least_squares():
    X = central_composite()
    terms = PolynomialFeatures().fit(X).transform
    errors = []
    for random in map(np.random.default_rng, range(10)):
        truth = random.normal(0, 2, 10)
        y = terms(X) @ truth + random.normal(0, 0.4, len(X))
        Z = random.uniform(-1, 1, (200, 3))
        fits = krr_gui.tune(X, y).predict(Z), terms(Z) @ np.linalg.lstsq(terms(X), y)[0]
        errors.append([rmse(each, terms(Z) @ truth) for each in fits])
    ours, least_squares = np.mean(errors, axis=0)
    assert ours < 1.2 * least_squares


def test_coefficients_are_in_the_inputs_own_units():
    X = pd.DataFrame(central_composite() * [10, 0.5, 3] + [80, 7, 30], columns=["heat", "pH", "time"])
    y = 5 + 2 * X.heat - 3 * X.pH + 0.25 * X.heat * X.time - 4 * X.pH**2
    found = krr_gui.fit(X, y, kernel="poly", degree=2, gamma=1, ridge=1e-9, scales=(1, 2, 3)).coefficients
    expected = {"constant": 5, "heat": 2, "pH": -3, "heat × time": 0.25, "pH²": -4}
    assert len(found) == 10
    assert found == pytest.approx(dict.fromkeys(found, 0) | expected, abs=1e-4)
    line = krr_gui.fit(X, 1 + 2 * X.heat - X.time, kernel="linear", ridge=0).coefficients
    assert line == pytest.approx({"constant": 1, "heat": 2, "pH": 0, "time": -1}, abs=1e-8)
    assert krr_gui.fit(X, y).coefficients is None


def test_the_coefficients_of_a_category_give_the_predictions():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(5, 2, 40), "kind": list("ab") * 20})
    model = krr_gui.fit(X, X.x**2 * (X.kind == "a"), kernel="poly", degree=2)
    columns = {"constant": 1, "x": X.x, "x²": X.x**2}
    for level in "ab":
        columns |= {f"kind = {level}": X.kind == level, f"x × kind = {level}": X.x * (X.kind == level)}
    assert_allclose(sum(value * columns[term] for term, value in model.coefficients.items()), model.predict(X))


def test_inputs_that_only_matter_together_are_found():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (2000, 24))
    y = np.sin(5 * X[:, 4]) * np.sin(5 * X[:, 17]) + 0.05 * random.normal(size=2000)
    assert active_inputs(dataset(X, y), seed=0) == (4, 17)
    assert active_inputs(dataset(X, random.normal(size=2000)), seed=0) == ()
    assert rmse(krr_gui.tune(X[:1500], y[:1500]).predict(X[1500:]), y[1500:]) < 0.2 * y.std()


def test_a_rare_class_is_ranked_as_well_as_by_logistic_regression():
    scores = []
    for random in map(np.random.default_rng, range(100, 106)):
        X = random.normal(size=(5600, 4))
        y = (random.random(5600) < 1 / (1 + np.exp(6 - 2.5 * X[:, 0] + X[:, 1]))).astype(int)
        ours = krr_gui.tune(X[:600], y[:600]).probability(X[600:])
        theirs = LogisticRegression().fit(X[:600], y[:600]).predict_proba(X[600:])[:, 1]
        scores.append([score(y[600:], each) for score in (roc_auc_score, log_loss) for each in (ours, theirs)])
    auc, their_auc, loss, their_loss = np.mean(scores, axis=0)
    assert auc > their_auc - 0.015
    assert loss < 1.1 * their_loss


def test_the_odds_are_those_of_platt_scaling():
    random = np.random.default_rng(0)
    scores = random.normal(0.02, 0.03, 3000)
    y = (random.random(3000) < 1 / (1 + np.exp(6 - 70 * scores))).astype(float)
    smoothed = np.where(y > 0, (y.sum() + 1) / (y.sum() + 2), 1 / (3002 - y.sum()))
    twice = np.tile(scores, 2)[:, None]
    peer = LogisticRegression(C=1e12, tol=1e-10).fit(twice, np.repeat([1, 0], 3000), np.append(smoothed, 1 - smoothed))
    assert_allclose(chance(scores, fit_odds(scores, y)), peer.predict_proba(scores[:, None])[:, 1], atol=1e-3)


@pytest.mark.parametrize("odds", [USUAL_ODDS, (3, 9, 20, 0.5, -1), (60, 0, 60, 0, 25)])
@pytest.mark.parametrize("probability", [0.001, 0.3, 0.5, 0.97])
def test_the_deciding_score_has_the_chance_of_the_threshold(odds, probability):
    assert chance(score_at(probability, odds), odds) == pytest.approx(probability)


@pytest.mark.parametrize("threshold", [0.1, 0.5])
def test_the_threshold_decides_the_class_everywhere(threshold, report, tmp_path):
    X, labels, _ = patients(400, shift=3)
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "ill": labels}).to_csv(tmp_path / "t.csv", index=False)
    options = "--target", "ill", "--split", "none", "--threshold", threshold, "--out", tmp_path / "m.krr"
    told = report(tmp_path / "t.csv", *options)
    model = krr_gui.load_model(tmp_path / "m.krr")
    expected = np.where(model.probability(X) > threshold, "yes", "no")
    for kind in ("py", "onnx"):
        model.save(tmp_path / f"m.{kind}")
    assert_array_equal(model.predict(X), expected)
    assert_array_equal(runpy.run_path(tmp_path / "m.py")["predict"](X), expected)
    assert_array_equal(onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"numbers": X})[2].ravel(), expected)
    assert told["train"]["accuracy"] == pytest.approx(np.mean(expected == labels))


@pytest.mark.parametrize("sites", [list("ABCDEF"), range(101, 107)])
def test_each_of_several_series_is_forecast_with_shared_seasons(sites, command, tmp_path):
    random = np.random.default_rng(1)
    months = np.arange(48)
    sales = random.uniform(50, 300, (6, 1)) + random.uniform(0, 1, (6, 1)) * months + 10 * np.cos(months * np.pi / 6)
    dates = np.tile(pd.date_range("2021-01-01", periods=48, freq="MS"), 6)
    table = pd.DataFrame({"site": np.repeat(sites, 48), "date": dates, "sales": random.normal(sales, 1).ravel()})
    is_late = np.tile(months >= 36, 6)
    table[~is_late].to_csv(tmp_path / "sites.csv", index=False)
    command("train", tmp_path / "sites.csv", "--tune", "--out", tmp_path / "m.krr")
    model = krr_gui.load_model(tmp_path / "m.krr")
    assert model.inputs == ["site", "date"]
    assert len(model.weights) == 6 * 36
    assert rmse(model.predict(table[is_late]), sales[:, 36:].ravel()) < 0.5 * rmse(sales[:, 24:36], sales[:, 36:])


def test_visits_on_their_own_dates_keep_their_subjects_as_groups(tmp_path):
    random = np.random.default_rng(0)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.permutation(900)[:120], "D")
    table = pd.DataFrame({"patient": np.repeat(list("abcdefghij"), 12), "date": dates, "dose": random.random(120)})
    table.assign(response=random.random(120)).to_csv(tmp_path / "visits.csv", index=False)
    assert krr_gui.train(tmp_path / "visits.csv").inputs == ["date", "dose"]


def test_amounts_are_never_negative_in_any_export(tmp_path):
    X, y = sample(200)
    y = (y - 3.5).clip(0)
    Z = 1.5 * sample(500, seed=1)[0]
    model = krr_gui.tune(X, y)
    for kind in ("krr", "py", "onnx"):
        model.save(tmp_path / f"m.{kind}")
    exported = [
        krr_gui.load_model(tmp_path / "m.krr").predict(Z),
        runpy.run_path(tmp_path / "m.py")["predict"](Z),
        onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"numbers": Z})[0].ravel(),
    ]
    assert model.predict(Z).min() == 0
    assert_allclose(exported, [model.predict(Z)] * 3, atol=1e-6)
    assert krr_gui.tune(X, y, non_negative=False).predict(Z).min() < 0
    assert krr_gui.tune(X, y - 1).predict(Z).min() < 0


def test_the_list_is_in_the_order_of_the_error_that_it_shows():
    standing = search(dataset(*sample(150)), krr_gui.Settings(), UNWATCHED)
    errors = np.array([each.rmse for each in standing.attempts])
    assert standing.best is standing.attempts[0]
    assert len(errors) > 8
    assert (np.diff(errors) >= 0).all()


def test_a_large_table_is_refined_on_a_larger_sample_and_beats_train():
    random = np.random.default_rng(0)
    X = random.random((7000, 4))
    truth = np.sin(20 * X[:, 0]) * np.cos(15 * X[:, 1])
    y = truth + 0.2 * random.normal(size=7000)
    standing = search(dataset(X[:6000], y[:6000]), krr_gui.Settings(), UNWATCHED)
    assert sorted({each.rows for each in standing.attempts}) == [521, 1565]
    tuned = krr_gui.fit(X[:6000], y[:6000], **vars(standing.best.settings))
    untuned = krr_gui.fit(X[:6000], y[:6000])
    assert rmse(tuned.predict(X[6000:]), truth[6000:]) < 0.4 * rmse(untuned.predict(X[6000:]), truth[6000:])

"""What Train chooses when it is told nothing."""

import numpy as np
import pandas as pd
import pytest
from reference import Watcher, dataset, sample
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import krr_gui
from krr_gui.core import pipeline
from krr_gui.core.settings import Settings
from krr_gui.study.request import Request, selection_for
from krr_gui.study.selection import Split, build_study


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def test_gamma_has_the_least_leave_one_out_error_of_its_grid():
    X, y = sample(40, 2)
    gammas = 4.0 ** np.arange(-4, 2) / X.var(axis=0).sum()
    errors = [
        np.mean(
            (cross_val_predict(KernelRidge(kernel="rbf", gamma=gamma, alpha=0.01), X, y, cv=LeaveOneOut()) - y) ** 2
        )
        for gamma in gammas
    ]
    chosen = krr_gui.fit(X, y, ridge=0.01, preprocess="none", intercept=False).settings.gamma
    assert chosen == pytest.approx(gammas[np.argmin(errors)], rel=0.01)


@pytest.mark.parametrize("solver", ["closed-form", "sgd"])
@pytest.mark.parametrize(
    ("inputs", "truth"),
    [(12, lambda X: X.sum(axis=1)), (1, lambda X: np.sin(40 * X[:, 0])), (4, lambda X: 0 * X[:, 0])],
    ids=["a line", "a fast wave", "noise"],
)
def test_the_defaults_come_near_the_noise(inputs, truth, solver):
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (2300, inputs))
    y = truth(X) + 0.2 * random.normal(size=2300)
    assert rmse(krr_gui.fit(X[:300], y[:300], solver=solver), X[300:], y[300:]) < 0.235


@pytest.mark.parametrize("noise", [0.2, 1, 5])
def test_sgd_lands_on_the_closed_form_and_stops_once_it_has(noise):
    X, y = sample(1200, 3, noise=noise)
    model = krr_gui.fit(X[:200], y[:200], solver="sgd")
    longer = krr_gui.fit(X[:200], y[:200], solver="sgd", epochs=10 * model.settings.epochs)
    exact = rmse(krr_gui.fit(X[:200], y[:200]), X[200:], y[200:])
    assert model.settings.batch == 1
    assert model.settings.epochs < 2000
    assert rmse(model, X[200:], y[200:]) < 1.02 * min(exact, rmse(longer, X[200:], y[200:]))


def monthly(count=120):
    months = np.arange(count)
    sales = 100 + months + 12 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(size=count)
    return pd.DataFrame({"month": pd.date_range("2010-01-01", periods=count, freq="MS")}), sales


@pytest.mark.parametrize("solver", ["closed-form", "sgd", "nystrom"])
def test_along_a_time_train_finds_the_trend_and_the_season(solver):
    X, y = monthly()
    model = krr_gui.fit(X[:-12], y[:-12], solver=solver)
    assert 365.25 in [part.period for part in model.settings.parts]
    assert rmse(model, X[-12:], y[-12:]) < 3


@pytest.mark.parametrize("given", [{"kernel": "rbf"}, {"gamma": 1.0}, {"time": False}])
def test_a_kernel_that_was_chosen_gets_no_seasons(given):
    settings = krr_gui.fit(*monthly(), **given).settings
    assert (settings.kernel, settings.parts) == ("rbf", ())


def test_by_default_a_forecast_and_a_small_table_keep_every_row(report, tmp_path):
    X, y = monthly(150)
    tables = {
        "timed": X.assign(y=y),
        "small": pd.DataFrame({"a": y[::-1], "y": y})[:99],
        "usual": pd.DataFrame({"a": y[::-1], "y": y}),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / name, index=False)
    assert [report(tmp_path / name)["rows"]["test"] for name in tables] == [0, 0, 30]
    assert report(tmp_path / "timed", "--split", "random:0.2")["rows"]["test"] == 30


@pytest.mark.parametrize("seed", range(4))
def test_two_classes_are_split_in_proportion(tmp_path, seed):
    X, _ = sample(200)
    pd.DataFrame(X).add_prefix("v").assign(y=np.arange(200) % 20 == 0).astype(float).to_csv(tmp_path / "t", index=False)
    data = build_study(selection_for(Request(tmp_path / "t", split=Split(seed=seed)))).dataset
    assert (len(data.y_test), data.y_test.sum()) == (40, 2)


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "nystrom", "centers": 60}, {"kernel": "linear"}, {"solver": "sgd"}]
)
def test_the_curves_follow_every_test_row(settings):
    X, y = sample(7200, noise=1)
    data = dataset(X[:3200], y[:3200], X[3200:], y[3200:])
    pipeline.train(data, Settings(**settings), watcher := Watcher())
    last = watcher.published[-1]
    assert last.history.curve("test_mse")[-1] == pytest.approx(
        rmse(last.model, data.X_test, data.y_test) ** 2, rel=1e-3
    )

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import krr_gui
from krr_gui.core.evidence.periods import find_periods
from krr_gui.study.arrays import as_dataset
from krr_gui.study.predicting.future import future_times

DAY = np.timedelta64(1, "D")


def spiky(phase):
    return np.exp(2 * np.cos(2 * np.pi * phase))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("period", [5, 12, 17.3, 40])
@pytest.mark.parametrize("uneven", [False, True])
def test_a_period_is_found_under_a_trend(period, uneven, seed):
    random = np.random.default_rng(seed)
    t = np.sort(random.uniform(0, 300, 300)) if uneven else np.arange(300.0)
    y = t / 20 + spiky(t / period) + random.normal(size=300)
    assert find_periods(as_dataset(t, y, time=0))[0] == pytest.approx(period, rel=0.01)


def test_noise_and_random_walks_seldom_have_a_period():
    random = np.random.default_rng(0)
    records = [made for _ in range(10) for made in (random.normal(size=200), random.normal(size=200).cumsum())]
    models = [krr_gui.tune(np.arange(200), y, time=0) for y in records]
    assert sum(bool(part.period) for model in models for part in model.settings.parts) <= 1


def test_hourly_rows_get_their_day_and_their_week():
    times = pd.date_range("2026-01-01", periods=24 * 60, freq="h")
    y = np.sin(times.hour * np.pi / 12) + (times.day_of_week > 4) + np.random.default_rng(0).normal(0, 0.3, len(times))
    assert {1, 7} <= set(find_periods(as_dataset(pd.DataFrame({"at": times}), y)))


def test_uneven_times_with_another_input_are_forecast():
    random = np.random.default_rng(1)
    days = np.sort(random.choice(3000, 330, replace=False))
    X = pd.DataFrame({"date": np.datetime64("2015-01-01") + days * DAY, "price": random.normal(size=330)})
    truth = days / 300 + spiky(days / 365.25) - 2 * np.tanh(X.price.to_numpy())
    y = truth + random.normal(0, 0.3, 330)
    model = krr_gui.tune(X[:260], y[:260])
    assert [part.period for part in model.settings.parts if part.period] == [365.25]
    assert np.std(model.predict(X[260:]) - truth[260:]) < 0.35
    low, high = model.interval(X[260:])
    assert np.mean((low < y[260:]) & (y[260:] < high)) > 0.8


@pytest.mark.parametrize("step", ["h", "D", "W", "28D", "MS", "ME", "QE", "YS"])
def test_future_dates_keep_the_step_of_the_record(step):
    days = ((pd.date_range("1990-01-01", periods=48, freq=step) - pd.Timestamp(0)) / DAY).to_numpy()
    assert_allclose(future_times(np.delete(days[:40], 7), True, days[-1] - days[39], 100), days[40:], rtol=0, atol=1e-6)

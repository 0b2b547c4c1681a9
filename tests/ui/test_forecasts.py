import numpy as np
import pandas as pd
import pytest
from driver import layers
from numpy.testing import assert_allclose

from krr_gui.ui.plotting.figure import Band, Line


def test_the_forecast_in_the_window(user, tmp_path):
    months = np.arange(120)
    y = 50 + months / 4 + 5 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(0, 0.5, 120)
    pd.DataFrame({"month": pd.date_range("2010-01-01", periods=120, freq="MS"), "sales": y}).to_csv(
        path := tmp_path / "sales.csv", index=False
    )
    user.open(path)
    user.press("tune")
    assert "a trend with a yearly season" in user.message
    assert user.session.runs.current.validation.rmse < 0.9
    page = user.tab("Explore")
    last = user.session.workspace.study.dataset.times.max()
    user.type(page.horizon.box, 5)
    (band,) = layers(page.view, Band)
    (model,) = layers(page.view, Line, legend="model")
    widths = (band.high - band.low)[band.x > last]
    assert band.x[-1] == pytest.approx(last + 5 * 365.25)
    assert widths[-1] > widths[0]
    (trend,), (season,) = (layers(page.upper_plot, Line, legend=name) for name in ("trend", "yearly season"))
    assert_allclose(trend.y + season.y - trend.y.mean(), model.y)
    assert np.ptp(season.y) == pytest.approx(10, rel=0.2)
    assert (np.diff(trend.y[::24]) > 0).all()
    assert np.isnan(layers(page.lower_plot, Line, legend="forecast")[0].y).sum() == 4
    user.type(page.horizon.box, -1)
    assert "above 0" in user.message
    user.click("As a table")
    table = user.session.batch.found.table
    assert user.window.tabs.current_title == "Predict"
    assert (len(table), table.cell(0, 0), table.cell(59, 0)) == (60, "2020-01-01", "2024-12-01")


def test_inputs_that_are_not_known_ahead_can_be_left_out(user, write):
    user.open(write("year;rain;yield\n" + "".join(f"{1950 + i},5;{i * 7 % 11},1;{i + i % 3},2\n" for i in range(40))))
    user.click("Use the time alone")
    assert user.session.workspace.selection.roles == ("time", "ignored", "target")
    user.train()
    user.type(user.tab("Explore").horizon.box, 2)
    user.click("As a table")
    assert user.session.batch.found.table.numbers(0).tolist() == [1990.5, 1991.5]


def test_each_of_several_series_is_drawn_and_listed(user, tmp_path):
    months = np.tile(np.arange(40), 3)
    levels = np.repeat([20, 60, 100], 40)
    sales = levels + 5 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(0, 0.3, 120)
    dates = np.tile(pd.date_range("2020-01-01", periods=40, freq="MS"), 3)
    pd.DataFrame({"shop": np.repeat(list("ABC"), 40), "month": dates, "sales": sales}).to_csv(
        path := tmp_path / "shops.csv", index=False
    )
    user.open(path)
    user.press("tune")
    page = user.tab("Explore")
    user.type(page.horizon.box, 365)
    (curves,) = layers(page.view, Line, legend="3 series")
    assert_allclose(np.nanmean(curves.y.reshape(3, -1), axis=1), [20, 60, 100], atol=2)
    assert np.nanmax(layers(page.lower_plot, Line, legend="actual")[0].y) < 30
    user.click("As a table")
    assert user.session.batch.found.table.texts(0).to_list() == list(np.repeat(list("ABC"), 12))

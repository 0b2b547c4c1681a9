"""Diagnose says whether to trust a model, and rows can be excluded."""

import numpy as np
import pytest
from driver import LEFT, layers, pixel
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from reference import sample, save_csv

from krr_gui.storage.project_file import load_project
from krr_gui.ui.plotting.figure import Line

RANDOM = np.random.default_rng(5)


X, Y = sample(300)


WALK = np.cumsum(RANDOM.normal(size=300))


def test_an_accuracy_that_the_mean_matches_is_marked(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", X, Y + 1000))
    run = user.train()
    page = user.window.tabs.current
    assert page.scores.rows["test"]["Within 10%"] == "100.0%, mean 100%"
    assert layers(page.plots[1], Line, legend="the mean")
    assert page.scores.validation[1] == "leave-one-out"
    assert f"{run.validation.rmse:.3g} ±" in page.scores.validation[0]
    assert float(user.window.runs_panel.table.model().index(0, 5).data()) == pytest.approx(
        run.validation.rmse, rel=1e-3
    )


def test_a_remedy_is_one_click(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", np.arange(300.0)[:, None] / 7, WALK))
    user.set("gamma", 30)
    before = user.train().validation.rmse
    user.tab("Diagnose")
    user.click("Use x0 as the time")
    after = user.session.runs.current
    assert after.validation.method == "forward in time"
    assert after.validation.rmse > 1.5 * before
    user.choose(user.window.data_panel.structure["time"][0], "None")
    assert user.session.workspace.study.dataset.time is None


def test_rows_are_excluded_from_a_plot_or_a_list_and_it_shows(user, tmp_path):
    y = Y + 40 * np.isin(np.arange(300), range(10))
    user.open(save_csv(tmp_path / "t.csv", X, y))
    first = user.train()
    plot = user.window.tabs.current.plots[3]
    (_, right), (bottom, top) = plot.box.viewRange()
    QTest.mousePress(plot.viewport(), LEFT, Qt.KeyboardModifier.ShiftModifier, pixel(plot, 30, top))
    QTest.mouseRelease(plot.viewport(), LEFT, Qt.KeyboardModifier.ShiftModifier, pixel(plot, right, bottom))
    user.press("exclude")
    second = user.session.runs.current
    tests = int(np.sum(first.study.test_rows < 10))
    assert second.study.selection.excluded.rows == tuple(range(10))
    assert second.result.test.rmse < 0.5
    assert set(first.study.test_rows) - set(second.study.test_rows) == set(first.study.test_rows[:tests]) != set()
    assert user.window.runs_panel.table.model().index(1, 3).data().startswith(f"B −10 rows ({tests} test)")
    assert f"Excluded 10 rows by hand, {tests} of them from the test rows" in user.report(tmp_path / "report.html")
    page = user.tab("Data")
    QTest.mouseClick(page.rows.viewport(), LEFT, pos=page.rows.visualRect(page.rows.model().index(12, 0)).center())
    page.rows.actions()[0].trigger()
    user.wait()
    assert len(user.session.runs.current.study.selection.excluded.rows) == 11
    user.press("undo")
    user.session.document.save(tmp_path / "p.krrproj")
    user.wait()
    saved = load_project(tmp_path / "p.krrproj")
    assert saved.selection.excluded.rows == tuple(range(10))
    assert saved.study.excluded_tests == tests
    assert saved.runs[1].validation == second.validation
    user.press("bring_back")
    assert user.session.runs.current.is_on(first.study)

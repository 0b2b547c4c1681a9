"""Explanations, effects, the best inputs and the next experiments."""

import numpy as np
import pytest
from driver import LEFT, layers, pixel
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from reference import DATA, sample, save_csv

from krr_gui.session.chosen_rows import RowChoice
from krr_gui.ui.plotting.figure import Band, Line


def test_the_profiler_the_slice_and_the_explanation_follow_one_row(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", *sample(150, 3)))
    run = user.train()
    page = user.tab("Predict")
    user.session.chosen.choose([RowChoice(4, False)])
    user.wait()
    row = run.result.dataset.X[4].copy()
    view = page.curves[0]
    QTest.mousePress(view.viewport(), LEFT, pos=pixel(view, 1.0, 3))
    QTest.keyClick(page.curves[1], Qt.Key.Key_Right)
    user.wait()
    moved = user.session.questions.row_for(run.model)
    assert moved[0] == pytest.approx(1, abs=0.05)
    assert moved[1] > row[1]
    assert moved[2] == row[2]
    assert float(page.one_row.answer.text().split("=")[1]) == pytest.approx(run.model.predict(moved[None])[0], rel=1e-4)
    (band,) = layers(page.curves[2], Band)
    dotted, solid = layers(page.curves[2], Line)
    along = run.model.forecast(np.array([[*moved[:2], x] for x in band.x]))
    assert_allclose([band.low, band.high, np.fmax(dotted.y, solid.y)], [along.low, along.high, along.prediction])
    assert_array_equal(np.isnan(solid.y), along.outside)
    user.click("Why this value")
    steps = layers(page.waterfall, Band)
    assert steps[0].x[0] == pytest.approx(run.result.fitted.mean())
    assert steps[-1].x[1] == pytest.approx(run.model.predict(moved[None])[0])
    assert page.similar.model().rowCount() == 5
    explore = user.tab("Explore")
    assert explore.view.figure.title == "The average effect"
    user.choose(explore.first, "x0")
    user.choose(explore.others, "Through a row")
    (curve,) = layers(explore.view, Line, legend="model")
    assert_allclose(curve.y, run.model.predict(np.array([[x, *moved[1:]] for x in curve.x])))


def test_from_a_file_to_a_report_with_experiments_and_round_again(user, tmp_path):
    path = save_csv(tmp_path / "t.csv", *sample(60, 3))
    user.train()  # a run on other data, which the report leaves out
    user.open(path)
    user.session.chosen.choose([RowChoice(0, False)])
    user.press("exclude")
    user.set("gamma", 0.2)
    best = user.tab("Predict").best
    user.click("Best inputs")
    bounds = best.bounds.model()
    bounds.setData(bounds.index(0, 2), "0,5")
    bounds.setData(bounds.index(1, 3), "abc")
    user.click("Suggest experiments")
    assert "“abc” is not a number" in best.problem.text()
    bounds.setData(bounds.index(1, 3), "1")
    user.click("Suggest experiments")
    user.click("Copy rows")
    lines = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert len(lines) == 5
    assert all(float(a) <= 0.5 and b == "1" and y == "" for a, b, _, y in lines)
    page = user.report(tmp_path / "report.html", "For <b>Monday</b>")
    assert "For &lt;b&gt;Monday" in page
    assert "x0 at most 0.5; x1 1" in page
    assert f"<td>{lines[4][2]}</td>" in page
    assert "Effect of x2" in page
    assert "<h2>Verdict</h2>\n<p>" in page
    assert "synthetic" not in page
    with path.open("a") as file:
        file.writelines(",".join(line) + "4\n" for line in lines)
    user.click("Reload the file")
    run = user.session.runs.current
    assert len(run.study.selection.table) == 65
    assert run.study.selection.excluded.rows
    assert run.model.settings.gamma == 0.2
    assert bounds.index(1, 3).data() == "1"
    user.session.document.save(tmp_path / "p.krrproj")
    user.wait()
    user.session.notebook.write(user.session.workspace.selection.table, "changed")
    assert user.session.document.unsaved
    user.session.document.forget_unsaved()
    user.open(tmp_path / "p.krrproj")
    assert user.session.notebook.on(user.session.workspace.selection.table) == "For <b>Monday</b>"


def test_predictions_can_be_sorted_and_asked_about(user):
    user.open(DATA / "penguins.csv")
    run = user.train()
    page = user.tab("Predict")
    user.click("Many rows")
    user.click(page.many.open, wait=False)
    user.give_file(DATA / "penguins.csv")
    table = page.many.rows
    predictions = user.session.batch.found.forecast.prediction
    table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    user.wait()
    assert table.model().headerData(0, Qt.Orientation.Vertical) == str(predictions.argmax() + 1)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(0, 0)).center())
    assert run.model.predict(user.session.questions.row_for(run.model)[None]) == pytest.approx(predictions.max())

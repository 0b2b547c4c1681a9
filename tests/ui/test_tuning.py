import pytest
from driver import LEFT, layers
from PySide6.QtTest import QTest
from reference import sample, save_csv

from krr_gui.ui.plotting.figure import Band, Points


def test_auto_tune_and_diagnose_by_clicking(user, tmp_path, report):
    path = save_csv(tmp_path / "t.csv", *sample(300, 5))
    user.open(path)
    user.press("tune")
    (run,) = user.session.runs.all
    said = user.message
    assert run.result.test.mse == pytest.approx(report(path, "--tune")["test"]["mse"])
    assert run.model.settings.scales
    assert user.train().model.settings == run.model.settings  # an ordinary run
    assert "Auto-tune found" in said
    attempts = user.session.tuner.standing.attempts
    table = user.window.attempts.table
    assert len(attempts) > 5
    assert [each.rmse for each in attempts] == sorted(each.rmse for each in attempts)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(3, 0)).center())
    user.wait()
    assert user.session.runs.current.validation.rmse == pytest.approx(attempts[3].rmse, rel=0.01)
    user.session.opener.select_runs([run.number])
    page = user.tab("Diagnose")
    assert "of 60 test rows" in page.coverage.text()
    assert page.worst.model().index(0, 0).data().startswith("Row ")
    assert layers(page.plots[2], Points, colour="test")[-1].x[0] == pytest.approx(run.result.test.rmse)
    assert {page.importance.view.model().index(row, 0).data() for row in (0, 1)} == {"x0", "x4"}
    before = page.coverage.text()
    user.choose(page.level, "50%")
    assert page.coverage.text() != before
    explore = user.tab("Explore")
    user.click(explore.interval)
    assert layers(explore.view, Band, legend="50% interval")
    user.choose(user.window.data_panel.target, "x1")
    assert user.train().model.settings.scales is None


def test_stopping_auto_tune_keeps_a_run(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", *sample(2400, 5)))
    user.press("tune", wait=False)
    user.until(lambda: "best so far" in user.window.status.text.text())
    user.press("stop")
    assert user.session.runs.current.result.complete
    assert user.session.runs.current.result.test.r2 > 0.9

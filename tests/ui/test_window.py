import logging
import subprocess
import sys

import numpy as np
import pytest
from driver import User, layers, shows
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QLocale, QMimeData, QPointF, QSize, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider, QSplitter, QTableView, QWidget
from reference import PLAIN, demo, sample, save_csv

import krr_gui
from krr_gui.core import pipeline
from krr_gui.ui.plotting.figure import Band, Line, Note, Points
from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.theme import DARK

PUBLISHED = {"decay": 1e-5, "epochs": 2000, "solver": "sgd", "gamma": 0.3, **PLAIN}


def epoch(user):
    return user.session.stage.run.model.settings.epochs if user.session.stage.run else 0


def test_from_launch_to_a_saved_and_reloaded_model(user, tmp_path):
    X, y, _, _ = demo()
    user.press("train", wait=False)
    user.until(lambda: 0 < epoch(user) < 2000)
    assert not user.action("train").isEnabled()
    assert user.window.status.bar.isVisible()
    user.wait()
    page = user.tab("Training")
    result = user.session.runs.current.result
    assert_array_equal(result.model.weights, krr_gui.fit(X, y, **PUBLISHED).weights)  # the pace changed nothing
    mse, accuracy, weights, scatter = page.plots
    assert mse.figure.y.log
    assert shows(mse, Line, result.history.curve("test_mse"), colour="test")
    assert shows(accuracy, Line, 100 * result.history.curve("train_accuracy"), colour="train")
    assert shows(weights, Points, result.model.weights)
    assert shows(scatter, Points, result.predicted)
    assert layers(scatter, Band)
    assert float(page.scores.rows["test"]["MSE"]) == pytest.approx(result.test.mse, rel=1e-3)

    user.press("save_model")
    user.give_file(tmp_path / "demo")
    user.press("open")
    user.give_file(tmp_path / "demo.krr")
    assert user.session.runs.current.result is None
    one_row = user.tab("Predict").one_row
    user.type(one_row.vector, "-0.1660, 0.4406, -0.9998, -0.3953, -0.7065")
    assert 0.493 <= float(one_row.answer.text().split("=")[1]) <= 0.497
    user.type(one_row.vector, "1 2 3")
    assert "takes 5 values" in one_row.remark.text()
    user.type(one_row.vector, "1 2 3 four 5")
    assert "not a number: “four”" in one_row.remark.text()


def test_step_steer_stop_and_continue(user):
    X, y, _, _ = demo()
    for count in (1, 2, 3):
        user.press("step", wait=False)
        user.until(lambda count=count: epoch(user) == count)
    assert user.action("pause").text() == "&Resume"
    user.qtbot.wait(100)
    assert_array_equal(user.session.stage.run.model.weights, krr_gui.fit(X, y, **PUBLISHED | {"epochs": 3}).weights)
    user.set("decay", "0.01", wait=False)
    user.press("pause", wait=False)
    user.until(lambda: epoch(user) > 20)
    user.press("stop")
    stopped = user.session.runs.current
    assert not stopped.result.complete
    assert 20 < epoch(user) < 2000
    assert layers(user.tab("Training").plots[0], Note, text="decay 0.01", x=3)
    user.full_speed()
    user.press("continue")
    assert epoch(user) == 2000
    assert np.linalg.norm(user.session.stage.run.model.weights) == pytest.approx(1.265, rel=0.03)
    user.press("continue")
    assert_array_equal(user.session.stage.run.result.history.steps, np.arange(1, 4001))


def test_a_dropped_file_trains_with_the_defaults(user, tmp_path, report):
    path = save_csv(tmp_path / "mine.csv", *sample(150))
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path)])
    user.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )
    assert not user.action("train").isEnabled()
    user.wait()
    run = user.train()
    told = report(path)
    assert run.result.test.mse == pytest.approx(told["test"]["mse"])
    assert run.result.test.r2 > 0.8
    assert float(user.controls["ridge"].box.placeholderText()) == told["settings"]["ridge"]
    assert user.tab("Training").plots[0].figure.x.name == "Rows used"
    assert user.controls["ridge"].isVisible()
    assert not user.controls["decay"].isVisible()
    assert user.window.preferences.recent_files == [path]


def test_target_split_and_test_file(user, tmp_path):
    X, y = sample(50)
    user.open(save_csv(tmp_path / "a.csv", X, y))
    panel = user.window.data_panel
    user.train()
    user.choose(panel.target, "x1")
    assert "other data" in user.window.tabs.stale.text()
    user.choose(panel.split, "After the first rows")
    user.type(panel.count, 30)
    assert_array_equal(user.session.workspace.study.dataset.y_test, X[30:, 1])
    user.choose(panel.split, "Separate file…")
    user.give_file(save_csv(tmp_path / "b.csv", np.column_stack([y, X[:, ::-1]])[:7], names=["y", "X2", "x1", "x0"]))
    assert_array_equal(user.train().result.dataset.X_test, X[:7, [0, 2]])
    assert not user.window.tabs.stale.isVisible()


def test_divergence_and_bad_files_leave_the_previous_model(user, write):
    good = user.train()
    data = user.session.workspace.study
    user.session.setup.change(learning_rate=3)
    user.train()
    assert "diverged" in user.message
    assert user.controls["learning_rate"].box.property("blamed")
    assert user.session.stage.usable is good
    assert user.session.runs.all == [good]
    assert all(np.isfinite(line.y).all() for line in layers(user.tab("Training").plots[0], Line))
    for content, cause in (
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3"),
        ("", "empty"),
        ("Dear reader,\nthis is a letter.\n", "table.csv"),
    ):
        user.open(write(content))
        user.answer("Discard")  # No run holds the learning rate that diverged.
        assert cause in user.message
        assert user.session.workspace.study is data
        assert user.session.stage.usable is good


def test_boxes_take_small_numbers_in_a_german_locale_and_refuse_bad_ones(user):
    QLocale.setDefault(QLocale("de_DE"))
    try:
        for text, value in (("1e-9", 1e-9), ("0.001", 0.001), ("0,002", 0.002)):
            user.set("decay", text)
            assert user.session.setup.settings.decay == value
    finally:
        QLocale.setDefault(QLocale.c())
    for text, cause in (("-1", "at least 0"), ("lots", "not a number")):
        user.set("decay", text)
        assert cause in user.message
        assert user.session.setup.settings.decay == 0.002
    user.set("epochs", "3.000")
    assert user.session.setup.settings.epochs == 3000


def test_a_value_that_was_typed_but_not_entered_counts(user):
    (box := user.controls["epochs"]).setFocus()
    box.selectAll()
    QTest.keyClicks(box, "7")
    assert user.train().model.settings.epochs == 7


def test_the_keyboard_reaches_every_control_and_each_is_named(user):
    user.train()
    user.click("More")
    for title in user.window.tabs.titles:
        user.tab(title)
        reached = set()
        for _ in range(90):
            QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
            reached.add(user.window.focusWidget())
        for control in user.window.findChild(QSplitter).findChildren(QWidget):
            is_control = isinstance(control, QAbstractButton | QComboBox | QLineEdit | QSlider | QTableView | PlotView)
            if is_control and control.isVisible() and control.isEnabled():
                name = control.accessibleName() or control.text()
                assert name, (title, name)
                assert control in reached, (title, name)
                assert control.toolTip() or isinstance(control, QTableView | PlotView), name
        assert user.window.minimumSizeHint().boundedTo(QSize(1280, 680)) == user.window.minimumSizeHint()


def test_the_layout_and_appearance_are_remembered(user, qtbot):
    user.press("appearance_dark")
    user.window.findChild(QSplitter).setSizes([330, 950])
    width = user.window.data_panel.width()
    user.leave()
    again = User(qtbot)
    assert again.window.theme.look == DARK
    assert again.window.data_panel.width() >= width > 285
    again.leave()


def test_an_unexpected_error_is_logged_and_the_app_lives_on(user, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "train", lambda *_: 1 / 0)
        user.train()
    assert "krr-gui.log" in user.message
    assert "Traceback" not in user.message
    assert caplog.records[-1].levelno == logging.ERROR
    assert caplog.records[-1].exc_info[0] is ZeroDivisionError
    caplog.clear()
    assert_allclose(user.train().result.test.mse, 2e-4, rtol=0.1)
    assert not user.message


@pytest.mark.parametrize("ending", ["window.close()", "application.quit()"])
def test_closing_in_mid_run_exits_cleanly(ending, tmp_path):
    script = f"""
from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication
from krr_gui.ui import MainWindow

application, window = QApplication([]), MainWindow()
window.show()
window.open_file({str(save_csv(tmp_path / "big.csv", *sample(12_000)))!r})
train, timer = window.findChild(QAction, "train"), QTimer(interval=10)
timer.timeout.connect(lambda: {ending} if window.session.stage.run else train.trigger())
timer.start()
application.exec()
print(len(window.session.runs.all))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stdout.strip()) == (0, "1")
    assert "Traceback" not in done.stderr

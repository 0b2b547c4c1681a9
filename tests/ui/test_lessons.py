"""Giving lessons, handing them out, and the room that the plots get."""

import numpy as np
import pytest
from driver import User, layers
from PIL import Image
from PySide6.QtCore import QPoint, QSize
from PySide6.QtWidgets import QAbstractButton, QComboBox, QFileDialog, QLineEdit, QProgressDialog, QSlider, QTableView
from reference import DATA

from krr_gui.session.lessons.examples import LESSONS
from krr_gui.session.notices import Notice
from krr_gui.ui.plotting.figure import Line, Points

SMALLEST = QSize(960, 540)


def control_places(window):
    controls = [each for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider) for each in window.findChildren(kind)]
    return {
        control: control.mapTo(window, QPoint())
        for control in controls
        if control.isVisible()
        and not isinstance(control.parent(), QTableView)
        and not window.banner.isAncestorOf(control)
        and not window.tabs.current.area.isAncestorOf(control)
    }


@pytest.mark.parametrize("name", [name for name, lesson in LESSONS.items() if lesson.steps])
def test_a_lesson_goes_forward_and_back_in_present(user, name):
    user.full_speed()
    user.press("present")
    user.press(f"example_{name}")
    bar = user.window.lesson_bar
    steps = LESSONS[name].steps
    seen = []
    for place, step in enumerate(steps):
        assert bar.text.text() == step.text
        assert bar.next.text() == ("Reveal" if step.asks else "Next")
        assert all(plot.figure.layers for plot in user.window.tabs.current.plots if plot.isVisible())
        assert SMALLEST.expandedTo(user.window.minimumSizeHint()) == SMALLEST
        seen.append((user.session.stage.run.model.settings, user.session.views.state))
        if place + 1 < len(steps):
            user.click(bar.next)
    assert any(step.asks for step in steps)
    assert not steps[-1].asks
    assert not bar.next.isEnabled()
    for expected in reversed(seen[:-1]):
        user.press("lesson_back")
        assert (user.session.stage.run.model.settings, user.session.views.state) == expected
    assert user.window.theme.presenting
    assert not user.window.isWindowModified()
    assert user.window.data_panel.recipe.isVisible() == (name == "bias")


def test_stopping_by_validation_beats_training_on(user):
    user.full_speed()
    user.press("example_early_stopping")
    for _ in range(2):
        user.press("lesson_next")
    page = user.window.tabs.current
    whole = user.session.runs.current.result
    assert not layers(page.upper_plot, Line, colour="test")
    (star,) = layers(page.upper_plot, Points, style="star")
    page.timeline.slider.setValue(int(np.searchsorted(user.session.timeline.stops, star.x[0])))
    user.wait()
    user.click("Stop here")
    assert user.session.runs.current.result.test.mse < 0.75 * whole.test.mse


def test_a_project_restores_the_view_and_the_lesson(user, qtbot, tmp_path):
    user.full_speed()
    user.press("example_bias")
    user.press("lesson_next")
    page = user.window.tabs.current
    user.type(user.window.data_panel.recipe.noise, 0.4)
    for control in (page.bumps, page.interval, page.pin, page.area.buttons[0]):
        user.click(control)
    user.press("side_panel")
    user.press("save_project")
    user.give_file(tmp_path / "handout")
    state = user.session.views.state
    drawn = {line.legend: line.y for line in layers(page.view, Line)}
    user.leave()

    other = User(qtbot)
    other.open(tmp_path / "handout.krrproj")
    page = other.window.tabs.current
    assert other.session.views.state == state
    assert other.window.lesson_bar.text.text() == LESSONS["bias"].steps[1].text
    assert page.bumps.isChecked()
    assert not page.upper_plot.isVisible()
    assert not other.window.settings_panel.isVisible()
    assert {"bumps", "truth", "20 other fits", "gamma 0.03, ridge 0.01"} <= drawn.keys()
    for line in layers(page.view, Line):
        np.testing.assert_allclose(line.y, drawn.pop(line.legend))
    assert not drawn
    other.open(DATA / "penguins.csv")
    assert not other.window.lesson_bar.isVisible()
    other.leave()


@pytest.mark.parametrize("name", ["epochs", "gamma"])
def test_an_animation_is_saved_and_leaves_all_as_it_was(user, tmp_path, monkeypatch, name):
    monkeypatch.setattr("krr_gui.session.film.FRAMES", 6)
    user.full_speed()
    user.press("example_decay")
    user.press("lesson_next")
    before = user.session.document.snapshot()
    user.press(f"animate_{name}")
    user.give_file(tmp_path / "film")
    user.until((tmp_path / "film.gif").exists)
    user.wait()
    with Image.open(tmp_path / "film.gif") as film:
        first = np.array(film.convert("L"), float)
        film.seek(5)
        assert film.n_frames == 6
        assert (np.abs(np.array(film.convert("L")) - first) > 60).mean() > 0.005
    assert user.session.document.snapshot() == before
    assert user.session.stage.run is user.session.runs.current


def test_an_animation_can_be_cancelled(user, tmp_path):
    user.train()
    before = user.session.document.snapshot()
    user.press("animate_gamma")
    dialog = next(dialog for dialog in user.window.findChildren(QFileDialog) if dialog.isVisible())
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "film"))
    dialog.accept()
    progress = user.window.findChild(QProgressDialog)
    user.until(lambda: progress.value() > 2)
    user.click("Cancel", within=progress)
    assert user.session.document.snapshot() == before
    assert not list(tmp_path.glob("*.gif"))


@pytest.mark.parametrize("tab", ["Training", "Explore", "Diagnose", "Predict", "Data"])
def test_a_message_moves_no_control_and_a_small_window_holds_every_tab(user, tab):
    user.window.resize(960, 540)
    user.train()
    user.tab(tab)
    user.session.notices.show(None)
    user.wait()
    before = control_places(user.window)
    user.session.notices.show(Notice("Something about the learning rate. " * 3, "error", "learning_rate"))
    user.wait()
    assert user.message
    assert control_places(user.window) == before
    assert user.window.size() == SMALLEST
    assert user.window.commands.toolbar.widgetForAction(user.action("present")).isVisible()


def test_the_plots_get_the_room(user):
    user.session.notices.show(None)
    user.train()
    page = user.window.tabs.current
    square = page.plots[3].box
    assert square.width() == pytest.approx(square.height(), abs=2)
    assert np.ptp(square.viewRange(), axis=0).max() == 0
    assert min(plot.box.height() for plot in page.plots) > 140
    user.click(page.area.buttons[2])
    assert [plot.isVisible() for plot in page.plots] == [False, False, True, False]
    assert page.plots[2].size() == page.area.size()
    user.click(page.area.buttons[2])
    user.press("runs_panel")
    assert user.window.runs_panel.isVisible()
    assert all(plot.isVisible() for plot in page.plots)

"""Watching and steering a run whose settings were left to Train."""

import numpy as np
import pandas as pd
import pytest
from driver import layers, save_as
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from reference import sample, save_csv

from krr_gui.ui.plotting.figure import Field, Line


def open_for_sgd(user, tmp_path, rows, inputs=3):
    user.open(save_csv(tmp_path / "rows.csv", *sample(rows, inputs, noise=0.3)))
    user.click("SGD")


def test_automatic_values_show_in_grey_and_a_drag_holds_the_others(user, tmp_path):
    open_for_sgd(user, tmp_path, 150)
    used = user.train().model.settings
    for name in ("gamma", "decay", "learning_rate"):
        assert float(user.controls[name].box.placeholderText()) == getattr(used, name)
    assert int(user.controls["epochs"].placeholderText()) == used.epochs
    user.grab_slider("decay")
    user.slide(30)
    user.let_go()
    user.wait()
    dragged = user.session.runs.current.model.settings
    assert dragged.decay > used.decay
    assert dragged.but(decay=used.decay, ridge=used.ridge) == used


def test_a_decay_can_be_typed_while_the_run_redraws(user):
    user.session.setup.set_pace("Slow (10 s)")
    user.press("train", wait=False)
    user.until(lambda: user.session.preview.run)
    box = user.controls["decay"].box
    box.setFocus()
    box.selectAll()
    for key in "0.02":
        shown = user.session.preview.run
        user.until(lambda shown=shown: user.session.preview.run is not shown)
        QTest.keyClicks(box, key)
    QTest.keyClick(box, Qt.Key.Key_Return)
    user.full_speed()
    assert [mark.new for mark in user.session.runs.current.result.history.marks] == [0.02]


def test_the_axis_of_the_demo_gives_its_first_epochs_room(user):
    user.train()
    axis = user.tab("Training").plots[0].figure.x
    assert (axis.log, axis.range) == (True, (1, 2000))


@pytest.mark.parametrize(("inputs", "kind"), [(1, Line), (2, Field)])
def test_with_one_or_two_inputs_the_fit_forms_beside_the_four_plots(user, tmp_path, inputs, kind):
    open_for_sgd(user, tmp_path, 120, inputs)
    page = user.tab("Training")
    user.press("step", wait=False)
    user.until(
        lambda: (
            page.plots[-1].figure
            and page.plots[-1].isVisible()
            and len(page.plots) > 4
            and layers(page.plots[-1], kind)
        )
    )
    first = layers(page.plots[-1], kind)[-1]
    user.press("pause", wait=False)
    user.full_speed()
    assert sum(plot.isVisible() for plot in page.plots) == 5
    last = layers(page.plots[-1], kind)[-1]
    assert last is not first
    if kind is Line:
        assert_allclose(last.y, user.session.runs.current.model.predict(last.x[:, None]))


def test_step_stop_save_and_continue_in_batches(user, tmp_path):
    open_for_sgd(user, tmp_path, 4000)
    assert int(user.controls["batch"].placeholderText()) > 1
    user.set("epochs", 5)
    for count in (1, 2):
        user.press("step", wait=False)
        user.until(
            lambda count=count: user.session.stage.run and user.session.stage.run.result.history.steps[-1] == count
        )
    user.press("stop")
    save_as(user, "save_project", tmp_path / "p.krrproj")
    user.open(tmp_path / "p.krrproj")
    user.full_speed()
    user.press("continue")
    continued = user.session.runs.current.result
    assert continued.epochs == 5
    assert_allclose(continued.predicted, user.train().result.predicted, atol=1e-3)


def test_dragging_gamma_keeps_the_seasons_that_train_found(user, tmp_path):
    months = np.arange(96)
    record = {"month": pd.date_range("2010-01-01", periods=96, freq="MS"), "y": months + 9 * np.sin(months * np.pi / 6)}
    pd.DataFrame(record).round({"y": 0}).to_csv(tmp_path / "record.csv", index=False)
    user.open(tmp_path / "record.csv")
    assert user.controls["kernel"].currentText() == "Trend and seasons"
    found = user.train().model.settings
    user.grab_slider("gamma")
    user.slide(20)
    user.let_go()
    user.wait()
    assert user.session.runs.current.model.settings.but(gamma=found.gamma) == found
    user.click("Reset")
    assert user.controls["kernel"].currentText() == "Trend and seasons"

import numpy as np
import pytest
from driver import LEFT, layers, pixel
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QCoreApplication, QSize, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from reference import PLAIN, Watcher, demo, sample, save_csv

import krr_gui
from krr_gui.core import pipeline
from krr_gui.session.lessons.examples import LESSONS, REAL_DATA
from krr_gui.ui.plotting.figure import Axis, Field, Figure, Line, Note, Points
from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.theme import LIGHT


def assert_equals_a_fresh_fit(user):
    shown = user.session.stage.run.result
    fresh = pipeline.train(user.session.workspace.study.dataset, user.session.setup.settings, Watcher())
    assert_allclose(shown.model.weights, fresh.model.weights, atol=1e-7 * np.abs(fresh.model.weights).max())
    assert_allclose(shown.history.points, fresh.history.points, rtol=1e-6)
    assert_allclose(shown.predicted, fresh.predicted, rtol=1e-6)


def curve(page, legend="model"):
    (line,) = layers(page.view, Line, legend=legend)
    return line


@pytest.mark.parametrize(
    ("solver", "name"),
    [("SGD", "gamma"), ("SGD", "decay"), ("SGD", "learning_rate"), ("Closed form", "gamma"), ("Closed form", "ridge")],
)
def test_a_drag_follows_the_slider_holds_the_axes_and_makes_one_run(user, solver, name):
    user.click(solver)
    first = user.train()
    page = user.tab("Training")
    ranges = [plot.box.viewRange() for plot in page.plots]
    user.grab_slider(name)
    for _ in range(2):
        for _ in range(6):  # faster than the fits
            user.slide(3)
        user.wait()
        assert getattr(user.session.stage.run.model.settings, name) > getattr(first.model.settings, name)
        assert_equals_a_fresh_fit(user)
        assert_array_equal(layers(page.plots[2], Points)[0].y, user.session.stage.run.model.weights)
    assert [plot.box.viewRange() for plot in page.plots] == ranges
    assert len(user.session.runs.all) == 1
    user.slide(3)
    user.let_go()
    user.wait()
    assert len(user.session.runs.all) == 2
    assert not user.window.tabs.stale.isVisible()
    assert_equals_a_fresh_fit(user)


def test_ridge_drags_on_the_spectrum_equal_fresh_fits(user, tmp_path, monkeypatch):
    user.open(save_csv(tmp_path / "t.csv", *sample(700)))
    user.train()
    user.grab_slider("ridge")
    user.slide(5)
    user.wait()
    with monkeypatch.context() as patch:
        patch.setattr("krr_gui.core.solvers.table.solve_dual", None)
        user.slide(20)
        user.let_go()
        user.wait()
    assert_equals_a_fresh_fit(user)


def test_large_data_refits_on_release_and_says_so(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", *sample(5500)))
    user.set("ridge", 0.1)
    assert "refits on release" in user.window.settings_panel.cost.text()
    user.grab_slider("gamma")
    user.slide(-9)
    user.wait()
    assert user.session.stage.run is None
    user.let_go()
    user.wait()
    assert user.session.runs.current.model.settings.gamma == user.session.setup.settings.gamma


def test_dragging_into_divergence_and_back(user):
    user.full_speed()
    user.press("example_divergence")
    user.grab_slider("learning_rate")
    user.slide(500)
    user.wait()
    assert "diverged" in user.message
    assert user.session.stage.run.result.train.mse > 1
    user.slide(-480)
    user.let_go()
    user.wait()
    assert "diverged" not in user.message
    assert len(user.session.runs.all) == 2


def test_the_curve_its_bumps_and_a_pin(user):
    user.press("example_gamma")
    page = user.window.tabs.current
    model = user.session.runs.current.model
    first = curve(page)
    assert_allclose(first.y, model.predict(first.x[:, None]))
    bumps = curve(page, "bumps").y.reshape(30, -1)[:, :-1]
    assert_allclose((bumps - model.bias).sum(axis=0) + model.bias, first.y[::2], atol=1e-9)
    user.click(page.pin)
    user.set("gamma", 40)
    assert_array_equal(curve(page, "gamma 1, ridge 0.1").y, first.y)
    assert np.abs(curve(page).y - first.y).max() > 0.3


def test_slices_and_surfaces(user):
    model = user.train().model
    page = user.tab("Explore")
    user.choose(page.first, "x3")
    user.choose(page.others, "Through a row")
    row = demo()[0].mean(axis=0)
    row[2] = curve(page).x[7]
    assert curve(page).y[7] == pytest.approx(model.predict(row[None])[0])
    user.choose(page.second, "x1")
    (surface,) = layers(page.view, Field)
    row[2] = surface.x[5]
    row[0] = surface.y[30]
    assert surface.values[5, 30] == pytest.approx(model.predict(row[None])[0])


def test_sgd_is_seen_to_approach_the_closed_form(user):
    user.press("example_decay", wait=False)
    page = user.window.tabs.current
    user.until(lambda: page.view.figure and layers(page.view, Line, legend="closed form"))
    early = np.abs(curve(page).y - curve(page, "closed form").y).max()
    user.wait()
    assert np.abs(curve(page).y - curve(page, "closed form").y).max() < 0.02 < early
    assert user.window.settings_panel.like_ridge.text() == "like ridge 0.3"
    data = user.session.workspace.study.dataset
    plots = user.tab("Training").plots
    exact = krr_gui.fit(data.X, data.y, gamma=2, ridge=0.3, **PLAIN)
    assert_allclose(layers(plots[2], Points, colour="exact")[0].y, exact.weights, atol=1e-9)
    assert layers(plots[0], Line, colour="exact")[0].y[0] == pytest.approx(
        np.mean((exact.predict(data.X) - data.y) ** 2)
    )


def test_the_sweep_names_its_ends_and_the_map_takes_a_click(user):
    user.press("example_gamma")
    page = user.window.tabs.current
    plot = page.upper_plot
    user.choose(page.beside, "Sweep gamma")
    assert layers(plot, Note, text="← underfits")
    assert layers(plot, Note, text="overfits →", right=True)
    user.choose(page.beside, "Map gamma × ridge")
    (best,) = layers(plot, Points, legend="best")
    (field,) = layers(plot, Field)
    QTest.mouseClick(plot.viewport(), LEFT, pos=pixel(plot, best.x[0], best.y[0]))
    user.wait()
    used = user.session.runs.current.model.settings
    data = user.session.workspace.study.dataset
    assert krr_gui.error_map(data.X, data.y, [used.gamma], [used.ridge], preprocess="none") == pytest.approx(
        field.values.min()
    )
    assert layers(plot, Points, legend="now")[0].x == best.x


def test_the_sketch_pad(user):
    user.press("example_sketch")
    view = user.window.tabs.current.view

    def points():
        data = user.session.workspace.study.dataset
        assert user.session.stage.run.is_on(user.session.workspace.study)
        assert_equals_a_fresh_fit(user)
        return np.column_stack([data.X, data.y])

    original = points()
    QTest.mouseClick(view.viewport(), LEFT, pos=pixel(view, 0.1, 1.4))
    user.wait()
    assert points()[12] == pytest.approx([0.1, 1.4], abs=0.03)
    QTest.mousePress(view.viewport(), LEFT, pos=pixel(view, *original[2]))
    QTest.mouseMove(view.viewport(), pixel(view, -2, -1))
    QTest.mouseRelease(view.viewport(), LEFT, pos=pixel(view, -2, -1))
    user.wait()
    assert points()[2] == pytest.approx([-2, -1], abs=0.03)
    QCoreApplication.sendEvent(
        view.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at := pixel(view, *original[5]), at)
    )
    user.wait()
    assert len(points()) == 12
    assert len(user.session.runs.all) == 2
    for _ in range(3):
        user.press("undo")
    assert_array_equal(points(), original)
    recipe = user.window.data_panel.recipe
    user.type(recipe.points, 80)
    user.type(recipe.noise, 0)
    user.choose(recipe.shape, "Step")
    assert_array_equal(points()[:, 1], np.sign(points()[:, 0]))
    user.choose(recipe.shape, "2-D surface")
    assert points().shape == (80, 3)
    assert layers(view, Field)


def test_a_click_on_a_plot_that_is_behind_the_data_is_harmless(user):
    user.press("example_sketch")
    view = user.window.tabs.current.view
    user.session.sketch.regenerate(shape="2-D surface")
    QTest.mouseClick(view.viewport(), LEFT, pos=pixel(view, 0.1, 1.4))
    user.wait()
    assert user.session.workspace.study.dataset.X.shape == (12, 2)


def test_every_example_opens_with_its_advice(user):
    user.full_speed()
    for name, example in (LESSONS | REAL_DATA).items():
        user.press(f"example_{name}")
        if example.steps:
            continue
        assert user.message == example.advice
        assert user.window.tabs.current_title == example.view
        assert (user.session.stage.run is not None) == example.trains
        assert not user.session.stage.staleness()


def test_presentation_mode(user):
    page = user.tab("Training")
    window = user.window
    usual = page.plots[0].text_font().pointSizeF()
    user.press("present")
    assert window.isFullScreen()
    window.theme.present(QSize(1920, 1080))
    assert page.plots[0].text_font().pointSizeF() > 1.4 * usual
    assert [name for name, control in user.controls.items() if control.isVisible()] == [
        "gamma",
        "decay",
        "learning_rate",
        "epochs",
    ]
    assert not window.runs_panel.isVisible()
    assert not window.data_panel.isVisible()
    QTest.keyClick(window, Qt.Key.Key_Escape)
    assert not window.isFullScreen()
    assert window.data_panel.isVisible()


def test_dots_that_have_moved_are_drawn_as_fresh_ones_are(qtbot):
    def picture(*heights):
        qtbot.addWidget(view := PlotView(LIGHT))
        view.resize(300, 200)
        for y in heights:
            view.draw(Figure("Dots", Axis(range=(-1, 3)), Axis(range=(0, 9)), [Points(np.arange(3.0), y, "train")]))
            image = view.grab().toImage()
        return image

    low = np.ones(3)
    high = np.array([4.0, 8, 6])
    assert picture(low, high) == picture(high) != picture(low)

"""The views that show why, each against an independent calculation."""

import numpy as np
import pytest
from driver import layers, pixel
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QMouseEvent
from reference import sample, save_csv
from sklearn.metrics.pairwise import rbf_kernel

from krr_gui.core import pipeline
from krr_gui.ui.plotting.figure import Field, Line, Note, Points


def point(user, plot, x, y):
    # Not QTest.mouseMove, which sends nothing if an earlier test left the cursor on that spot.
    at = pixel(plot, x, y)
    none = Qt.MouseButton.NoButton
    on_screen = plot.viewport().mapToGlobal(at)
    keys = Qt.KeyboardModifier.NoModifier
    QCoreApplication.sendEvent(plot.viewport(), QMouseEvent(QEvent.Type.MouseMove, at, on_screen, none, none, keys))
    user.wait()


def test_the_spectrum_follows_a_drag_and_draws_the_wave_that_is_pointed_at(user):
    user.press("example_sketch")
    page = user.window.tabs.current
    data = user.session.workspace.study.dataset
    user.choose(page.beside, "Spectrum")
    user.grab_slider("gamma")
    user.slide(20)
    user.wait()
    centring = np.eye(12) - 1 / 12
    values, vectors = np.linalg.eigh(centring @ rbf_kernel(data.X, gamma=user.session.setup.settings.gamma) @ centring)
    assert_allclose(layers(page.upper_plot, Points)[0].y[:8], values[::-1][:8])
    user.let_go()
    point(user, page.lower_plot, 3, 0.5)
    (line,) = layers(page.view, Line, legend="direction 3")
    assert abs(np.corrcoef(np.interp(data.X[:, 0], line.x, line.y), vectors[:, -3])[0, 1]) > 0.9999


def test_the_matrix_goes_from_ones_to_the_identity_and_lights_up_neighbours(user):
    user.press("example_sketch")
    page = user.window.tabs.current
    x = user.session.workspace.study.dataset.X[:, 0]
    user.choose(page.beside, "Kernel matrix")
    point(user, page.upper_plot, 5, 11 - 4)
    assert_array_equal(layers(page.view, Points, legend="its neighbours")[0].x, x[np.exp(-((x - x[4]) ** 2)) >= 0.5])
    for gamma, expected in ((1e-5, np.ones((12, 12))), (1e6, np.eye(12))):
        user.set("gamma", gamma)
        assert_allclose(layers(page.upper_plot, Field)[0].values[:, ::-1], expected, atol=1e-3)


def test_bias_and_variance_follow_the_setting_that_was_moved(user):
    user.press("example_bias")
    page = user.window.tabs.current
    (truth,) = layers(page.view, Line, legend="truth")
    assert_allclose(truth.y, np.sin(2 * truth.x))
    assert page.upper_plot.figure.x.name == "Gamma"
    user.set("gamma", 2)
    user.set("ridge", 0.5)
    (bias,), (variance,) = (layers(page.upper_plot, Line, legend=name) for name in ("bias²", "variance"))
    assert page.upper_plot.figure.x.name == "Ridge"
    assert bias.y[-1] > 20 * bias.y[12]
    assert variance.y[0] > variance.y[-1]
    user.type(user.window.data_panel.recipe.noise, 0.5)
    user.press("undo")
    assert layers(page.upper_plot, Line, legend="noise")[0].y[0] == 0.25**2


def test_one_update_shows_its_numbers(user):
    user.press("example_update")
    page = user.window.tabs.current
    model = user.session.runs.current.model
    (changed,), (before,) = (layers(page.upper_plot, Points, legend=name) for name in ("changed", "before"))
    data = user.session.workspace.study.dataset
    row = int(changed.x[0]) - 1
    error = model.predict(data.X)[row] - data.y[row]
    assert (before.y[0], changed.y[0]) == pytest.approx((model.weights[row], model.weights[row] - 0.5 * error))
    assert f"{abs(error):.3g}" in page.updates.formula.text()
    user.click("End epoch")
    assert "w × 0.8" in page.updates.formula.text()
    user.click("Next row")
    assert page.upper_plot.figure.title == "Epoch 3, visit 1 of 10"


def test_the_timeline_moves_the_plots_and_can_end_the_run_there(user):
    run = user.train()
    page = user.window.tabs.current
    page.timeline.slider.setValue(9)
    user.wait()
    short = pipeline.train(run.study.dataset, run.requested.but(epochs=10))
    assert_allclose(layers(page.plots[2], Points)[0].y, short.model.weights)
    assert user.session.stage.usable is run
    assert page.plots[0].figure.x.range == (1, 2000)
    user.click("Stop here")
    assert len(user.session.runs.all) == 2
    assert user.session.timeline.frame is None
    assert_allclose(user.session.runs.current.result.predicted, short.predicted)


def test_large_data_is_sampled_and_says_so(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", *sample(1000)))
    user.train()
    page = user.tab("Explore")
    user.choose(page.beside, "Spectrum")
    assert "600 of 800 rows" in page.upper_plot.figure.title
    assert layers(page.lower_plot, Note)[0].text.startswith("about")
    user.choose(page.beside, "Kernel matrix")
    assert "200 of 800 rows" in page.upper_plot.figure.title

"""The views that show why, each against an independent calculation."""

import numpy as np
import pytest
import reference
from driver import layers, pixel
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QMouseEvent
from reference import PLAIN, Watcher, dataset, demo, sample, save_csv
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from krr_gui import Settings
from krr_gui.core import pipeline
from krr_gui.core.analysis import sweeps
from krr_gui.core.history import Rates
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.teaching import replay
from krr_gui.core.teaching.bias_variance import fit_each
from krr_gui.core.teaching.directions import filter_of, wave
from krr_gui.core.teaching.similarity import kernel_matrix
from krr_gui.core.teaching.updates import update
from krr_gui.core.validation.samples import distinct_sample
from krr_gui.study.generators import Recipe, world_of
from krr_gui.ui.plotting.figure import Field, Line, Note, Points


def trained(X, y, monitor=None, **settings):
    return pipeline.train(dataset(X, y), Settings(**{"preprocess": "none"} | settings), monitor or Watcher())


class Steering(Watcher):
    def steer(self, epoch, last_epoch, rates):
        return (100 - epoch, rates) if epoch < 100 else (last_epoch - epoch, Rates(3e-3, 0.02))


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_the_closed_form_keeps_the_shares_of_the_formula(kernel, intercept):
    X, y = sample(60)
    settings = {"kernel": kernel, "gamma": 0.2, "intercept": intercept, "preprocess": "none"}
    found = filter_of(trained(X, y, ridge=0.3, **settings), None, UNWATCHED)
    known = ~np.isnan(found.measured)
    assert known.sum() > 20
    assert_allclose(found.measured[known], found.expected[known], atol=1e-6)
    hat = [reference.closed_form(X, unit, X, 0.3, **settings) for unit in np.eye(60)]
    assert found.parameters == pytest.approx(np.trace(hat))
    heights = wave(found, 1).predict(X) - y.mean()
    assert abs(heights @ found.directions.vectors[:, 1]) == pytest.approx(np.linalg.norm(heights))


@pytest.mark.parametrize("monitor", [Watcher, Steering])
def test_sgd_keeps_about_the_shares_of_its_formula(monitor):
    X, y = demo()[:2]
    result = trained(X, y, monitor(), solver="sgd", gamma=0.3, epochs=300, decay=1e-4, intercept=False)
    found = filter_of(result, None, UNWATCHED)
    assert_allclose(found.directions.values, np.linalg.eigvalsh(rbf_kernel(X, gamma=0.3))[::-1], atol=1e-9)
    assert np.nanmedian(np.abs(found.measured - found.expected)) < 0.02
    assert np.abs(found.settled - found.expected).max() > (0.2 if monitor is Watcher else 0.01)


def test_a_sample_stands_for_all_the_rows():
    X, y = sample(1500)
    found = filter_of(trained(X, y, gamma=0.05, ridge=1), None, UNWATCHED)
    centring = np.eye(1500) - 1 / 1500
    values = np.linalg.eigvalsh(centring @ rbf_kernel(X, gamma=0.05) @ centring)
    assert found.is_sampled
    assert np.isnan(found.measured).all()
    assert found.parameters == pytest.approx(1 + (values / (values + 1)).sum(), rel=0.1)


def test_the_kernel_matrix_puts_clusters_together():
    random = np.random.default_rng(0)
    cluster = random.integers(0, 4, 80)
    X = 6 * np.eye(4)[cluster] + random.normal(size=(80, 4)) / 4
    result = trained(X, random.normal(size=80), gamma=0.1)
    found = kernel_matrix(result.dataset, result.model, None)
    assert_allclose(found.values, rbf_kernel(X[found.rows], gamma=0.1), atol=1e-12)
    assert np.count_nonzero(np.diff(cluster[found.rows])) == 3
    assert set(found.neighbours(0)) == set(np.flatnonzero(cluster == cluster[found.rows[0]]))


def test_bias_variance_and_noise_add_up_to_the_error_on_new_rows():
    world = world_of(Recipe(noise=0.3))
    fits = fit_each(world, Settings(gamma=5, ridge=0.1, **PLAIN), UNWATCHED)
    theirs = np.array(
        [KernelRidge(kernel="rbf", gamma=5, alpha=0.1).fit(each.X, each.y).predict(world.X) for each in world.samples]
    )
    assert_allclose(fits.values, theirs, atol=1e-8)
    new = np.sin(2 * world.X[:, 0]) + np.random.default_rng(0).normal(0, 0.3, (200, *theirs.shape))
    assert fits.squared_bias + fits.variance + world.noise == pytest.approx(np.mean((theirs - new) ** 2), rel=0.01)


@pytest.mark.parametrize("intercept", [False, True])
def test_single_updates_add_up_to_the_solvers_epochs(intercept):
    X, y = sample(20)
    settings = {"solver": "sgd", "gamma": 0.2, "decay": 0.05, "learning_rate": 0.4, "intercept": intercept}
    start = trained(X, y, epochs=3, **settings)
    visit = update(start, 4, UNWATCHED)
    assert np.flatnonzero(visit.old_weights != visit.new_weights).tolist() == [visit.row]
    assert visit.prediction == pytest.approx(visit.before.predict(X)[visit.row])
    decay = update(start, 2 * 21 - 1, UNWATCHED)
    assert (decay.row, decay.epoch) == (None, 5)
    assert_allclose(decay.after.predict(X), trained(X, y, epochs=5, **settings).fitted)


def test_frames_are_the_run_as_it_was_and_their_memory_is_bounded(monkeypatch):
    X, y = sample(50)
    result = trained(X, y, Steering(), solver="sgd", epochs=400)
    frames = replay.frames(result, UNWATCHED)
    assert [frame.model.settings.epochs for frame in frames] == replay.stops(result)
    for frame in frames:
        epoch = frame.model.settings.epochs
        assert frame.train.mse == pytest.approx(result.history.curve("train_mse")[epoch - 1])
    assert_allclose(frames[9].fitted, trained(X, y, solver="sgd", epochs=10).fitted)
    monkeypatch.setattr(replay, "MOST_NUMBERS", 1000)
    assert len(replay.frames(result, UNWATCHED)) == 10


def test_the_validation_curve_is_that_of_refits_and_ignores_test_rows():
    X, y, Z, z = demo()
    settings = Settings(solver="sgd", epochs=20)
    data = dataset(X, y, Z, z)
    found = sweeps.along_epochs(data, settings)
    rows = distinct_sample(data, 1000, 0)
    errors = [
        pipeline.fit(dataset(X[rows[train]], y[rows[train]]), settings.but(epochs=7)).predict(X[rows[held]])
        - y[rows[held]]
        for train, held in data.scheme.folds(rows, 5).splits()
    ]
    assert found.outcomes[6, 1] == pytest.approx(np.mean(np.concatenate(errors) ** 2))
    assert_array_equal(sweeps.along_epochs(dataset(X, y, Z, 9 * z), settings).outcomes, found.outcomes)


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
    values, vectors = np.linalg.eigh(
        centring @ rbf_kernel(data.X, gamma=user.session.trainer.settings.gamma) @ centring
    )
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
    model = user.session.selected.model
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
    assert user.session.usable is run
    assert page.plots[0].figure.x.range == (0, 2000)
    user.click("Stop here")
    assert len(user.session.runs.all) == 2
    assert user.session.timeline.frame is None
    assert_allclose(user.session.selected.result.predicted, short.predicted)


def test_large_data_is_sampled_and_says_so(user, tmp_path):
    user.open(save_csv(tmp_path / "t.csv", *sample(1000)))
    user.train()
    page = user.tab("Explore")
    user.choose(page.beside, "Spectrum")
    assert "600 of 800 rows" in page.upper_plot.figure.title
    assert layers(page.lower_plot, Note)[0].text.startswith("about")
    user.choose(page.beside, "Kernel matrix")
    assert "200 of 800 rows" in page.upper_plot.figure.title

"""The views that show why, each against an independent calculation."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from reference import PLAIN, Watcher, dataset, demo, sample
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
    settings = Settings(solver="sgd", gamma=0.2, decay=1e-4, epochs=20)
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

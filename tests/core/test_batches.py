"""SGD on many rows: in batches, or one row at a time without a kept kernel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import KERNEL_CASES, Watcher, closed_form, dataset, kernels, sample, sgd

import krr_gui
from krr_gui.core import pipeline
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.sgd import rows, solving
from krr_gui.core.teaching import replay

X, Y = sample(1300, 3, noise=0.3)
DATA = dataset(X[:900], Y[:900], X[900:], Y[900:])


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("case", KERNEL_CASES)
def test_batches_settle_on_the_closed_form_with_ridge_equal_to_decay_over_step(case, intercept):
    kernel = KERNEL_CASES[case] | {"gamma": 0.3, "intercept": intercept}
    model = krr_gui.fit(X[:300], Y[:300], solver="sgd", batch=100, decay=0.1, learning_rate=0.8, epochs=60, **kernel)
    diagonal = kernels(X[:300], Y[:300], X[:1], **kernel)[0].diagonal()
    assert model.settings.ridge == pytest.approx(0.1 / 0.8 * diagonal.max())
    assert_allclose(
        model.predict(X[900:]), closed_form(X[:300], Y[:300], X[900:], model.settings.ridge, **kernel), atol=1e-3
    )


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("kept", ["float32", "not at all"])
def test_one_row_at_a_time_is_the_published_rule_at_any_size(monkeypatch, kept, intercept):
    monkeypatch.setattr(f"{solving.__name__ if kept == 'not at all' else rows.__name__}.MOST_FLOAT64_ROWS", 10)
    given = {"gamma": 0.3, "decay": 0.01, "learning_rate": 0.3, "epochs": 3, "intercept": intercept}
    result = pipeline.train(DATA, Settings(solver="sgd", batch=1, **given), Watcher())
    expected = sgd(DATA.X, DATA.y, X, **given)
    assert_allclose(np.r_[result.fitted, result.predicted], expected, atol=1e-5)
    assert_allclose(result.model.predict(X), expected, atol=1e-5)


def test_a_large_table_gets_batches_that_stop_near_the_closed_form():
    many, targets = sample(7000, 4, noise=0.3)
    data = dataset(many[:5000], targets[:5000], many[5000:], targets[5000:])
    result = pipeline.train(data, Settings(solver="sgd"), watcher := Watcher())
    assert result.model.settings.batch > 1
    assert result.complete
    assert result.epochs < 30
    assert result.test.rmse < 1.02 * pipeline.train(data, Settings()).test.rmse
    assert result.checks.validation(UNWATCHED).rmse == pytest.approx(result.test.rmse, rel=0.1)
    assert result.history.steps[0] < 0.2
    for shown in watcher.published[::5]:  # Every point is the error of that model on all the rows.
        assert shown.history.curve("test_mse")[-1] == pytest.approx(
            rmse(shown.model.predict(data.X_test), data.y_test) ** 2, rel=1e-3
        )
        assert shown.history.curve("train_mse")[-1] == pytest.approx(shown.train.mse)


@pytest.mark.parametrize("batch", [1, 64])
def test_a_run_that_is_stopped_within_an_epoch_goes_on_as_if_it_never_had_been(monkeypatch, batch):
    monkeypatch.setattr(solving, "MOST_FLOAT64_ROWS", 10)
    settings = Settings(solver="sgd", batch=batch, gamma=0.3, decay=0.05, epochs=4)
    stopped = pipeline.train(DATA, settings, Watcher(stop_at=0.3))
    assert stopped.progress.visited
    assert not stopped.can_be_repeated
    whole = pipeline.train(DATA, settings, Watcher())
    both = pipeline.continue_sgd(stopped, settings, Watcher())
    assert_allclose(both.predicted, whole.predicted, atol=1e-5)
    assert_allclose(both.history.points, whole.history.points, atol=3e-3)


def test_the_timeline_of_batches_shows_shorter_runs():
    settings = Settings(solver="sgd", batch=100, epochs=4)
    frames = replay.frames(pipeline.train(DATA, settings, Watcher()), UNWATCHED)
    assert [frame.epochs for frame in frames] == [1, 2, 3, 4]
    assert_array_equal(frames[1].model.weights, pipeline.fit(DATA, settings.but(epochs=2)).weights)


def test_batches_that_overshoot_diverge_with_an_explanation():
    with pytest.raises(krr_gui.KrrError, match="Use a learning rate below 2"):
        krr_gui.fit(X, Y, solver="sgd", batch=50, learning_rate=2.5, epochs=30)


@pytest.mark.parametrize("settings", [{"decay": 0}, {"decay": 1}, {"batch": 10**6}, {"kernel": "linear"}])
def test_batches_cope_with_repeated_rows_and_extreme_settings(settings):
    twice = np.r_[X[:200], X[:200]]
    model = krr_gui.fit(twice, np.r_[Y[:200], Y[:200]], **{"solver": "sgd", "batch": 100} | settings)
    assert rmse(model.predict(X[:200]), Y[:200]) < Y.std()
    assert krr_gui.fit(twice, np.full(400, 7.0), solver="sgd", batch=100).predict(X[:1]) == pytest.approx(7)

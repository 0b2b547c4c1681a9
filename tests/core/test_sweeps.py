import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from reference import PLAIN, Watcher, dataset, demo, sample

import krr_gui
from krr_gui import Settings
from krr_gui.core.analysis import sweeps
from krr_gui.core.validation.samples import with_validation
from krr_gui.ui.plotting.thinning import density, extremes


@pytest.mark.parametrize("settings", [{"preprocess": "none"}, PLAIN, {"kernel": "poly", "preprocess": "none"}])
def test_the_map_is_brute_force_leave_one_out(settings):
    X, y = sample(25)

    def brute_force(gamma, ridge):
        rest = ~np.eye(25, dtype=bool)
        return np.mean(
            [(reference.closed_form(X[k], y[k], X[~k], ridge, gamma=gamma, **settings) - y[~k]) ** 2 for k in rest]
        )

    gammas = [0.1, 2]
    ridges = [1e-3, 0.1, 5]
    assert_allclose(
        krr_gui.error_map(X, y, gammas, ridges, **settings),
        [[brute_force(g, r) for r in ridges] for g in gammas],
        rtol=1e-6,
    )


def test_sweeps_and_maps_ignore_test_rows_and_fill_in_as_they_go():
    X, y, Z, z = demo()
    settings = Settings(solver="sgd", epochs=30)
    one, other = (sweeps.settings_map(dataset(X, y, Z, z * k), settings, watcher := Watcher()) for k in (1, 9))
    assert_array_equal(one.errors, other.errors)
    assert one.name == "decay"
    assert [np.isnan(each.errors).any() for each in watcher.published] == [True] * 12 + [False]
    found = sweeps.sweep(dataset(X, y), Settings(gamma=0.2), "ridge")
    part = with_validation(dataset(X, y), 1000, 0)
    predicted = reference.closed_form(part.X, part.y, part.X_test, found.values[12], gamma=0.2)
    assert found.outcomes[12, 1] == pytest.approx(np.mean((predicted - part.y_test) ** 2))
    assert (np.diff(found.outcomes[:, 0]) > 0).all()
    assert (np.diff(found.outcomes[:, 2]) < 0).all()


def test_thinning_keeps_spikes_and_outliers():
    y = np.random.default_rng(0).normal(size=200_001)
    y[[777, 200_000 - 1]] = 40, -40
    assert {0, 777, 199_999, 200_000} <= set(kept := extremes(y, 300))
    assert len(kept) < 700
    counts, lonely = density(y, y[::-1], (-50, 50), (-50, 50), (100, 100))
    assert counts.sum() + len(lonely) == len(y)
    assert {777, 199_999} <= set(lonely)
    assert len(lonely) < 100

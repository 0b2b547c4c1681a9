"""Errors are measured the way the model will be used: for a new group, or a later time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import dataset, sample, save_csv

import krr_gui
from krr_gui import KrrError
from krr_gui.core.numerics.copies import first_near_copies
from krr_gui.core.validation.samples import distinct_sample

FIXED = {"ridge": 0.1, "preprocess": "none"}


def refit_rmse(X, y, splits, **settings):
    errors = [y[held] - reference.closed_form(X[train], y[train], X[held], **settings) for train, held in splits]
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("kernel", [{"gamma": 0.3}, {"kernel": "linear"}])
@pytest.mark.parametrize("count", [4, 15])
def test_leaving_out_a_group_matches_refits(count, kernel, intercept):
    X, y = sample(60)
    settings = FIXED | kernel | {"intercept": intercept}
    groups = np.random.default_rng(0).integers(count, size=60)
    expected = refit_rmse(X, y, [(groups != each, groups == each) for each in set(groups)], **settings)
    found = krr_gui.fit(X, y, groups=[f"g{each}" for each in groups], **settings).validation
    assert (found.method, found.rmse) == ("leave-one-group-out", pytest.approx(expected))
    del settings["ridge"]
    mapped = krr_gui.error_map(X, y, [settings.pop("gamma", 1)], [0.1], groups=groups, **settings)
    assert mapped[0, 0] == pytest.approx(expected**2)


@pytest.mark.parametrize("kernel", [{"gamma": 0.3}, {"kernel": "linear"}])
@pytest.mark.parametrize("count", [None, 4])
def test_forecasts_match_refits(kernel, count):
    X, y = sample(80)
    splits = replace(dataset(X, y), time=1).scheme.folds(np.arange(80), count).splits()
    assert len(splits) == (count or 8)
    assert all(X[train, 1].max() < X[held, 1].min() for train, held in splits)
    expected = refit_rmse(X, y, splits, **FIXED, **kernel)
    assert krr_gui.fit(X, y, time=1, folds=count, **FIXED, **kernel).validation.rmse == pytest.approx(expected)


@pytest.mark.parametrize("most_left_out", [3000, 20])
def test_k_fold_changes_the_report_and_not_the_model(most_left_out, monkeypatch):
    monkeypatch.setattr("krr_gui.core.validation.samples.MOST_LEFT_OUT_ROWS", most_left_out)
    X, y = sample(60)
    rows = np.arange(60) if most_left_out > 60 else distinct_sample(dataset(X, y), 60, 0)
    splits = [(rows[train], rows[held]) for train, held in dataset(X, y).scheme.folds(rows, 10).splits()]
    found = krr_gui.fit(X, y, folds=10, gamma=0.3, **FIXED).validation
    assert (found.method, found.rmse) == ("10-fold", pytest.approx(refit_rmse(X, y, splits, gamma=0.3, **FIXED)))
    assert_allclose(krr_gui.fit(X, y, folds=10).weights, krr_gui.fit(X, y).weights)


@given(st.integers(0, 999), st.integers(5, 30), st.booleans(), st.booleans(), st.booleans())
def test_no_way_of_holding_out_gives_a_row_away(seed, count, grouped, timed, in_sequence):
    X, y = sample(120, seed=seed)
    groups = (np.argsort(np.argsort(X[:, 0])) * count // 120) if in_sequence else np.arange(120) % count
    data = replace(dataset(X, y), groups=groups if grouped else None, time=0 if timed else None)
    splits = [data.scheme.hold_out(data.copies, 0.2, seed)]
    splits += [split for k in (None, 3) for split in data.scheme.folds(np.arange(120), k, seed).splits()]
    for train, held in splits:
        assert len(train) > 1
        assert len(held)
        assert set(train).isdisjoint(held)
        assert not grouped or set(groups[train]).isdisjoint(groups[held])
        assert not timed or X[train, 0].max() < X[held, 0].min()


def subjects(count, seed):
    random = np.random.default_rng(seed)
    traits = np.repeat(random.normal(size=(count, 3)), 6, axis=0)
    level = np.repeat(random.normal(size=count), 6)
    dose = random.uniform(0, 2, 6 * count)
    return np.column_stack([traits, dose]), level + dose + 0.05 * random.normal(size=6 * count)


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "sgd", "epochs": 50}, {"solver": "nystrom", "centers": 60}, "tune"]
)
@pytest.mark.parametrize("most_left_out", [3000, 100])
def test_the_claimed_error_is_that_of_a_new_subject(settings, most_left_out, monkeypatch):
    monkeypatch.setattr("krr_gui.core.validation.samples.MOST_LEFT_OUT_ROWS", most_left_out)
    X, y = subjects(90, 0)
    Z, z = subjects(500, 1)
    groups = np.arange(540) // 6
    model = krr_gui.tune(X, y, groups=groups) if settings == "tune" else krr_gui.fit(X, y, groups=groups, **settings)
    actual = np.sqrt(np.mean((model.predict(Z) - z) ** 2))
    assert actual < 1.2
    assert abs(model.validation.rmse - actual) < 3 * model.validation.uncertainty < 0.7


@pytest.mark.parametrize(("inputs", "digits"), [(1, 4), (4, 1), (30, 2)])
def test_a_rounded_export_counts_as_copies(inputs, digits):
    X, y = sample(200, inputs, noise=0.5)
    X = 2 * X
    y = 2 * y
    found = first_near_copies(np.r_[X, X.round(digits)], np.r_[y, y.round(digits)], np.zeros(inputs, bool))
    assert np.mean(found == np.tile(np.arange(200), 2)) > 0.97


@given(st.integers(1, 6), st.integers(0, 20), st.sampled_from([0, 0.3]))
def test_rows_that_are_merely_near_are_no_copies(inputs, seed, noise):
    assert len(set(first_near_copies(*sample(300, inputs, seed, noise), np.zeros(inputs, bool)))) >= 297


def test_a_date_is_the_time_unless_it_is_turned_off():
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=50)})
    y = sample(50)[1]
    methods = [krr_gui.fit(frame, y, time=time).validation.method for time in (None, "DAY", 0, False)]
    assert methods == ["forward in time"] * 3 + ["leave-one-out"]
    for bad, cause in (
        ({"time": "when"}, "time must be"),
        ({"groups": [1]}, "50 rows"),
        ({"groups": [1] * 50}, "one group"),
    ):
        with pytest.raises(KrrError, match=cause):
            krr_gui.fit(frame, y, **bad)


def table(name, cell):
    return f"a,b,{name}\n" + "".join(f"{k * 0.37 % 1:.2f},{k * 0.61 % 1:.2f},{cell(k)}\n" for k in range(60))


@pytest.mark.parametrize(
    ("name", "cell", "method"),
    [
        ("Subject", lambda k: 300 + k // 5, "leave-one-group-out"),
        ("batch_id", lambda k: f"B{k % 9}", "leave-one-group-out"),
        ("date", lambda k: np.datetime64("2020-01-01") + 7 * k, "forward in time"),
        ("year", lambda k: 1958 + k / 12, "forward in time"),
        ("date", lambda k: np.datetime64("2020-01-01") + k // 4, "leave-one-out"),
        ("family", lambda k: k % 6, "leave-one-out"),
    ],
)
def test_groups_and_times_are_found(name, cell, method, report, write):
    path = write(table(name, cell))
    told = report(path, "--target", "b")
    assert told["validation"]["method"] == method
    assert (name in told["left_out"]) == ("group" in method)
    plain = report(path, "--target", "b", "--group", "none", "--time", "none")
    assert plain["validation"]["method"] == "leave-one-out"
    assert "group" not in method or report(path)["target"] == "b"


def test_the_command_line_takes_a_group_a_time_and_rows_to_exclude(report, command, tmp_path):
    X, y = sample(60)
    X[:, 2] = np.arange(60) % 7
    path = save_csv(tmp_path / "t.csv", X, y)
    assert report(path, "--group", "x2")["inputs"] == ["x0", "x1"]
    assert report(path, "--time", 1)["validation"]["method"] == "forward in time"
    without = report(save_csv(tmp_path / "less.csv", X[2:], y[2:]), "--split", "none")
    assert report(path, "--exclude", 1, 2, "--split", "none")["train"] == without["train"]
    assert "rows 1 to 60" in command("train", path, "--exclude", 61)[2]

"""Diagnose says whether to trust a model, and rows can be excluded."""

import numpy as np
from reference import dataset, sample

from krr_gui import Settings
from krr_gui.core import pipeline
from krr_gui.core.analysis.diagnosis import coverage, diagnose
from krr_gui.core.analysis.importance import importances
from krr_gui.core.monitor import UNWATCHED
from krr_gui.study.columns.roles import default_roles
from krr_gui.study.selection import Selection, Split, build_study
from krr_gui.study.verdict import possible_groups, verdict
from krr_gui.tables.table import Table

RANDOM = np.random.default_rng(5)


X, Y = sample(300)


WALK = np.cumsum(RANDOM.normal(size=300))


OFFSETS = np.repeat(RANDOM.normal(size=(30, 3)), 10, axis=0)


SHUFFLE = RANDOM.permutation(300)


NOISE = RANDOM.normal(size=300)


def kinds(X, y, split=None, **settings):
    table = Table("t", (*(f"x{i}" for i in range(X.shape[1])), "y"), ("number",) * (X.shape[1] + 1), (*X.T, y))
    study = build_study(Selection(table, default_roles(table), split or Split()))
    result = pipeline.train(study.dataset, Settings(**settings))
    found = diagnose(result, possible_groups(study), UNWATCHED)
    return {finding.kind for finding in verdict(study, found, coverage(result, 0.9, UNWATCHED), is_tuned=False)}


def test_each_fault_is_named():
    assert kinds(X, Y + 0.3 * NOISE) == {"sound"}
    assert "mean" in kinds(X, NOISE)
    assert "line" in kinds(X, X[:, 0] + 0.1 * NOISE, gamma=1)
    assert "overfitted" in kinds(X, Y + 0.3 * NOISE, gamma=1, ridge=1e-8)
    assert "intervals" in kinds(X, Y + NOISE * (np.arange(300) >= 200), Split("first", count=200))
    assert "test" in kinds(X, Y + NOISE * (np.arange(300) >= 200), Split("first", count=200))
    assert "later rows" in kinds(np.arange(300.0)[:, None] / 7, WALK, gamma=30)
    assert "shared value" in kinds(
        np.column_stack([OFFSETS[:, :2], X[:, 0]])[SHUFFLE], (OFFSETS[:, 2] + 0.1 * NOISE)[SHUFFLE], gamma=2
    )
    assert "few rows" in kinds(X, Y + 40 * (np.arange(300) == 7), Split("none"))


def test_inputs_that_move_together_are_judged_together_and_on_the_data():
    channels = X[:, :1] + 0.01 * RANDOM.normal(size=(300, 60))
    data = dataset(np.column_stack([X[:, 1:], channels]), Y)
    found = importances(data, pipeline.fit(data, Settings(scales=(1, 1, *[0.13] * 60))), UNWATCHED)
    assert sorted(map(sorted, (each.inputs for each in found))) == [[0], [1], list(range(2, 62))]
    assert found[-1].inputs == (0,)
    assert found[-1].rise < 0.02
    assert 0.2 < found[1].rise <= found[0].rise < Y.std()

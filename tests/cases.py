"""Data and helpers that tests in several folders share."""

import runpy

import numpy as np
from reference import ROOT, sample

from krr_gui.tables.read import read_table
from krr_gui.tables.table import Reading, Source

SAMPLES = ROOT / "tests" / "samples"


def read(content, **reading):
    return read_table(Source("t", content.encode() if isinstance(content, str) else content), Reading(**reading))


def matrix(table):
    table.require_settled(list(range(len(table.names))))
    return np.column_stack([values for values in table.columns if isinstance(values, np.ndarray)])


def patients(rows, seed=0, shift=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    chance = 1 / (1 + np.exp(shift - 2 * X[:, 0] - X[:, 1] ** 2 + 1))
    return X, np.where(random.random(rows) < chance, "yes", "no"), chance


def skewed_with_gaps(rows, seed=0):
    X, y = sample(rows, seed=seed)
    X[:, 1] = np.exp(X[:, 1])
    X[::9, 2] = np.nan
    return X, y


def printed_errors(path, capsys):
    runpy.run_path(str(path))
    return [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]

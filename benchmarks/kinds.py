"""Kinds of table that the corpus holds too few of. Some are made from its development half, and some are simulated."""

import itertools
from dataclasses import replace

import corpus
import numpy as np
import pandas as pd
import peers
from peers import Case

PANELS = (  # These are the package, the item, the target, the series and the time.
    "AER Guns violent state year",
    "AER Guns income state year",
    "AER USAirlines cost firm year",
    "plm Cigar sales state year",
    "plm Gasoline lgaspcar country year",
    "plm Grunfeld inv firm year",
    "plm Produc gsp state year",
    "plm Produc unemp state year",
)


def _generators(count):
    return map(np.random.default_rng, range(count))


def _first_rows(X, y, count):
    return Case(X, y, [np.arange(len(y)) >= count])


def designs():
    """Central composite designs in two to four factors. The test rows have no noise."""
    for factors, random in zip(itertools.cycle((2, 3, 4)), _generators(90), strict=False):
        corners = list(itertools.product((-1, 1), repeat=factors))
        runs = np.vstack([corners, 1.5 * np.eye(factors), -1.5 * np.eye(factors), np.zeros((3, factors))])
        X = np.vstack([runs, random.uniform(-1, 1, (200, factors))])
        y = 50 + X @ random.normal(0, 2, factors) + ((X @ random.normal(0, 1.5, (factors, factors))) * X).sum(axis=1)
        y[: len(runs)] += random.normal(0, 0.4, len(runs))
        yield _first_rows(X, y, len(runs))


def spectra():
    for target in ("fat", "water", "protein"):
        X, y = corpus.table(f"modeldata meats {target} {' '.join({'fat', 'water', 'protein'} - {target})}")
        yield Case(X, y, corpus.test_masks(len(y)))


def interactions():
    """Two or three of 20 inputs matter, and only together."""
    for count, random in zip(itertools.cycle((2, 3)), _generators(6), strict=False):
        X = random.uniform(-1, 1, (3000, 20))
        yield _first_rows(X, np.sin(5 * X[:, :count]).prod(axis=1) + 0.05 * random.normal(size=3000), 2000)


def rare_classes():
    """The second class is the top 4% of a table's target."""
    for case in peers.tables("development"):
        if len(case.y) == corpus.MOST_ROWS and (is_top := case.y > np.quantile(case.y, 0.96)).sum() >= 15:
            yield replace(case, y=is_top.astype(int))


def fingerprints():
    X, y = corpus.table("modeldata permeability_qsar permeability")
    for random in _generators(4):
        order = random.permutation(len(y))
        yield Case(X.iloc[order], y[order], corpus.test_masks(len(y)))


def robot_arms():
    """The distance from the tip of an arm of eight links to a point, on 20,000 rows with little noise."""
    for random in _generators(2):
        angles = random.uniform(-np.pi / 2, np.pi / 2, (22_000, 8))
        y = np.abs(np.exp(1j * angles.cumsum(axis=1)).sum(axis=1) - 2) + 0.02 * random.normal(size=22_000)
        yield _first_rows(angles, y, 20_000)


def skewed_targets():
    return (case for case in peers.tables("development") if case.y.min() >= 0 and pd.Series(case.y).skew() > 1.5)


def panels():
    """Up to 20 series side by side, of which the last 15% of the times are forecast."""
    for package, item, target, label, time in map(str.split, PANELS):
        X, y = corpus.table(f"{package} {item} {target}", 10_000)
        X = pd.DataFrame({label: "series " + X[label].astype(str), time: X[time]})
        kept = X[label].isin(sorted(set(X[label]))[:20]).to_numpy()
        yield Case(X[kept], y[kept], [(X[time] > X[time].quantile(0.85)).to_numpy()[kept]], time=time)


def logistic_classes():
    """About 2% are of the second class, whose log odds are linear."""
    for random in map(np.random.default_rng, range(100, 130)):
        X = random.normal(size=(10_000, 6))
        y = random.random(10_000) < 1 / (1 + np.exp(6.5 - X[:, :3] @ [2, 1.2, -1]))
        yield _first_rows(X, y.astype(int), 700)


def uneven_noise():
    """The noise follows an input that has no effect on the mean."""
    for random in _generators(10):
        X = random.normal(size=(2000, 4))
        yield _first_rows(X, np.sin(2 * X[:, 0]) + 0.2 * np.exp(0.6 * X[:, 1]) * random.normal(size=2000), 600)


def skewed_noise():
    for random in _generators(10):
        X = random.normal(size=(2000, 4))
        yield _first_rows(X, np.sin(2 * X[:, 0]) + random.exponential(0.5, 2000), 600)


def walks():
    """Noise and random walks, which have no period."""
    for summed, random in zip(itertools.cycle((False, True)), _generators(200), strict=False):
        steps = random.normal(size=220)
        yield replace(_first_rows(np.arange(220.0), steps.cumsum() if summed else steps, 200), time=0)


def edges():
    """The test rows are the fifth of a table that lies farthest from its middle."""
    for case in peers.tables("development"):
        numbers = case.X.select_dtypes("number")
        distances = (((numbers - numbers.mean()) / numbers.std()) ** 2).sum(axis=1)
        if (is_far := (distances > distances.quantile(0.8)).to_numpy()).any():
            yield replace(case, tests=[is_far])


def gaps():
    """A tenth of the test rows' numbers are missing."""
    random = np.random.default_rng(0)
    for case in peers.tables("development"):
        is_number = case.X.dtypes.eq(float).to_numpy()
        yield replace(case, tests=case.tests[:1], asked=case.X.mask((random.random(case.X.shape) < 0.1) & is_number))

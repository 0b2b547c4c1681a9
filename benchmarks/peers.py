"""Train and Auto-tune against CatBoost and exponential smoothing, on the reported half of the corpus."""

from dataclasses import dataclass

import corpus
import numpy as np
from measure import line, rmse, synthetic, timed

import krr_gui


@dataclass(frozen=True)
class Case:
    X: object
    y: np.ndarray
    tests: list  # Each is a mask of the rows that are held out together.
    peer: float = 1.0  # This is the peer's RMSE on them.
    time: object = False
    groups: object = None
    asked: object = None  # If given, these rows are asked about in place of X.

    def roles(self, rows):
        return {"time": self.time, "groups": None if self.groups is None else self.groups[rows]}


@dataclass(frozen=True)
class Outcome:
    """Each array has an entry for every table or series."""

    ratios: np.ndarray  # These are of the test RMSE, or the log loss of two classes, to the peer's.
    covered: np.ndarray  # This share of the test rows lay within their 90% intervals.
    interval_scores: np.ndarray  # An interval's score is its width plus 20 times any miss (Winkler, 1972).

    def __str__(self):
        mean = np.exp(np.log(self.ratios).mean())
        errors = f"median {np.median(self.ratios):.3f}x the RMSE, geometric mean {mean:.2f}x"
        wins = f"worst {self.ratios.max():.1f}x, better on {np.mean(self.ratios < 1):.0%} of {len(self.ratios)}"
        return f"{errors}, {wins}; 90% intervals hold {self.covered.mean():.1%}"


def outcome(learn, cases):
    figures = []
    for case in cases:
        columns = []
        for test in case.tests:
            model = learn(case.X[~test], case.y[~test], **case.roles(~test))
            asked = (case.X if case.asked is None else case.asked)[test]
            if model.classes:
                columns.append([case.y[test], model.probability(asked), np.zeros(test.sum()), np.ones(test.sum())])
            else:
                columns.append([case.y[test], model.predict(asked), *model.interval(asked)])
        actual, predicted, low, high = np.hstack(columns)
        misses = np.maximum(low - actual, actual - high).clip(0)
        log_loss = -np.log(np.where(actual > 0, predicted, 1 - predicted)).mean() if model.classes else None
        error = log_loss or rmse(predicted, actual)
        figures.append([error / case.peer, np.mean(misses == 0), np.mean(high - low + 20 * misses)])
    return Outcome(*np.transpose(figures))


def tables(half):
    for name, peer in corpus.half(half)["tables"].items():
        X, y = corpus.table(name)
        yield Case(X, y, corpus.test_masks(len(y)), peer)


def series(half):
    for name, entry in corpus.half(half)["series"].items():
        X, y = corpus.series(name, entry["per_year"])
        last = np.arange(len(y)) >= len(y) - corpus.AHEAD[entry["per_year"]]
        yield Case(X, y, [last], entry["smoothing"], time="date")


def catboost():
    line("Train against CatBoost", outcome(krr_gui.fit, tables("reported")))
    line("Auto-tune against CatBoost", outcome(krr_gui.tune, tables("reported")))


def smoothing():
    line("Train against exponential smoothing", outcome(krr_gui.fit, series("reported")))
    line("Auto-tune against exponential smoothing", outcome(krr_gui.tune, series("reported")))


def tuning_time():
    """The search and the fit together, on three tables of each size."""
    krr_gui.tune(*synthetic(5000, 3))  # This loads the compiled loops.
    for rows in (200, 1000, 2000, 4000, 15_000):
        ratios = []
        for name in ("ggplot2 diamonds price", "AER CPS1988 wage", "modeldata hotel_rates avg_price_per_room"):
            X, y = corpus.table(name, rows)
            ours, _ = timed(lambda X=X, y=y: krr_gui.tune(X, y, time=False))
            ratios.append(ours / timed(lambda X=X, y=y: corpus.catboost_model(X, y))[0])
        measured = f"{np.median(ratios):.2f}x CatBoost's time ({min(ratios):.2f}x to {max(ratios):.2f}x)"
        line(f"Auto-tune, {rows:,} rows", measured)

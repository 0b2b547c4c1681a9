"""From a two-class model's score to the chance of the second class. A score of a half always gives an even chance."""

from typing import Any

import numpy as np

from krr_gui.core.target import THRESHOLD
from krr_gui.core.types import Floats

Odds = tuple[float, float, float, float]  # the line's and the cube's factors in the log odds, below and above a half
USUAL_ODDS: Odds = (4.0, 16.0, 4.0, 16.0)  # for a score that is already a fair chance
PULL = 0.5  # towards those, in their logs


def chance(score: Any, odds: Any) -> Any:
    below = np.minimum(score - 0.5, 0.0)
    above = np.maximum(score - 0.5, 0.0)
    log_odds = odds[0] * below + odds[1] * below**3 + odds[2] * above + odds[3] * above**3
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700.0)))


def fit_odds(scores: Floats, y: Floats) -> Odds:
    """Platt scaling of held-out scores, with his softened targets, so that few rows never give certainty."""
    from scipy.optimize import minimize

    counts = np.bincount(y.astype(int), minlength=2)
    targets = np.where(y > 0, (counts[1] + 1) / (counts[1] + 2), 1 / (counts[0] + 2))
    sides = np.minimum(scores - THRESHOLD, 0).clip(-3), np.maximum(scores - THRESHOLD, 0).clip(max=3)
    terms = np.array([side**power for side in sides for power in (1, 3)])
    usual = np.log(USUAL_ODDS)

    def loss(logs: Floats) -> tuple[float, Floats]:
        log_odds = np.exp(logs) @ terms
        value = (np.logaddexp(0, log_odds) - targets * log_odds).sum() + PULL * ((logs - usual) ** 2).sum() / 2
        slopes = terms @ ((1 + np.tanh(log_odds / 2)) / 2 - targets) * np.exp(logs) + PULL * (logs - usual)
        return float(value), slopes

    a, b, c, d = np.exp(minimize(loss, usual, jac=True, bounds=[(-8, 8)] * 4).x).tolist()
    return a, b, c, d

"""From a two-class model's score to the chance of the second class. A score of a half always gives an even chance."""

from typing import Any

import numpy as np

from krr_gui.core.target import THRESHOLD
from krr_gui.core.types import Floats

# These are the linear and the cubic coefficient of the log odds below a half, and then those above.
Odds = tuple[float, float, float, float]
USUAL_ODDS: Odds = (4.0, 16.0, 4.0, 16.0)  # These suit a score that is already a calibrated probability.
PRIOR_PRECISION = 0.5  # The logs of the coefficients have a normal prior about those of USUAL_ODDS.


def chance(score: Any, odds: Any) -> Any:
    below = np.minimum(score - 0.5, 0.0)
    above = np.maximum(score - 0.5, 0.0)
    log_odds = odds[0] * below + odds[1] * below**3 + odds[2] * above + odds[3] * above**3
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700.0)))


def fit_odds(scores: Floats, y: Floats) -> Odds:
    """Return the coefficients that Platt scaling (Platt, 1999) fits to held-out scores.

    With d = score − ½, the log odds are a d + b d³, and each side of ½ has its own a and b. Platt's smoothed targets
    keep a few rows from giving certainty.
    """
    from scipy.optimize import minimize

    counts = np.bincount(y.astype(int), minlength=2)
    targets = np.where(y > 0, (counts[1] + 1) / (counts[1] + 2), 1 / (counts[0] + 2))
    sides = np.minimum(scores - THRESHOLD, 0).clip(-3), np.maximum(scores - THRESHOLD, 0).clip(max=3)
    terms = np.array([side**power for side in sides for power in (1, 3)])
    prior_mean = np.log(USUAL_ODDS)

    def loss(logs: Floats) -> tuple[float, Floats]:
        log_odds = np.exp(logs) @ terms
        cross_entropy = (np.logaddexp(0, log_odds) - targets * log_odds).sum()
        value = cross_entropy + PRIOR_PRECISION * ((logs - prior_mean) ** 2).sum() / 2
        probabilities = (1 + np.tanh(log_odds / 2)) / 2
        gradient = terms @ (probabilities - targets) * np.exp(logs) + PRIOR_PRECISION * (logs - prior_mean)
        return float(value), gradient

    a, b, c, d = np.exp(minimize(loss, prior_mean, jac=True, bounds=[(-8, 8)] * 4).x).tolist()
    return a, b, c, d

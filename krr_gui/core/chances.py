"""From a two-class model's score to the chance of the second class, by Platt scaling (Platt, 1999).

The log odds are c + a d, where d = score − ½. Saved models may also have a term b d³, and their own a and b on each
side of ½.
"""

from typing import Any

import numpy as np

from krr_gui.core.types import Floats

Odds = tuple[float, float, float, float, float]  # These are a and b below a half, a and b above it, and c.
USUAL_ODDS: Odds = (4.0, 16.0, 4.0, 16.0, 0.0)  # These take the score itself for about the chance.


def chance(score: Any, odds: Any) -> Any:
    below = np.minimum(score - 0.5, 0.0)
    above = np.maximum(score - 0.5, 0.0)
    log_odds = odds[0] * below + odds[1] * below**3 + odds[2] * above + odds[3] * above**3 + odds[4]
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700.0)))


def score_at(probability: float, odds: Odds) -> float:
    """Return the score that has this chance."""
    rise = np.log(probability / (1 - probability)) - odds[4]
    a, b = odds[:2] if rise < 0 else odds[2:4]
    if not b:
        return float(0.5 + rise / a)
    # This is the one real root of b d³ + a d = rise, in its hyperbolic form.
    unit = 2 * np.sqrt(a / (3 * b))
    return float(0.5 + unit * np.sinh(np.arcsinh(3 * rise / (a * unit)) / 3))


def fit_odds(scores: Floats, y: Floats) -> Odds:
    """Return the likeliest odds, given held-out scores. Platt's smoothed targets keep a few rows from certainty.

    The slope stays positive. Scores that know nothing fall slightly as the class left out rises, which is no signal.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    counts = np.bincount(y.astype(int), minlength=2)
    targets = np.where(y > 0, (counts[1] + 1) / (counts[1] + 2), 1 / (counts[0] + 2))
    middle = float(scores.mean())
    spread = max(float(scores.std()), 1e-9)
    terms = np.array([(scores - middle) / spread, np.ones(len(y))])

    def cross_entropy(parameters: Floats) -> tuple[float, Floats]:
        log_odds = parameters @ terms
        return float((np.logaddexp(0, log_odds) - targets * log_odds).sum()), terms @ (expit(log_odds) - targets)

    slope, level = minimize(cross_entropy, [1.0, 0.0], jac=True, bounds=[(1e-3, None), (None, None)]).x.tolist()
    slope /= spread
    return slope, 0.0, slope, 0.0, level + slope * (0.5 - middle)

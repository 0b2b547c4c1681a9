"""The one criterion by which Auto-tune chooses. Lower is better.

    criterion = deviance + 4 · freedom / sample size

The deviance is twice the mean negative log likelihood of rows that were held out. For a number that is the log of their
MSE, and for two classes it is twice their log loss. The penalty is for the hyperparameters that were fitted to those
same rows. It is twice Akaike's (1974), since the best of many forms is also partly the luckiest.
"""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.chances import chance, fit_odds
from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.maximising import Maximum
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats

PENALTY = 4
MOST_OPTIMISM = 2
MOST_RUNS = 100
MOST_LEVELS = 5  # A central composite design sets each factor to five levels.


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    settings: Settings
    rows: int  # It was tried on this many.
    mse: float  # This is of the held-out rows, in the target's units.
    deviances: Floats  # There is one for each held-out row.
    sample_size: int  # The held-out rows are worth this many independent ones.
    freedom: float  # This is the effective number of fitted hyperparameters.
    maximum: Maximum | None = None

    @property
    def penalty(self) -> float:
        return PENALTY * self.freedom / self.sample_size

    @property
    def criterion(self) -> float:
        return float(self.deviances.mean()) + self.penalty

    @property
    def optimism(self) -> float:
        """The penalty as a factor on the RMSE."""
        return math.exp(min(self.penalty / 2, math.log(MOST_OPTIMISM)))

    @property
    def is_equation(self) -> bool:
        return self.settings.is_linear or self.settings.is_quadratic

    def is_within_a_standard_error(self, better: "Candidate") -> bool:
        """Both must have been tried on the same rows."""
        differences = self.deviances - better.deviances
        return self.criterion - better.criterion <= float(differences.std()) / math.sqrt(self.sample_size)


def deviances(actual: Floats, residuals: Floats, is_binary: bool) -> Floats:
    """Return twice the negative log likelihood of each held-out row, up to a constant."""
    if not is_binary:
        mse = np.mean(residuals**2) + 1e-300
        return np.asarray(math.log(mse) + residuals**2 / mse - 1)
    scores = actual - residuals
    chances = chance(scores, fit_odds(scores, actual))
    return np.asarray(-2 * np.log(np.where(actual > 0, chances, 1 - chances) + 1e-300))


def prefers_equations(dataset: Dataset) -> bool:
    """Return whether a few rows would decide the deviance: those of a rare class, or the runs of a design."""
    is_design = len(dataset.y) <= MOST_RUNS and all(len(np.unique(column)) <= MOST_LEVELS for column in dataset.X.T)
    return dataset.target.is_binary or is_design


def ranked(candidates: list[Candidate], equations_first: bool) -> list[Candidate]:
    """Return them best first. Only those that were tried on the same rows can be compared.

    With `equations_first`, a linear or quadratic model wins unless it is clearly worse. This is the one-standard-error
    rule (Breiman and others, 1984).
    """
    ordered = sorted(candidates, key=lambda each: (-each.rows, each.criterion))
    equations = [each for each in ordered if each.is_equation and each.rows == ordered[0].rows]
    if equations_first and equations and equations[0].is_within_a_standard_error(ordered[0]):
        return [equations[0], *(each for each in ordered if each is not equations[0])]
    return ordered

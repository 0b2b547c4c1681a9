"""What Auto-tune has tried, and which of them it takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats

EVIDENCE_SHARE = 0.5
PRICE_OF_A_FEATURE = 0.002  # in log MSE, for each part, transform and reshaping that a reader has to take in
PRICE_OF_THE_LOG = 15  # over the rows: few of them cannot show how far it overshoots on a new extreme


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings
    residuals: Floats  # held out, in the target's units
    freedom: float  # how many parameters were in effect fitted
    independent: int = 0  # how many residuals they are worth, if fewer than they are
    doubt: float | None = None  # by how much the likelihood's estimate of the log MSE exceeds leave-one-out's
    price: float = 0.0  # in log MSE, for what the sample cannot show

    @property
    def error(self) -> float:
        return self.error_on(len(self.residuals))

    def error_on(self, rows: int) -> float:
        """The held-out MSE of the first rows, raised for what was fitted to them, and for being harder to read."""
        settings = self.settings
        count = self.independent or len(self.residuals)
        price = PRICE_OF_A_FEATURE * (len(settings.parts) + settings.reshape + (settings.power != 1))
        price += (settings.power == 0) * PRICE_OF_THE_LOG / count
        return float(np.mean(self.residuals[:rows] ** 2)) * self.optimism**2 * math.exp(price)

    @property
    def optimism(self) -> float:
        """About by how much the fitted parameters flatter the RMSE."""
        fitted = 2 * self.freedom + len(self.settings.scales or ()) / 4
        return math.exp(min(fitted / (self.independent or len(self.residuals)), 100))


def merit(candidate: Candidate) -> float:
    """Lower is better. The likelihood and leave-one-out both estimate the log MSE, with noise of their own."""
    if candidate.doubt is None:
        return math.log(candidate.error + 1e-300)
    relief = candidate.freedom / len(candidate.residuals)  # the evidence charges for the parameters too
    return math.log(candidate.error + 1e-300) + EVIDENCE_SHARE * candidate.doubt - relief + candidate.price


def choose(candidates: Sequence[Candidate], distrust_linear: bool = False) -> Candidate:
    """Of the best that were fitted by their likelihood, the best of a grid, and the best line, by their errors.

    A near tie goes to the richer model, as its price is already in its error.
    """
    lines = [each for each in candidates if each.settings.is_linear]
    others = [[each for each in candidates if each not in lines and (each.doubt is None) == by] for by in (True, False)]
    best, *richer = (min(alike, key=merit) for alike in (lines, *others) if alike)
    for rival in richer:
        rows = min(len(best.residuals), len(rival.residuals))
        margin = 1.5 if best.settings.is_linear and distrust_linear else 1.01
        if rival.error_on(rows) < margin * best.error_on(rows):
            best = rival
    return best

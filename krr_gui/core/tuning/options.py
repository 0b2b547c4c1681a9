"""What is worth trying on a table. Each function returns changes to the settings, and honours those that are fixed."""

import math
from typing import Any

import numpy as np

from krr_gui.core.evidence.likelihood import USUAL_GAMMA
from krr_gui.core.kernels.parts import ADDITIVE, LINEAR, Part
from krr_gui.core.tuning.trials import Trials
from krr_gui.core.types import Indices

Change = dict[str, Any]

KERNELS: list[Change] = [
    {"kernel": "matern", "nu": 2.5},
    {"kernel": "rbf"},
    {"kernel": "matern", "nu": 1.5},
    {"kernel": "matern", "nu": 0.5},
    {"kernel": "laplacian"},
]
USUAL_PARTS = (Part(LINEAR, weight=USUAL_GAMMA), Part(ADDITIVE, weight=USUAL_GAMMA))
TRANSFORMS = ("reshape", "mark_gaps", "derivative", "snv", "power")
MOST_SCALED_INPUTS = 300
LEAST_BITS = 16  # A molecular fingerprint has at least this many.
SMOOTH_SPECTRUM = 0.9  # Neighbouring channels of a spectrum correlate at least this well.


def _allowed(trials: Trials, changes: list[Change]) -> list[Change]:
    """Return those that would alter no fixed setting."""
    return [
        change
        for change in changes
        if all(getattr(trials.given, name) == change[name] for name in trials.fixed & change.keys())
    ]


def kernels(trials: Trials) -> list[Change]:
    """The first is the best guess."""
    return _allowed(trials, KERNELS) or [{}]


def parts(trials: Trials) -> list[Change]:
    """The first is the best guess. A kernel that the user has chosen gets no parts."""
    if trials.fixed & {"kernel", "parts"}:
        return [{}]
    return [{"parts": USUAL_PARTS}, {"parts": USUAL_PARTS[:1]}, {"parts": ()}]


def can_scale(trials: Trials, rows: Indices) -> bool:
    """Return whether there are rows enough to give each input a scale of its own."""
    return 1 < len(trials.dataset.inputs) <= min(MOST_SCALED_INPUTS, len(rows) / 2)


def reshaping(trials: Trials) -> list[Change]:
    """Skewed inputs are reshaped and gaps are marked, so far as that changes the features."""
    wanted = {name: True for name in ("reshape", "mark_gaps") if name not in trials.fixed}
    found, _ = trials.dataset.prepared(trials.given.but(**wanted).preparing)
    has_effect = {"reshape": found.knee.any(), "mark_gaps": found.marked.any()}
    change = {name: True for name in wanted if has_effect[name]}
    return [change] if change else []


def pretreatments(trials: Trials) -> list[Change]:
    """Inputs that are only numbered like a spectrum get none."""
    channels = trials.dataset.channels
    if not channels or len(channels) < len(trials.dataset.inputs) / 2:
        return []
    preparation, features = trials.dataset.prepared(trials.given.but(derivative=0, snv=False).preparing)
    spectra = features[:500, np.searchsorted(preparation.owner, channels)]
    spectra = (spectra - spectra.mean(axis=0)) / (spectra.std(axis=0) + 1e-300)
    if np.median((spectra[:, 1:] * spectra[:, :-1]).mean(axis=0)) < SMOOTH_SPECTRUM:
        return []
    return _allowed(trials, [{"derivative": order, "snv": snv} for order in (0, 1, 2) for snv in (False, True)][1:])


def powers(trials: Trials) -> list[Change]:
    """These are the Box-Cox transforms of a target that is never negative."""
    y = trials.dataset.y
    can_change = trials.given.intercept and y.min() >= 0 and len(np.unique(y[:5000])) > 2
    return [{"power": 0.5}, {"power": 0.0}] if can_change and "power" not in trials.fixed else []


def quadratic(trials: Trials, rows: Indices) -> list[Change]:
    """This is the response surface of a designed experiment. It is tried if there is a row for each of its terms."""
    if math.comb(len(trials.dataset.inputs) + 2, 2) > len(rows):
        return []
    return _allowed(trials, [{"kernel": "poly", "degree": 2, "coef0": 1.0, "parts": ()}])


def linear(trials: Trials) -> list[Change]:
    return _allowed(trials, [{"kernel": "linear"}])


def fingerprints(trials: Trials) -> list[Change]:
    """The Tanimoto kernel is tried where most inputs are bits, and ignores the others."""
    X = trials.dataset.X[:2000]
    is_bit = ((X == 0) | (X == 1)).all(axis=0) & [not item.levels for item in trials.dataset.inputs]
    if is_bit.sum() < max(LEAST_BITS, 0.8 * len(is_bit)):
        return []
    return _allowed(trials, [{"kernel": "tanimoto", "scales": None if is_bit.all() else tuple(is_bit.astype(float))}])

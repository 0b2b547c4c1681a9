"""Pretreatments for inputs that are the channels of a spectrum.

A Savitzky-Golay derivative (Savitzky and Golay, 1964) removes a baseline. The standard normal variate (Barnes, Dhanoa
and Lister, 1989) then gives each spectrum a mean of 0 and a deviation of 1, which removes the effect of scattering.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from krr_gui.core.types import Floats

DERIVATIVES = {0: "None", 1: "First", 2: "Second"}
LEAST_CHANNELS = 20


def channels_among(names: Mapping[int, str]) -> list[int]:
    """Return the most places whose names differ only in a number, as in 1100 nm, or none if they are few."""
    alike = defaultdict(list)
    for place, name in names.items():
        alike[re.sub(r"\d+(?:[.,]\d+)?", "0", name)].append(place)
    channels = max(alike.values(), key=len, default=[])
    return channels if len(channels) >= LEAST_CHANNELS else []


def pretreated(spectra: Any, count: int, taps: list[float], snv: bool) -> Any:
    """Filter each row of `count` channels with `taps`, and standardise it. Near an end, the nearest window is used."""
    starts = np.clip(np.arange(count) - len(taps) // 2, 0, count - len(taps))
    spectra = sum(tap * spectra.take(starts + step, axis=1) for step, tap in enumerate(taps))
    if snv:
        spectra = spectra - spectra.sum(axis=1, keepdims=True) / count
        spectra = spectra / np.sqrt((spectra * spectra).sum(axis=1, keepdims=True) / count + 1e-300)
    return spectra


@dataclass(frozen=True)
class Pretreatment:
    channels: tuple[int, ...]  # These are places among the inputs.
    derivative: int
    snv: bool

    @property
    def window(self) -> int:
        """How many channels a derivative is taken over: about a tenth of them, and an odd number from 5 to 25."""
        return 2 * int(np.clip(len(self.channels) // 20, 2, 12)) + 1 if self.derivative else 1

    @property
    def taps(self) -> list[float]:
        """The weights that give the derivative, at its middle, of the least-squares parabola through a window."""
        if not self.derivative:
            return [1.0]
        powers = np.vander(np.arange(self.window) - self.window // 2, 3, increasing=True)
        return list((math.factorial(self.derivative) * np.linalg.pinv(powers)[self.derivative]).tolist())

    def apply(self, spectra: Any) -> Any:
        return pretreated(spectra, len(self.channels), self.taps, self.snv)

    def spectra_giving(self, treated: Floats, typical: Floats) -> Floats:
        """Return spectra that give these treated ones. What the treatment discards is taken from `typical`."""
        from scipy.linalg import solveh_banded

        count = len(self.channels)
        taps = self.taps
        (filtered,) = pretreated(typical[None], count, taps, snv=False)
        wanted = treated * filtered.std() + filtered.mean() if self.snv else treated
        # The filter is a banded matrix F, and the least change that makes up a difference d is Fᵀ (F Fᵀ)⁻¹ d.
        difference = (wanted - filtered)[:, self.window // 2 : count - self.window // 2]
        bands = np.repeat(np.correlate(taps, taps, "full")[: self.window, None], difference.shape[1], axis=1)
        bands[-1] *= 1 + 1e-12
        solved = solveh_banded(bands, difference.T).T
        return np.asarray(typical + [np.convolve(row, taps) for row in solved])

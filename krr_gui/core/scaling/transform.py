"""The scale on which a target is fitted: its own, a root, or its log. Everything outside the solver is in its own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from krr_gui.core.types import Floats, KrrError

POWERS = {1.0: "None", 0.5: "Square root", 0.25: "Fourth root", 0.0: "Log"}
HEADROOM = 2.0  # The transform is undone exactly up to this many times the largest training target.


def restored(f: Any, power: float, offset: float, gain: float, top: float) -> Any:
    """Return f in the target's units. Above `top` it goes on in a straight line, so that it cannot explode."""
    below = np.minimum(f, top)
    curved = np.maximum(below, 0.0) ** (1 / power) if power else np.exp(below)
    return gain * curved * (1 + (f - below) / (power * top if power else 1.0)) - offset


@dataclass(frozen=True)
class Transform:
    """The model fits (y + offset) to this power, where 0 stands for the log."""

    power: float = 1.0
    offset: float = 0.0
    gain: float = 1.0  # This can correct the retransformation bias: a mean turned back is a little too low.
    top: float = 1.0
    non_negative: bool = False  # If so, a prediction below zero is raised to zero.

    @classmethod
    def learn(cls, y: Floats, power: float, gain: float = 1.0, non_negative: bool = False) -> "Transform":
        if power == 1:
            return cls(non_negative=non_negative)
        if y.min() < 0 or not y.any():
            problem = "negative values" if y.any() else "only zeros"
            raise KrrError(f"The target has {problem}, so it has no {POWERS[power].lower()} to fit.", "power")
        found = cls(power, 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], 0.25)), gain, non_negative=non_negative)
        return replace(found, top=float(found.apply(HEADROOM * y.max(keepdims=True))[0]))

    def apply(self, y: Floats) -> Floats:
        if self.power == 1:
            return y
        return (y + self.offset) ** self.power if self.power else np.log(y + self.offset)

    def restore(self, f: Any) -> Any:
        values = f if self.power == 1 else restored(f, self.power, self.offset, self.gain, self.top)
        return np.maximum(values, 0.0) if self.non_negative else values

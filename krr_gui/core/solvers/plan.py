"""What a fit will do. Where `Settings` may leave a choice open, a `Plan` has made every one."""

from dataclasses import dataclass

from krr_gui.core.history import Rates
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.target import Target


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A solver reads only the fields that apply to it."""

    kernel: Kernel
    terms: int  # in its sum
    target: Target
    primal: bool
    ridge: float
    centers: int
    epochs: int | None  # Only batches may leave this open, and they then run until they have settled.
    batch: int
    rates: Rates
    seed: int
    intercept: bool

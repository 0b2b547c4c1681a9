"""What a fit will take, and whether this machine has it."""

import math
import sys
from dataclasses import dataclass

from krr_gui.core.numerics.parallel import CORES
from krr_gui.core.types import KrrError

# These suit a modest laptop. They are only a guide: once a run starts, its own pace gives the time left.
FLOPS: float = 17e9 * CORES**0.9
KERNEL_ENTRIES_PER_SECOND: float = 1.1e8 * CORES**0.9
BYTES_PER_SECOND = 14e9

# The way of solving the dual changes at these sizes. None depends on the machine, so neither does any model.
LEAST_FLOAT32_ROWS = 750
LEAST_ITERATED_ROWS = 12_000
MOST_FACTORED_ROWS = 25_000
EXACT_ROWS = 120_000  # This holds for ten features and one kernel.
MOST_FUSED_FEATURES = 48  # With more, a matrix product is the quicker way to a kernel's measure.


@dataclass(frozen=True)
class Size:
    """What the cost of a fit depends on."""

    rows: int
    features: int
    centers: int
    epochs: int | None  # None means until SGD has settled.
    batch: int
    primal: bool
    terms: int  # The kernel is a sum of this many.


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: float  # This is in bytes.


def spare_memory() -> float:
    import psutil

    memory = psutil.virtual_memory()
    # macOS does not count what it would compress or give up when asked, which is often more than half.
    return 0.85 * max(memory.available, memory.total / 2 if sys.platform == "darwin" else 0)


def fits_in_memory(needed: float) -> bool:
    return needed < 50e6 or needed <= spare_memory()


def require_memory(needed: float, work: str, remedy: str, about: str = "solver") -> None:
    if not fits_in_memory(needed):
        spare = spare_memory()
        raise KrrError(
            f"{work} needs {needed / 1e9:,.1f} GB of memory, and {spare / 1e9:,.1f} GB is free. {remedy}", about
        )


def kernel_seconds(entries: float, features: int) -> float:
    return entries / KERNEL_ENTRIES_PER_SECOND + 2 * entries * features / FLOPS


def can_fuse(features: int) -> bool:
    return features <= MOST_FUSED_FEATURES


def entry_seconds(features: int, terms: int) -> float:
    """Return the time for one entry of the kernel in a step of conjugate gradients."""
    nanoseconds = (12 + features) / 20 if can_fuse(features) else 6 + features / 20
    return 1e-9 * nanoseconds * terms / math.pow(CORES, 0.9)


def worthwhile_steps(rows: int, features: int, terms: int) -> float:
    """Return about how many steps of conjugate gradients take as long as a Cholesky factor."""
    # A kernel that is not fused is kept and only read, so its features and terms cost nothing.
    return rows / 80 * (22 / (12 + features) / terms if can_fuse(features) else 1)

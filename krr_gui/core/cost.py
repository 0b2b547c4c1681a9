"""What a fit will take, and whether this machine has it."""

from dataclasses import dataclass

from krr_gui.core.numerics.parallel import CORES
from krr_gui.core.types import KrrError

# A modest laptop core. The estimate is only a guide: once a run starts, its own pace gives the time left.
FLOPS: float = 17e9 * CORES**0.9
KERNEL_ENTRIES_PER_SECOND: float = 1.1e8 * CORES**0.9
BYTES_PER_SECOND = 14e9

SHORTCUT_ROWS = 3000  # past this, every shortcut to the dual system is worth trying
WATCHED_ENTRIES = 16_000_000  # of the kernel between the closed form's rows and the test rows of its curves


@dataclass(frozen=True)
class Size:
    """What the cost of a fit depends on."""

    rows: int
    features: int
    centers: int
    epochs: int
    primal: bool


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: float  # bytes
    often_sooner: bool = False


def spare_memory() -> float:
    import psutil

    return 0.85 * int(psutil.virtual_memory().available)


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


def step_seconds(rows: int) -> float:
    """One step of conjugate gradients, which reads half the kernel and is bound by memory."""
    return 3.5 * rows**2 / BYTES_PER_SECOND


def worthwhile_steps(rows: int) -> float:
    """How many such steps, with their preparation, take as long as a float32 factorisation."""
    return rows**3 / (6 * FLOPS) / (1.6 * step_seconds(rows))

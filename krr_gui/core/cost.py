"""What a fit will take, and whether this machine has it."""

from dataclasses import dataclass

from krr_gui.core.numerics.parallel import CORES
from krr_gui.core.settings import Settings
from krr_gui.core.types import KrrError

# A modest laptop core. The estimate is only a guide: once a run starts, its own pace gives the time left.
FLOPS: float = 17e9 * CORES**0.9
KERNEL_ENTRIES_PER_SECOND: float = 1.1e8 * CORES**0.9
BYTES_PER_SECOND = 14e9

SMALL_ROWS = 3000  # up to here, refitting for exact residuals or keeping a spectrum is cheap
WATCHED_ENTRIES = 16_000_000  # of the kernel between the closed form's rows and the test rows of its curves


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: float  # bytes
    often_sooner: bool = False


def spare_memory() -> float:
    import psutil

    return 0.85 * int(psutil.virtual_memory().available)


def require_memory(needed: float, work: str, remedy: str, about: str = "solver") -> None:
    if needed > 50e6 and needed > (spare := spare_memory()):
        raise KrrError(
            f"{work} needs {needed / 1e9:,.1f} GB of memory, and {spare / 1e9:,.1f} GB is free. {remedy}", about
        )


def sgd_cache_bytes(rows: int) -> int:
    return rows * rows * (8 if rows <= SMALL_ROWS else 4)


def kernel_seconds(entries: float, features: int) -> float:
    return entries / KERNEL_ENTRIES_PER_SECOND + 2 * entries * features / FLOPS


def step_seconds(rows: int) -> float:
    """One step of conjugate gradients, which reads half the kernel and is bound by memory."""
    return 3.5 * rows**2 / BYTES_PER_SECOND


def worthwhile_steps(rows: int) -> float:
    """How many such steps, with their preparation, take as long as a float32 factorisation."""
    return rows**3 / (6 * FLOPS) / (1.6 * step_seconds(rows))


def estimate(settings: Settings, rows: int, features: int) -> Cost:
    """For settings whose solver, form and centres have been chosen."""
    data = 24.0 * rows * features
    if settings.solver == "sgd":
        cache = sgd_cache_bytes(rows)
        if cache > 50e6 and cache > spare_memory():
            return Cost(kernel_seconds(rows**2, features) * (settings.epochs + 3), data + 3e8)
        return Cost(kernel_seconds(2.5 * rows**2, features) + settings.epochs * cache / BYTES_PER_SECOND, data + cache)
    if settings.solver == "nystrom":
        size = settings.number("centers")
        seconds = kernel_seconds(2 * rows * size, features) + (rows + 3 * size) * size**2 / FLOPS
        return Cost(seconds, data + 8 * size * ((CORES + 3) * size + 2048 * (CORES + 2)))
    if settings.form == "primal":
        return Cost((rows + 8 * features) * features**2 / FLOPS, data + 8 * (CORES + 3) * features**2)
    large = rows > SMALL_ROWS  # and so factored in float32, unless conjugate gradients prove quicker
    seconds = kernel_seconds(rows**2, features) + rows**3 / (5 if large else 3) / FLOPS
    return Cost(seconds, data + 7.8 * rows**2 + 8 * WATCHED_ENTRIES * large, large)

"""The quickest way to solve the dual system. Every way gives the same weights."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from krr_gui.core import cost
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.copies import first_copies
from krr_gui.core.plan import Plan
from krr_gui.core.solvers.factored import Factored
from krr_gui.core.solvers.iterated import Iterated
from krr_gui.core.solvers.preconditioners import HighRank, Level, LowRank
from krr_gui.core.solvers.problem import Problem, Solution, singular
from krr_gui.core.solvers.system import System


def solve_dual(problem: Problem, plan: Plan, monitor: Monitor) -> Solution:
    """Minimise ‖K w + b − y‖² + ridge · wᵀ K w, with one weight for each row."""
    system = System(problem, plan, monitor)
    for shortcut in _shortcuts(system):
        with suppress(np.linalg.LinAlgError):
            return shortcut().solve()
    del system.matrix  # only the shortcuts need it
    try:
        return Factored(system, "double").solve()
    except np.linalg.LinAlgError:
        raise singular(plan.ridge) from None


def dual_cost(size: cost.Size) -> cost.Cost:
    rows = size.rows
    large = rows > cost.SHORTCUT_ROWS  # and so factored in float32, unless conjugate gradients prove quicker
    seconds = cost.kernel_seconds(rows**2, size.features) + rows**3 / (5 if large else 3) / cost.FLOPS
    return cost.Cost(seconds, 7.8 * rows**2 + (8 * cost.WATCHED_ENTRIES if large else 0), large)


def _shortcuts(system: System) -> Iterator[Callable[[], Iterated | Factored]]:
    """The ways worth trying before a plain float64 factor, quickest first. Each may give up.

    They come unbuilt, so that the memory of one is freed before the next is made.
    """
    if not (1e-15 < system.largest < 1e15 and 1e-10 * system.largest < system.ridge < 1e15):  # beyond float32
        return
    tiny = system.ridge <= 20 * system.rounding(np.float32)
    if system.size <= cost.SHORTCUT_ROWS / (2 if tiny else 4) or (tiny and _has_twins(system)):
        return
    # A small system is factored if it is watched, since that gives a curve of many points for free.
    if system.size > cost.SHORTCUT_ROWS / (1 if system.monitor.wants_curves else 2):
        yield lambda: Iterated(system, (Level,) if tiny else (Level, LowRank, HighRank))
    if tiny and system.size > cost.SHORTCUT_ROWS:
        yield lambda: Factored(system, "split")
    elif not tiny:
        yield lambda: Factored(system, "single")


def _has_twins(system: System) -> bool:
    """Nothing but the ridge sets rows with identical inputs apart, and float32 would lose a tiny one."""
    return bool((first_copies(system.problem.X, np.zeros(system.size)) != np.arange(system.size)).any())

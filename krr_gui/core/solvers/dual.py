"""The dual system, in the way that suits its size and its ridge."""

import math
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from krr_gui.core import cost
from krr_gui.core.monitor import Monitor
from krr_gui.core.solvers.factored import Factored
from krr_gui.core.solvers.iterated import USUAL_STEPS, Iterated
from krr_gui.core.solvers.low_rank import rank_for
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution, singular
from krr_gui.core.solvers.system import System, suits_float32

TRIANGLE_BYTES = 4.2  # A float64 triangle takes this much for each entry of the whole square.


class Way(Enum):
    FLOAT64_FACTOR = auto()
    FLOAT32_FACTOR = auto()  # The answer is then refined to float64 accuracy.
    CONJUGATE_GRADIENTS = auto()


def way_for(rows: int, ridge: float, largest: float) -> Way:
    """Return how to solve a system whose largest K_ii is `largest`. The choice never depends on the machine."""
    if rows > cost.MOST_FACTORED_ROWS:
        return Way.CONJUGATE_GRADIENTS
    if rows <= cost.LEAST_FLOAT32_ROWS or not suits_float32(rows, ridge, largest):
        return Way.FLOAT64_FACTOR
    return Way.FLOAT32_FACTOR if rows <= cost.LEAST_ITERATED_ROWS else Way.CONJUGATE_GRADIENTS


def solve_dual(problem: Problem, plan: Plan, monitor: Monitor) -> Solution:
    """Minimise ‖K w + b − y‖² + ridge · wᵀ K w, with one weight for each row."""
    others = problem.order[:0]
    count = len(problem.order)
    if count > plan.centers:  # Only a subset gets weights. The held rows keep their share, and their place at the end.
        held = problem.held * plan.centers // count
        ends = [plan.centers - held, count - held]
        first, others, last = np.split(problem.order, ends)
        problem = replace(problem, order=np.concatenate([first, last]), held=held)
    system = System(problem, plan, monitor)
    way = way_for(system.size, plan.ridge, system.largest)
    # A way that meets a kernel that it cannot solve raises LinAlgError, and the next one down takes over.
    if way is Way.CONJUGATE_GRADIENTS:
        with suppress(np.linalg.LinAlgError):
            return Iterated(system, others).solve()
    if system.size <= cost.MOST_FACTORED_ROWS:
        cost.require_memory(
            TRIANGLE_BYTES * system.size**2, f"Factoring {system.size:,} rows", "Use the Nystrom solver."
        )
        if way is not Way.FLOAT64_FACTOR:
            with suppress(np.linalg.LinAlgError):
                return Factored(system, is_single=True).solve()
        with suppress(np.linalg.LinAlgError):
            return Factored(system, is_single=False).solve()
    raise singular(plan.ridge)


def dual_cost(size: cost.Size) -> cost.Cost:
    rows = size.centers
    rank = rank_for(size.centers)
    is_fused = cost.can_fuse(size.features)
    kept = 0 if is_fused or rows > cost.MOST_FACTORED_ROWS else TRIANGLE_BYTES * rows**2
    if rows <= cost.LEAST_ITERATED_ROWS:
        flops = rows**3 / (5 if rows > cost.LEAST_FLOAT32_ROWS else 3)
        seconds = cost.kernel_seconds(rows**2, size.features) * size.terms + flops / cost.FLOPS
        return cost.Cost(seconds, kept + TRIANGLE_BYTES * rows**2)
    entries = USUAL_STEPS * rows**2 / 2 + (size.rows - rows) * rows
    seconds = entries * cost.entry_seconds(size.features, size.terms) + size.rows * rank**2 / cost.FLOPS
    return cost.Cost(seconds, kept + 8 * rank * (4 * rank + (0 if is_fused else rows)))


def exact_rows(rows: int, features: int, terms: int) -> int:
    """Return how many rows get a weight. Past what can be solved in a few minutes, the number grows only slowly."""
    affordable = cost.EXACT_ROWS * math.sqrt(cost.entry_seconds(10, 1) / cost.entry_seconds(features, terms))
    most = max(cost.MOST_FACTORED_ROWS, round(affordable, -3))
    return rows if rows <= most else int(most * min(rows / most, 10) ** 0.15)

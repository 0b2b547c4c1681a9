"""Which kind of descent a problem gets, what it costs, and running it to its end."""

from dataclasses import replace

from krr_gui.core import cost
from krr_gui.core.monitor import Monitor, Stopped
from krr_gui.core.numerics.parallel import CORES
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution
from krr_gui.core.solvers.sgd.batches import USUAL_EPOCHS, Batches, usual_batch
from krr_gui.core.solvers.sgd.descent import STABLE_BELOW, Diverged
from krr_gui.core.solvers.sgd.rows import MOST_FLOAT64_ROWS, KeptRows, RowsInBlocks

MOST_KEPT_WIDE_ROWS = 12_000
MOST_ROWS_ONE_BY_ONE = 2000  # By default, a larger table is taken in batches.
MOST_AUTOMATIC_ROW_EPOCHS = 2000


def default_batch(rows: int) -> int:
    return 1 if rows <= MOST_ROWS_ONE_BY_ONE else usual_batch(rows)


def _keeps_kernel(rows: int, features: int) -> bool:
    """A kernel of many features is slow to work out again, so more of it is worth keeping."""
    return rows <= (MOST_FLOAT64_ROWS if cost.can_fuse(features) else MOST_KEPT_WIDE_ROWS)


def solve_sgd(problem: Problem, plan: Plan, monitor: Monitor, start: Solution | None = None) -> Solution:
    """Train up to `plan.epochs`, or in batches without that until it has settled. It goes on from any `start`."""
    monitor.progress(0, "Computing the kernel")
    kind = Batches if plan.batch > 1 else KeptRows if _keeps_kernel(*problem.X.shape) else RowsInBlocks
    descent = kind(problem, plan, monitor, start)
    try:
        while not descent.is_done:
            allowed, wanted = monitor.steer(descent.epoch, descent.last_epoch, descent.rates)
            descent.adopt(wanted)
            descent.advance(min(allowed, descent.last_epoch - descent.epoch))
    except Stopped:
        if not descent.position:
            raise
    solution = descent.solution()
    assert solution.fitted is not None
    if descent.rates.learning_rate >= STABLE_BELOW and descent.growth(solution.fitted) > 10:
        raise Diverged(descent.rates, descent.epoch)
    # Predictions that were kept up to date in float32 do for the curves. The last ones are worked out afresh.
    watched = solution.watched if kind is KeptRows or not descent.is_done else None
    return replace(solution, watched=watched, complete=descent.is_done)


def sgd_cost(size: cost.Size) -> cost.Cost:
    rows = size.rows
    if size.batch == 1 and _keeps_kernel(rows, size.features):
        kept = rows**2 * (8 if rows <= MOST_FLOAT64_ROWS else 4)
        once = cost.kernel_seconds(rows**2, size.features) * size.terms
        return cost.Cost(2.5 * once + (size.epochs or MOST_AUTOMATIC_ROW_EPOCHS) * kept / cost.BYTES_PER_SECOND, kept)
    batch = min(size.batch, rows)
    epoch = 1.25 * rows**2 * cost.entry_seconds(size.features, size.terms) + rows * batch**2 / 6 / cost.FLOPS
    usual = MOST_AUTOMATIC_ROW_EPOCHS if batch == 1 else USUAL_EPOCHS
    return cost.Cost(epoch * (size.epochs or usual), 8 * (CORES + 3) * batch**2)

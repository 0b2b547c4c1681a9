"""The one table of solvers. Other code asks what a solver is like, and never which one it is."""

from collections.abc import Callable
from dataclasses import dataclass

from krr_gui.core.cost import Cost, Size
from krr_gui.core.monitor import Monitor
from krr_gui.core.solvers.dual import dual_cost, solve_dual
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.problem import Problem, Solution
from krr_gui.core.solvers.sgd.solving import sgd_cost, solve_sgd
from krr_gui.core.solvers.streamed import nystrom_cost, primal_cost, solve_nystrom, solve_primal

Solve = Callable[[Problem, Plan, Monitor], Solution]
CLOSED_FORM = "closed-form"
SGD = "sgd"
NYSTROM = "nystrom"


@dataclass(frozen=True)
class Solver:
    title: str
    solve: Solve
    cost: Callable[[Size], Cost]
    parameters: tuple[str, ...]  # the settings that it reads, beyond those that all do
    suffix: str = ""  # for the name of a run
    by_epoch: bool = False  # it descends, so its curves run over epochs and it can be steered
    approximate: bool = False  # its weights belong to centres of its own, and not to the training rows
    remedy: str = "Use the Nystrom solver, or fewer rows."  # for a lack of memory


def solve_closed_form(problem: Problem, plan: Plan, monitor: Monitor) -> Solution:
    return (solve_primal if plan.primal else solve_dual)(problem, plan, monitor)


def closed_form_cost(size: Size) -> Cost:
    return (primal_cost if size.primal else dual_cost)(size)


SOLVERS = {
    CLOSED_FORM: Solver("Closed form", solve_closed_form, closed_form_cost, ("ridge", "form")),
    SGD: Solver(
        "SGD",
        solve_sgd,
        sgd_cost,
        ("decay", "learning_rate", "epochs", "batch"),
        ", by SGD",
        by_epoch=True,
        remedy="Use a smaller batch.",
    ),
    NYSTROM: Solver(
        "Nystrom",
        solve_nystrom,
        nystrom_cost,
        ("ridge", "centers"),
        ", Nystrom (approximate)",
        approximate=True,
        remedy="Use fewer centres.",
    ),
}

"""From settings to a plan: which solver, how large a system, and what it will cost. None of this looks at the rows."""

from dataclasses import replace

from krr_gui.core import cost
from krr_gui.core.dataset import Dataset
from krr_gui.core.settings import USUAL_KERNEL, Settings
from krr_gui.core.solvers.dual import exact_rows
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.sgd.solving import default_batch
from krr_gui.core.solvers.table import CLOSED_FORM

DEFAULT_CENTERS = 2000


def make_plan(dataset: Dataset, settings: Settings) -> Plan:
    """Return the plan for settings that leave nothing open."""
    preparation, _ = dataset.prepared(settings.preparing)
    return Plan(
        kernel=settings.make_kernel(preparation),
        terms=1 + len(settings.parts),
        target=settings.make_target(dataset),
        primal=settings.form == "primal",
        ridge=settings.ridge or 0.0,
        centers=weighted_rows(settings, *dataset.shape),
        epochs=settings.epochs,
        batch=settings.batch or 1,
        rates=settings.rates,
        seed=settings.seed,
        intercept=settings.intercept,
    )


def choose_solver(settings: Settings, rows: int, features: int) -> Settings:
    """Fill in what follows from the size of the table alone. This is quick enough for the GUI thread."""
    settings = replace(settings, kernel=settings.kernel or USUAL_KERNEL, solver=settings.solver or CLOSED_FORM)
    chosen = {
        "form": settings.form or ("primal" if features < rows else "dual"),
        "centers": min(rows, settings.centers or DEFAULT_CENTERS),
        "batch": settings.batch or default_batch(rows),
    }
    return settings.but(**{name: value if settings.applies(name) else None for name, value in chosen.items()})


def weighted_rows(settings: Settings, rows: int, features: int) -> int:
    """Return how many terms the model will have. Where the closed form has fewer than rows, it is approximate."""
    if settings.solver != CLOSED_FORM or settings.form == "primal":
        return settings.centers or rows
    return exact_rows(rows, features, 1 + len(settings.parts))


def expected_cost(settings: Settings, rows: int, features: int) -> cost.Cost:
    """The settings must have been through `choose_solver`."""
    size = cost.Size(
        rows=rows,
        features=features,
        centers=weighted_rows(settings, rows, features),
        epochs=settings.epochs,
        batch=settings.batch or 1,
        primal=settings.form == "primal",
        terms=1 + len(settings.parts),
    )
    solving = settings.method.cost(size)
    return replace(solving, memory=solving.memory + 40.0 * rows * features)

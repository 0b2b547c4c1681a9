"""From settings to a plan: every open choice is made, from the training rows alone."""

from dataclasses import replace

from krr_gui.core import cost
from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.dual import exact_rows
from krr_gui.core.solvers.plan import Plan
from krr_gui.core.solvers.table import CLOSED_FORM
from krr_gui.core.validation.samples import dense_sample
from krr_gui.core.validation.spectrum import RidgeValidation

DEFAULT_CENTERS = 2000


def make_plan(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> Plan:
    """Refuses a fit that would not fit in memory."""
    rows, features = dataset.shape
    settings = choose_solver(settings, rows, features)
    needed = expected_cost(settings, rows, features).memory
    cost.require_memory(needed, f"This fit of {rows:,} rows", settings.method.remedy)
    kernel = choose_kernel(dataset, settings)
    target = settings.make_target(dataset)
    ridge = settings.ridge
    if ridge is None and settings.applies("ridge"):
        monitor.progress(0, "Choosing the ridge")
        X = dataset.prepared(settings.preparing)[1]
        most = 1000 if rows <= 10_000 else 1500 if rows <= cost.MOST_FACTORED_ROWS else 2500
        sample = dense_sample(dataset, X, kernel.scales, most, settings.seed)
        X = X[sample]
        ridge, _ = RidgeValidation(
            kernel, X, dataset.y[sample], settings.intercept, dataset.scheme.folds(sample), target
        ).best_ridge()
    return Plan(
        kernel=kernel,
        terms=1 + len(settings.parts),
        target=target,
        solver=settings.solver or CLOSED_FORM,
        primal=settings.form == "primal",
        ridge=ridge or 0.0,
        centers=weighted_rows(settings, rows, features),
        epochs=settings.epochs,
        rates=settings.rates,
        seed=settings.seed,
        intercept=settings.intercept,
    )


def spelled_out(settings: Settings, plan: Plan) -> Settings:
    """The settings that ask for this plan and leave nothing open."""
    settings = replace(settings, solver=plan.solver, form=None, centers=None)
    form = "primal" if plan.primal else "dual"
    chosen = {"gamma": plan.kernel.gamma, "ridge": plan.ridge, "form": form, "centers": plan.centers}
    return settings.but(**{name: value for name, value in chosen.items() if settings.applies(name)})


def choose_solver(settings: Settings, rows: int, features: int) -> Settings:
    """Fill in the solver, the form and the number of centres. Quick enough for the GUI thread."""
    settings = replace(settings, solver=settings.solver or CLOSED_FORM)
    form = (settings.form or ("primal" if features < rows else "dual")) if settings.applies("form") else None
    centers = min(rows, settings.centers or DEFAULT_CENTERS) if settings.applies("centers") else None
    return replace(settings, form=form, centers=centers)


def weighted_rows(settings: Settings, rows: int, features: int) -> int:
    """How many terms the model will have. Where the closed form has fewer than rows, it is approximate."""
    if settings.solver != CLOSED_FORM or settings.form == "primal":
        return settings.centers or rows
    return exact_rows(rows, features, 1 + len(settings.parts))


def expected_cost(settings: Settings, rows: int, features: int) -> cost.Cost:
    """For settings whose solver, form and centres have been chosen."""
    centers = weighted_rows(settings, rows, features)
    terms = 1 + len(settings.parts)
    solving = settings.method.cost(
        cost.Size(rows, features, centers, settings.epochs, settings.form == "primal", terms)
    )
    return replace(solving, memory=solving.memory + 40.0 * rows * features)


def choose_kernel(dataset: Dataset, settings: Settings) -> Kernel:
    preparation, _ = dataset.prepared(settings.preparing)
    if settings.gamma is None and settings.applies("gamma"):
        variances = dataset.variances(settings.preparing, preparation.feature_scales(settings.scales))
        settings = replace(settings, gamma=settings.family.default_gamma(variances))
    return settings.make_kernel(preparation)

"""From settings to a plan: every open choice is made, from the training rows alone."""

from dataclasses import replace

from krr_gui.core import cost
from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.plan import Plan
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.table import CLOSED_FORM, NYSTROM
from krr_gui.core.validation import folds
from krr_gui.core.validation.spectrum import RidgeValidation

MOST_EXACT_ROWS = 25_000  # past this the closed form takes minutes on a laptop
DEFAULT_CENTERS = 2000


def make_plan(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> Plan:
    """Refuses a fit that would not fit in memory."""
    rows, features = dataset.shape
    settings = choose_solver(settings, rows, features)
    needed = expected_cost(settings, rows, features).memory
    cost.require_memory(needed, f"This fit of {rows:,} rows", settings.method.remedy)
    kernel, transform, ridge = choose_kernel(dataset, settings), settings.make_transform(dataset.y), settings.ridge
    if ridge is None and settings.applies("ridge"):
        monitor.progress(0, "Choosing the ridge")
        sample = folds.sample_to_choose_by(dataset, 1500 if rows > 10_000 else 1000, settings.seed)
        X = dataset.prepared(settings.preparing)[1][sample]
        ridge, _ = RidgeValidation(
            kernel, X, dataset.y[sample], settings.intercept, folds.folds_of(dataset, sample), transform
        ).best_ridge()
    return Plan(
        kernel=kernel,
        transform=transform,
        solver=settings.solver or CLOSED_FORM,
        primal=settings.form == "primal",
        ridge=ridge or 0.0,
        centers=settings.centers or rows,
        epochs=settings.epochs,
        rates=settings.rates,
        seed=settings.seed,
        intercept=settings.intercept,
        tolerance=settings.closeness(dataset.classes),
    )


def spelled_out(settings: Settings, plan: Plan) -> Settings:
    """The settings that ask for this plan and leave nothing open."""
    settings = replace(settings, solver=plan.solver, form=None, centers=None)
    form = "primal" if plan.primal else "dual"
    chosen = {"gamma": plan.kernel.gamma, "ridge": plan.ridge, "form": form, "centers": plan.centers}
    return settings.but(**{name: value for name, value in chosen.items() if settings.applies(name)})


def choose_solver(settings: Settings, rows: int, features: int, most_exact: int = MOST_EXACT_ROWS) -> Settings:
    """Fill in the solver, the form and the number of centres. Quick enough for the GUI thread."""
    form = settings.form or ("primal" if features < rows else "dual")
    settings = replace(settings, form=form if settings.applies("form") else None)
    if settings.solver is None:
        settings = replace(settings, solver=CLOSED_FORM)
        fits = rows <= DEFAULT_CENTERS or cost.fits_in_memory(expected_cost(settings, rows, features).memory)
        if settings.form != "primal" and (rows > most_exact or not fits):
            settings = replace(settings, solver=NYSTROM, form=None)
    centers = min(rows, settings.centers or DEFAULT_CENTERS) if settings.applies("centers") else None
    return replace(settings, centers=centers)


def expected_cost(settings: Settings, rows: int, features: int) -> cost.Cost:
    """For settings whose solver, form and centres have been chosen."""
    size = cost.Size(rows, features, settings.centers or rows, settings.epochs, settings.form == "primal")
    solving = settings.method.cost(size)
    return replace(solving, memory=solving.memory + 24.0 * rows * features)


def choose_kernel(dataset: Dataset, settings: Settings) -> Kernel:
    preparation, _ = dataset.prepared(settings.preparing)
    if settings.gamma is None and settings.applies("gamma"):
        variances = dataset.variances(settings.preparing, preparation.feature_scales(settings.scales))
        settings = replace(settings, gamma=settings.family.default_gamma(variances))
    return settings.make_kernel(preparation)

"""The views that can stand beside the model. Each asks for its numbers, and may draw over the model's plot too."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from krr_gui.core.analysis.slices import Cut
from krr_gui.core.analysis.sweeps import ErrorMap, Sweep
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.session.session import Session
from krr_gui.session.tasks import Analysis
from krr_gui.study.descriptions import setting_title
from krr_gui.study.display import BIAS, EPOCHS, FORECAST, MAP, MATRIX, SPECTRUM, UPDATE
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Figure, Layer
from krr_gui.ui.tabs.explore import figures as explore
from krr_gui.ui.tabs.explore import why_figures as why
from krr_gui.ui.tabs.explore.forecast_figures import breakdown_figures
from krr_gui.ui.tabs.figure_parts import Memo


@dataclass(frozen=True)
class Shown:
    figures: Sequence[Figure] = ()
    over_model: tuple[Layer, ...] = ()
    model: TrainedModel | None = None  # to be drawn in place of the run's
    text: str = ""


def options(settings: Settings, is_generated: bool, has_time: bool) -> dict[str, str]:
    found = {"": "Model only", SPECTRUM: "Spectrum", MATRIX: "Kernel matrix"}
    if has_time:
        found[FORECAST] = "Trend and seasons"
    if is_generated:
        found[BIAS] = "Bias and variance"
    if settings.method.by_epoch:
        found |= {UPDATE: "One update", EPOCHS: "Sweep epochs"}
    found |= {name: f"Sweep {setting_title(name).lower()}" for name in explore.ENDS if settings.applies(name)}
    if settings.applies("gamma"):
        found[MAP] = f"Map gamma × {'decay' if settings.method.by_epoch else 'ridge'}"
    return found


def _waiting(title: str, message: str, plots: int = 1) -> Shown:
    return Shown([Figure(title, message=message), Figure("")][:plots])


class Beside:
    def __init__(self, session: Session, memo: Memo) -> None:
        self._session = session
        self._memo = memo
        self._teaching = session.teaching

    def show(self, view: str, result: TrainingResult | None, study: Study | None, cut: Cut | None) -> Shown:
        """`result` is of the run on show, if that was trained on `study`."""
        of_runs = {SPECTRUM: self._spectrum, MATRIX: self._matrix, BIAS: self._bias, UPDATE: self._update}
        of_runs[FORECAST] = self._breakdown
        if not view:
            return Shown()
        if view not in of_runs:
            return self._sweep(view)
        if result is None or study is None:
            return self._memo(_waiting, "", "Press Train to see this.", 2 if view in (SPECTRUM, FORECAST) else 1)
        return of_runs[view](result, study, cut)

    def _until(self, analysis: Analysis[Any], title: str, plots: int = 1) -> Shown:
        return self._memo(_waiting, title, analysis.problem or "Working…", plots)

    def _pointed(self, count: int) -> int | None:
        pointed = self._session.views.state.pointed
        return pointed if pointed is not None and 0 <= pointed < count else None

    def _spectrum(self, result: TrainingResult, study: Study, cut: Cut | None) -> Shown:
        found = self._teaching.filter_of(result)
        if found is None or found.result.dataset is not result.dataset:
            return self._until(self._teaching.filter, "Eigenvalues", 2)
        pointed = self._pointed(len(found.expected))
        figures = self._memo(why.spectrum, found, pointed)
        wave = self._teaching.wave_of(found, pointed, cut) if cut and pointed is not None else None
        if wave is None or cut is None or wave.cut != cut.bare:
            return Shown(figures)
        if len(wave.axes) == 2:
            return Shown(figures, model=wave.model)
        return Shown(figures, self._memo(why.wave, wave, pointed))

    def _breakdown(self, result: TrainingResult, study: Study, cut: Cut | None) -> Shown:
        analyses = self._session.analyses
        run = self._session.stage.run
        if cut is None or cut.inputs != (result.dataset.time,):
            return self._memo(_waiting, "Its parts", "Draw the model along the time alone to see this.", 2)
        # Earlier forecasts need refits of their own, so they wait until the run is finished.
        found = analyses.breakdown_of(result, cut.spans[0]) if run and run.number else analyses.breakdown.value
        if found is None or found.result.dataset is not result.dataset:
            return self._until(analyses.breakdown, "Its parts", 2)
        return Shown(self._memo(breakdown_figures, found))

    def _matrix(self, result: TrainingResult, study: Study, cut: Cut | None) -> Shown:
        found = self._teaching.matrix_of(result)
        if found is None or found.dataset is not study.dataset:
            return self._until(self._teaching.matrix, "Kernel matrix")
        pointed = self._pointed(len(found.rows))
        lit = self._memo(why.neighbours, found, study, cut, pointed) if cut and pointed is not None else ()
        return Shown(self._memo(why.kernel_matrix, found, study, pointed), lit)

    def _bias(self, result: TrainingResult, study: Study, cut: Cut | None) -> Shown:
        session = self._session
        used = result.model.settings
        settings = session.setup.settings
        name = session.views.state.dragged
        if not (name in explore.ENDS and settings.applies(name)):
            name = next(each for each in explore.ENDS if settings.applies(each))
        recipe = session.sketch.recipe
        if recipe is None or not (session.stage.run and session.stage.run.is_on(session.workspace.study)):
            return self._memo(_waiting, "Error", "Press Train to see this.")
        fits = self._teaching.fits_of(recipe, used)
        chosen = session.stage.run.automatic_values(settings, study)
        found = self._teaching.tradeoff_of(recipe, settings.but(**chosen), name)
        over = (
            self._memo(why.other_fits, fits) if fits and cut and fits.world.X.shape[1] == 1 == len(cut.inputs) else ()
        )
        if found is None:
            return Shown(self._until(self._teaching.tradeoff, "Error").figures, over)
        return Shown(self._memo(why.tradeoff, found, fits, getattr(used, name)), over)

    def _update(self, result: TrainingResult, study: Study, cut: Cut | None) -> Shown:
        if not result.model.settings.method.by_epoch:
            return self._memo(_waiting, "Weights", "Press Train to see this.")
        answer = self._teaching.update_of(result, self._session.views.state.updates, cut)
        if answer is None or answer[0].result.dataset is not study.dataset:
            return self._until(self._teaching.update, "Weights")
        found, before = answer
        over = self._memo(why.one_error, found, before, study) if before and cut and before.cut == cut.bare else ()
        return Shown(self._memo(why.weights_updated, found), over, found.after, why.update_text(found))

    def _sweep(self, view: str) -> Shown:
        session = self._session
        plots = 1 if view in (MAP, EPOCHS) else 2
        study = session.workspace.study
        settings = session.setup.settings
        run = session.stage.run
        if study is None:
            return self._memo(_waiting, "Error", "Open a table or an example first.", plots)
        varied = ("gamma", "decay" if settings.method.by_epoch else "ridge") if view == MAP else (view,)
        if run:  # What is not varied stays as the run on show has it.
            settings = settings.but(**run.automatic_values(settings, study))
        found = session.analyses.sweep_of(study, settings, varied, session.follower.dragging)
        used = run.model.settings if run else settings
        now = tuple(getattr(used if getattr(settings, name) is None else settings, name) for name in varied)
        if isinstance(found, ErrorMap) and view == MAP:
            return Shown([self._memo(explore.map_figure, found, now, self._memo(partial, self._use, varied))])
        if isinstance(found, Sweep) and found.name == view == EPOCHS:
            epoch = used.epochs if run and run.is_on(study) and used.method.by_epoch else None
            return Shown([self._memo(explore.epochs_figure, found, epoch, session.trainer.busy)])
        if isinstance(found, Sweep) and found.name == view:
            return Shown(self._memo(explore.sweep_figures, found, now[0]))
        return self._until(session.analyses.sweep, "Error", plots)

    def _use(self, names: tuple[str, ...], *values: float) -> None:
        self._session.follower.enter(**dict(zip(names, values, strict=True)))

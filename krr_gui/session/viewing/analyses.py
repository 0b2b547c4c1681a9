"""What the views want worked out. Each method starts the work if need be, and returns the value so far."""

from functools import partial

from PySide6.QtCore import QObject

from krr_gui.core.analysis import diagnosis, duality, forecasts, slices, sweeps
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.settings import Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.export import maths
from krr_gui.session.tasks import Analysis
from krr_gui.study.account import Line, account_for
from krr_gui.study.selection import Selection, Study
from krr_gui.study.verdict import possible_groups
from krr_gui.tables.summaries import Summaries, summarise
from krr_gui.tables.table import Table


class Analyses:
    """A view follows the `changed` signal of those that it shows, and reads their `problem`."""

    def __init__(self, parent: QObject) -> None:
        self.diagnosis: Analysis[diagnosis.Diagnosis] = Analysis(parent)
        self.coverage: Analysis[diagnosis.Coverage | None] = Analysis(parent)
        self.slice: Analysis[slices.Slice] = Analysis(parent)
        self.breakdown: Analysis[forecasts.Breakdown] = Analysis(parent)
        self.sweep: Analysis[sweeps.Sweep | sweeps.ErrorMap] = Analysis(parent)
        self.duality: Analysis[duality.Comparison] = Analysis(parent)
        self.account: Analysis[list[Line]] = Analysis(parent)
        self.summaries: Analysis[Summaries] = Analysis(parent)
        self.script: Analysis[str] = Analysis(parent)

    def diagnosis_of(self, result: TrainingResult, study: Study) -> diagnosis.Diagnosis | None:
        return self.diagnosis.request(result, lambda job: diagnosis.diagnose(result, possible_groups(study), job))

    def coverage_of(self, result: TrainingResult, level: float) -> diagnosis.Coverage | None:
        return self.coverage.request((result, level), partial(diagnosis.coverage, result, level))

    def slice_of(self, model: TrainedModel, cut: slices.Cut, exact: TrainingResult | None) -> slices.Slice | None:
        work = partial(slices.slice_model, model, cut, exact.model if exact else None)
        return self.slice.request((model, cut, exact), work, follow=True)

    def breakdown_of(self, result: TrainingResult, span: tuple[float, float]) -> forecasts.Breakdown | None:
        return self.breakdown.request((result, span), partial(forecasts.breakdown, result, span), follow=True)

    def sweep_of(
        self, study: Study, settings: Settings, varied: tuple[str, ...], dragging: bool
    ) -> sweeps.Sweep | sweeps.ErrorMap | None:
        """The error along one setting, or a map of two. A drag keeps the one that it began with."""
        if varied == ("epochs",):
            work = partial(sweeps.along_epochs, study.dataset, settings)
            return self.sweep.request((study, settings, varied), work, follow=dragging)
        if dragging and self.sweep.key:
            return self.sweep.value
        # What is varied is left out of the request, so that changing it only moves the marker.
        fixed = settings.but(**{name: getattr(Settings(), name) for name in varied})
        if len(varied) == 2:
            return self.sweep.request((study, fixed, varied), partial(sweeps.settings_map, study.dataset, fixed))
        return self.sweep.request((study, fixed, varied), partial(sweeps.sweep, study.dataset, fixed, varied[0]))

    def compare_forms(self, study: Study, settings: Settings) -> None:
        self.duality.request((study, settings.but(form=None)), partial(duality.compare_forms, study.dataset, settings))

    def comparison_of(self, study: Study | None, settings: Settings) -> duality.Comparison | None:
        """Starts nothing, as only `compare_forms` does. One made for other data or settings is dropped."""
        if self.duality.key != (study, settings.but(form=None)):
            self.duality.clear()
        return self.duality.value

    def account_of(self, selection: Selection, study: Study | None) -> list[Line]:
        return self.account.request((selection, study), lambda _: account_for(selection, study), follow=True) or []

    def summaries_of(self, table: Table) -> Summaries | None:
        return self.summaries.request(table, partial(summarise, table))

    def script_of(self, result: TrainingResult) -> str | None:
        return self.script.request(result, lambda _: maths.script(result))

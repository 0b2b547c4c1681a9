"""The closed form that an SGD run approaches, for drawing beside it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from krr_gui.core import pipeline
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.solvers.table import CLOSED_FORM
from krr_gui.session.tasks import Analysis
from krr_gui.study.run import Run


class ExactOverlay:
    def __init__(self, parent: QObject) -> None:
        self.analysis: Analysis[TrainingResult] = Analysis(parent)
        self.wanted = False

    def want(self, wanted: bool) -> None:
        self.wanted = wanted
        self.analysis.changed.emit()

    def result_for(self, run: Run | None) -> TrainingResult | None:
        """Asks for it if need be. During a drag it may be one step behind."""
        if not (self.wanted and run and run.result and run.model.settings.method.by_epoch):
            return None
        dataset = run.result.dataset
        settings = replace(run.model.settings, solver=CLOSED_FORM, form="dual", epochs=None)
        found = self.analysis.request((dataset, settings), partial(pipeline.train, dataset, settings), follow=True)
        return found if found and found.dataset is dataset else None

"""One decomposition of the kernel, kept so that each step of a ridge drag needs no new factor."""

from dataclasses import replace

from PySide6.QtCore import QObject

from krr_gui.core.fitting import Fitting
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.ridge_path import RidgePath
from krr_gui.core.solvers.table import CLOSED_FORM
from krr_gui.session.tasks import Analysis, Job
from krr_gui.session.training.pacing import TrainingJob
from krr_gui.study.selection import Study

LEAST_PATH_ROWS = 400  # below this a fresh fit is as quick
MOST_PATH_ROWS = 3000  # above this the decomposition outlasts a drag


class PathCache:
    def __init__(self, parent: QObject) -> None:
        self._path: Analysis[RidgePath] = Analysis(parent, describe=str)  # the refit reports any problem

    def prepare(self, study: Study, settings: Settings, planned: Settings) -> None:
        def work(job: Job) -> RidgePath:
            fitting = Fitting(study.dataset, planned, TrainingJob(planned))
            return RidgePath(fitting.problem(), fitting.plan, job)

        is_dual = planned.solver == CLOSED_FORM and planned.form != "primal"
        is_kernel_fixed = settings.gamma is not None or not settings.applies("gamma")
        if is_dual and is_kernel_fixed and LEAST_PATH_ROWS < len(study.dataset.y) <= MOST_PATH_ROWS:
            self._path.request(_key(study, settings), work)

    def find(self, study: Study, settings: Settings) -> RidgePath | None:
        return self._path.value if self._path.key == _key(study, settings) else None


def _key(study: Study, settings: Settings) -> object:
    return study, replace(settings, ridge=None)

"""Auto-tune in the window: show the best so far, then train it as an ordinary run."""

import time
from dataclasses import replace
from functools import partial

from krr_gui.core import pipeline
from krr_gui.core.kernels import KERNELS
from krr_gui.core.settings import Settings
from krr_gui.core.tuning.search import BestSoFar, tune
from krr_gui.io.run import Run
from krr_gui.io.selection import Data
from krr_gui.io.wording import duration
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.pacing import TrainingJob
from krr_gui.session.tasks import Runner
from krr_gui.session.trainer import Trainer
from krr_gui.session.workspace import Workspace


class Tuner:
    def __init__(self, workspace: Workspace, trainer: Trainer, notices: Notices) -> None:
        self._workspace, self._trainer, self._notices = workspace, trainer, notices
        self._previews = Runner(trainer, lambda _: None)  # the final fit reports any problem

    def start(self) -> None:
        trainer, data = self._trainer, self._workspace.data
        if not (trainer.can_train and data):
            return
        # A tuned exact fit may be too large for the machine, so the closed form is left as a choice.
        given = replace(
            trainer.settings, solver=None if trainer.settings.solver == "closed-form" else trainer.settings.solver
        )

        def done(settings: Settings) -> None:
            self._previews.cancel()
            if data is self._workspace.data:
                trainer.use(settings)
                trainer.train_each([settings], name="tuned")
                scales = ", with a scale for each input" * bool(settings.scales)
                took = duration(time.perf_counter() - started)
                self._notices.show(
                    Notice(
                        f"Auto-tune chose the {KERNELS[settings.kernel].title} kernel{scales}, "
                        f"in {took}. Diagnose shows how far to trust it.",
                        about="run",
                    )
                )
            else:
                trainer.show(None)

        started = time.perf_counter()
        trainer.begin()
        trainer.runner.submit(partial(tune, data.dataset, given), done, partial=partial(self._show, data))

    def _show(self, data: Data, best: BestSoFar) -> None:
        trainer, settings = self._trainer, best.settings
        if data is not self._workspace.data or settings == trainer.settings:
            return
        trainer.use(settings)
        if trainer.quick:
            trainer.last_epoch = settings.epochs
            self._previews.submit(
                partial(pipeline.train, data.dataset, settings),
                lambda result: trainer.show(Run.of(result, data, settings)) if trainer.runner.busy else None,
                job=TrainingJob(settings),
            )

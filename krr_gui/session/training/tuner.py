"""Auto-tune in the window: show the best so far, then train it as an ordinary run."""

import time
from dataclasses import replace
from functools import partial

from krr_gui.core import pipeline
from krr_gui.core.kernels.families import KERNELS
from krr_gui.core.settings import Settings
from krr_gui.core.tuning.search import BestSoFar, tune
from krr_gui.session.notices import Notice, Notices
from krr_gui.session.tasks import Runner
from krr_gui.session.training.pacing import TrainingJob
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.workspace import Workspace
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.wording import duration


class Tuner:
    def __init__(self, workspace: Workspace, trainer: Trainer, notices: Notices) -> None:
        self._workspace, self._trainer, self._notices = workspace, trainer, notices
        self._previews = Runner(trainer, lambda _: None)  # the final fit reports any problem

    def start(self) -> None:
        trainer, study = self._trainer, self._workspace.study
        if not (trainer.can_train and study):
            return
        # A tuned exact fit may be too large for the machine, so the closed form is left as a choice.
        given = replace(
            trainer.settings, solver=None if trainer.settings.solver == "closed-form" else trainer.settings.solver
        )

        def done(settings: Settings) -> None:
            self._previews.cancel()
            if study is self._workspace.study:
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
        trainer.runner.submit(partial(tune, study.dataset, given), done, partial=partial(self._show, study))

    def _show(self, study: Study, best: BestSoFar) -> None:
        trainer, settings = self._trainer, best.settings
        if study is not self._workspace.study or settings == trainer.settings:
            return
        trainer.use(settings)
        if trainer.quick:
            trainer.last_epoch = settings.epochs
            self._previews.submit(
                partial(pipeline.train, study.dataset, settings),
                lambda result: trainer.show(Run.of(result, study, settings)) if trainer.runner.busy else None,
                job=TrainingJob(settings),
            )

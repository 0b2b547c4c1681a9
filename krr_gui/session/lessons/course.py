"""Giving a lesson. Each step sets the settings and the view in full, so Back is as exact as Next."""

from dataclasses import dataclass, replace

from krr_gui.session.lessons.examples import LESSONS, Example
from krr_gui.session.lessons.steps import Step
from krr_gui.session.runs import Runs
from krr_gui.session.saving.document import Document
from krr_gui.session.training.setup import Setup
from krr_gui.session.training.trainer import Trainer
from krr_gui.session.viewing.views import Views
from krr_gui.session.workspace import Workspace
from krr_gui.study.choices import Choices
from krr_gui.study.run import Run


@dataclass(eq=False)
class Course:
    workspace: Workspace
    setup: Setup
    trainer: Trainer
    runs: Runs
    views: Views
    document: Document

    @property
    def lesson(self) -> Example | None:
        lesson = LESSONS.get(self.views.state.lesson)
        return lesson if lesson and 0 <= self.views.state.step < len(lesson.steps) else None

    @property
    def step(self) -> Step | None:
        return self.lesson.steps[self.views.state.step] if self.lesson else None

    def can_move(self, by: int) -> bool:
        return self.lesson is not None and 0 <= self.views.state.step + by < len(self.lesson.steps)

    def move(self, by: int) -> None:
        if self.can_move(by):
            self.trainer.stop()
            self.go_to(self.views.state.lesson, self.views.state.step + by)

    def end(self) -> None:
        self.views.change(lesson="", step=0)

    def go_to(self, name: str, place: int) -> None:
        step = LESSONS[name].steps[place]
        settings = LESSONS[name].settings.but(**step.settings)

        def trained(run: Run) -> None:
            if run.requested == settings:
                self.document.mark_example_run(run)
            if self.step is step:
                self.views.change(epoch=step.display.epoch, updates=step.display.updates)

        self.trainer.dismiss_preview()
        self.setup.use(Choices(settings))
        self.document.mark_example_settings()
        made = [
            run.number
            for run in self.runs.all
            if run.requested == settings and run.is_on(self.workspace.study) and run.is_as_requested
        ]
        if made and not (step.plays or self.trainer.busy):
            self.runs.select(made[-1:])
        else:
            self.trainer.train(paced=step.plays, after_others=True, then=trained)
        self.views.use_keeping_panels(replace(step.display, lesson=name, step=place))
        self.views.tab_wanted.emit(step.tab)

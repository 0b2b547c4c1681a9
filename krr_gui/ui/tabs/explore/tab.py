"""The Explore tab: the model itself, and beside it how its error depends on the settings."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QCheckBox, QSplitter

from krr_gui.core.analysis.slices import Cut, Slice, most_telling
from krr_gui.core.preparation import Input
from krr_gui.session.lessons.generators import REACH
from krr_gui.session.session import Session
from krr_gui.study.descriptions import setting_title
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Figure, padded
from krr_gui.ui.tabs.explore import figures as explore
from krr_gui.ui.tabs.explore.settings_plots import MAP, SettingsPlots
from krr_gui.ui.tabs.explore.sketch_view import SketchView
from krr_gui.ui.tabs.figure_parts import Rows
from krr_gui.ui.tabs.level_choice import LevelChoice
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.tabs.scores_strip import ScoresStrip
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import button, describe, label
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.layout import STRETCH, box, column, row
from krr_gui.wording import number

MOST_PINNED = 3


class ExploreTab(Page):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self._slices = session.analyses.slice
        self.watch(self._slices)
        self._inputs: tuple[Input, ...] = ()
        self._pinned: list[tuple[str, Slice]] = []
        self._spans: dict[int, tuple[float, float]] = {}
        self._framed: object = None
        self.scores = ScoresStrip(theme)
        self.view = self.adopt_plot(SketchView(theme.look))
        self.first = Choice("First input", "The input along the bottom of the plot.", letters=12)
        self.second = Choice("Second input", "A second input, to see the model as a coloured surface.", letters=12)
        self._along = box(row(label("Along"), self.first, label("and"), self.second))
        self.bumps, self.interval = QCheckBox("Bumps"), QCheckBox("Interval")
        describe(self.bumps, "Bumps", "Show each row's weighted kernel; together they add up to the curve.")
        describe(self.interval, "Interval", "Show the band in which new values are expected to fall.")
        self.level = LevelChoice(session)
        self.pin = button("Pin curve", "Keep this curve, to compare the next ones against it.", self._pin)
        self.unpin = button("Unpin", "Remove the pinned curves.", self._unpin)
        self.beside = Choice("Beside the model", "Show how the error depends on one setting or two.", letters=17)
        self.settings_plots = SettingsPlots(self)
        controls = (self._along, self.bumps, self.interval, self.level, self.pin, self.unpin)
        options = box(row(*controls, STRETCH, margins=(12, 0, 12, 2), spacing=10))
        halves = QSplitter(handleWidth=0, childrenCollapsible=False)
        halves.addWidget(self.view)
        halves.addWidget(self.settings_plots)
        halves.setSizes([550, 450])
        top = row(self.scores, STRETCH, self.beside, margins=(12, 0, 12, 0))
        layout = column(top, halves, options, margins=(4, 6, 4, 4), spacing=4)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.follow(self.first.chosen, self.second.chosen, self.beside.chosen)
        self.follow(self.bumps.toggled, self.interval.toggled, session.trainer.settings_changed)

    def refresh(self) -> None:
        session, run = self.session, self.session.shown
        self.scores.display_run(run, session.trainer.settings)
        self._offer_settings_plots()
        self.settings_plots.display(self.beside.value)
        study = session.workspace.study if run is None or (session.sketch.is_generated and run.study) else run.study
        if run and study and run.model.inputs != study.dataset.inputs:
            run = None
        self.view.sketch = session.sketch if session.sketch.is_editable and study is session.workspace.study else None
        self.view.draw(self._figure(run, study), hold=session.trainer.holding)

    def _offer_settings_plots(self) -> None:
        settings, chosen = self.session.trainer.settings, self.beside.value
        options: dict[str | None, str] = {None: "No sweep or map"}
        options |= {name: f"Sweep {setting_title(name).lower()}" for name in explore.ENDS if settings.applies(name)}
        if settings.applies("gamma"):
            options[MAP] = f"Map gamma × {'decay' if settings.solver == 'sgd' else 'ridge'}"
        self.beside.offer(options)
        self.beside.display(chosen if chosen in options else None)

    def _figure(self, run: Run | None, study: Study | None) -> Figure:
        inputs = study.dataset.inputs if study else run.model.inputs if run else ()
        cut = self._cut(inputs, run, study)
        is_curve = cut is not None and len(cut.inputs) == 1
        for control in (self.bumps, self.interval, self.pin):
            control.setVisible(is_curve)
        self.level.setVisible(is_curve and self.interval.isChecked())
        if cut is None:
            self.unpin.hide()
            return Figure(
                "The model",
                message="A curve needs an input that is a number." if inputs else "Open a table or an example first.",
            )
        found: Slice | None = None
        if run:
            latest = self.session.analyses.slice_of(run.model, cut, self.session.overlay.result_for(run))
            found = latest if self._fits(latest, cut) else None
        pinned = [(name, each) for name, each in self._pinned if self._fits(each, cut)]
        self.pin.setEnabled(found is not None)
        self.unpin.setVisible(bool(pinned))
        target = study.dataset.target if study else run.model.target if run else ""
        rows = Rows.of(self.session, study) if study else None
        figure = explore.model_figure(inputs, target, cut, rows=rows, found=found, pinned=pinned)
        return replace(figure, title=self._slices.problem or "The model") if run and not found else figure

    def _fits(self, found: Slice | None, cut: Cut) -> bool:
        return found is not None and found.cut.inputs == cut.inputs and found.model.inputs == self._inputs

    def _cut(self, inputs: tuple[Input, ...], run: Run | None, study: Study | None) -> Cut | None:
        if inputs != self._inputs:
            self._inputs, self._pinned = inputs, []
            numeric: dict[int | None, str] = {
                place: item.name for place, item in enumerate(inputs) if item.kind != "category"
            }
            self.first.offer(numeric)
            self.second.offer({None: "nothing else"} | numeric)
            self.first.display(
                most_telling(study.dataset, [place for place in numeric if place is not None])
                if study and len(inputs) > 2 and numeric
                else next(iter(numeric), None)
            )
            self.second.display(1 if len(inputs) == len(numeric) == 2 else None)
        self._along.setVisible(self.first.count() > 1)
        if self.first.value is None:
            return None
        chosen = tuple(place for place in dict.fromkeys((self.first.value, self.second.value)) if place is not None)
        # Intervals need refits of their own, so they wait until the run is finished.
        level = self.session.level if self.interval.isChecked() and run and run.number else None
        return Cut(chosen, tuple(self._span(place, run, study) for place in chosen), self.bumps.isChecked(), level)

    def _span(self, place: int, run: Run | None, study: Study | None) -> tuple[float, float]:
        if study and study.selection.table.source is None and self.session.sketch.is_editable:
            return padded(-REACH, REACH, 0.08)
        if (study or run) is not self._framed:
            self._framed, self._spans = study or run, {}
        if place not in self._spans:
            if study:
                values = np.concatenate([study.dataset.X[:, place], study.dataset.X_test[:, place]])
            else:
                assert run
                values = np.array([run.model.preparation.low[place], run.model.preparation.high[place]])
            low, high = (float(np.nan_to_num(end.reduce(values))) for end in (np.fmin, np.fmax))
            self._spans[place] = padded(low, high, 0.08)
        return self._spans[place]

    def _pin(self) -> None:
        if found := self._slices.value:
            settings = found.model.settings
            name = ", ".join(
                f"{name} {number(getattr(settings, name), 2)}"
                for name in ("gamma", "ridge", "decay")
                if settings.applies(name)
            )
            self._pinned = [*self._pinned, (name, found)][-MOST_PINNED:]
            self.refresh()

    def _unpin(self) -> None:
        self._pinned = []
        self.refresh()

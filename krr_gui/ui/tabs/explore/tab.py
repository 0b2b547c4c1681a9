"""The Explore tab: the model itself, and beside it a view of why it is so."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox

from krr_gui.core.analysis.slices import Cut, Slice, most_telling
from krr_gui.core.scaling.preparation import Input
from krr_gui.session.session import Session
from krr_gui.study.display import MATRIX, SPECTRUM, UPDATE, Pinned
from krr_gui.study.generators import REACH
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Field, Figure, padded
from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.tabs.explore import figures as explore
from krr_gui.ui.tabs.explore.beside import Beside, Shown, options
from krr_gui.ui.tabs.explore.horizon_box import HorizonBox
from krr_gui.ui.tabs.explore.sketch_view import SketchView
from krr_gui.ui.tabs.explore.update_bar import UpdateBar
from krr_gui.ui.tabs.figure_parts import Memo, Rows
from krr_gui.ui.tabs.level_choice import LevelChoice
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.tabs.plot_area import Arrangement
from krr_gui.ui.tabs.scores_strip import ScoresStrip
from krr_gui.ui.tabs.timeline_bar import TimelineBar
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import button, describe, label
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.layout import STRETCH, box, column, row
from krr_gui.wording import number

MOST_PINNED = 3
ARRANGEMENTS: tuple[Arrangement, ...] = (  # by the number of plots beside the model
    lambda _: [(0, 0, 1, 1)],
    lambda _: [(0, 0, 0.52, 1), (0.52, 0, 0.48, 1)],
    lambda _: [(0, 0, 0.5, 1), (0.5, 0, 0.5, 0.5), (0.5, 0.5, 0.5, 0.5)],
)


class ExploreTab(Page):
    title = "Explore"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self._slices = session.analyses.slice
        self._views = session.views
        self._memo = Memo()
        self.watch(self._slices, session.analyses.sweep, session.analyses.breakdown, *session.teaching.all)
        self._beside = Beside(session, self._memo)
        self._spans: dict[int, tuple[float, float]] = {}
        self._framed: object = None
        self._drawn: dict[PlotView, tuple[Figure, bool]] = {}
        self.scores = ScoresStrip(theme)
        self.timeline = TimelineBar(session.setup, session.stage, session.timeline, session.views)
        self.updates = UpdateBar(session.stage, session.views)
        self.view = self.adopt_plot(SketchView(theme.look))
        self.upper_plot, self.lower_plot = self.add_plot(), self.add_plot()
        self.first = Choice("First input", "The input along the bottom of the plot.", letters=9)
        self.second = Choice("Second input", "A second input, to see the model as a coloured surface.", letters=10)
        self._along = box(row(label("Along"), self.first, label("and"), self.second))
        tip = "Average over the rows as they are, or hold the other inputs at the row that is in the Predict tab."
        self.others = Choice("The other inputs", tip, {False: "Average effect", True: "Through a row"}, letters=11)
        self.others.chosen.connect(lambda sliced: self._views.change(sliced=sliced, bumps=False, interval=False))
        self.bumps = QCheckBox("Bumps")
        self.interval = QCheckBox("Interval")
        describe(self.bumps, "Bumps", "Show each row's weighted kernel; together they add up to the curve.")
        describe(self.interval, "Interval", "Show the band in which new values are expected to fall.")
        self.level = LevelChoice(session.views)
        self.horizon = HorizonBox(session.batch, session.notices, session.questions, session.stage, session.views)
        self.pin = button("Pin curve", "Keep this curve, to compare the next ones against it.", self._pin)
        self.unpin = button("Unpin", "Remove the pinned curves.", partial(self._views.change, pinned=()))
        self.beside = Choice("Beside the model", "Show why the model is as it is, or sweep a setting.", letters=15)
        controls = (self._along, self.others, self.horizon, self.bumps, self.interval, self.level, self.pin, self.unpin)
        self._options = box(row(*controls, STRETCH, margins=(12, 0, 12, 2), spacing=10))
        top = row(self.scores, STRETCH, self.beside, margins=(12, 0, 12, 0))
        below = (self.updates, self.timeline, self._options)
        self.setLayout(column(top, self.messages, self.area, *below, margins=(4, 4, 4, 4), spacing=3))
        for choice in (self.first, self.second):
            choice.chosen.connect(self._choose_inputs)
        for plot in (self.upper_plot, self.lower_plot):
            plot.pointed.connect(self._point)
        self.beside.chosen.connect(self._views.show_beside)
        self.bumps.clicked.connect(lambda on: self._views.change(bumps=on))
        self.interval.clicked.connect(lambda on: self._views.change(interval=on))
        self.follow(session.activity.changed)
        session.setup.changed.connect(self._settings_changed)

    def _settings_changed(self) -> None:
        if not self.session.follower.holding or not self.session.setup.outlook.quick:  # or else a refit is coming
            self.refresh_soon()

    def refresh(self) -> None:
        session = self.session
        run = self.session.stage.run
        state = self._views.state
        self.scores.display_run(run, session.setup.settings)
        self.timeline.display()
        self.bumps.setChecked(state.bumps)
        self.interval.setChecked(state.interval)
        study = session.workspace.study if run is None or (session.sketch.is_generated and run.study) else run.study
        has_time = study is not None and study.dataset.time is not None
        offered = options(session.setup.settings, session.sketch.has_truth, has_time)
        self.beside.offer(offered)
        self.beside.display(state.beside if state.beside in offered else "")
        if run and study and run.model.inputs != study.dataset.inputs:
            run = None
        self.view.sketch = session.sketch if session.sketch.is_editable and study is session.workspace.study else None
        inputs = study.dataset.inputs if study else run.model.inputs if run else ()
        cut = self._cut(inputs, run, study)
        beside = self._beside.show(self.beside.value, run.result if run else None, run.study if run else None, cut)
        self.updates.setVisible(self.beside.value == UPDATE)
        self.updates.display(beside.text)
        self.arrange(ARRANGEMENTS[len(beside.figures)])
        figures = [self._model_figure(inputs, cut, run, study, beside), *beside.figures]
        for plot, figure in zip(self.plots, figures, strict=False):
            hold = session.stage.holding and plot is self.view
            if self._drawn.get(plot) != (figure, hold):
                self._drawn[plot] = figure, hold
                plot.draw(figure, hold)

    def _model_figure(
        self, inputs: tuple[Input, ...], cut: Cut | None, run: Run | None, study: Study | None, beside: Shown
    ) -> Figure:
        is_curve = cut is not None and len(cut.inputs) == 1
        pinned = tuple(each for each in self._views.state.pinned if cut and (each.along,) == cut.inputs)
        is_forecast = cut is not None and _is_forecast(cut.inputs, study)
        for control in (self.bumps, self.interval):
            control.setVisible(is_curve and not is_forecast)
        self.pin.setVisible(is_curve)
        self.others.setVisible(is_curve and not is_forecast and len(inputs) > 1)
        self.others.display(not (cut and cut.averaged))
        self.horizon.setVisible(is_forecast)
        self.level.setVisible(is_forecast or (is_curve and self.interval.isChecked()))
        self.unpin.setVisible(bool(pinned))
        if cut is None:
            message = "A curve needs an input that is a number." if inputs else "Open a table or an example first."
            return Figure("The model", message=message)
        found: Slice | None = None
        if run:
            exact = None if beside.model else self.session.overlay.result_for(run)
            wanted = replace(cut, level=None) if beside.model else cut
            latest = self.session.analyses.slice_of(beside.model or run.model, wanted, exact)
            found = latest if latest and (latest.cut.inputs, latest.model.inputs) == (cut.inputs, inputs) else None
        self.pin.setEnabled(found is not None)
        target = study.dataset.target.name if study else run.model.target.name if run else ""
        rows = Rows.of(self.session.chosen, self.session.workspace, study) if study else None
        figure = self._memo(
            explore.model_figure, inputs, target, cut, rows=rows, found=found, pinned=pinned, over=beside.over_model
        )
        if beside.model and self.beside.value == SPECTRUM:
            return replace(figure, title=f"Direction {(self._views.state.pointed or 0) + 1}")
        return replace(figure, title=self._slices.problem or "The model") if run and not found else figure

    def _cut(self, inputs: tuple[Input, ...], run: Run | None, study: Study | None) -> Cut | None:
        numeric = self._memo(_numeric, inputs)
        chosen = tuple(dict.fromkeys(self._views.state.along[:2]))
        if not chosen or not all(place in numeric for place in chosen):
            chosen = self._memo(_usual_inputs, inputs, study)
        self.first.offer(numeric)
        self.second.offer(self._memo(_or_nothing, numeric))
        self.first.display(chosen[0] if chosen else None)
        self.second.display(chosen[1] if len(chosen) > 1 else None)
        self._along.setVisible(len(numeric) > 1)
        if not chosen:
            return None
        # Intervals need refits of their own, so they wait until the run is finished.
        level = self.session.views.level if run and run.number else None
        state = self._views.state
        has_others = len(inputs) > len(chosen)
        held = self.session.questions.row_for(run.model).tobytes() if run and state.row and has_others else b""
        if study and _is_forecast(chosen, study):
            return Cut(chosen, (self.horizon.span(study.dataset),), level=level, row=held, series=study.dataset.series)
        level = level if self.interval.isChecked() else None
        needs_slice = state.sliced or state.bumps or state.interval or self.beside.value in (SPECTRUM, UPDATE)
        spans = tuple(self._span(place, run, study) for place in chosen)
        return Cut(chosen, spans, state.bumps, level, held, has_others and len(chosen) == 1 and not needs_slice)

    def _span(self, place: int, run: Run | None, study: Study | None) -> tuple[float, float]:
        if study and study.selection.table.source is None and self.session.sketch.is_editable:
            return padded(-REACH, REACH, 0.08)
        if (study or run) is not self._framed:
            self._framed = study or run
            self._spans = {}
        if place not in self._spans:
            if study:
                values = np.concatenate([study.dataset.X[:, place], study.dataset.X_test[:, place]])
            else:
                assert run
                values = np.array([run.model.preparation.low[place], run.model.preparation.high[place]])
            low, high = (float(np.nan_to_num(end.reduce(values))) for end in (np.fmin, np.fmax))
            self._spans[place] = padded(low, high, 0.08)
        return self._spans[place]

    def _choose_inputs(self) -> None:
        self._views.change(along=tuple(each for each in (self.first.value, self.second.value) if each is not None))

    def _point(self, x: float, y: float) -> None:
        """What was pointed at stays, so that a slider can then be dragged."""
        layers = self.upper_plot.figure.layers if self.upper_plot.figure else ()
        if self.beside.value == SPECTRUM and (found := self.session.teaching.filter.value):
            self._views.change(pointed=int(np.clip(round(x), 1, len(found.expected))) - 1)
        elif self.beside.value == MATRIX and layers and isinstance(layers[0], Field):
            last = len(layers[0].y) - 1
            self._views.change(pointed=last - int(np.clip(round(y), 0, last)))

    def _pin(self) -> None:
        if (found := self._slices.value) and len(found.axes) == 1:
            settings = found.model.settings
            name = ", ".join(
                f"{name} {number(getattr(settings, name), 2)}"
                for name in ("gamma", "ridge", "decay")
                if settings.applies(name)
            )
            curve = Pinned(name, found.cut.inputs[0], tuple(found.axes[0].tolist()), tuple(found.values.tolist()))
            self._views.change(pinned=(*self._views.state.pinned, curve)[-MOST_PINNED:])


def _is_forecast(along: tuple[int, ...], study: Study | None) -> bool:
    return study is not None and along == (study.dataset.time,)


def _numeric(inputs: tuple[Input, ...]) -> dict[int | None, str]:
    return {place: item.name for place, item in enumerate(inputs) if item.kind != "category"}


def _or_nothing(numeric: dict[int | None, str]) -> dict[int | None, str]:
    return {None: "nothing else", **numeric}


def _usual_inputs(inputs: tuple[Input, ...], study: Study | None) -> tuple[int, ...]:
    places = [place for place in _numeric(inputs) if place is not None]
    if study and study.dataset.time is not None:
        return (study.dataset.time,)
    if study and len(inputs) > 2 and places:
        return (most_telling(study.dataset, places),)
    return tuple(places if len(inputs) == 2 else places[:1])

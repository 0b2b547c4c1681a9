"""The Predict tab: one row, with its profile and its explanation; the best inputs; and many rows from a file."""

import math
from functools import cache, partial

import numpy as np

from krr_gui.core.asking.profile import Profile
from krr_gui.core.asking.shapley import Explanation
from krr_gui.core.trained import TrainedModel
from krr_gui.session.session import Session
from krr_gui.study.descriptions import target_text, value_text
from krr_gui.study.display import BEST, MANY, PROFILER, WHY
from krr_gui.study.run import Run
from krr_gui.ui.plotting.figure import Figure, Range
from krr_gui.ui.tabs.level_choice import LevelChoice
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.tabs.plot_area import Arrangement, Place
from krr_gui.ui.tabs.predict import figures
from krr_gui.ui.tabs.predict.best_view import BestView
from krr_gui.ui.tabs.predict.many_rows import ManyRows
from krr_gui.ui.tabs.predict.profile_view import ProfileView
from krr_gui.ui.tabs.predict.row_predictor import RowPredictor
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import ElidedLabel, label
from krr_gui.ui.widgets.choices import Choice, Segments
from krr_gui.ui.widgets.grid import GridModel, fit_columns, table_view
from krr_gui.ui.widgets.layout import box, column, row
from krr_gui.wording import brief

VIEWS = {PROFILER: "Profiler", WHY: "Why this value", BEST: "Best inputs", MANY: "Many rows"}
MOST_CURVES = 12


@cache
def _in_a_grid(count: int) -> Arrangement:
    """The first plot is the waterfall. A count of 0 shows it alone."""

    def places(shape: float) -> list[Place | None]:
        across = min(count, math.ceil((count / max(shape, 0.2) / 1.5) ** 0.5))
        down = math.ceil(count / across)
        cells = (divmod(place, across) for place in range(count))
        return [None, *((right / across, top / down, 1 / across, 1 / down) for top, right in cells)]

    return places if count else lambda _: [(0, 0, 1, 1)]


class PredictTab(Page):
    title = "Predict"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self._questions = session.questions
        self._views = session.views
        self._profile: Profile | None = None
        self._span: Range | None = None
        self._explained: object = ()
        self.model_name = ElidedLabel("muted")
        self.level = LevelChoice(session.views)
        self.views = Segments("What to ask the model.", VIEWS)
        self.views.chosen.connect(lambda view: self._views.change(asking=view))
        self.one_row = RowPredictor(session.questions, session.views)
        self.best = BestView(session.notices, session.opener, session.questions, session.views)
        self.many = ManyRows(
            session.batch, session.notices, session.questions, session.runs, session.views, session.writer, theme
        )
        self.one_row.setFixedWidth(18 * self.fontMetrics().height())
        self.waterfall = self.add_plot()
        self.curves = list[ProfileView]()
        self.page = Choice("Inputs in view", "The inputs that matter most come first.", letters=13)
        self.page.chosen.connect(lambda first: self._views.change(first_curve=first))
        self._hint = ElidedLabel("hint")
        self._footer = box(footer := row(self._hint, self.page))
        footer.setStretch(0, 1)
        self.similar = table_view("Most similar training rows")
        self._similar = GridModel(self)
        self.similar.setModel(self._similar)
        self.similar.verticalHeader().hide()
        self.similar.setFixedHeight(6 * self.similar.verticalHeader().defaultSectionSize() + 20)
        right = column(self.area, self._footer, self.similar, self.best, self.many, spacing=3)
        body = row(self.one_row, right, spacing=12)
        body.setStretch(1, 1)
        top = row(self.views, self.model_name, label("Intervals of"), self.level, spacing=8)
        top.setStretch(1, 1)
        layout = column(top, body, self.messages, margins=(12, 8, 12, 8), spacing=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.watch(self._questions.profile, self._questions.explanation)
        self.follow(session.batch.changed, self._questions.changed, self._questions.searcher.changed)

    def refresh(self) -> None:
        run = self.session.runs.current
        view = self._views.state.asking
        model = run.model if run else None
        self.model_name.setText(f"Run {run.number}: {run.title}" if run else "No model is selected")
        self.views.display(view)
        for widget, views in (
            (self.one_row, (PROFILER, WHY, MANY)),
            (self.area, (PROFILER, WHY)),
            (self._footer, (PROFILER,)),
            (self.similar, (WHY,)),
            (self.best, (BEST,)),
            (self.many, (MANY,)),
        ):
            widget.setVisible(view in views)
        places = self._places(model) if model and view == PROFILER else ()
        found = self._questions.profile_of(model, places, self.session.views.level) if model else None
        self.one_row.display(model, found)
        self.best.display(model)
        self.many.display()
        if view == WHY or (view == PROFILER and not (found and found.curves)):
            self._show_why(run if view == WHY else None)
        elif view == PROFILER and found:
            self._show_profile(found)

    def _places(self, model: TrainedModel) -> tuple[int, ...]:
        count = len(model.inputs)
        most = MOST_CURVES if self.height() > 30 * self.fontMetrics().height() else 6
        pages = {first: f"Inputs {first + 1} to {min(first + most, count)}" for first in range(0, count, most)}
        first = self._views.state.first_curve if self._views.state.first_curve in pages else 0
        self.page.offer(pages)
        self.page.display(first)
        self.page.setVisible(count > most)
        return tuple(range(count) if count <= most else model.by_influence[first : first + most].tolist())

    def _show_profile(self, found: Profile) -> None:
        while len(self.curves) < len(found.curves):
            self.curves.append(view := self.adopt_plot(ProfileView(self.theme.look)))
            view.dragged.connect(partial(self._drag, len(self.curves) - 1))
            view.nudged.connect(partial(self._nudge, len(self.curves) - 1))
        self.arrange(_in_a_grid(len(found.curves)))
        if found is not self._profile:
            before = self._span if self._profile and self._profile.model is found.model else None
            self._profile = found
            self._span = figures.profile_range(found, before)
            for view, figure in zip(self.curves, figures.profile_figures(found, self._span), strict=False):
                view.draw(figure)
        self._hint.setText(
            f"Drag any input to see {brief(found.model.target.response_name, 30)} change. Dotted: no data nearby."
        )

    def _drag(self, index: int, value: float) -> None:
        if (found := self._profile) and index < len(found.curves):
            model = found.model
            curve = found.curves[index]
            step = 1 if model.is_whole[curve.place] else 10.0 ** math.floor(math.log10(np.ptp(curve.x) or 1) - 2.3)
            self._questions.move(
                model, curve.place, float(np.clip(round(value / step) * step, curve.x[0], curve.x[-1]))
            )

    def _nudge(self, index: int, by: int) -> None:
        if (found := self._profile) and index < len(found.curves):
            curve = found.curves[index]
            now = np.nan_to_num(self._questions.row_for(found.model)[curve.place], nan=curve.x.mean())
            self._drag(index, now + by * max(float(np.ptp(curve.x)) / 32, float(found.model.is_whole[curve.place])))

    def _show_why(self, run: Run | None) -> None:
        found = self._questions.explanation_of(run.model) if run else None
        self.arrange(_in_a_grid(0))
        waiting = (self._questions.explanation.problem or "Working…") if self.session.runs.current else ""
        if (found or waiting) != self._explained:
            self._explained = found or waiting
            self.waterfall.draw(figures.waterfall(found) if found else Figure("", message=waiting))
            self._list_similar(run, found)

    def _list_similar(self, run: Run | None, found: Explanation | None) -> None:
        if run is None or found is None:
            self._similar.fill((), 0, self._similar.cell, bool)
            return
        model = found.model
        study = None if found.model.settings.method.approximate else run.study
        X = study.dataset.X[found.similar] if study else model.preparation.rows(model.centers[found.similar])

        def cell(place: int, column: int) -> str:
            if column > 1:
                return value_text(model.inputs[column - 2], X[place, column - 2])
            index = int(found.similar[place])
            if study is None:
                return (f"Centre {index + 1}", "")[column]
            return (study.row_name(index), target_text(model.target, study.dataset.y[index]))[column]

        self._similar.fill(("Most similar rows", model.target.name, *model.names), len(X), cell, bool)
        fit_columns(self.similar, self._similar, widest=130)

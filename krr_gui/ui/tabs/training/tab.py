"""The Training tab: the errors, and the plots that follow a run."""

from krr_gui.core.analysis.slices import Cut
from krr_gui.session.session import Session
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Figure
from krr_gui.ui.tabs.explore.figures import model_figure
from krr_gui.ui.tabs.figure_parts import Memo, Rows
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.tabs.plot_area import Place
from krr_gui.ui.tabs.scores_strip import ScoresStrip
from krr_gui.ui.tabs.timeline_bar import TimelineBar
from krr_gui.ui.tabs.training import figures as training
from krr_gui.ui.tabs.training.figures import fit_cut
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import label, say
from krr_gui.ui.widgets.choices import Segments
from krr_gui.ui.widgets.layout import STRETCH, column, row
from krr_gui.wording import counted

FIT = 5  # This is the place of the model's own plot, after the confusion table's.
MOST_ROWS_AT_ONCE = 3000  # drawing four plots of more rows together makes a pause


def _places(shape: float) -> list[Place]:
    """Predicted against actual is square. It stands at the side of a low area, and else above the weights."""
    if shape < 0.4:
        left = 1 - shape
        return [(0, 0, left / 2, 0.55), (left / 2, 0, left / 2, 0.55), (0, 0.55, left, 0.45), (left, 0, shape, 1)]
    side = min(0.62 * shape + 0.03, 0.36)
    wide = (1 - side) / 2
    high = 0.6
    return [(0, 0, wide, high), (wide, 0, wide, high), (0, high, 1, 1 - high), (2 * wide, 0, side, high)]


def _places_for_classes(shape: float) -> list[Place]:
    """The confusion table takes some of the weights' room."""
    mse, accuracy, (left, top, wide, high), roc = _places(shape)
    share = 0.5 if shape < 0.4 else 0.64
    return [mse, accuracy, (left, top, wide * share, high), roc, (left + wide * share, top, wide * (1 - share), high)]


def _places_with_fit(shape: float) -> list[Place | None]:
    """The model itself stands at the left, and the four others in a square beside it."""
    return [
        (0.36, 0, 0.32, 0.5),
        (0.68, 0, 0.32, 0.5),
        (0.36, 0.5, 0.32, 0.5),
        (0.68, 0.5, 0.32, 0.5),
        None,
        (0, 0, 0.36, 1),
    ]


def _places_for_classes_with_fit(shape: float) -> list[Place]:
    top = [(0.34, 0, 0.33, 0.5), (0.67, 0, 0.33, 0.5)]
    return [*top, (0, 0.66, 0.34, 0.34), (0.34, 0.5, 0.33, 0.5), (0.67, 0.5, 0.33, 0.5), (0, 0, 0.34, 0.66)]


class TrainingTab(Page):
    title = "Training"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.scores = ScoresStrip(theme)
        self.timeline = TimelineBar(session.setup, session.stage, session.timeline, session.views)
        for _ in range(4):
            self.add_plot()
        self.weights_by = Segments(
            "Show the linear model's weight for each input or each row.", {"input": "Per input", "row": "Per row"}
        )
        self.remark = label(style="hint", wrap=True)
        top = row(self.scores, STRETCH, self.remark, self.weights_by, margins=(12, 0, 12, 0), spacing=12)
        self.setLayout(column(top, self.messages, self.area, self.timeline, margins=(4, 4, 4, 2), spacing=3))
        self.follow(self.weights_by.chosen, session.activity.changed, session.setup.changed)
        self.watch(session.analyses.slice)
        self._drawn: object = None
        self._memo = Memo()

    def refresh(self) -> None:
        session = self.session
        trainer = self.session.trainer
        run = self.session.stage.run
        self.scores.display_run(run, session.setup.settings)
        self.timeline.display()
        has_classes = bool(run and run.result and run.model.target.is_binary)
        study = run.study if run else session.workspace.study
        cut = self._memo(fit_cut, study) if study else None
        while len(self.plots) < (FIT + 1 if cut else FIT if has_classes else 0):
            self.add_plot()
        if cut and study:
            self.arrange(_places_for_classes_with_fit if has_classes else _places_with_fit)
            self._draw_fit(run, study, cut)
        else:
            self.arrange(_places_for_classes if has_classes else _places)
        self.weights_by.setVisible(bool(run and run.model.slopes is not None))
        state = (
            run,
            session.runs.selected,
            session.chosen.rows,
            session.overlay.result_for(run),
            session.stage.holding,
            self.weights_by.value,
            run or (session.workspace.study, session.setup.settings.solver, trainer.busy),
        )
        if state != self._drawn:
            self._drawn = state
            if run and run.result and len(run.result.fitted) > MOST_ROWS_AT_ONCE and not session.stage.holding:
                self.draw_in_turn(dict(zip(self.plots, self.figures(run), strict=False)))
            else:
                self.draw_at_once(self.figures(run), hold=session.stage.holding and not session.preview.diverged)

    def _draw_fit(self, run: Run | None, study: Study, cut: Cut) -> None:
        session = self.session
        found = session.analyses.slice_of(run.model, cut, session.overlay.result_for(run)) if run else None
        is_of_this_data = found is not None and found.cut == cut and found.model.inputs == study.dataset.inputs
        figure = self._memo(
            model_figure,
            study.dataset.inputs,
            study.dataset.target.name,
            cut,
            rows=Rows.of(session.chosen, session.workspace, study),
            found=found if is_of_this_data else None,
            pinned=(),
            over=(),
        )
        if figure is not self.plots[FIT].figure:
            self.plots[FIT].draw(figure, session.stage.holding or session.trainer.busy)

    def figures(self, run: Run | None) -> list[Figure]:
        session = self.session
        trainer = self.session.trainer
        say(self.remark, "")
        if run is None:
            advice = (
                "Press Train to see the error fall."
                if session.workspace.study
                else "Open a table or an example to begin."
            )
            advice = "Working on the first model…" if trainer.busy else advice
            return training.empty(advice, session.setup.settings.method.by_epoch)
        rows = Rows.of(session.chosen, session.workspace, run.study) if run.study else None
        exact = session.overlay.result_for(run)
        per_input = run.model.slopes is not None and self.weights_by.value == "input"
        weights = training.input_weights(run) if per_input else training.row_weights(run, rows, exact)
        if run.result is None or rows is None:
            figures = training.empty(
                "A saved model has no curves. Use it in the Predict tab.", run.model.settings.method.by_epoch
            )
            return [*figures[:2], weights, figures[3]]
        selected = session.runs.selected if run.number else [run]
        others = training.comparable(run, selected)
        if apart := len(selected) - 1 - len(others):
            say(self.remark, f"{counted(apart, 'run')} not overlaid: other data, another kind of step, or too many.")
        last_epoch = session.preview.last_epoch if not run.number and not session.preview.diverged else 0
        if session.timeline.frame:
            last_epoch = session.timeline.stops[-1]
        return [
            training.curves(run, others, "mse", last_epoch, exact),
            training.curves(run, others, "accuracy", last_epoch, exact),
            weights,
            *training.outcomes(run.result, rows),
        ]

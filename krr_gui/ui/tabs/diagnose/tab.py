"""The Diagnose tab: a verdict, then residuals, baselines, the worst rows and the inputs that matter."""

import numpy as np

from krr_gui.core.analysis.diagnosis import Coverage, Diagnosis
from krr_gui.session.chosen_rows import RowChoice
from krr_gui.session.session import Session
from krr_gui.study.descriptions import target_text
from krr_gui.study.selection import Study
from krr_gui.study.verdict import verdict
from krr_gui.ui.plotting.figure import Figure
from krr_gui.ui.tabs.diagnose import figures as diagnosis
from krr_gui.ui.tabs.diagnose.importance_list import ImportanceList
from krr_gui.ui.tabs.diagnose.verdict_view import VerdictView
from krr_gui.ui.tabs.figure_parts import Rows
from krr_gui.ui.tabs.level_choice import LevelChoice
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.tabs.plot_area import Place
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import ElidedLabel, label
from krr_gui.ui.widgets.grid import GridModel, fit_columns, selected_rows, table_view
from krr_gui.ui.widgets.layout import box, column, row
from krr_gui.wording import counted, number, shortened

HEADINGS = ("Worst rows", "Judged in", "Actual", "Predicted", "Most similar rows")


def _places(_: float) -> list[Place]:
    return [(0, 0, 0.38, 1), (0.38, 0, 0.3, 1), (0.68, 0, 0.32, 1)]


class DiagnoseTab(Page):
    title = "Diagnose"

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.watch(session.analyses.diagnosis, session.analyses.coverage)
        self.follow(session.activity.changed)
        self._listed: Diagnosis | None = None
        self._drawn: object = None
        self.verdict = VerdictView(session.remedies)
        self.importance = ImportanceList(theme)
        self.level = LevelChoice(session.views)
        self.coverage = ElidedLabel()
        for _ in diagnosis.TITLES:
            self.add_plot()
        self.worst = table_view("Worst-predicted rows")
        self._grid = GridModel(self)
        self.worst.setModel(self._grid)
        self.worst.verticalHeader().hide()
        self.worst.horizontalHeader().setStretchLastSection(True)
        self.worst.selectionModel().selectionChanged.connect(self._rows_picked)
        self.offer_exclusion(self.worst)
        intervals = row(label("Intervals of"), self.level, self.coverage, margins=(8, 0, 8, 0))
        intervals.setStretch(2, 1)
        lists = row(self.worst, self.importance.view, margins=(8, 0, 8, 0), spacing=8)
        lists.setStretch(0, 5)
        lists.setStretch(1, 3)
        self._lists = box(lists)
        self._intervals = box(intervals)
        top = row(self.verdict, margins=(8, 0, 8, 0))
        layout = column(top, self.messages, self.area, self._lists, self._intervals, margins=(4, 6, 4, 6), spacing=4)
        layout.setStretch(2, 3)
        layout.setStretch(3, 2)
        self.setLayout(layout)

    def refresh(self) -> None:
        session = self.session
        run = self.session.runs.current
        analyses = self.session.analyses
        found = None
        findings = []
        covered = ""
        message = "Train a model to check it here."
        if run and run.result and run.study:
            found = analyses.diagnosis_of(run.result, run.study)
            message = analyses.diagnosis.problem or "Checking the model…"
            if found:  # by now the residuals that it needs are there
                coverage = analyses.coverage_of(run.result, session.views.level)
                if not analyses.coverage.runner.busy:
                    findings = verdict(run.study, found, coverage, run.is_tuned)
                    covered = self._coverage_text(coverage)
        self.arrange(_places)
        self._lists.setVisible(self.filled is None)
        self._intervals.setVisible(not (run and run.model.target.is_binary))
        self.coverage.setText(covered)
        self.verdict.display(
            findings, message, bool(run and run.is_on(session.workspace.study)) and session.trainer.can_train
        )
        self.importance.display(found)
        if (state := (id(found.left_out) if found else message, session.chosen.rows, run)) == self._drawn:
            return
        self._drawn = state
        if found and run and run.study:
            figures = diagnosis.all_figures(found, Rows.of(session.chosen, session.workspace, run.study))
            self.draw_in_turn(dict(zip(self.plots, figures, strict=True)))
            self._list(found, run.study)
        else:
            self.draw_at_once([Figure(title) for title in diagnosis.TITLES])
            self._listed = None
            self._grid.fill(HEADINGS, 0, self._grid.cell, lambda _: False)

    @staticmethod
    def _coverage_text(found: Coverage | None) -> str:
        if found is None:
            return "need test rows to be checked."
        outside = f" Outside the training data: {counted(found.outside, 'test row')}." if found.outside else ""
        covered = f"{found.share:.1%} of {counted(found.rows, 'test row')}"
        return f"cover {covered}, and are typically {number(found.width, 3)} wide.{outside}"

    def _list(self, found: Diagnosis, study: Study) -> None:
        if self._listed and self._listed.worst is found.worst:
            return
        self._listed = found
        model = found.result.model

        def cell(place: int, column: int) -> str:
            miss = found.worst[place]
            judged = ("test, outside" if miss.outside else "test") if miss.test else "validation"
            similar = ";\n".join(
                f"{target_text(study.dataset.target, study.dataset.y[other])} for {study.row_name(other)}"
                for other in miss.similar
            )
            name = study.row_name(miss.place, miss.test)
            predicted = (
                f"{model.target.probability(np.array(miss.predicted)):.0%}"
                if model.target.is_binary
                else number(miss.predicted)
            )
            return (name, judged, target_text(model.target, miss.actual), predicted, similar)[column]

        checked = np.count_nonzero(~np.isnan(found.left_out)) + len(study.dataset.y_test)
        rows = len(study.dataset.y) + len(study.dataset.y_test)
        title = HEADINGS[0] + (f" of {checked:,}" if checked < rows else "")
        said = f"Chance of {shortened(str(model.target.classes[1]), 10)}" if model.target.is_binary else HEADINGS[3]
        self._grid.fill(
            (title, *HEADINGS[1:3], said, HEADINGS[4]), len(found.worst), cell, lambda column: column in (2, 3)
        )
        fit_columns(self.worst, self._grid, widest=280)

    def _rows_picked(self) -> None:
        run = self.session.runs.current
        if self._listed and run and run.is_on(self.session.workspace.study):
            misses = (self._listed.worst[place] for place in selected_rows(self.worst))
            self.session.chosen.choose(RowChoice(miss.place, miss.test) for miss in misses)

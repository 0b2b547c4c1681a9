"""The Diagnose tab: residuals, baselines, the inputs that matter, and the worst rows."""

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QTableView

from krr_gui.core.analysis.diagnosis import Coverage, Diagnosis
from krr_gui.session.session import RowChoice, Session
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Figure
from krr_gui.ui.tabs.diagnose import figures as diagnosis
from krr_gui.ui.tabs.figure_parts import Rows
from krr_gui.ui.tabs.level_choice import LevelChoice
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import ElidedLabel, label
from krr_gui.ui.widgets.grid import GridModel, fit_columns, table_view
from krr_gui.ui.widgets.layout import column, row
from krr_gui.wording import counted, number

HEADINGS = ("Worst-predicted rows", "Judged as", "Actual", "Predicted", "Targets of the most similar training rows")


class DiagnoseTab(Page):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.watch(session.analyses.diagnosis, session.analyses.coverage)
        self._listed: Diagnosis | None = None
        self._drawn: tuple[object, RowChoice | None] = (None, None)
        self.level, self.coverage = LevelChoice(session), ElidedLabel()
        grid = self.add_four_plots()
        self.worst, self._grid = table_view("Worst-predicted rows"), GridModel(self)
        self.worst.setModel(self._grid)
        self.worst.verticalHeader().hide()
        self.worst.horizontalHeader().setStretchLastSection(True)
        self.worst.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.worst.selectionModel().currentRowChanged.connect(self._row_clicked)
        top = row(label("Intervals of"), self.level, self.coverage, margins=(12, 0, 12, 0))
        top.setStretch(2, 1)
        layout = column(top, grid, row(self.worst, margins=(8, 0, 8, 0)), margins=(4, 6, 4, 8), spacing=4)
        layout.setStretch(1, 5)
        layout.setStretch(2, 2)
        self.setLayout(layout)

    def refresh(self) -> None:
        run, analyses = self.session.selected, self.session.analyses
        found, covered, message = None, "", "Train a model to check it here."
        if run and run.result:
            found = analyses.diagnosis_of(run.result)
            message = analyses.diagnosis.problem or "Checking the model…"
            if found:  # by now the residuals that it needs are there
                coverage = analyses.coverage_of(run.result, self.session.level)
                covered = "" if analyses.coverage.runner.busy else self._coverage_text(coverage)
        self.coverage.setText(covered)
        if (state := (found or message, self.session.chosen_row)) == self._drawn:
            return
        (before, chosen_before), self._drawn = self._drawn, state
        if found and run and run.study:
            figures = list(zip(self.plots, diagnosis.all_figures(found, Rows.of(self.session, run.study)), strict=True))
            same_residuals = isinstance(before, Diagnosis) and before.left_out is found.left_out
            self.draw_in_turn(dict(figures[2:] if same_residuals and chosen_before == state[1] else figures))
            self._list(found, run.study)
        else:
            self.draw_at_once([Figure(title, message=message) for title in diagnosis.TITLES])
            self._listed = None
            self._grid.fill(HEADINGS, 0, self._grid.cell, lambda _: False)

    @staticmethod
    def _coverage_text(found: Coverage | None) -> str:
        if found is None:
            return "need test rows to be checked."
        outside = f" Outside the training data: {counted(found.outside, 'test row')}." if found.outside else ""
        return (
            f"cover {found.share:.1%} of {counted(found.rows, 'test row')}, and are "
            f"typically ±{number(found.width / 2, 3)}.{outside}"
        )

    def _list(self, found: Diagnosis, study: Study) -> None:
        if self._listed and self._listed.worst is found.worst:
            return
        self._listed = found

        def cell(place: int, column: int) -> str:
            miss = found.worst[place]
            judged = ("test, outside" if miss.outside else "test") if miss.test else diagnosis.left_out_name(found)
            similar = ";\n".join(
                f"{number(study.dataset.y[other])} for {study.row_name(other)}" for other in miss.similar
            )
            name = study.row_name(miss.place, miss.test)
            return (name, judged, number(miss.actual), number(miss.predicted), similar)[column]

        checked = np.count_nonzero(~np.isnan(found.left_out)) + len(study.dataset.y_test)
        rows = len(study.dataset.y) + len(study.dataset.y_test)
        title = HEADINGS[0] + (f" (a sample of {checked:,} of {rows:,})" if checked < rows else "")
        self._grid.fill((title, *HEADINGS[1:]), len(found.worst), cell, lambda column: column in (2, 3))
        fit_columns(self.worst, self._grid, widest=330)

    def _row_clicked(self, index: QModelIndex) -> None:
        run = self.session.selected
        if self._listed and index.isValid() and run and run.is_on(self.session.workspace.study):
            miss = self._listed.worst[index.row()]
            self.session.choose_row(RowChoice(miss.place, miss.test))

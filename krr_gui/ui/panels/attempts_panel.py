"""What Auto-tune has tried on the open data."""

from PySide6.QtWidgets import QHeaderView, QWidget

from krr_gui.core.tuning.trials import Attempt, Standing
from krr_gui.session.training.tuner import Tuner
from krr_gui.session.workspace import Workspace
from krr_gui.study.descriptions import form_text
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import describe, label
from krr_gui.ui.widgets.grid import GridModel, table_view
from krr_gui.ui.widgets.layout import column
from krr_gui.wording import number

ROWS_IN_VIEW = 3.5


class AttemptsPanel(QWidget):
    def __init__(self, tuner: Tuner, workspace: Workspace, theme: Theme) -> None:
        super().__init__()
        self._tuner = tuner
        self._theme = theme
        self._standing: Standing | None = None
        self.table = table_view("What Auto-tune tried")
        self._grid = GridModel(self)
        describe(self.table, "What Auto-tune tried", "Click one to make it a run.")
        self._grid.colour = self._colour
        self._grid.fill(("Click for a run", "RMSE"), 0, self._cell, bool)
        self.table.setModel(self._grid)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.setColumnWidth(1, self.fontMetrics().horizontalAdvance("0.00000") + 14)
        self.table.setWordWrap(True)
        self.table.verticalHeader().setDefaultSectionSize(height := 2 * self.fontMetrics().height() + 6)
        self.table.setFixedHeight(round((ROWS_IN_VIEW + 0.7) * height))
        self.table.clicked.connect(lambda index: self._take(index.row()))
        self.table.activated.connect(lambda index: self._take(index.row()))
        self._note = label(style="hint", wrap=True)
        self.setLayout(column(label("AUTO-TUNE TRIED", "heading"), self.table, self._note, margins=(0, 6, 0, 0)))
        for signal in (self._tuner.changed, workspace.changed, theme.changed):
            signal.connect(self._refresh)
        self.hide()

    @property
    def _attempts(self) -> tuple[Attempt, ...]:
        return self._standing.attempts if self._standing else ()

    def _refresh(self) -> None:
        self._standing = self._tuner.standing
        self._grid.fill(self._grid.names, len(self._attempts), self._cell, bool)
        fewest = min((each.rows for each in self._attempts), default=0)
        sampled = (
            f" Grey ones were tried on {fewest:,} rows." if self._attempts and fewest < self._attempts[0].rows else ""
        )
        self._note.setText(f"Best first, by how well each predicts rows that it has not seen.{sampled}")
        self.setVisible(bool(self._attempts) and not self._theme.presenting)

    def _cell(self, place: int, column: int) -> str:
        attempt = self._attempts[place]
        is_best = self._standing and attempt is self._standing.best
        return number(attempt.rmse, 3) if column else ("✓ " if is_best else "") + form_text(attempt.settings)

    def _colour(self, place: int, column: int) -> str | None:
        return self._theme.look.muted if self._attempts[place].rows < self._attempts[0].rows else None

    def _take(self, place: int) -> None:
        self._tuner.train_attempt(self._attempts[place].settings)

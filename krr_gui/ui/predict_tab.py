"""The Predict tab."""

from krr_gui.session.session import Session
from krr_gui.ui.page import Page
from krr_gui.ui.row_predictor import RowPredictor
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets import row


class PredictTab(Page):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(session, theme)
        self.one_row = RowPredictor(self.add_analysis("row"), self.refresh_soon)
        self.setLayout(row(self.one_row, margins=(12, 10, 12, 10)))

    def refresh(self) -> None:
        run = self.session.selected
        self.one_row.display(run.model if run else None, 0.9)
